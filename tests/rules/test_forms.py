"""`after`, `holding` and `wrapped_by`. The fixture's functions say in their names whether they pass."""

import json

import pytest

from mimir_graph.config import BadConfig
from mimir_graph.queries.check import check
from mimir_graph.queries.gates.baseline import Accepted
from mimir_graph.queries.support.rules import parse_rules

STORE = ["shop::store::put", "shop::store::load", "shop::store::Drawer::total"]
FORMS = {
    "after": {"after": ["shop::after::guard"]},
    "holding": {"holding": ["shop::holding::Admin", "shop::holding::Role<Owner>"]},
    "wrapped": {"wrapped_by": ["shop::wrapped::guard", "shop::wrapped::Auth"]},
    "own_router": {"wrapped_by": ["shop::own_router::guard"]},
}


def verdict_of(snapshot, entries, lists, **options):
    lines = (f"{key} = {json.dumps(paths)}\n" for key, paths in {"sink": STORE, "from": entries, **lists}.items())
    (verdict,) = check(snapshot, parse_rules('[[gate]]\nname = "rule"\n' + "".join(lines)), **options)
    return verdict


def marked(snapshot, module, **options):
    return verdict_of(snapshot, [f"shop::{module}::**::{mark}_*" for mark in ("ok", "bad")], FORMS[module], **options)


def names(verdict):
    return {found.symbol.name for found in verdict.findings.items}


@pytest.mark.parametrize("module", FORMS)
def test_the_findings_are_the_functions_marked_bad(snapshot, module):
    verdict = marked(snapshot, module, explain=True)
    assert [name for name in names(verdict) if not name.startswith("bad_")] == []
    assert [each.entry.name for each in verdict.explained if not each.entry.name.startswith("ok_")] == []
    assert [each.entry.name for each in verdict.explained if not each.passes] == []
    assert len(verdict.explained) + verdict.findings.total == verdict.entries


def test_a_finding_says_what_went_wrong(snapshot):
    verdicts = marked(snapshot, "wrapped"), marked(snapshot, "after")
    doubts = {found.symbol.name: note.doubt for verdict in verdicts for found, note in verdict.notes.items()}
    wanted = {
        "bad_after_layer": "not_wrapped",
        "bad_stored": "not_followed",
        "bad_never_routed": "not_handed",
        "bad_also_called": "also_called",
        "bad_in_the_guard": "in_guard",
    }
    assert {name: doubts.get(name) for name in wanted} == wanted


def test_from_the_function_that_builds_the_router_only_open_routes_count(snapshot):
    assert names(verdict_of(snapshot, ["shop::wrapped::start_*"], FORMS["wrapped"])) == {"start_open"}
    (found,) = verdict_of(snapshot, ["shop::own_router::start"], FORMS["own_router"]).findings.items
    assert [hop.symbol.name for hop in found.path] == ["start", "bad_after", "put"]


def test_any_one_form_passes_and_is_named(snapshot):
    entries = ["shop::after::ok_helper", "shop::holding::ok_callee", "shop::wrapped::ok_first", "shop::after::coin"]
    verdict = verdict_of(snapshot, entries, FORMS["after"] | FORMS["holding"] | FORMS["wrapped"], explain=True)
    assert {each.entry.name: [(how.form, how.gate.name) for how in each.passes] for each in verdict.explained} == {
        "ok_helper": [("after", "verify")],
        "ok_callee": [("holding", "Admin")],
        "ok_first": [("wrapped_by", "guard")],
        "coin": [],
    }


@pytest.mark.parametrize("form", ["after", "holding", "wrapped_by"])
def test_a_gate_that_names_nothing_is_a_mistake(snapshot, form):
    with pytest.raises(BadConfig, match=r"mimir\.toml:5: `shop::nothing` matches no"):
        verdict_of(snapshot, ["shop::after"], {form: ["shop::nothing"]})


def test_a_baseline_accepts_old_findings_but_no_new_entry_or_call(snapshot):
    entries = ["shop::after::bad_none", "shop::after::bad_second_call"]
    whole = verdict_of(snapshot, entries, FORMS["after"], record=True).baseline

    def against(baseline):
        return verdict_of(snapshot, entries, FORMS["after"], baseline={"rule": baseline})

    same = against(Accepted((*whole.entries, "shop::gone"), whole.calls))
    assert (same.findings.total, same.accepted, same.fixed) == (0, 2, 1)
    assert names(against(Accepted(whole.entries[1:], whole.calls))) == {"bad_none"}
    for call in (
        "shop::after::bad_second_call -> shop::after::plain_put",
        "shop::after::plain_put -> shop::store::put",
    ):
        assert call in whole.calls
        (found,) = against(Accepted(whole.entries, tuple(set(whole.calls) - {call}))).findings.items
        assert [hop.symbol.name for hop in found.path] == ["bad_second_call", "plain_put", "put"]
