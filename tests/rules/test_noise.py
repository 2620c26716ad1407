"""What answers leave out, or add, so that they say what the source says."""

from mimir_graph.queries.calls import callees
from mimir_graph.queries.counts import writer_count
from mimir_graph.queries.cycles import cycles
from mimir_graph.queries.fields import writers
from mimir_graph.queries.support.lookup import find


def test_callees_fold_what_an_attribute_macro_wrote(snapshot):
    function = find(snapshot, "with_attribute")
    folded, whole = callees(snapshot, function), callees(snapshot, function, generated=True)
    assert ({call.symbol.name for call in folded.items}, folded.folded) == ({"work", "emit", "id"}, 2)
    assert {call.symbol.name for call in whole.items} == {"work", "emit", "id", "open_span", "enter"}


def test_forwarding_is_no_cycle_but_recursion_through_it_is(snapshot):
    found = [[member.label for member in cycle.members] for cycle in cycles(snapshot).items]
    assert [group for group in found if " as " in group[0]] == [["<Tree as Eval>::eval", "<Box<T> as Eval>::eval"]]


def test_a_write_through_an_accessor_names_the_caller(snapshot):
    def accessors(field):
        found = writers(snapshot, find(snapshot, field))
        assert writer_count(snapshot, find(snapshot, field)) == found.total
        return {use.symbol.name: use.sites[0].accessor for use in found.items}

    total_mut = "Till::total_mut"
    assert accessors("Till::total") == {
        "total_mut": "",
        "adds": total_mut,
        "takings": total_mut,
        "resets": "Store::takings",
    }
    assert accessors("Till::lines") == {"line_mut": "", "edits_line": "Till::line_mut"}
    assert accessors("Till::touched") == {"total_mut": ""}
