"""What the indexing loop computes before a run ends, and what it lets go of afterwards."""

import gc
import itertools
import threading
import weakref

import pytest

from harness.shop import STOCK, held, make_shop
from mimir_graph.dispatch.cache import CachedDispatcher
from mimir_graph.queries.calls import callees
from mimir_graph.queries.support.lookup import find
from mimir_server.indexing.project import Project
from mimir_wrapper.indexer import Options

MAIN = "fn main() { stock::keep(&stock::Chosen::default()); }\n"
DEFAULTS = "".join(f"impl Default for {name} {{ fn default() -> Self {{ {name} }} }}\n" for name in ("Disk", "Tape"))


class Listener:
    next_generation = itertools.count(1).__next__

    def health_changed(self): ...
    def snapshot_published(self): ...
    def setup_failed(self, message): ...


def stock(chosen, more=""):
    return f"{STOCK}{DEFAULTS}pub type Chosen = {chosen};\n{more}"


def save(project, text):
    (path := project.root / "stock/src/lib.rs").write_text(text)
    project.saved(path)


def stores(project):
    snapshot = project.settled().snapshot
    return {call.symbol.label for call in callees(snapshot, find(snapshot, "keep")).items} - {"Store::put"}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = make_shop(tmp_path_factory.mktemp("shop"), can_hold=True)
    (root / "till/src/main.rs").write_text(MAIN)
    return root


@pytest.fixture
def start(root):
    def start():
        # A held build script must not take the only job.
        started.append(Project(root, Options(env={"CARGO_BUILD_JOBS": "4"}), Listener()))
        started[-1].start()
        return started[-1]

    started = []
    (root / "stock/src/lib.rs").write_text(stock("Disk"))
    yield start
    for project in started:
        project.close()


@pytest.mark.parametrize(
    ("text", "dispatches", "expected"),
    [
        (stock("Disk", "pub fn spare() { keep(&Tape) }"), 1, {"<Disk as Store>::put", "<Tape as Store>::put"}),
        (stock("Tape"), 2, {"<Tape as Store>::put"}),
    ],
    ids=["the dependent is as before", "the dependent changes"],
)
def test_dispatch_runs_while_cargo_goes_on_and_again_only_if_a_dependent_changes(
    root, start, monkeypatch, text, dispatches, expected
):
    def counted(dispatcher, request):
        ended.append(dispatch(dispatcher, request))
        has_ended.set()
        return ended[-1]

    project, ended, has_ended, dispatch = start(), [], threading.Event(), CachedDispatcher.dispatch
    assert stores(project) == {"<Disk as Store>::put"}
    monkeypatch.setattr(CachedDispatcher, "dispatch", counted)
    with held(root, lambda: save(project, text)):
        assert has_ended.wait(60)
    assert stores(project) == expected
    assert len(ended) == dispatches


def test_the_snapshot_of_a_warm_start_is_freed_after_a_save(start):
    first = start()
    first.settled()
    first.close()
    project = start()
    earliest = weakref.ref(project.settled().snapshot)
    save(project, stock("Tape"))
    assert stores(project) == {"<Tape as Store>::put"}
    gc.collect()
    assert earliest() is None
