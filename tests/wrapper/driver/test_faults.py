"""Whatever is killed, damaged or removed, the next run has every fact."""

import os
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from mimir_wrapper.facts.files import stems, table_path
from mimir_wrapper.indexer import Cancelled, Progress, SetupError
from mimir_wrapper.shim import MAX_PENDING
from wrapper.driver.crates import (
    DUMP,
    ONE,
    PATIENCE,
    TWO,
    Latch,
    calls,
    children,
    compiler,
    functions,
    indexed,
    once,
    program,
    survivors,
    workers,
    write,
)

BOTH = {"store::put", "app::run"}
CALLING = "pub fn put() {{ {}() }}\npub fn old() {{}}\npub fn new() {{}}\n"


def test_a_killed_cargo_is_started_again(index):
    kill = once("Checking store", lambda: children("check")[0].kill())
    assert indexed(index(TWO), kill) == BOTH
    assert kill.done


def test_a_cargo_that_always_dies_is_given_up_on(index, tmp_path, monkeypatch):
    program(tmp_path / "bin/cargo", f'[ "$1" = check ] && kill -9 $$\nexec "{shutil.which("cargo")}" "$@"')
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    with pytest.raises(SetupError, match="cargo was killed by signal 9"):
        index(ONE).run()


def test_cargo_and_the_workers_give_way_to_the_process_that_answers(index):
    niceness = []
    look = once("Checking store", lambda: niceness.extend(each.nice() for each in (*children("check"), *workers())))
    assert indexed(index(TWO), look) == BOTH
    assert niceness == [min(os.nice(0) + 5, 19)] * 2


def test_a_worker_killed_at_work_or_at_rest_is_replaced(index, root):
    indexer = index(TWO)
    kill = once("Checking app", lambda: workers()[0].kill())
    assert indexed(indexer, kill) == BOTH
    assert kill.done
    [worker] = workers()
    worker.kill()
    write(root, {"crates/app/src/lib.rs": "pub fn walk() {}"})
    assert indexed(indexer) == {"store::put", "app::walk"}


@pytest.mark.parametrize(
    "killing", ['"$real" "$@"; kill -9 $PPID', "kill -9 $$"], ids=["shim, after rustc has saved", "rustc"]
)
def test_a_killed_compile_loses_no_body(index, root, tmp_path, killing):
    body = (
        f'if [ "$RUSTC_BOOTSTRAP" ] && rm "{tmp_path}/armed" 2>/dev/null; then {killing}; exit; fi\nexec "$real" "$@"'
    )
    indexer = index(ONE | {"src/lib.rs": CALLING.format("old")}, env={"RUSTC": compiler(tmp_path / "rustc", body)})
    indexer.run()
    write(tmp_path, {"armed": ""})
    write(root, {"src/lib.rs": CALLING.format("new")})
    report = indexer.run()
    assert [(f.unit, f.reason) for f in report.failures] == [("store (lib)", "rustc was killed by signal 9")]
    assert calls(indexer.dump, report.units) == {("put", "old")}
    assert calls(indexer.dump, indexer.run().units) == {("put", "new")}


def test_damaged_and_foreign_fact_files_are_written_again_without_a_compile(index):
    indexer = index(TWO)
    app, store = indexer.run().stems
    nodes = table_path(indexer.dump, store, "nodes")
    for damage in (
        lambda: nodes.write_bytes(nodes.read_bytes()[:100]),
        lambda: nodes.write_text("not Arrow"),
        lambda: shutil.copy(table_path(indexer.dump, app, "nodes"), nodes),
        lambda: (indexer.dump / f"{store}.stats.json").write_text("{"),
        lambda: shutil.rmtree(indexer.dump / "sources"),
        lambda: (indexer.dump.parent / "last-run.json").write_text("{"),
    ):
        damage()
        write(indexer.dump, {"stray@1-0.stats.json": "{}"})
        assert store not in getattr(indexer.last_run(), "stems", [])
        report = indexer.run()
        assert (report.compiled, functions(indexer.dump, report.units)) == ((), BOTH)
        assert all((indexer.dump / "sources" / text).is_file() for s in report.units for text in s.sources.values())
        assert stems(indexer.dump) == [app, store]


def test_any_part_of_our_directory_can_be_deleted(index, root):
    indexer = index(ONE | {"src/lib.rs": CALLING.format("old")})
    indexer.run()
    for pattern in ("spool/store-*/cache", "spool/store-*", "spool", "dump", "debug"):
        for edit in (None, "new", "old"):
            for path in list(indexer.dump.parent.glob(pattern)):
                shutil.rmtree(path)
            if edit:
                write(root, {"src/lib.rs": CALLING.format(edit)})
            assert indexed(indexer) == {"store::put", "store::old", "store::new"}
            assert calls(indexer.dump, indexer.last_run().units) == {("put", edit or "old")}


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="writes to /dev/full are how the disk is full")
@pytest.mark.parametrize("writer", ["shim", "worker", "driver"])
def test_a_full_disk_is_named_and_nothing_is_lost(index, root, writer):
    indexer = index(ONE | {"src/lib.rs": CALLING.format("old")})
    [stats] = indexer.run().units
    home = indexer.dump.parent
    full = {
        "shim": home / "spool" / stats.unit / "invocation.json.tmp",
        "worker": home / "dump" / f"{stats.stem}.edges.arrow.{workers()[0].pid}.tmp",
        "driver": home / f"last-run.json.{os.getpid()}.tmp",
    }[writer]
    full.symlink_to("/dev/full")
    write(root, {"src/lib.rs": CALLING.format("new")})
    with pytest.raises(SetupError, match="is full; free some space"):
        indexer.run()
    full.unlink(missing_ok=True)
    assert calls(indexer.dump, indexer.run().units) == {("put", "new")}


