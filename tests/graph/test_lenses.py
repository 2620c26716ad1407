"""What the lenses list, and what they leave out, on compiled code."""

import pytest

from mimir_graph.errors import AmbiguousSymbol, BadQuestion, UnknownSymbol
from mimir_graph.queries.calls import callees, callers, site_targets
from mimir_graph.queries.counts import caller_count
from mimir_graph.queries.fields import field_access, writers
from mimir_graph.queries.mir import mir
from mimir_graph.queries.neighbourhood import neighbourhood
from mimir_graph.queries.reach import reach
from mimir_graph.queries.support import places
from mimir_graph.queries.support.lookup import find
from mimir_graph.results import Direction, Position

LINKS = "engine/src/links.rs"


def labels(answer):
    return [item.symbol.label for item in answer.items]


def vias(answer):
    return {call.symbol.label: [site.via for site in call.sites] for call in answer.items}


def depths(answer):
    return {item.symbol.label: item.depth for item in answer.items}


@pytest.fixture
def position(snapshot, root):
    def of(file, text):
        before = (root / file).read_text().partition(text)[0].split("\n")
        return Position(file, snapshot.revisions(file)[0], len(before) - 1, len(before[-1]))

    return of


@pytest.mark.parametrize("text", ["engine::links::Disk::put", "Disk::put", "<Disk as Store>::put"])
def test_a_symbol_has_several_spellings(snapshot, text):
    (symbol,) = find(snapshot, text)
    assert symbol.label == "<Disk as Store>::put"
    assert find(snapshot, symbol.id) == (symbol,)


@pytest.mark.parametrize(("name", "meanings"), [("put", 3), ("Account::balance", 2)])
def test_an_ambiguous_name_lists_spellings_that_work(snapshot, name, meanings):
    with pytest.raises(AmbiguousSymbol) as error:
        find(snapshot, name)
    assert len(error.value.candidates) == meanings
    assert all(find(snapshot, text) == (symbol,) for text, symbol in error.value.candidates.items())


def test_a_reexported_item_is_found_by_its_public_path(snapshot):
    assert [symbol.path for symbol in find(snapshot, "sdk::lifted")] == ["sdk::private::lifted"]
    with pytest.raises(UnknownSymbol):
        find(snapshot, "sdk::not_exported")


def test_an_unknown_name_gets_near_ones(snapshot):
    with pytest.raises(UnknownSymbol) as error:
        find(snapshot, "subscribs")
    assert error.value.near == ("engine::links::subscribes",)


def test_a_question_about_the_wrong_kind_says_so(ask):
    with pytest.raises(BadQuestion, match="about a field, not the fn engine::links::leaf"):
        ask(writers, "leaf")


def test_a_use_means_the_thing_used(snapshot, position):
    assert [symbol.name for symbol in places.at(snapshot, position(LINKS, "only_in_memory()"))] == ["only_in_memory"]
    assert places.at(snapshot, position(LINKS, "let _ = TABLE")) == ()
    assert [symbol.name for symbol in places.around(snapshot, position(LINKS, "let _ = TABLE"))] == ["uses_data"]


def test_a_template_answers_for_all_its_expansions(snapshot, position):
    symbols = places.at(snapshot, position(LINKS, "ping(&self)"))
    assert labels(callers(snapshot, symbols)) == ["pings_left", "pings_right"]


def test_a_file_in_two_crates_has_one_lens_for_both(snapshot):
    (place,) = places.lensed(snapshot, "shared/both.rs").functions
    assert len(place.symbols) == 2
    assert caller_count(snapshot, place.symbols).callers == 1


def test_possible_links_stay_apart(snapshot, ask):
    assert (labels(ask(callers, "Memory::put")), ask(callers, "Memory::put").possible) == ([], 1)
    assert [call.evidenced for call in ask(callers, "Memory::put", possible=True).items] == [False]
    site = places.lensed(snapshot, LINKS).sites[0]
    assert (labels(found := site_targets(snapshot, site.span)), found.possible) == (["<Disk as Store>::put"], 1)


def test_the_callers_of_a_trait_s_method_include_those_of_its_impls(ask):
    assert vias(ask(callers, "Store::put")) == {"save": ["dyn"], "two_ways": ["static"]}
    assert labels(ask(reach, "Store::put", Direction.FORWARD, possible=True)) == []


def test_a_function_handed_to_a_library_shows_once(ask):
    assert vias(ask(callers, "double")) == {"maps": ["fn_ref"]}
    assert [(call.symbol.name, call.symbol.outside) for call in ask(callees, "maps").items] == [
        ("double", False),
        ("map", True),
    ]


def test_a_closure_shows_under_the_function_around_it(ask):
    assert labels(ask(callers, "in_closure")) == ["subscribes"]
    assert set(labels(ask(callees, "subscribes"))) == {"beside_closure", "fire", "in_closure"}
    assert depths(ask(reach, "subscribes", Direction.FORWARD)) == {"beside_closure": 1, "fire": 1, "in_closure": 1}


def test_reach_goes_through_another_function_s_closure(ask):
    assert [call.symbol.kind for call in ask(callees, "fire").items] == ["closure"]
    assert labels(ask(reach, "fire", Direction.FORWARD)) == ["in_closure"]


def test_an_awaited_function_shows_once(ask):
    assert [call.symbol.label for call in ask(callees, "serve").items if not call.symbol.outside] == ["fetch"]
    assert depths(ask(reach, "serve", Direction.FORWARD)) == {"fetch": 1, "in_async": 2}


def test_data_is_a_link_only_if_it_names_a_function(ask):
    assert [call.symbol.name for call in ask(callees, "uses_data").items if not call.symbol.outside] == ["TABLE"]
    assert labels(ask(reach, "uses_data", Direction.FORWARD)) == ["by_name", "leaf"]


def test_writers_are_those_that_assign(ask):
    assert labels(ask(writers, "Account.balance")) == ["post", "tampers"]
    uses = {use.symbol.name: {site.access for site in use.sites} for use in ask(field_access, "Account.balance").items}
    assert (uses["default"], uses["balance"]) == ({"init"}, {"read"})


def test_mir_has_callees_and_places(snapshot, position):
    body = mir(snapshot, find(snapshot, "by_name")[0])
    assert [(block.terminator, block.callee) for block in body.blocks] == [("call", "leaf"), ("return", None)]
    assert {span.start_line for span in body.blocks[0].spans} == {position(LINKS, "fn by_name").line + 1}
    assert len(mir(snapshot, body.symbol, limit=1).blocks) == 1
    assert mir(snapshot, find(snapshot, "Store::put")[0]) is None


def test_a_picture_is_bounded_and_counts_what_it_leaves_out(ask):
    whole = ask(neighbourhood, "save", tests=False)
    assert {node.symbol.label: node.depth for node in whole.nodes} == {
        "save": 0,
        "two_ways": -1,
        "<Disk as Store>::put": 1,
    }
    assert sorted(edge.site.via for edge in whole.edges) == ["dyn", "static", "static"]
    assert {node.module for node in whole.nodes} == {"engine::links"}
    cut = ask(neighbourhood, "links::run", callers=0, limit=4)
    assert (len(cut.nodes), cut.truncated, cut.nodes[0].more_callees) == (4, True, 6)
