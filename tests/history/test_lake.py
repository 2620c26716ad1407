"""`mimir record` and `--at`, on the history first - second - third, with `topic` branching from first."""

import json
import re
import shutil
import signal
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest

from bench.history import differences
from history.repository import FILES, LIB, MAIN, Repository
from mimir_graph.history import lake as lakes
from mimir_graph.history.lake import Lake
from mimir_server.history.views import record_view

TAGS = ("first", "second", "third", "aside")
QUESTIONS = [
    ("callers", "flush"),
    ("callers", "Tape::put", "--possible"),
    ("callees", "keep"),
    ("writers", "Door.open", "--all"),
    ("reach", "main"),
    ("graph", "keep"),
    ("mir", "price"),
    ("mir", f"{LIB}:26"),
    ("path", "main", "flush"),
    ("check",),
    ("tests", "flush"),
    ("impact", "flush"),
    ("effects", "price"),
    ("dead",),
    ("clones",),
    ("cycles",),
    ("tables",),
    ("lenses", LIB, "--all"),
]
KILLED_AT = """
import os, signal, sys
from mimir_server.cli import run
event, ending = sys.argv[1:]
def watch(name, arguments):
    if name == event and str(arguments[0]).endswith(ending):
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(watch)
run(["record", "aside"])
"""


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """The repository, each commit's dump from the working tree, and the answers at `second`."""
    repository, dumps = Repository(tmp_path_factory.mktemp("lake") / "a shop #1", FILES), {}

    def commit(tag):
        assert repository.mimir("index", "--clean").status == 0
        dumps[tag] = shutil.copytree(repository.root / "target/mimir/dump", tmp_path_factory.mktemp(tag) / "dump")
        repository.commit(tag)

    commit("first")
    repository.edit(LIB, ("pub trait Store", "pub fn force(door: &mut Door) { door.open = true }\n\npub trait Store"))
    repository.edit(MAIN, ("fn main() {", "fn main() {\n    stock::force(&mut stock::Door { open: true, width: 2 });"))
    commit("second")
    answers = {question: repository.json(*question, "--cached") for question in QUESTIONS}
    repository.edit("stock/Cargo.toml", ("0.1.0", "0.2.0"))
    repository.edit(LIB, ("pub trait Store", "// Two\n// lines.\npub trait Store"))
    repository.edit("mimir.toml", ('"stock::unlock"', '"stock::unlock", "stock::force"'))
    commit("third")
    repository.git("switch", "--create", "topic", "first")
    repository.edit(LIB, ("fn put(&self) {}", "fn put(&self) { flush() }"))
    commit("aside")
    repository.git("switch", "main")
    assert [item["new"] for item in repository.json("record", "first", "first..main", "topic")["items"]] == [True] * 4
    return repository, dumps, answers


@pytest.fixture
def repository(made):
    return made[0]


@pytest.fixture
def spare(repository, tmp_path, monkeypatch):
    """A copy of the lake, which commands use in its place."""
    monkeypatch.setenv("MIMIR_LAKE", str(tmp_path / "lake"))
    return shutil.copytree(repository.lake, tmp_path / "lake")


def folder(repository, tag, lake=None):
    (found,) = (lake or repository.lake).glob(f"records/record={repository.hash(tag)[:12]}-*")
    return found


def folds_to(dump, repository, tag, lake, scratch):
    scratch.mkdir()
    record_view(Lake(lake), Lake(lake).records(repository.hash(tag))[0], repository.root, scratch, [], bodies=True)
    return differences(dump, scratch)


@pytest.mark.parametrize("tag", TAGS)
def test_the_lake_folds_to_a_clean_index(made, repository, tag, tmp_path):
    assert folds_to(made[1][tag], repository, tag, repository.lake, tmp_path / "fold") == []


def test_the_comparison_of_dumps_sees_one_more_call(made, tmp_path):
    other = shutil.copytree(made[1]["aside"], tmp_path / "other")
    shutil.copytree(made[1]["first"] / "sources", other / "sources", dirs_exist_ok=True)
    assert {"nodes", "edges", "spans"} <= {line.split()[-1] for line in differences(made[1]["first"], other)}


def test_every_lens_answers_at_a_commit_as_it_did_then(made, repository):
    assert {question: repository.json(*question, "--at", "second") for question in QUESTIONS} == made[2]
    assert [item["name"] for item in made[2][("check",)]["items"]] == ["main"]
    assert repository.json("check", "--at", "third")["items"] == []


def test_lenses_stand_in_the_text_of_the_commit(repository):
    status, out, err = repository.mimir("lenses", LIB, "--at", "first")
    assert (status, "pub fn unlock" in out, "force" in out) == (0, True, False)
    assert f"This is commit {repository.hash('first')[:7]}" in err


