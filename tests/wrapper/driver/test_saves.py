"""What a save costs, and what comes of one that does not compile."""

import os
import shutil
import subprocess

from mimir_wrapper.indexer import Indexer, Options, Progress, UnitReady
from wrapper.driver.crates import ONE, TWO, calls, compiler, functions, indexed, manifest, once, program, workers, write

BODIES = "pub fn put() {{ {} }}\npub fn first() {{}}\npub fn second() {{}}\npub fn third() {{}}\n"


def test_a_save_parses_only_its_body_on_the_same_worker(index, root, monkeypatch):
    monkeypatch.setattr("mimir_wrapper.driver.workers.pool.MOST_IDLE_BYTES", 1 << 40)
    indexer = index(TWO | {"crates/store/src/lib.rs": BODIES.format("first ()")})
    indexer.run()
    [worker] = workers()
    write(root, {"crates/store/src/lib.rs": BODIES.format("second()")})
    events = []
    report = indexer.run(events.append)
    ready = [event.stats for event in events if isinstance(event, UnitReady)]
    assert (ready[0].crate, ready[0].parsed_bodies) == ("store", 1)
    assert calls(indexer.dump, report.units) == {("run", "put"), ("put", "second")}
    assert all(event.done <= event.total for event in events if isinstance(event, Progress))
    assert workers() == [worker]


def test_a_worker_that_has_grown_is_replaced_by_one_new_worker(index, monkeypatch):
    monkeypatch.setattr("mimir_wrapper.driver.workers.pool.MOST_IDLE_BYTES", 0)
    used = []
    index(ONE).run(once("Indexed", lambda: used.extend(workers())))
    [idle] = workers()
    assert used and idle not in used


def test_a_unit_is_announced_before_its_dependents_are_compiled(index, tmp_path):
    os.mkfifo(go := tmp_path / "go")
    held = compiler(
        tmp_path / "rustc",
        f'case "$CARGO_CRATE_NAME $*" in "app "*-Zdump-mir*) [ -p "{go}" ] && cat "{go}";; esac\nexec "$real" "$@"',
    )

    def on_event(event):
        if isinstance(event, UnitReady) and event.stats.crate == "store":
            with go.open("w"):
                go.unlink()

    assert indexed(index(TWO, env={"RUSTC": held}), on_event) == {"store::put", "app::run"}


def test_a_warm_start_needs_no_cargo_and_a_run_without_changes_only_cargo_check(index, root, tmp_path):
    log = tmp_path / "log"
    for name in ("cargo", "rustc"):
        program(tmp_path / "bin" / name, f'echo "{name} $1" >> "{log}"\nexec "{shutil.which(name)}" "$@"')
    env = {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}", "CARGO_CACHE_RUSTC_INFO": "1"}
    with index(TWO, env=env) as first:
        assert first.last_run() is None
        units = first.run().units
    log.write_text("")
    second = index({}, env=env)
    assert second.last_run().units == units
    assert log.read_text() == ""
    events = []
    assert second.run(events.append).units == units
    assert (events, workers()) == ([], [])
    assert [line for line in log.read_text().splitlines() if line.startswith("cargo")] == ["cargo check"]
    assert Indexer(root, Options(all_features=True)).last_run() is None


def test_failed_and_skipped_units_are_named_and_keep_their_facts(index, root):
    indexer = index(TWO)
    indexer.run()
    write(root, {"crates/store/src/lib.rs": "pub fn put() {}\nfn (\n"})
    report = indexer.run()
    assert [(f.unit, f.skipped) for f in report.failures] == [("store (lib)", False), ("app (lib)", True)]
    assert "crates/store/src/lib.rs:2" in report.failures[0].reason
    assert functions(indexer.dump, report.units) == {"store::put", "app::run"}
    assert index({}).last_run().failures == report.failures
    write(root, {"crates/store/src/lib.rs": "pub fn put() {}\npub fn mended() {}\n"})
    assert indexed(indexer) == {"store::put", "store::mended", "app::run"}


def test_a_dependency_that_fails_is_named(index):
    more = '[dependencies]\nout = { path = "out" }\n[workspace]\nexclude = ["out"]\n'
    files = {"Cargo.toml": ONE["Cargo.toml"] + more, "out/Cargo.toml": manifest("out"), "out/src/lib.rs": "fn ("}
    report = index(ONE | files).run()
    assert [(f.unit, f.skipped) for f in report.failures] == [("out (dependency)", False), ("store (lib)", True)]
    assert report.units == ()


def test_after_clean_one_run_parses_every_body_again(index):
    indexer = index(ONE)
    indexer.run()
    indexer.clean()
    report = indexer.run()
    assert (len(report.compiled), [stats.parsed_bodies for stats in report.units]) == (1, [1])
    assert indexer.run().compiled == ()


def test_an_older_file_moved_into_place_is_noticed(index, root):
    indexer = index(ONE | {"backup": "pub fn restored() {}\n"})
    indexer.run()
    (root / "backup").replace(root / "src/lib.rs")
    assert indexed(indexer) == {"store::restored"}
    assert indexer.run().compiled == ()


def test_nothing_piles_up_over_saves(index, root):
    indexer = index(ONE)
    for number in range(5):
        write(root, {"src/lib.rs": f"pub fn put() -> u8 {{ {number} }}\n"})
        indexer.run()
    assert list(root.rglob("*.mir")) == []
    assert len(list((indexer.dump / "sources").iterdir())) == 2  # this run's and the last one's


def test_a_git_checkout_is_followed(index, root):
    def git(*words):
        subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@t", *words], cwd=root, check=True)

    indexer = index(ONE | {".gitignore": "target\nCargo.lock"})
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "one")
    write(root, {"src/lib.rs": "pub mod disk;\n", "src/disk.rs": "pub fn sync() {}\n", "examples/e.rs": "fn main() {}"})
    git("add", ".")
    git("commit", "-qm", "two")
    assert indexed(indexer) == {"store::disk::sync", "e::main"}
    git("checkout", "-q", "HEAD~")
    assert indexed(indexer) == {"store::put"}
