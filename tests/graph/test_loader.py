"""Folding sibling units, and reloading."""

import subprocess
import sys

import pytest

from graph.made import MadeDispatch, MadeUnit, id_of, load
from harness.workspaces import manifest, write_files
from mimir_graph.dispatch import dispatcher
from mimir_graph.dispatch.cache import CACHE_FILE, CachedDispatcher
from mimir_graph.errors import UnknownSymbol
from mimir_graph.load import cache
from mimir_graph.load.loader import Loader
from mimir_graph.queries.calls import callees, callers
from mimir_graph.queries.counts import reach_count
from mimir_graph.queries.support.lookup import by_moniker, find
from mimir_graph.queries.support.places import lensed
from mimir_wrapper.facts.files import table_path
from mimir_wrapper.indexer import Indexer


def library(callee="old", *, harness=False, **options):
    unit = MadeUnit(f"made@1.0.0-{'harness' if harness else 'lib'}", harness=harness, **options)
    for name in ("run", callee, "kept"):
        unit.define(name)
    unit.site("run", callee)
    unit.site("run", "kept", start_line=len(callee), start_col=len(unit.revision))
    if harness:
        unit.define("checks")
        unit.site("checks", "kept")
    else:
        unit.disabled = {"made.rs": "checks"}
    return unit


def callers_of(snapshot, name):
    answer = callers(snapshot, find(snapshot, name))
    return {call.symbol.name: [site.span.revision for site in call.sites] for call in answer.items}


def test_a_library_and_its_harness_are_one(tmp_path):
    snapshot = load(tmp_path, library(), library(harness=True))
    assert callers_of(snapshot, "kept") == {"run": ["r1"], "checks": ["r1"]}
    tests = {place.symbols[0].name: place.symbols[0].test for place in lensed(snapshot, "made.rs").functions}
    assert tests == {"run": False, "old": False, "kept": False, "checks": True}


def test_a_harness_that_is_behind_speaks_only_for_its_tests(tmp_path):
    snapshot = load(tmp_path, library("newer", revision="r22", compiled_ns=2), library(harness=True))
    assert callers_of(snapshot, "kept") == {"run": ["r22"], "checks": ["r1"]}
    assert by_moniker(snapshot, id_of("old")) is None
    assert reach_count(snapshot, find(snapshot, "run")) == 2
    assert snapshot.revisions("made.rs") == ("r22", "r1")


def test_a_library_that_is_behind_still_says_what_is_not_a_test(tmp_path):
    snapshot = load(tmp_path, library(), library("newer", harness=True, revision="r22", compiled_ns=2))
    assert callers_of(snapshot, "kept") == {"run": ["r22"], "checks": ["r22"]}
    assert not find(snapshot, "run")[0].test


def test_a_definition_beats_a_stub(tmp_path):
    user = MadeUnit("a@1.0.0-lib", "a")
    user.define("kept", defined=False, file=None)
    user.define("user")
    user.site("user", "kept")
    snapshot = load(tmp_path, user, library())
    assert find(snapshot, "kept")[0].span.file == "made.rs"
    assert set(callers_of(snapshot, "kept")) == {"run", "user"}


def test_unknown_edge_kinds_are_only_counted(tmp_path):
    unit = library()
    unit.edges.append({"source": id_of("old"), "target": id_of("kept"), "kind": "BORROWS", "count": 1})
    unit.site("old", "kept", "BORROWS")
    snapshot = load(tmp_path, unit)
    assert snapshot.unknown_edges == {"BORROWS": 1}
    assert set(callers_of(snapshot, "kept")) == {"run"}


def test_only_changed_units_are_read_again_and_old_snapshots_stand(tmp_path):
    loader = Loader(MadeDispatch())
    stems = [library().write(tmp_path), library(harness=True).write(tmp_path)]
    first = loader.load(tmp_path, stems)
    table_path(tmp_path, stems[1], "nodes").write_bytes(b"")
    library("newer", revision="r22", compiled_ns=2).write(tmp_path)
    second = loader.load(tmp_path, stems)
    assert (first.generation, second.generation, second.bad) == (1, 2, {})
    assert callers_of(first, "kept") == {"run": ["r1"], "checks": ["r1"]}
    assert callers_of(second, "kept") == {"run": ["r22"], "checks": ["r1"]}
    assert callers_of(loader.load(tmp_path, stems[:1]), "kept") == {"run": ["r22"]}


def test_an_undone_edit_makes_unchanged_facts_the_freshest_again(tmp_path):
    loader = Loader(MadeDispatch())
    harness = library("newer", harness=True, revision="r22", compiled_ns=2).write(tmp_path)
    loader.load(tmp_path, [library(content="same").write(tmp_path), harness])
    snapshot = loader.load(tmp_path, [library(content="same", compiled_ns=3).write(tmp_path), harness])
    assert callers_of(snapshot, "kept") == {"run": ["r1"], "checks": ["r22"]}


