"""Effects that are shipped or declared, rules that forbid one, and the command that checks rules."""

import json

import pytest

from harness.command_line import answer, mimir
from mimir_graph.config import BadConfig
from mimir_graph.queries.check import check
from mimir_graph.queries.effects import effect_summary
from mimir_graph.queries.support.effect_table import Effect
from mimir_graph.queries.support.library_effects import ROWS, known_effects
from mimir_graph.queries.support.lookup import find
from mimir_graph.queries.support.rules import parse_rules, read_effects, read_rules


def test_async_code_may_block_only_through_the_gate(snapshot, root):
    (verdict,) = check(snapshot, read_rules(root / "mimir.toml"))
    found = {each.symbol.name: each.path[-1].symbol.name for each in verdict.findings.items}
    assert found == {"bad_reads": "read", "bad_sleeps": "sleep", "bad_declared": "download_now", "bad_block": "read"}
    assert (verdict.entries, verdict.unknown) == (7, 0)


def test_a_rule_counts_the_functions_that_it_cannot_judge(snapshot):
    (verdict,) = check(
        snapshot, parse_rules('[[gate]]\nname = "a"\nfrom = ["**::ok_downloads"]\nsink = ["effect:network"]')
    )
    assert (verdict.findings.total, verdict.unknown) == (0, 1)


def test_a_declared_effect_replaces_unknown(snapshot, root):
    function = find(snapshot, "ok_downloads")
    assert effect_summary(snapshot, function).evidenced == ("unknown",)
    assert effect_summary(snapshot, function, read_effects(root / "mimir.toml")).evidenced == ("network",)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('sink = ["effect:disk"]', ":3: There is no effect `disk`"),
        ('sink = ["effect:io"]\nfrom = ["async fn shop::noise"]', ":4: `shop::noise` matches no async function"),
        (
            'sink = ["effect:io"]\n[[effect]]\nfunctions = ["web::nothing"]\neffects = []',
            ":5: `web::nothing` matches no",
        ),
        ('sink = ["effect:io"]\n[[effect]]\nfunctions = ["web"]\neffects = ["disk"]', ":6: There is no effect `disk`"),
    ],
)
def test_a_mistake_about_effects_names_its_line(snapshot, text, said):
    with pytest.raises(BadConfig, match=said):
        check(snapshot, parse_rules(f'[[gate]]\nname = "a"\n{text}\n'))


def test_the_shipped_rows_tell_a_call_from_its_builder():
    assert {word for words, _ in ROWS for word in words.split()} <= {*Effect, "blocking"}
    assert known_effects("tokio::fs::write") == (("files",), False)
    assert known_effects("tokio::fs::OpenOptions::write") == ((), False)
    assert known_effects("reqwest::blocking::RequestBuilder::send") == (("network",), True)
    assert known_effects("tokio_util::codec::Framed::new") is None


def test_a_run_time_check_stands_at_its_own_line(snapshot, root):
    (item,) = answer(root, "effects", "divides")["items"]
    lines = (root / "shop/src/waiting.rs").read_text().splitlines()
    assert [lines[each["range"]["start"]["line"]].strip() for each in item["checks"]] == [
        "let first = parts[0];",
        "total / first",
    ]
    assert item["selectionRange"] == item["checks"][0]["range"]


def test_the_command_explains_and_keeps_a_baseline(snapshot, root):
    baseline = root / "mimir-baseline.json"
    try:
        assert mimir(root, "check", "--write-baseline").returncode == 0
        accepted = json.loads(baseline.read_text())
        done = mimir(root, "check", "--explain")
        assert done.returncode == 0
        assert "4 old findings in the baseline" in done.stdout
        assert "through web::unblock" in done.stdout

        accepted["rules"]["async code does not block"]["entries"].remove("shop::waiting::bad_sleeps")
        baseline.write_text(json.dumps(accepted))
        done = mimir(root, "check", "--json")
        assert (done.returncode, [item["name"] for item in json.loads(done.stdout)["items"]]) == (1, ["bad_sleeps"])

        baseline.write_text("{")
        done = mimir(root, "check")
        assert (done.returncode, "is not a usable baseline" in done.stderr) == (2, True)
    finally:
        baseline.unlink(missing_ok=True)
