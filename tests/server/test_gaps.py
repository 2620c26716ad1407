"""An answer that depends on a gap in the facts says so, and one that does not stays plain.

No supported compiler leaves a gap on demand, so a script around rustc spoils its dumps as a later release might.
"""

import json
import shutil

import pytest

from harness.client import Client, at
from harness.command_line import mimir
from harness.workspaces import manifest, write_files
from wrapper.driver.crates import compiler

MAIN = """
fn sink() {}
fn guard() { sink(); behind_the_gate() }
fn behind_the_gate() { relay() }
fn relay() { sink() }
fn holder() { relay() }
fn start() { holder() }
fn apart() { leaf() }
fn leaf() {}
fn polite() { guard() }
fn main() { polite(); start(); apart(); padding() }
#[test] fn tests_start() { start() }
#[test] fn tests_apart() { apart() }
"""
PADDING = f"fn padding() {{ {'leaf(); ' * 2500} }}"  # so that the gaps are under 0.1% of the callees
RULES = """
[[gate]]
name = "open"
sink = ["app::sink"]
through = ["app::guard"]

[[gate]]
name = "closed"
from = ["app::polite", "app::apart"]
sink = ["app::sink"]
through = ["app::guard"]
"""
SPOILERS = {
    "unresolved callee": "sed -i.old 's/= relay()/= lost::relay()/' \"$file\"",
    "unparsed line": "sed -i.old 's/= relay()/= ?! relay()/' \"$file\"",
    "missing body": 'rm "$file"',
}
SCRIPT = """
for word; do case $word in -Zdump-mir-dir=*) dumps=${word#*=};; -Zunpretty=mir) exit 0;; esac; done
"$real" "$@" || exit
for file in "$dumps"/app.holder.*.mir "$dumps"/app.behind_the_gate.*.mir; do [ ! -f "$file" ] || %s; done
"""


def spoiled(folder, gap, main=MAIN):
    rustc = compiler(folder / "rustc", SCRIPT % SPOILERS[gap])
    files = {"Cargo.toml": manifest("app"), "src/main.rs": main, "mimir.toml": RULES}
    return write_files(folder / "app", files | {".cargo/config.toml": f"build.rustc = {json.dumps(rustc)}"})


@pytest.fixture(scope="module", params=SPOILERS)
def case(request, tmp_path_factory):
    padding = PADDING if request.param == "unresolved callee" else "fn padding() {}"
    root = spoiled(tmp_path_factory.mktemp("gaps"), request.param, MAIN + padding)
    with Client(root) as client:
        state = client.settle()["state"]
        assert state == ("ready" if request.param == "unresolved callee" else "degraded")
        yield request.param, root, client


def doubt(client, question, symbol=None, **more):
    return client.request(f"mimir/{question}", {"symbol": symbol, **more})["incomplete"]


def test_a_search_that_meets_the_gap_is_incomplete(case):
    _, _, client = case
    for question, symbol, more in [
        ("callees", "holder", {}),
        ("reach", "start", {}),
        ("reach", "start", {"depth": 2}),
        ("effects", "start", {}),
    ]:
        assert "app::holder" in doubt(client, question, symbol, **more), question
    assert "app::holder" in doubt(client, "path", **{"from": {"symbol": "start"}, "to": {"symbol": "sink"}})
    assert doubt(client, "callers", "relay")
    assert doubt(client, "reach", "sink", direction="backward")
    for question in ("tests", "impact"):
        assert doubt(client, question, "sink"), question
    assert doubt(client, "dead")


def test_a_search_that_does_not_is_complete(case):
    gap, _, client = case
    for question in ("callees", "reach", "effects", "mir", "subjects"):
        assert doubt(client, question, "apart") is None, question
    assert doubt(client, "callees", "start") is None
    assert doubt(client, "reach", "start", depth=1) is None
    assert doubt(client, "path", **{"from": {"symbol": "apart"}, "to": {"symbol": "sink"}}) is None
    assert doubt(client, "path", **{"from": {"symbol": "start"}, "to": {"symbol": "holder"}}) is None
    # An unresolved name can only mean what has that name. The other gaps can hide any call.
    for question in ("callers", "tests", "impact"):
        assert (doubt(client, question, "leaf") is None) == (gap == "unresolved callee"), question


def test_a_rule_is_undecided_only_if_the_gap_lies_before_its_gate(case):
    _, root, client = case
    rules = client.request("mimir/check", {})["rules"]
    assert [(rule["findings"], bool(rule["incomplete"])) for rule in rules] == [(0, True), (0, False)]
    done = mimir(root, "check", "--cached")
    assert (done.returncode, done.stdout) == (2, "open  undecided for 1 entry\nclosed  holds for 2 entries\n")
    assert "app::holder" in done.stderr


def test_the_editor_shows_it(case):
    _, root, client = case
    main = root / "src/main.rs"
    where = at(main, "fn relay", "relay")
    titles = [lens["command"]["title"] for lens in client.lenses(main) if lens["range"]["start"] == where["position"]]
    assert "0 callers · incomplete" in titles
    assert "may be incomplete" in client.request("textDocument/hover", where)["contents"]["value"]
    if not client.said("textDocument/publishDiagnostics"):
        client.wait_for(lambda message: message.get("method") == "textDocument/publishDiagnostics")
    (warning,) = client.said("textDocument/publishDiagnostics")[-1]["diagnostics"]
    assert "cannot be ruled out" in warning["message"]


def test_a_graph_package_keeps_the_place_of_a_gap(case):
    gap, root, _ = case
    assert mimir(root, "graph-package", "--cached", "-o", "app.zip").returncode == 0
    notes = {name: mimir(root, "reach", name, "--from-package", "app.zip").stderr for name in ("start", "apart")}
    assert "app::holder" in notes["start"] and notes["apart"] == "", gap


@pytest.fixture(scope="module")
def indexed(tmp_path_factory):
    lib = "//! ```\n//! app::api(); shown();\n//! ```\npub fn api() {}\nfn shown() {}\n"
    files = {"Cargo.toml": manifest("app"), "src/lib.rs": lib, "tests/it.rs": "#[test] fn it() { app::api() }"}
    root = write_files(tmp_path_factory.mktemp("damage"), files)
    assert mimir(root, "index").returncode == 0
    return root


@pytest.mark.parametrize("harm", ["cut", "deleted"])
def test_a_lost_source_text_reaches_the_answer_and_the_doctor(indexed, harm):
    (path,) = (path for path in (indexed / "target/mimir/dump/sources").iterdir() if "shown" in path.read_text())
    kept = shutil.move(path, indexed / "kept")
    try:
        if harm == "cut":
            path.write_text("//! ")
        assert json.loads(mimir(indexed, "dead", "--cached", "--json").stdout)["incomplete"]
        doctor = mimir(indexed, "doctor", "--cached")
        assert doctor.returncode == 2 and "damaged" in doctor.stdout
    finally:
        shutil.move(kept, path)


def test_declarations_that_go_after_the_load_reach_the_answer_and_the_doctor(indexed):
    with Client(indexed) as client:
        client.settle()
        for path in (indexed / "target/mimir/dump").glob("app@*.symbols.arrow"):
            path.write_bytes(b"")
        assert "symbols.arrow" in doubt(client, "dead")
        assert not client.request("mimir/doctor", {})["ok"]
        client.save(indexed / "src/lib.rs", (indexed / "src/lib.rs").read_text())
        assert doubt(client, "dead") is None