@pytest.mark.parametrize("table", ["nodes", "spans", "edges", "symbols"])
def test_a_bad_file_costs_only_its_unit(tmp_path, table):
    stems = [library().write(tmp_path), library(harness=True).write(tmp_path)]
    path = table_path(tmp_path, stems[1], table)
    path.write_bytes(path.read_bytes()[:-30])
    snapshot = Loader(MadeDispatch()).load(tmp_path, stems)
    assert [error.path for error in snapshot.bad.values()] == [path]
    assert set(callers_of(snapshot, "kept")) == {"run"}


@pytest.mark.parametrize("units", [[], [MadeUnit()]])
def test_an_empty_workspace_knows_nothing(tmp_path, units):
    snapshot = load(tmp_path, *units)
    snapshot.warm()
    assert lensed(snapshot, "made.rs") == ((), (), (), ())
    with pytest.raises(UnknownSymbol):
        find(snapshot, "run")


def test_numba_is_not_loaded():
    code = "import sys, mimir_graph.room.kernels as k, numpy; k.components(*numpy.eye(2, dtype=int), 2)"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'numba' not in sys.modules"], check=True)


def test_a_kept_dispatch_is_used_only_for_the_same_facts(tmp_path, monkeypatch):
    source = "pub trait Job { fn run(&self); }\nstruct A;\nstruct B;\nimpl Job for A { fn run(&self) {} }\n"
    source += "impl Job for B { fn run(&self) {} }\npub fn start() { (&A as &dyn Job).run() }\n"
    write_files(tmp_path, {"Cargo.toml": manifest("jobs", "[lib]\ntest = false"), "src/lib.rs": source})

    def targets():
        with Indexer(tmp_path) as indexer:
            snapshot = Loader(CachedDispatcher()).load(indexer.dump, indexer.run().stems)
        return [call.symbol.label for call in callees(snapshot, find(snapshot, "start")).items], snapshot.dump

    first, dump = targets()
    assert first == ["<A as Job>::run"]
    with monkeypatch.context() as patch:
        patch.delattr(dispatcher, "dispatch")
        assert targets()[0] == first
    (dump / CACHE_FILE).write_bytes((dump / CACHE_FILE).read_bytes()[:-9])
    assert targets()[0] == first
    write_files(tmp_path, {"src/lib.rs": source.replace("&A as", "&B as")})
    assert targets()[0] == ["<B as Job>::run"]


def test_an_edit_to_a_path_dependency_s_declarations_reaches_dispatch(tmp_path):
    app = "struct A;\nimpl kit::Job for A { fn run(&self) {} }\npub fn start() { kit::take(A) }\n"
    kit = "pub trait Job { fn run(&self); }\npub fn take<T>(_: T) {}\n"
    files = {"app/Cargo.toml": manifest("app", '[lib]\ntest = false\n[dependencies]\nkit = { path = "../kit" }')}
    write_files(tmp_path, files | {"app/src/lib.rs": app, "kit/Cargo.toml": manifest("kit")})
    loader = Loader(CachedDispatcher())
    for trait, expected in (("", []), ("pub trait Any2: Job {} impl<T: Job> Any2 for T {}", ["start"])):
        text = kit.replace("<T>", "<T: Any2>") + (trait or "pub trait Any2 {} impl<T> Any2 for T {}")
        write_files(tmp_path, {"kit/src/lib.rs": text})
        with Indexer(tmp_path / "app") as indexer:
            snapshot = loader.load(indexer.dump, indexer.run().stems)
        assert [call.symbol.name for call in callers(snapshot, find(snapshot, "<A as Job>::run")).items] == expected


def test_a_decoded_unit_is_kept_until_its_tables_change_or_it_is_damaged(tmp_path, monkeypatch):
    def loaded(stem):
        decoded.clear()
        snapshot = Loader(MadeDispatch(), cache.read_unit_cached).load(tmp_path, [stem])
        return [call.symbol.name for call in callees(snapshot, find(snapshot, "run")).items], len(decoded)

    decoded, read_unit = [], cache.read_unit
    monkeypatch.setattr(cache, "read_unit", lambda *given: decoded.append(given) or read_unit(*given))
    stem = library().write(tmp_path)
    assert [loaded(stem), loaded(stem)] == [(["old", "kept"], 1), (["old", "kept"], 0)]
    assert loaded(library("new").write(tmp_path)) == (["new", "kept"], 1)
    kept = tmp_path / cache.LOADED_DIR / stem
    kept.write_bytes(kept.read_bytes().replace(b"new", b"bad"))
    assert loaded(stem) == (["new", "kept"], 1)
    (tmp_path / f"{stem}.stats.json").unlink()
    loaded(other := library(harness=True).write(tmp_path))
    assert [path.name for path in kept.parent.iterdir()] == [other]
