"""Gate rules: reading them, and checking them on compiled code."""

import json

import pytest

from mimir_graph.config import BadConfig
from mimir_graph.queries.check import check
from mimir_graph.queries.support.rules import parse_rules, read_rules

GATES = "engine::gates"


def rule(**lists):
    return '[[gate]]\nname = "rule"\n' + "".join(
        f"{key.rstrip('_')} = {json.dumps(paths)}\n" for key, paths in lists.items()
    )


def findings(snapshot, **lists):
    (verdict,) = check(snapshot, parse_rules(rule(**lists)))
    return {found.symbol.name: [hop.symbol.name for hop in found.path[1:]] for found in verdict.findings.items}


def test_entries_are_mains_and_never_tests(snapshot):
    found = findings(snapshot, sink=[f"{GATES}::raw_write"], through=[f"{GATES}::audited"])
    assert found == {"main": ["run", "after_the_gate", "raw_write"]}


def test_from_chooses_the_entries_and_allow_excuses_a_function(snapshot):
    lists = {"sink": [f"{GATES}::raw_write"], "through": [f"{GATES}::audited"], "from_": [f"{GATES}::*"]}
    assert set(findings(snapshot, **lists)) == {"after_the_gate", "run"}
    assert findings(snapshot, **lists, allow=["**::after_*"]) == {}


def test_what_is_handed_to_a_gate_has_passed_it(snapshot):
    through = ["outside::spawn*", f"{GATES}::guarded"]
    found = findings(
        snapshot, sink=[f"{GATES}::blocks"], through=through, from_=[f"{GATES}::hands_*", f"{GATES}::keeps_*"]
    )
    assert set(found) == {"hands_and_calls", "keeps_closure", "keeps_future"}


def test_a_sink_can_be_a_field_s_writes(snapshot):
    found = findings(snapshot, sink=[f"{GATES}::Account::balance"], through=[f"{GATES}::post"], from_=[GATES])
    assert found == {"tampers": ["balance"], "run": ["tampers", "balance"]}
    assert set(findings(snapshot, sink=[f"{GATES}::Account::balance()"], from_=[GATES])) == {"posts", "run"}


def test_with_no_gate_a_rule_forbids_the_reach(snapshot):
    assert findings(snapshot, sink=["std::fs::*"]) == {"main": ["run", "indirectly", "writes_file", "write"]}


def test_the_public_api_is_an_entry_and_so_is_what_it_reexports(snapshot):
    assert set(findings(snapshot, sink=["sdk::behind_api", "parts::behind_reexport"])) == {"api", "reexported"}
    assert findings(snapshot, sink=["sdk::api"]) == {"api": []}
    assert findings(snapshot, sink=["engine::unused::behind_unused"]) == {}


def test_a_finding_says_when_it_rests_on_a_possible_link(snapshot):
    (verdict,) = check(snapshot, parse_rules(rule(sink=["engine::links::only_in_memory"])))
    assert [found.evidenced for found in verdict.findings.items] == [False]


def test_a_trait_s_method_stands_for_its_impls(snapshot):
    assert (
        findings(snapshot, sink=["engine::links::leaf"], through=["engine::links::Store::put"], from_=["**::two_ways"])
        == {}
    )


@pytest.mark.parametrize("sink", ["std::process::exit", "std::net::UdpSocket::*", "outside::never_called"])
def test_an_outside_function_that_nothing_calls_can_be_forbidden(snapshot, sink):
    assert findings(snapshot, sink=[sink]) == {}


def test_every_pattern_that_matches_nothing_is_a_mistake(snapshot):
    text = f'[[gate]]\nname = "a"\nsink = [\n  "std::fs::write",\n  "std::fs::wrte",\n]\nthrough = ["{GATES}::audit"]\n'
    with pytest.raises(BadConfig) as error:
        check(snapshot, parse_rules(text))
    assert [mistake.line + 1 for mistake in error.value.mistakes] == [5, 7]
    assert f"mimir.toml:7: `{GATES}::audit` matches no function outside tests. Did you mean {GATES}::audited" in str(
        error.value
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('[[gate]]\nname = "a"\nsink = ["x"\nfrom = 1\n', ":4: This is not TOML"),
        ('# gate\n[gate]\nname = "a"\n', ":2: Expected [[gate]]"),
        ('[[gate]]\nname = "a"\nsink = ["x"]\n\n[[gate]]\nname = "b"\n', ":5: This gate section needs `sink`"),
        ('[[gate]]\nname = "a"\nsink = ["x"]\n# thru = 1\nthru = ["y"]\n', ":5: This gate section has no `thru`"),
        ('[[gate]]\nname = "a"\nsink = "x"\n', ":3: `sink` must be a list"),
        ('[[gate]]\nname = "a"\nsink = []\n', ":3: `sink` is empty"),
        ('[[gate]]\nname = "a"\nsink = ["x"]\n[[gate]]\nname = "a"\nsink = ["x"]\n', ":5: Another gate is called"),
    ],
)
def test_a_mistake_names_its_line(text, said):
    with pytest.raises(BadConfig) as error:
        parse_rules(text)
    assert f"mimir.toml{said}" in str(error.value)


def test_crlf_and_a_bom_change_nothing(tmp_path):
    text = rule(sink=["a::b"], through=["a::c"])
    (tmp_path / "mimir.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_rules(tmp_path / "mimir.toml") == parse_rules(text)
