"""Small workspaces to index, and ways to look at what came of it."""

import os
import shutil
import sys

import psutil

from mimir_wrapper.facts.files import read_table
from mimir_wrapper.indexer import Progress

PATIENCE = 120  # seconds before a wait counts as a hang
DUMP = [sys.executable, "-c", "import sys; from mimir_wrapper.dump import main; sys.exit(main())"]


def manifest(name, more=""):
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n{more}\n'


# `app` depends on `store`. Each has one unit, as a harness would only double the time.
ONE = {"Cargo.toml": manifest("store", "[lib]\ntest = false\nbench = false"), "src/lib.rs": "pub fn put() {}\n"}
TWO = {
    "Cargo.toml": '[workspace]\nmembers = ["crates/*"]\nresolver = "2"\n',
    **{f"crates/store/{name}": text for name, text in ONE.items()},
    "crates/app/Cargo.toml": manifest(
        "app", '[lib]\ntest = false\nbench = false\n[dependencies]\nstore = { path = "../store" }'
    ),
    "crates/app/src/lib.rs": "pub fn run() { store::put() }\n",
}


def write(root, files):
    for name, text in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return root


def program(path, body):
    write(path.parent, {path.name: f"#!/bin/sh\n{body}\n"})
    path.chmod(0o755)
    return path


def compiler(path, body):
    """A stand-in for rustc that can call the real one as `$real`."""
    return str(program(path, f"real='{shutil.which('rustc')}'\n{body}"))


def functions(dump, units):
    """The paths of the functions that the facts define, such as `store::put`."""
    rows = [row for stats in units for row in read_table(dump, stats.stem, "nodes").to_pylist()]
    return {row["path"] for row in rows if row["defined"] and row["kind"] == "fn"}


def indexed(indexer, on_event=None):
    """The functions after a run in which nothing may fail."""
    report = indexer.run(on_event)
    assert report.failures == (), report.log
    assert [loss for stats in report.units for loss in (*stats.missing_bodies, *stats.stale_bodies)] == []
    return functions(indexer.dump, report.units)


def calls(dump, units):
    """(caller, callee) by name."""
    names = {row["id"]: row["name"] for s in units for row in read_table(dump, s.stem, "nodes").to_pylist()}
    edges = [row for stats in units for row in read_table(dump, stats.stem, "edges").to_pylist()]
    return {(names[row["source"]], names[row["target"]]) for row in edges if row["kind"] == "CALLS"}


def once(words, action):
    """An `on_event` that acts at the first progress message with these words. `.done` says whether it has."""

    def on_event(event):
        if not on_event.done and isinstance(event, Progress) and words in event.message:
            on_event.done = True
            action()

    on_event.done = False
    return on_event


def children(word):
    """The processes that this test started with `word` among their arguments."""
    found = []
    for process in psutil.Process().children():
        if process.status() != psutil.STATUS_ZOMBIE and word in process.cmdline():
            found.append(process)
    return found


def workers():
    return children("mimir_wrapper.driver.workers.worker")


def survivors(processes):
    """Waits for the processes to end. One that only waits to be reaped has ended."""

    def runs(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    for _ in range(PATIENCE * 10):
        if not (processes := [process for process in processes if runs(process)]):
            break
        psutil.wait_procs(processes, timeout=0.1)
    return processes


class Latch:
    """A build script that says when it has started, and then hangs until it is let through."""

    def __init__(self, folder):
        self._started, self._go = folder / "started", folder / "go"
        os.mkfifo(self._started)
        os.mkfifo(self._go)
        self.script = f"""fn main() {{
            std::fs::write(r"{self._started}", std::process::id().to_string()).unwrap();
            std::fs::read(r"{self._go}").unwrap();
        }}"""

    def reached(self):
        return psutil.Process(int(self._started.read_text()))

    def open(self):
        self._go.write_text("")
