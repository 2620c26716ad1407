"""Clients, locales, file systems and pipes that are not the usual ones."""

import enum
import json
import os
import queue
import signal
import subprocess
import sys
import typing
from pathlib import Path

import attrs
import pytest
from lsprotocol import types
from watchdog.observers import Observer

from harness.client import MIMIR, Client, at
from harness.command_line import mimir
from harness.shop import callers
from harness.workspaces import manifest, write_files
from mimir_server.indexing.watcher import Watcher
from mimir_server.text.markdown import as_plain_text, code, plain, table
from mimir_wrapper.indexer import Watched

GATED = {
    "Cargo.toml": manifest("app"),
    "src/main.rs": '#[path = "../../geteilt/größe.rs"] mod shared;\nfn main() { shared::größe() }\nfn wipe() {}\n',
    "../geteilt/größe.rs": "pub fn größe() { crate::wipe() }\n",
    "mimir.toml": '[[gate]]\nname = "no wiping"\nsink = ["app::wipe"]\n',
}


@pytest.fixture(scope="module")
def top(tmp_path_factory):
    """Of a repository whose workspace is in a subfolder."""
    top = tmp_path_factory.mktemp("repository").resolve()
    (top / "back end").mkdir()
    write_files(top / "back end", GATED)
    subprocess.run(["git", "init", "--quiet"], cwd=top, check=True)
    return top


def with_unknown_values(kind):
    """JSON for a type of the protocol, with every field present, and a value from the future for every enum."""
    if isinstance(kind, type) and issubclass(kind, enum.Enum):
        return 999 if issubclass(kind, int) else "later"
    if attrs.has(kind):
        hints = typing.get_type_hints(kind, vars(types))
        names = {name: "".join(w.title() if at else w for at, w in enumerate(name.split("_"))) for name in hints}
        return {names[name]: with_unknown_values(hint) for name, hint in hints.items()}
    if arguments := typing.get_args(kind):
        inner = with_unknown_values(arguments[0])
        return inner if typing.get_origin(kind) is typing.Union else [inner]
    return {bool: False, int: 1, str: "text"}.get(kind)


def test_initialize_takes_enum_values_of_a_later_protocol(shop, lib):
    capabilities = with_unknown_values(types.ClientCapabilities)
    assert capabilities["textDocument"]["documentSymbol"]["symbolKind"]["valueSet"] == [999]
    with Client(greet=False) as client:
        hello = {"processId": None, "rootUri": shop.as_uri(), "capabilities": capabilities, "trace": "later"}
        assert client.request("initialize", hello)["capabilities"]["positionEncoding"] == "utf-16"
        client.notify("initialized", {})
        client.settle()
        assert "flushes" in callers(client, "flush")


@pytest.mark.parametrize(("formats", "kind"), [(["plaintext"], "plaintext"), (["later", "markdown"], "markdown")])
def test_a_hover_is_in_a_format_that_the_client_takes(shop, lib, formats, kind):
    with Client(shop, capabilities={"textDocument": {"hover": {"contentFormat": formats}}}) as client:
        client.settle()
        contents = client.request("textDocument/hover", at(lib, "pub fn keep", "keep"))["contents"]
    assert contents["kind"] == kind
    assert contents["value"].startswith("Mímir · stock::keep\n") == (kind == "plaintext")
    assert any(mark in contents["value"] for mark in ("`", "**", "| ---")) == (kind == "markdown")


def test_plain_text_keeps_what_the_source_says():
    text = "<a as *const [b|c]>::`d`_&amp;"
    markdown = f"**{code(text)}** *{plain(text)}*\n\n{table(('one', 'two'), [(code(text), '')])}"
    assert as_plain_text(markdown) == f"{text} {text}\n\n{'one'.ljust(len(text))}  two\n{text}"


@pytest.mark.parametrize("through_link", [False, True])
def test_sarif_names_files_from_the_top_of_the_repository(top, tmp_path, through_link):
    (tmp_path / "link").symlink_to(top / "back end")
    done = mimir(top, "check", "--sarif", "-C", str(tmp_path / "link") if through_link else "back end")
    (run,) = json.loads(done.stdout)["runs"]
    (steps,) = (flow["locations"] for flow in run["results"][0]["codeFlows"][0]["threadFlows"])
    places = [step["location"]["physicalLocation"]["artifactLocation"] for step in steps]
    assert [place["uri"] for place in places] == [*["back%20end/src/main.rs"] * 2, "geteilt/gr%C3%B6%C3%9Fe.rs"]
    assert {run["originalUriBaseIds"][place["uriBaseId"]]["uri"] for place in places} == {f"{top.as_uri()}/"}


@pytest.mark.parametrize(
    "variables", [{"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}, {"PYTHONIOENCODING": "ascii"}]
)
def test_names_outside_ascii_work_in_an_ascii_locale(top, tmp_path, variables):
    done = mimir(top / "back end", "callees", "größe", "--target-dir", str(tmp_path), env=os.environ | variables)
    assert done.stdout.startswith("app::shared::größe  ../geteilt/größe.rs:1"), done.stderr
    assert "└─ wipe" in done.stdout


def test_a_finding_keeps_its_status_when_nobody_reads_it(top):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as closed:
        env = os.environ | {"PYTHONUNBUFFERED": "1"}
        assert subprocess.run([*MIMIR, "check"], cwd=top / "back end", env=env, stdout=closed).returncode == 1


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/full")
def test_an_answer_that_cannot_be_written_is_an_error(top):
    with Path("/dev/full").open("wb") as full:
        assert subprocess.run([*MIMIR, "callers", "wipe", "--json"], cwd=top / "back end", stdout=full).returncode == 2


@pytest.mark.skipif(sys.platform != "linux", reason="it fills inotify's queue")
def test_a_change_that_an_overflow_hid_is_found(tmp_path):
    root = write_files(tmp_path, {"Cargo.toml": manifest("app"), "src/lib.rs": "pub fn leaf() {}\n"})
    room = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    with Client(root) as client:
        before = client.settle()["generation"]
        client.process.send_signal(signal.SIGSTOP)
        os.waitpid(client.process.pid, os.WUNTRACED)
        try:
            with (root / "src/a.log").open("wb", 0) as one, (root / "src/b.log").open("wb", 0) as other:
                for _ in range(room // 2 + 1):  # the system joins two equal events in a row
                    one.write(b".")
                    other.write(b".")
            (root / "src/lib.rs").write_text("pub fn leaf() {}\npub fn unseen() { leaf() }\n")
        finally:
            client.process.send_signal(signal.SIGCONT)
        client.settle(before)
        assert callers(client, "leaf") == {"unseen"}


def test_a_folder_that_the_system_will_not_watch_is_polled(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise OSError(28, "inotify watch limit reached")

    monkeypatch.setattr(Observer, "schedule", refuse)
    changed = queue.SimpleQueue()
    watcher = Watcher(lambda path, _: changed.put(path), lambda: None)
    try:
        watcher.watch(Watched((tmp_path,), (), frozenset(), ()))
        (tmp_path / "new.rs").write_text("")
        assert changed.get(timeout=120) == tmp_path / "new.rs"
    finally:
        watcher.close()
