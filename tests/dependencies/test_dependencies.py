"""With the dependencies indexed, answers go through them, and those about the workspace alone stay the same."""

import json
from pathlib import Path

import pytest

from harness.client import Client, ResponseError
from harness.workspaces import copy_workspace
from mimir_graph.load.loader import Loader
from mimir_graph.queries.calls import callers
from mimir_graph.queries.dead import dead
from mimir_graph.queries.effects import effect_summary
from mimir_graph.queries.path import path
from mimir_graph.queries.support.lookup import find
from mimir_server.cli import run
from mimir_wrapper.facts.files import read_table
from mimir_wrapper.indexer import Indexer, Options


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return copy_workspace(Path(__file__).parent / "fixture", tmp_path_factory.mktemp("deps") / "mý app")


def indexed(root, deps):
    with Indexer(root, Options(deps=deps)) as indexer:
        report = indexer.run()
        assert not report.failures, report.log
        return Loader().load(indexer.dump, report.stems)


@pytest.fixture(scope="module")
def whole(root):
    return indexed(root, deps=True)


@pytest.fixture(scope="module")
def alone(root):
    return indexed(root, deps=False)


@pytest.fixture
def mimir(root, whole, capfd, monkeypatch):
    monkeypatch.chdir(root)
    return lambda *words: (run([*words, "--cached"]), *capfd.readouterr())


def test_a_dependency_has_its_origin_and_fingerprints_but_no_blocks(whole):
    found = {}
    for stats in whole.units:
        rows = read_table(whole.dump, stats.stem, "nodes").to_pylist()
        assert {row["origin"] for row in rows if row["defined"]} == {stats.origin}
        assert {row["origin"] for row in rows if " lang " in row["id"]} <= {"lang"}
        found[stats.package, stats.version] = stats.origin, {row["kind"] for row in rows} & {"mir_body", "mir_block"}
    library = "library", {"mir_body"}
    assert found == {
        ("app", "0.1.0"): ("local", {"mir_body", "mir_block"}),
        **dict.fromkeys([("net-kit", "0.3.0"), ("low", "1.0.0"), ("low", "2.1.0")], library),
    }


def test_a_path_goes_through_dependencies(whole):
    hops = path(whole, find(whole, "stores"), find(whole, "std::fs::write"))
    assert [hop.symbol.path for hop in hops] == [
        "app::stores",
        "wire::store",
        "wire::helper",
        "low::save",
        "std::fs::write",
    ]
    assert Path(hops[2].span.file).parts[-3:] == ("net-kit", "src", "lib.rs")


@pytest.mark.parametrize(
    ("function", "without", "through"),
    [
        ("stores", ["unknown"], ["files"]),
        ("boxed", ["unknown"], ["files"]),
        ("pure", ["unknown"], []),
        ("first", ["unknown"], []),  # no code that the workspace reaches hands over a Dialer
        ("app::raw", ["unknown"], ["foreign"]),
        ("calls_pointer", ["unknown"], ["unknown"]),
    ],
)
def test_effects_go_through_dependencies(whole, alone, function, without, through):
    summaries = [effect_summary(snapshot, find(snapshot, function)) for snapshot in (alone, whole)]
    assert [list(summary.evidenced) for summary in summaries] == [without, through]


def test_the_workspace_s_own_callers_and_dead_code_stay_the_same(whole, alone):
    def links(snapshot):
        functions = snapshot.symbols(snapshot.functions.nonzero()[0])
        return {
            symbol.label: sorted(call.symbol.path for call in callers(snapshot, [symbol]).items) for symbol in functions
        }

    assert links(whole) == links(alone)
    assert links(whole)["<First as Job>::run"] == ["app::first"]
    for snapshot in (whole, alone):
        assert [unused.symbol.name for unused in dead(snapshot).found.items] == ["never_called"]


def uses(mimir, *words):
    items = json.loads(mimir("uses", *words, "--json")[1])["items"]
    return {
        item["path"]: ([hop["name"] for hop in item["witness"][:-1]], item["evidenced"], item["onlyTests"])
        for item in items
    }


def test_uses_lists_what_is_reached_and_why(mimir):
    assert uses(mimir, "low@1") == {
        "low::save": (["stores", "wire::store", "wire::helper"], True, False),
        "low::trap": (["raw", "wire::raw"], True, False),
        "low::connect": (["boxed", "wire::perform_boxed", "<Dialer as Job>::run"], False, False),
    }
    assert set(uses(mimir, "low")) == {"low::save", "low::trap", "low::connect", "low::same"}
    assert set(uses(mimir, "low", "--evidenced")) == {"low::save", "low::trap", "low::same"}
    assert set(uses(mimir, "low", "--direct")) == {"low::same"}
    by_package = uses(mimir, "net-kit")
    assert by_package == uses(mimir, "wire")
    assert (by_package["wire::for_tests"], "wire::unused" in by_package) == ((["probes"], True, True), False)


def test_uses_in_words(mimir):
    status, out, _ = mimir("uses", "low@1.0.0")
    assert (status, out.splitlines()[0]) == (0, "low 1.0.0  3 functions reached (1 only possibly)")
    assert "low::save  app/src/lib.rs:35  from stores → wire::store → wire::helper\n" in out
    assert "may still need" in mimir("uses", "low@1", "--direct")[2]
    assert "calls inside it are left out" in mimir("uses", "std")[2]
    for crate, said in (("net-kti", "Did you mean net_kit"), ("low@3", "1.0.0 and 2.1.0"), ("marks", "Proc macros")):
        status, _, error = mimir("uses", crate)
        assert (status, said in error) == (2, True), error


def test_the_server_says_what_it_leaves_out_without_the_setting(root, alone, whole):
    with Client(root) as client:
        client.settle()
        answer = client.request("mimir/uses", {"crate": "net-kit"})
        assert "mimir.cargo.deps" in answer["incomplete"]
        assert "wire::helper" not in [item["name"] for item in answer["items"]]
        with pytest.raises(ResponseError, match="crate"):
            client.request("mimir/uses", {})
    with Client(root, settings={"cargo": {"deps": True}}) as client:
        client.settle()
        answer = client.request("mimir/uses", {"crate": "net-kit"})
        (helper,) = [item for item in answer["items"] if item["name"] == "wire::helper"]
        assert (answer["incomplete"], helper["outside"]) == (None, True)
        assert helper["uri"].endswith("net-kit/src/lib.rs")


def test_an_edit_to_a_dependency_is_seen(root, whole):
    source = root / "low2/src/lib.rs"
    source.write_text('pub fn same(n: u8) -> u8 {\n    std::env::var_os("");\n    n\n}\n')
    snapshot = indexed(root, deps=True)
    assert list(effect_summary(snapshot, find(snapshot, "pure")).evidenced) == ["environment"]
