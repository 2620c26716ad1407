import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from harness.client import MIMIR, at
from harness.shop import STOCK, make_shop
from mimir_server.cli import run
from mimir_server.terminal.diagram import Arrow, Box, Diagram
from mimir_server.text.markdown import code, plain, table


@pytest.fixture
def mimir(shop, monkeypatch, capfd):
    """Runs a command in this process, in the workspace, and gives its exit status, output and errors."""
    monkeypatch.chdir(shop)

    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        sys.stdout.flush()
        return status, *capfd.readouterr()

    return call


def place(lib, context):
    return f"stock/src/lib.rs:{at(lib, context)['position']['line'] + 1}"


def test_callers_are_a_tree_of_places(mimir, lib):
    assert mimir("callers", "flush") == (
        0,
        f"stock::flush  {place(lib, 'fn flush()')}  3 callers\n"
        f"├─ <Disk as Store>::put  {place(lib, 'fn put(&self) { flush')}\n"
        f"├─ größe  {place(lib, 'größe')}\n"
        f"└─ flushes  {place(lib, 'flushes')}  test\n",
        "",
    )


def test_possible_callers_are_offered_and_marked(mimir, lib):
    assert "0 callers · 1 possible (--possible lists them)" in mimir("callers", "Tape::put")[1]
    assert f"keep  {place(lib, 'store.put')}  dyn, possible" in mimir("callers", "Tape::put", "--possible")[1]


@pytest.mark.parametrize(
    ("arguments", "method", "params"),
    [
        (["callers", "flush"], "callers", {}),
        (["callees", "größe"], "callees", {}),
        (["writers", "Door::open"], "fieldAccess", {"access": ["write", "interior"]}),
        (["reach", "flush", "--backward", "--depth=2"], "reach", {"direction": "backward", "depth": 2}),
        (["mir", "keep"], "mir", {}),
        (["graph", "keep", "--callees=2", "--possible"], "callGraph", {"callees": 2, "possible": True}),
    ],
)
def test_json_is_the_lsp_result_and_the_text_names_its_items(mimir, client, arguments, method, params):
    expected = client.request(f"mimir/{method}", {"symbol": arguments[1], **params})
    assert json.loads(mimir(*arguments, "--json")[1]) | {"generation": 0} == expected | {"generation": 0}
    text = mimir(*arguments, "--cached")[1]
    assert expected["items"]
    assert [item["name"] for item in expected["items"] if item["name"] not in text] == []


def test_lenses_stand_above_their_lines(mimir, lib, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = mimir("lenses", lib)[1].splitlines()
    assert [line.partition("│ ")[2] for line in lines if "│" in line] == STOCK.splitlines()
    assert lines[[line.endswith("store.put()") for line in lines].index(True) - 1] == "   ┆     1 target · 1 possible"


def test_a_cut_list_says_so(mimir):
    assert "2 more are left out" in mimir("callers", "flush", "--limit=1")[2]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["callers", "put"], ["Disk", "Tape", "stock/src/lib.rs:"]),
        (["callers", "flusj"], ["Did you mean", "flush"]),
        (["writers", "flush"], ["field"]),
        (["mir", "Store::put"], ["no body"]),
        (["lenses", "nothing.rs"], ["nothing.rs is not a file"]),
        (["lenses", "Cargo.toml"], ["not a source file"]),
        (["index", "-C", "nowhere"], ["nowhere does not exist"]),
        (["callers", "flush", "--cached", "--all-features"], ["mimir index"]),
    ],
)
def test_a_mistake_is_explained(mimir, arguments, words):
    status, output, errors = mimir(*arguments)
    assert (status, output) == (2, "")
    assert [word for word in words if word not in errors] == []
    assert "Traceback" not in errors


def test_set_up_errors_are_one_sentence(mimir, tmp_path):
    for expected in ("no Cargo.toml", "Cargo.toml"):
        status, _, errors = mimir("index", "-C", tmp_path)
        assert (status, errors.count("\n")) == (2, 1)
        assert expected in errors
        status, output, _ = mimir("doctor", "-C", tmp_path)
        assert status == 2
        assert errors.removeprefix("mimir: ").strip() in output
        (tmp_path / "Cargo.toml").write_text("[oops")


def test_broken_code_still_answers_with_a_note(mimir, tmp_path):
    (make_shop(tmp_path) / "till/src/main.rs").write_text("fn (")
    status, output, errors = mimir("callers", "flush", "-C", tmp_path)
    assert (status, "3 callers" in output) == (0, True)
    assert "till" in errors
    assert "incomplete" in errors


def test_index_and_doctor_report_a_sound_workspace(mimir):
    assert json.loads(mimir("index", "--json")[1])["state"] == "ready"
    status, output, _ = mimir("doctor")
    assert status == 0
    assert "rustc 1." in output


@pytest.mark.parametrize(
    ("form", "dashed", "cfg_edge"), [("dot", "style=dashed", "n0 -> n1"), ("mermaid", "-.->", "n0 --> n1")]
)
def test_pictures_draw_possible_edges_dashed(mimir, form, dashed, cfg_edge):
    lines = mimir("graph", "keep", "--possible", "--format", form)[1].splitlines()
    assert ["dyn, possible" in line for line in lines if dashed in line] == [True]
    assert cfg_edge in mimir("mir", "keep", "--format", form)[1]


def test_source_text_stays_text():
    nasty = '<b>"a"\\N &amp; `x` | #y'
    diagram = Diagram([Box("a", [nasty], nasty)], [Arrow("a", "a", nasty)], "LR")
    assert "\n".join(diagram.lines("dot")).count('<b>\\"a\\"\\\\N &amp;amp; `x` | #y') == 3
    escaped = "#60;b#62;#34;a#34;#92;N #38;amp; #96;x#96; #124; #35;y"
    assert "\n".join(diagram.lines("mermaid")).count(escaped) == 3
    assert table(["h"], [[code("a `b` |\nc")]]).endswith("| `` a `b` \\| c `` |")
    assert plain("[a](b) <c>") == r"\[a\](b) \<c\>"


def test_a_terminal_gets_colour_and_progress_and_no_lsp_library_is_loaded(shop, tmp_path):
    ours, theirs = pty.openpty()
    env = {key: value for key, value in os.environ.items() if key != "NO_COLOR"} | {"TERM": "xterm"}
    command = [MIMIR[0], "-X", "importtime", *MIMIR[1:], "callers", "flush"]
    with subprocess.Popen(command, cwd=shop, stdout=theirs, stderr=theirs, env=env) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # Linux ends a terminal's output with EIO
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    assert process.returncode == 0
    assert b"\x1b[1mstock::flush" in shown
    assert b"Running cargo check" in shown
    assert b"mimir_graph" in shown
    assert b"pygls" not in shown
    assert b"lsprotocol" not in shown