def test_a_branch_is_stored_against_its_own_ancestor(repository):
    records = {tag: json.loads((folder(repository, tag) / "record.json").read_bytes()) for tag in TAGS}
    assert [records[tag]["base"] for tag in TAGS] == [None, *(records[t]["id"] for t in ("first", "second", "first"))]
    tape = {tag: "<Tape as Store>::put" in repository.names("callers", "flush", "--at", tag) for tag in TAGS}
    assert tape == {"first": False, "second": False, "third": False, "aside": True}
    assert repository.json("callers", "flush", "--at", "topic...") == repository.json("callers", "flush", "--at=first")


def test_a_new_version_and_shifted_lines_cost_no_facts(repository):
    third = folder(repository, "third")
    assert not {"edges", "spans", "blocks", "successors"} & {path.stem for path in third.iterdir()}
    assert set(pq.read_table(third / "nodes.parquet")["kind"].to_pylist()) == {"crate"}
    assert " 0.2.0 " in repository.json("callers", "flush", "--at", "third")["items"][0]["symbol"]


def test_a_commit_is_recorded_once(repository):
    assert repository.mimir("record") == (0, f"{repository.hash('third')[:7]} is recorded.\n", "")


@pytest.mark.parametrize(("tag", "writers"), [("second", {"unlock", "widen", "force"}), ("aside", {"unlock", "widen"})])
def test_the_documented_query_runs_in_duckdb(repository, tag, writers):
    page = (Path(__file__).parents[2] / "docs/history.md").read_text(encoding="utf-8")
    (query,) = re.findall(r"```sql\n(.*?)```", page, re.DOTALL)
    with chdir(repository.root), duckdb.connect() as database:
        rows = database.sql(query.replace("4f2a91c", repository.hash(tag)[:7])).fetchall()
    assert {source for source, _ in rows} == {f"rust-analyzer cargo stock * {name}()." for name in writers} | {
        "rust-analyzer cargo till * `bin=till`:main()."
    }


def test_a_kill_leaves_the_lake_whole(made, repository, spare, tmp_path):
    shutil.rmtree(folder(repository, "aside", spare))
    before = {path: path.read_bytes() for path in spare.glob("records/*/*")}
    for moment in (("open", "partial/nodes.parquet"), ("os.rename", "lake/partial")):
        done = subprocess.run([sys.executable, "-c", KILLED_AT, *moment], cwd=repository.root)
        assert done.returncode == -signal.SIGKILL
        assert list((spare / "partial").iterdir())
        assert {path: path.read_bytes() for path in spare.glob("records/*/*")} == before
        assert "has no record" in repository.mimir("callers", "flush", "--at", "aside", "--cached").err
    assert repository.json("record", "aside")["items"][0]["new"]
    assert folds_to(made[1]["aside"], repository, "aside", spare, tmp_path / "fold") == []


def test_a_damaged_record_is_named_and_made_again(made, repository, spare, tmp_path):
    path = folder(repository, "second", spare) / "edges.parquet"
    path.write_bytes(path.read_bytes()[:-1])
    status, out, err = repository.mimir("callers", "flush", "--at", "third", "--cached")
    assert (status, out, f"{path} is not as it was written" in err) == (2, "", True)
    assert repository.names("writers", "Door.open", "--at", "third") == {"force", "unlock"}
    assert folds_to(made[1]["third"], repository, "third", spare, tmp_path / "fold") == []


def test_a_long_chain_starts_again(repository, spare, monkeypatch):
    monkeypatch.setattr(lakes, "LONGEST_CHAIN", 3)
    lake = Lake(spare)
    (second,), (third,) = (lake.records(repository.hash(tag)) for tag in ("second", "third"))
    tables = lake.fold(third)
    assert [lake.add(third, tables, base).base for base in (second, third)] == [second.id, None]


def test_a_lake_from_a_later_version_is_refused_and_left_alone(repository, spare):
    (spare / "lake.json").write_text('{"format": 2}')
    for command in (["record"], ["callers", "flush", "--at", "first"]):
        status, _, err = repository.mimir(*command)
        assert (status, "has format 2, and this Mímir reads up to 1; update Mímir" in err) == (2, True)
    assert (spare / "lake.json").read_text() == '{"format": 2}'


def test_worktrees_share_the_lake(repository, tmp_path):
    repository.git("worktree", "add", "--detach", str(tmp_path / "other"), "first")
    assert Repository(tmp_path / "other").names("writers", "Door.open", "--at=second", "--cached") == {
        "force",
        "unlock",
    }


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["record", "nowhere"], "`nowhere` is not a commit"),
        (["diff", "--", "--output=x"], "`--output=x` is not a commit"),
        (["record", "main..main"], "There is no commit in main..main"),
        (["callers", "force", "--at", "first"], "Nothing in the index is called force"),
        (["callers", "flush", "--at", "first", "--all-features", "--cached"], "has no record for this configuration"),
        (["index", "--at", "first"], "does not take --at"),
        (["bloat", "--at", "first"], "does not take --at"),
    ],
)
def test_bad_input_is_explained(repository, arguments, said):
    status, out, err = repository.mimir(*arguments)
    assert (status, out) == (2, "")
    assert said in err
