"""The questions as subcommands, requests, diagnostics, a lens and hover lines."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from harness.client import Client, at, text_at
from mimir_server.cli import run
from mimir_server.requests import METHODS


@pytest.fixture
def mimir(root, snapshot, capfd, monkeypatch):
    monkeypatch.chdir(root)

    def command(*arguments):
        status = run([*arguments, "--cached"])
        output = capfd.readouterr()
        return status, output.out + output.err

    return command


@pytest.fixture(scope="module")
def client(root, snapshot):
    with Client(root) as client:
        client.settle()
        yield client


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("path save leaf", r"├─ <Disk as Store>::put  engine/src/links.rs:\d+  dyn\n└─ leaf"),
        ("path leaf save", "No path leads from engine::links::leaf to engine::links::save"),
        ("tests leaf", r"3 tests \(1 only possibly\)(.*\n)+.*saves .* through save → <Disk as Store>::put"),
        ("impact Point::x --why", r"engine  3 items\n(.*\n)+.*Point::x .* read"),
        ("effects indirectly", r"files\n.*std::fs::write .* openat write close  through writes_file"),
        ("dead", r"with rustc 1\.\d+.* default features · public: sdk · 7 held back\n├─ 14 items that nothing reaches"),
        ("clones", r"1 group of clones\n└─ extended .*\n.*original .* \d\d%"),
        ("clones original", r"2 clones\n├─ renamed .* 100%"),
        ("cycles", r"3 cycles\n├─ even .* 2 functions\n.*odd"),
    ],
)
def test_subcommands(mimir, command, said):
    status, output = mimir(*command.split())
    assert status == 0
    assert re.search(said, output), output
    assert "generation" in json.loads(mimir(*command.split(), "--json")[1])


def test_a_bypass_fails_the_check_and_is_in_its_sarif(mimir):
    status, output = mimir("check")
    assert (status, output.splitlines()[0].partition(" of ")[0]) == (1, "disk writes are audited  bypassed by 1")
    status, output = mimir("check", "--sarif")
    (result,) = json.loads(output)["runs"][0]["results"]
    steps = [step["location"]["physicalLocation"] for step in result["codeFlows"][0]["threadFlows"][0]["locations"]]
    assert (status, result["ruleId"], steps[0]["region"]["startLine"]) == (1, "disk writes are audited", 4)
    assert [step["artifactLocation"]["uri"] for step in steps] == ["app/src/main.rs"] * 2 + ["engine/src/gates.rs"] * 2


def test_the_tests_lens_runs_exactly_the_tests_that_it_counts(client, root):
    where = at(root / "engine/src/links.rs", "pub fn leaf", "leaf")
    here = [lens for lens in client.lenses(root / "engine/src/links.rs") if lens["range"]["start"] == where["position"]]
    assert [lens["command"]["title"] for lens in here if lens["command"]["command"] == "mimir.runTests"] == ["2 tests"]
    runs = client.request("mimir/tests", where | {"possible": False})["runs"]
    output = "".join(subprocess.check_output(["cargo", *each["args"]], cwd=each["cwd"], text=True) for each in runs)
    assert sorted(re.findall(r"^test (\S+) \.\.\. ok", output, re.MULTILINE)) == [
        "calls_the_library",
        "links::tests::saves",
    ]


def test_hover_has_effects_and_shape(client, root):
    def hover(file, name):
        return client.request("textDocument/hover", at(root / "engine/src" / file, f"fn {name}", name))["contents"][
            "value"
        ]

    assert "Effects: files\n" in hover("world.rs", "indirectly")
    assert "Same shape as `renamed`" in hover("shapes.rs", "original")
    assert "Same shape" not in hover("shapes.rs", "different")


@pytest.mark.parametrize("method", ["tests", "impact", "effects", "clones"])
def test_a_cursor_on_nothing_gets_an_empty_answer(client, root, method):
    assert client.request(f"mimir/{method}", at(root / "engine/src/links.rs", "let _ = TABLE"))["items"] == []


def test_diagnostics_follow_the_rules_file(client, root, mimir):
    def wait_until(wanted):
        """The diagnostics of each file that has some."""
        while True:
            latest = {
                notice["uri"].rpartition("/")[2]: notice for notice in client.said("textDocument/publishDiagnostics")
            }
            if {name for name, notice in latest.items() if notice["diagnostics"]} == wanted:
                return [diagnostic for notice in latest.values() for diagnostic in notice["diagnostics"]]
            client.wait_for(lambda message: message.get("method") == "textDocument/publishDiagnostics")

    (finding,) = wait_until({"main.rs"})
    assert "main reaches engine::gates::raw_write without passing engine::gates::audited" in finding["message"]
    assert [text_at(step["location"]) for step in finding["relatedInformation"][:-1]] == [
        "run",
        "after_the_gate",
        "raw_write",
    ]

    rules = root / "mimir.toml"
    original = rules.read_text()
    try:
        rules.write_text(original.replace("::audited", "::renamed_away"))
        (mistake,) = wait_until({"mimir.toml"})
        assert mistake["range"]["start"]["line"] == 3
        client.settle()
        assert mimir("check")[0] == 2
        rules.write_text(f'{original}allow = ["engine::gates::after_the_gate"]\n')
        assert wait_until(set()) == []
        client.settle()
        assert mimir("check")[0] == 0
    finally:
        rules.write_text(original)


# The questions that need more than a function. This workspace has no build for `mimir/bloat`, and no trace.
ASKED_WITH = {
    "mimir/fieldAccess": {"symbol": "Point::x"},
    "mimir/path": {"from": {"symbol": "save"}, "to": {"symbol": "leaf"}},
    "mimir/uses": {"crate": "outside"},
    "mimir/tables": {},
    "mimir/targets": None,  # a cursor on a call
}


@pytest.mark.parametrize("method", sorted(METHODS.keys() - {"mimir/bloat", "mimir/ran"}))
def test_the_protocol_page_has_every_field_of_an_answer(client, root, method):
    page = (Path(__file__).parents[2] / "docs/protocol.md").read_text(encoding="utf-8")
    documented = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", page.replace("```", "`")))))
    params = ASKED_WITH.get(method, {"symbol": "save"})
    answer = client.request(
        method, at(root / "engine/src/links.rs", "    store.put()\n", "put") if params is None else params
    )
    assert {*answer, *(name for item in answer["items"] for name in item)} - documented == set()
