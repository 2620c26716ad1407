"""What markers cannot say about reach: that all its answers agree, what a hop shows, and the limits."""

import shutil

import numpy as np
import pytest

from harness.client import Client
from harness.command_line import answer, mimir
from harness.workspaces import FIXTURES, copy_workspace, manifest, write_files
from mimir_graph.dispatch.result import Cancelled
from mimir_graph.load.loader import Loader
from mimir_graph.queries import counts
from mimir_graph.queries.calls import callers
from mimir_graph.queries.path import path
from mimir_graph.queries.reach import reach
from mimir_graph.queries.support.lookup import find
from mimir_graph.queries.tests import tests as selected_tests
from mimir_graph.results import Direction
from mimir_wrapper.facts.cache_folder import user_cache
from mimir_wrapper.indexer import Indexer


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return copy_workspace(FIXTURES / "reach", tmp_path_factory.mktemp("instances") / "reach")


@pytest.fixture(scope="module")
def indexed(root):
    with Indexer(root) as indexer:
        report = indexer.run()
        assert not report.failures
        return indexer.dump, report.stems


@pytest.fixture(scope="module")
def snapshot(indexed):
    return Loader().load(*indexed)


def test_reach_its_converse_its_count_and_its_paths_agree(snapshot):
    functions = [each for each in snapshot.symbols(np.flatnonzero(snapshot.functions)) if each.kind != "trait_method"]
    ahead, behind = set(), set()
    for one in functions:
        forward, backward = (reach(snapshot, [one], way, possible=True).items for way in Direction)
        ahead |= {(one, item.symbol, item.evidenced, item.depth) for item in forward}
        behind |= {(item.symbol, one, item.evidenced, item.depth) for item in backward}
        assert counts.reach_count(snapshot, [one]) == sum(item.evidenced for item in forward), one.path
        assert counts.test_count(snapshot, [one]) == selected_tests(snapshot, [one], possible=False).found.total
    assert len(ahead) > 200
    assert ahead == behind
    for start, end, evidenced, depth in sorted(ahead)[::3]:
        hops = path(snapshot, [start], [end])
        assert (hops[0].symbol, hops[-1].symbol) == (start, end)
        assert all(hop.evidenced for hop in hops) == evidenced, (start.path, end.path)
        assert not evidenced or len(hops) - 1 <= depth


def test_a_hop_shows_the_arguments_that_decide_the_next(root, indexed):
    hops = answer(root, "path", "twice_disk", "<Disk as Job>::work")["items"]
    assert [hop.get("instance") for hop in hops] == [
        None,
        "<Twice<T> as Job>::work::<Twice<Disk>>",
        "<Twice<T> as Job>::work::<Disk>",
        None,
    ]
    assert "through run::<Disk>" in mimir(root, "tests", "<Disk as Job>::work").stdout


def test_a_test_that_starts_a_program_has_the_same_path_in_both_answers(root, indexed):
    (test,) = answer(root, "tests", "<One as Sink>::emit")["items"]
    hops = answer(root, "path", "starts_program", "<One as Sink>::emit")["items"]
    assert hops == test["witness"]
    assert [hop["site"]["via"] for hop in hops[1:]] == ["process", "static", "dyn"]
    assert "starts a process" in mimir(root, "tests", "<One as Sink>::emit").stdout


def test_static_callers_need_no_dispatch_and_dispatch_can_be_cancelled(indexed):
    loader = Loader()
    early = loader.load_without_dispatch(*indexed)
    assert not early.is_dispatched
    assert {call.symbol.name for call in callers(early, find(early, "to_log")).items} == {"logs", "in_number"}
    asked = iter(range(10**6))
    with pytest.raises(Cancelled):
        loader.load(*indexed, lambda: next(asked) > 300)
    late = loader.load(*indexed)
    assert late.is_dispatched
    assert counts.reach_count(late, find(late, "with_disk")) == 2


def test_the_status_names_dispatch_once_static_answers_are_published(tmp_path):
    write_files(tmp_path, {"Cargo.toml": manifest("one"), "src/lib.rs": "pub fn run(f: impl Fn()) { f() }\n"})
    with Client(tmp_path) as client:
        ready = client.settle()
        dispatching = [status for status in client.said("mimir/status") if "dispatch" in status["message"]]
    assert [status["state"] for status in dispatching] == ["indexing"]
    assert 0 < dispatching[0]["generation"] < ready["generation"]


def test_a_summary_comes_from_the_user_s_cache_and_a_damaged_one_is_made_again(root, indexed, tmp_path):
    (cached,) = user_cache().glob("dependencies/outside@*+summaries-*")
    before = cached.stat().st_ino
    shutil.rmtree(root / "target/mimir/dump/library")
    assert [item["name"] for item in answer(root, "reach", "boots", "--possible")["items"]] == [
        "<Cache as Plugin>::start"
    ]
    assert cached.stat().st_ino == before
    cached.write_bytes(b"cut short")
    shutil.rmtree(root / "target/mimir/dump/library")
    assert answer(root, "reach", "boots", "--possible")["total"] == 1


GROWING = """
pub trait Shape { fn draw(&self); }
pub struct Dot;
impl Shape for Dot { fn draw(&self) {} }
pub struct Left<T>(T);
pub struct Right<T>(T);
impl<T: Shape> Shape for Left<T> { fn draw(&self) { self.0.draw() } }
impl<T: Shape> Shape for Right<T> { fn draw(&self) { self.0.draw() } }
fn finish() {}
fn grow<T: Shape + Copy>(shape: T, done: &impl Fn()) {
    shape.draw(); done(); grow(Left(shape), done); grow(Right(shape), done)
}
pub fn start() { grow(Dot, &|| finish()) }
pub fn apart() { Dot.draw() }
""".replace("pub struct", "#[derive(Clone, Copy)] pub struct")


def test_types_that_double_without_end_are_widened_and_named(tmp_path):
    write_files(tmp_path, {"Cargo.toml": manifest("grows"), "src/lib.rs": GROWING})
    found = answer(tmp_path, "reach", "start")
    assert {"<Dot as Shape>::draw", "<Left<T> as Shape>::draw", "finish"} <= {item["name"] for item in found["items"]}
    assert "grows::grow" in found["widened"]
    assert answer(tmp_path, "reach", "apart")["widened"] == []
    doctor = mimir(tmp_path, "doctor")
    assert doctor.returncode == 0
    assert "past a limit of dispatch" in doctor.stdout
    assert "grows::grow:" in doctor.stdout