def test_cargo_clean_in_the_middle_of_a_run(index, root):
    clean = once("Checking app", lambda: subprocess.run(["cargo", "clean", "-q"], cwd=root))
    assert indexed(index(TWO), clean) == BOTH
    assert clean.done


def test_dumps_that_are_never_taken_in_do_not_pile_up(index, root):
    indexer = index(ONE)
    [stats] = indexer.run().units
    dumps = indexer.dump.parent / "spool" / stats.unit / "dumps"
    write(dumps, {f"{number}/done.json": '{"status":0}' for number in range(MAX_PENDING)})
    write(root, {"src/lib.rs": CALLING.format("new")})
    env = indexer.options.environment() | {"RUSTC_WRAPPER": str(indexer.dump.parent / "shim")}
    subprocess.run(["cargo", "check", "-q", "--target-dir", indexer.dump.parent], cwd=root, env=env, check=True)
    assert len(list(dumps.iterdir())) == 1
    assert calls(indexer.dump, indexer.run().units) == {("put", "new")}


def test_a_failing_build_script_is_named_with_what_it_holds_up(index, root):
    indexer = index(TWO | {"crates/store/build.rs": 'fn main() { panic!("no protoc") }'})
    cause, *skipped = indexer.run().failures
    assert (cause.unit, cause.reason) == ("store (build script)", "it panicked: no protoc")
    assert [(failure.unit, failure.skipped) for failure in skipped] == [("app (lib)", True), ("store (lib)", True)]
    (root / "crates/store/build.rs").unlink()
    assert indexed(indexer) == BOTH


def test_a_hanging_build_script_is_reported_cancelled_and_timed_out(index, tmp_path):
    latch, cancel = Latch(tmp_path), threading.Event()

    def on_event(event):
        if isinstance(event, Progress) and event.stalled and "build script of store" in event.message:
            cancel.set()

    with ThreadPoolExecutor() as pool:
        run = pool.submit(index(ONE | {"build.rs": latch.script}, build_script_timeout=3).run, on_event, cancel)
        script = latch.reached()
        assert isinstance(run.exception(PATIENCE), Cancelled)
    assert survivors([script]) == []
    cause, skipped = index({}, build_script_timeout=0.5).run().failures
    assert (cause.unit, cause.reason) == ("store (build script)", "it was stopped after 0.5 s without any work")
    assert (skipped.unit, skipped.skipped) == ("store (lib)", True)


def test_a_second_process_waits_can_give_up_and_sees_the_firsts_facts(index, root, tmp_path):
    latch, cancel = Latch(tmp_path), threading.Event()
    indexer = index(ONE | {"build.rs": latch.script})
    with subprocess.Popen([*DUMP, "--workspace-only", "--out", tmp_path / "out"], cwd=root) as other:
        latch.reached()
        with pytest.raises(Cancelled):
            indexer.run(once("Waiting for another", cancel.set), cancel)
        report = indexer.run(once("Waiting for another", latch.open))
    assert (other.returncode, report.compiled) == (0, ())
    assert "store::put" in functions(indexer.dump, report.units)


def test_two_warm_indexers_take_turns(index, root):
    pair = [index(ONE | {"src/lib.rs": CALLING.format("old")}), index({})]
    for turn, callee in enumerate(["old", "new", "old", "put", "new"]):
        write(root, {"src/lib.rs": CALLING.format(callee)})
        for indexer in pair if turn % 2 else reversed(pair):
            assert calls(indexer.dump, indexer.run().units) == {("put", callee)}


def test_no_child_outlives_a_parent_that_is_killed(root, tmp_path):
    latch = Latch(tmp_path)
    write(root, ONE | {"build.rs": latch.script})
    with subprocess.Popen([*DUMP, "--workspace-only", "--out", tmp_path / "out"], cwd=root) as parent:
        script = latch.reached()
        family = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
    assert script in family
    assert survivors(family) == []


def test_close_stops_a_run_and_every_child(index, tmp_path):
    latch = Latch(tmp_path)
    indexer = index(ONE | {"build.rs": latch.script})
    before = set(psutil.Process().children(recursive=True))
    with ThreadPoolExecutor() as pool:
        run = pool.submit(indexer.run)
        latch.reached()
        family = set(psutil.Process().children(recursive=True)) - before
        indexer.close()
        assert isinstance(run.exception(PATIENCE), Cancelled)
    assert survivors(family) == []
