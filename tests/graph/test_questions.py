"""What each question reports, and what it does not, on compiled code."""

from itertools import pairwise

import pytest

from mimir_graph.queries import tests as testing
from mimir_graph.queries.clones import clones, clones_of, same_shape
from mimir_graph.queries.cycles import cycles
from mimir_graph.queries.dead import Reason, dead
from mimir_graph.queries.effects import effect_summary, effects
from mimir_graph.queries.impact import impact
from mimir_graph.queries.path import path
from mimir_graph.queries.support.lookup import find


def route(hops):
    return [(hop.symbol.name, hop.via) for hop in hops]


def names(answer):
    return {item.symbol.name for item in answer.items}


def test_a_path_is_shortest_and_has_each_site(snapshot, ask):
    hops = ask(path, "two_ways", find(snapshot, "leaf"))
    assert route(hops) == [("two_ways", None), ("put", "static"), ("leaf", "static")]
    assert [hop.span.start_line - before.symbol.span.start_line for before, hop in pairwise(hops)] == [2, 1]
    assert ask(path, "leaf", find(snapshot, "two_ways")) == ()


def test_a_path_says_when_it_is_only_possible(snapshot, ask):
    end = find(snapshot, "only_in_memory")
    assert [hop.evidenced for hop in ask(path, "save", end)] == [True, False, True]
    assert ask(path, "save", end, possible=False) == ()


def test_a_path_skips_own_closures_and_can_end_at_a_field(snapshot, ask):
    assert route(ask(path, "serve", find(snapshot, "in_async"))) == [
        ("serve", None),
        ("fetch", "static"),
        ("in_async", "static"),
    ]
    assert route(ask(path, "posts", find(snapshot, "Account.balance")))[1:] == [
        ("post", "static"),
        ("balance", "write"),
    ]


def test_tests_are_found_in_every_crate(ask):
    found, runs, _ = ask(testing.tests, "leaf")
    assert {test.symbol.name: test.evidenced for test in found.items} == {
        "calls_the_library": True,
        "saves": True,
        "starts_the_program": False,
    }
    assert route(found.items[-1].path)[:2] == [("starts_the_program", None), ("main", "process")]
    assert {(run.unit.target, run.names) for run in runs} == {
        ("engine", ("links::tests::saves",)),
        ("outer", ("calls_the_library", "starts_the_program")),
    }
    assert names(ask(testing.tests, "leaf", possible=False).found) == {"calls_the_library", "saves"}


def test_the_impact_of_a_field_is_its_users_and_their_callers(ask):
    result = ask(impact, "Point::x")
    assert names(result.found) == {"origin", "across", "run", "main"}
    assert [(crate.crate, crate.evidenced) for crate in result.crates] == [("engine", 3), ("app (bin of app)", 1)]


def test_the_impact_of_a_type_and_of_a_trait(ask):
    assert names(ask(impact, "Point").found) == {"origin", "across", "down", "from", "Line", "run", "main"}
    labels = {item.symbol.label for item in ask(impact, "Store").found.items}
    assert {"<Disk as Store>::put", "<Memory as Store>::put", "save", "saves"} <= labels
    assert not {"leaf", "maps", "saves_nothing"} & labels


def test_dead_code(snapshot):
    result = dead(snapshot)
    found = {reason: {item.symbol.name for item in result.found.items if item.reason == reason} for reason in Reason}
    assert found == {
        Reason.UNREACHED: {"public_but_unused", "behind_unused", "calls_itself", "never_asked", "not_exported"}
        | {"Memory", "impl Store for Memory", "put", "only_in_memory"}
        | {"Shape", "Square", "impl Shape for Square", "corners"},
        Reason.NEVER_CONSTRUCTED: set(),
        Reason.NEVER_READ: {"only_set", "only_built"},
        Reason.TESTS_ONLY: {"for_tests"},
    }
    held = {"behind_feature", "needed_by_held", "allowed", "in_doc_example", "_guard", "marker", "for_the_log"}
    assert (names(result.held), result.features["engine"], result.incomplete) == (held, (), ())


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        ("indirectly", ["files"]),
        ("connects", ["network"]),
        ("spawns", ["processes"]),
        ("reads_variable", ["environment"]),
        ("sleeps", ["threads"]),
        ("calls_c", ["processes", "foreign"]),
        ("unwraps", ["panic"]),
        ("indexes", ["panic"]),
        ("gives_up", ["panic"]),
        ("uses_dependency", ["unknown"]),
        ("writes_anywhere", ["io"]),
        ("harmless", []),
        ("save", []),
    ],
)
def test_effects(ask, function, expected):
    assert list(ask(effect_summary, function).evidenced) == expected
    assert (
        list(dict.fromkeys(cause.effect for cause in ask(effects, function).items if cause.found.evidenced)) == expected
    )


def test_an_effect_leads_down_to_its_system_calls(ask):
    (cause,) = ask(effects, "indirectly").items
    assert (cause.found.symbol.path, cause.syscalls) == ("std::fs::write", ("openat", "write", "close"))
    assert route(cause.found.path) == [("indirectly", None), ("writes_file", "static"), ("write", "static")]


def test_clones_ignore_names_constants_and_trivial_code(snapshot, ask):
    (group,) = clones(snapshot).items
    assert [clone.symbol.name for clone in group] == ["extended", "original", "renamed"]
    (group,) = ask(clones_of, "original").items
    assert [(clone.symbol.name, clone.similarity == 1) for clone in group[1:]] == [
        ("renamed", True),
        ("extended", False),
    ]
    assert [symbol.name for symbol in same_shape(snapshot, find(snapshot, "original")[0])] == ["renamed"]
    for name in ("different", "tiny", "used_by_one_crate"):
        assert ask(clones_of, name).items == ()


def test_cycles_are_recursion_and_not_closures(snapshot):
    found = [([member.name for member in cycle.members], route(cycle.path)) for cycle in cycles(snapshot).items]
    assert found == [
        (["even", "odd"], [("even", None), ("odd", "static"), ("even", "static")]),
        (["depth"], [("depth", None), ("depth", "static")]),
        (["calls_itself"], [("calls_itself", None), ("calls_itself", "static")]),
    ]
