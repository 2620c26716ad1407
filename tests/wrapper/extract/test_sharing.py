"""Work that is shared between workspaces, workers and forks gives the same facts as work that is not."""

import os
import shutil
import subprocess
import sys

import msgspec
import pytest

from harness.workspaces import manifest, write_files
from mimir_wrapper.driver.workers.pool import Worker
from mimir_wrapper.driver.workers.schedule import Schedule
from mimir_wrapper.extract import pipeline
from mimir_wrapper.extract.collect import user_cache
from mimir_wrapper.extract.incremental import cache
from mimir_wrapper.facts import files
from mimir_wrapper.facts.schema import TABLES
from mimir_wrapper.indexer import Indexer, Options

LIBRARY = "pub fn apply<T: Clone>(it: &T) -> T { it.clone() }\npub struct Plain;\n"
LOWER = "".join(f"pub fn step{n}() {{ let _ = || {n}; }}\n" for n in range(7))
LOWER += "#[derive(Clone)] pub struct Own;\npub fn last() { outside::apply(&Own); }\n"
NO_TESTS = "[lib]\ntest = false\nbench = false\n"
# Each function is a share of its own. The first fork to start dies.
IN_FORKS = """
import os, sys, msgspec
from mimir_wrapper.extract import pipeline
from mimir_wrapper.extract.incremental import forking
from mimir_wrapper.spool import Job
answer, died = forking._answer, sys.argv[1]
def dying_once(*given):
    if not os.path.exists(died):
        open(died, "w").close()
        os._exit(1)
    answer(*given)
forking.SHARE_BYTES, forking._processes, forking._answer = 1, lambda cores: 3, dying_once
sys.stdout.buffer.write(msgspec.json.encode(pipeline.extract(msgspec.json.decode(sys.stdin.read(), type=Job))))
"""


def workspace(root, outside):
    uses = f'{NO_TESTS}[dependencies]\noutside = {{ path = "{outside}" }}\n'
    return write_files(
        root,
        {
            "Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["lower", "upper"]\n',
            "lower/Cargo.toml": manifest("lower", uses),
            "lower/src/lib.rs": LOWER,
            "upper/Cargo.toml": manifest("upper", f'{NO_TESTS}[dependencies]\nlower = {{ path = "../lower" }}\n'),
            "upper/src/lib.rs": "pub fn top() { lower::last() }\n",
        },
    )


def tables(dump, stem):
    return {table: files.read_table(dump, stem, table).to_pylist() for table in TABLES}


@pytest.fixture
def outside(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return write_files(tmp_path / "outside", {"Cargo.toml": manifest("outside"), "src/lib.rs": LIBRARY})


def test_forks_give_the_facts_of_one_process_and_a_dependent_need_not_wait_for_them(tmp_path, outside, monkeypatch):
    jobs, declared, start, ready = [], set(), Worker.start, Schedule.ready
    monkeypatch.setattr(Worker, "start", lambda worker, job: (jobs.append(job), start(worker, job)))
    monkeypatch.setattr(Schedule, "ready", lambda it: declared.update(it.declared & it.running.keys()) or ready(it))
    with Indexer(workspace(tmp_path / "one", outside)) as indexer:
        stats = next(unit for unit in indexer.run().units if unit.crate == "lower")
    assert stats.unit in declared
    expected, job = tables(indexer.dump, stats.stem), next(job for job in jobs if job.unit == stats.unit)

    shutil.rmtree(f"{job.spool}/{job.unit}/cache")
    command = [sys.executable, "-c", IN_FORKS, tmp_path / "died"]
    said = subprocess.run(command, input=msgspec.json.encode(job), stdout=subprocess.PIPE, check=True).stdout
    again = msgspec.json.decode(said, type=type(stats))
    assert (tmp_path / "died").exists()
    assert (again.parsed_bodies, again.libraries, again.errors) == (stats.parsed_bodies, stats.libraries, [])
    assert tables(indexer.dump, stats.stem) == expected


def test_a_test_named_like_its_library_is_no_sibling_whose_cache_it_would_hold_open(tmp_path, monkeypatch):
    jobs, start = [], Worker.start
    monkeypatch.setattr(Worker, "start", lambda worker, job: (jobs.append(job), start(worker, job)))
    write_files(tmp_path, {"Cargo.toml": manifest("twin"), "src/lib.rs": "pub fn one() {}", "tests/twin.rs": ""})
    with Indexer(tmp_path) as indexer:
        units = {(unit.kind, unit.harness): unit.unit for unit in indexer.run().units}
    job = next(job for job in jobs if job.unit == units["lib", True])
    opened, reading = [], cache.reading
    monkeypatch.setattr(cache, "reading", lambda folder: opened.append(folder.name) or reading(folder))
    shutil.rmtree(f"{job.spool}/{job.unit}/cache")
    assert not pipeline.extract(job).errors
    assert len(units) == 3
    assert set(opened) == {units["lib", False]}


def test_a_dependency_is_read_once_for_all_workspaces_until_it_changes(tmp_path, outside):
    def index(name):
        with Indexer(workspace(tmp_path / name, outside), Options(deps=True)) as indexer:
            stats = next(unit for unit in indexer.run().units if unit.crate == "outside")
        return stats.parsed_bodies, tables(indexer.dump, stats.stem)

    parsed, facts = index("one")
    assert parsed == 1
    assert index("two") == (0, facts)
    (outside / "src/lib.rs").write_text(LIBRARY.replace("it.clone()", "it.clone().clone()"))
    parsed, changed = index("two")
    assert (parsed, len(changed["spans"]) > len(facts["spans"])) == (1, True)


def test_a_full_cache_drops_what_was_used_longest_ago(tmp_path, monkeypatch):
    for age, name in enumerate(["new", "middle", "old"]):
        (tmp_path / name).write_bytes(bytes(10))
        os.utime(tmp_path / name, (0, 1000 - age))
    monkeypatch.setattr(user_cache, "MAX_BYTES", 25)
    user_cache._trim(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["middle", "new"]
