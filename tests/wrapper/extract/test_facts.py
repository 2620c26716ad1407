"""The rows and payloads that a dump holds."""

import duckdb
import pyarrow as pa
import pytest

from harness.workspaces import manifest, write_files
from mimir_wrapper.facts import files, payload
from mimir_wrapper.facts.kinds import EdgeKind, NodeKind
from mimir_wrapper.indexer import Indexer

BRANCHES = 3_000
LIBRARY = """
pub mod shop {
    pub trait Store { type Key; const SIZE: u8; fn put(&self, key: u8) -> bool; }
    pub struct Disk { pub used: u8 }
    pub enum Mode { Fast { level: u8 } }
    pub union Bits { low: u8 }
    pub type Disks = Vec<Disk>;
    pub static LIMIT: u8 = 1;
    impl Store for Disk {
        type Key = u8;
        const SIZE: u8 = 2;
        fn put(&self, key: u8) -> bool { self.used < key }
    }
    pub fn fill(disk: &mut Disk) { disk.used = Some(1).map(super::triple).map(|n| n as u8).unwrap() }
    macro_rules! unused { () => {}; }
}
pub fn triple(x: u64) -> u64 {
    x.wrapping_mul(3)
}
pub mod moved {
    pub fn triple(renamed: u64) -> u64 { renamed
        .wrapping_mul(3) }
}
pub fn quadruple(x: u64) -> u64 { x.wrapping_mul(4) }
pub fn add_three(x: u64) -> u64 { x.wrapping_add(3) }
pub fn minus(a: f32, b: f32) -> f32 { a.abs() - b }
pub fn minus_swapped(a: f32, b: f32) -> f32 { b.abs() - a }
#[test]
fn triples() { triple(1); }
#[cfg(all(unix, feature = "off"))]
fn removed() {}
#[derive(Clone)]
#[cfg_attr(mimir, mimir::table)]
struct Row;
#[cfg_attr(mimir, mimir::table(name = "rows", read))]
fn load() {}
enum Level { Low }
fn number(level: Level) -> u8 { level as u8 }
"""
LONG = (
    "pub async fn long(n: u32) {\n" + "    if n > 1 { app_step() }\n" * BRANCHES + "}\nfn app_step() {}\nfn main() {}\n"
)
APP = "fn main() { use store::shop::Store; store::shop::Disk { used: 0 }.put(1); }"
STORE = "rust-analyzer cargo store 0.1.0 "


@pytest.fixture(scope="module")
def dump(tmp_path_factory):
    texts = {"Cargo.toml": manifest("store", '[[example]]\nname = "long"\ntest = false\n'), "src/lib.rs": LIBRARY}
    root = write_files(tmp_path_factory.mktemp("facts"), texts | {"src/bin/app.rs": APP, "examples/long.rs": LONG})
    with Indexer(root) as indexer:
        report = indexer.run()
    assert not report.failures, report.log
    return indexer.dump, {(stats.target, stats.harness): stats for stats in report.units}


def rows(dump, table, target="store", harness=False):
    return files.read_table(dump[0], dump[1][target, harness].stem, table).to_pylist()


@pytest.fixture(scope="module")
def nodes(dump):
    return {row["id"].removeprefix(STORE): row for row in rows(dump, "nodes")}


def test_the_check_values_of_the_fingerprint():
    assert payload.fnv64("return\n") == "8f0d8ef748da876f"
    assert payload.fnv64("call \0⟨$0,k:u64⟩->$1\nu64;u64;") == "3ee0a6a950006b48"


def test_every_kind_of_node_and_edge_of_a_unit_is_written(dump, nodes):
    of_artifacts = {NodeKind.MONO_INSTANCE, NodeKind.FFI_IMPORT, NodeKind.UNMATCHED, EdgeKind.INSTANCE_OF}
    edges = [*rows(dump, "edges"), *rows(dump, "edges", "app")]
    assert {row["kind"] for row in nodes.values()} == set(NodeKind) - of_artifacts
    assert {row["kind"] for row in edges} == set(EdgeKind) - of_artifacts - {EdgeKind.DISPATCH}


def test_every_edge_ends_at_a_node_of_its_unit(dump):
    for target in ("store", "app"):
        ids = {row["id"] for row in rows(dump, "nodes", target)}
        assert {row[end] for row in rows(dump, "edges", target) for end in ("source", "target")} <= ids


def test_a_method_has_its_place_its_signature_and_its_trait(nodes):
    put = nodes["shop/impl#[Disk][Store]put()."]
    assert (put["path"], put["label"]) == ("store::shop::Disk::put", "<Disk as Store>::put")
    assert (put["implements"], put["required"], put["exported"]) == (f"{STORE}shop/Store#put().", True, True)
    position = [put[name] for name in ("file", "start_line", "start_col", "end_col", "name_col", "name_end_col")]
    assert position == ["src/lib.rs", 10, 8, 58, 11, 14]
    assert [nodes[f"shop/impl#[Disk][Store]put().{part}"]["ty"] for part in ("(self)", "(key)", "`->`.")] == [
        "&Self",
        "u8",
        "bool",
    ]


def test_a_trait_call_in_another_crate_names_the_impl_and_leaves_a_stub(dump):
    target = f"{STORE}shop/impl#[Disk][Store]put()."
    assert [(row["target"], row["how"]) for row in rows(dump, "spans", "app") if row["kind"] == "CALLS"] == [
        (target, "static")
    ]
    assert [row["defined"] for row in rows(dump, "nodes", "app") if row["id"] == target] == [False]


def test_a_harness_has_the_same_ids_and_names_its_tests(dump, nodes):
    harness = {row["id"].removeprefix(STORE): row for row in rows(dump, "nodes", harness=True)}
    assert {key for key in harness.keys() - nodes.keys() if not key.startswith("triples().")} == set()
    assert (harness["triples()."]["test_name"], harness["triples()."]["test"], nodes["triple()."]["test"]) == (
        "triples",
        True,
        False,
    )


def test_the_payload_of_a_call(nodes):
    first, last = payload.decode_body(nodes["triple().mir:"]["ty"])
    assert (first.terminator, first.successors, last.fingerprint) == ("call", ("1",), "8f0d8ef748da876f")
    block = payload.decode_block(nodes["triple().bb0:"]["ty"])
    assert block.callee == "rust-analyzer cargo core * num/impl#[u64]wrapping_mul()."
    assert block.terminator == (f"call {block.callee}⟨^_2,k:u64⟩->_0", 1, 5, False)
    assert (block.locals, block.flows) == (((0, "u64"), (1, "u64"), (2, "u64")), ((1, 2), (2, 0)))
    unnamed = payload.fnv64("$0=$1\ncall \0⟨^$0,k:u64⟩->$2\nu64;u64;u64;")
    assert block.fingerprint == first.fingerprint == payload.fnv64(unnamed + block.callee)


@pytest.mark.parametrize(
    ("first", "second", "same_shape", "same_code"),
    [
        ("triple", "moved/triple", True, True),
        ("triple", "quadruple", True, False),
        ("triple", "add_three", False, False),
        ("minus", "minus_swapped", True, False),
    ],
)
def test_what_the_two_hashes_tell_apart(nodes, first, second, same_shape, same_code):
    one, other = nodes[f"{first}().mir:"], nodes[f"{second}().mir:"]
    assert (one["fingerprint"] == other["fingerprint"], one["exact"] == other["exact"]) == (same_shape, same_code)


def test_an_async_body_of_twelve_thousand_blocks_is_whole(dump):
    assert sum(row["kind"] == "mir_block" for row in rows(dump, "nodes", "long")) > 12_000
    calls = [row["start_line"] for row in rows(dump, "spans", "long") if row["kind"] == "CALLS"]
    assert sorted(calls) == list(range(1, BRANCHES + 1))


def test_duckdb_reads_the_files_as_they_are(dump):
    edges = pa.ipc.open_file(files.table_path(dump[0], dump[1]["store", False].stem, "edges")).read_all()
    found = duckdb.from_arrow(edges).filter("kind = 'WRITES_FIELD'").select("source, target").fetchall()
    assert found == [(f"{STORE}shop/fill().", f"{STORE}shop/Disk#used.")]


@pytest.mark.parametrize("visibility", ["", "pub"])
def test_modules_that_the_root_globs_and_that_import_from_it_are_not_tried_in_every_order(tmp_path, visibility):
    modules = (f"mod m{n} {{ {visibility} use crate::Range; pub fn f{n}(_: Range) {{}} }}" for n in range(40))
    source = "\n".join([*modules, *(f"pub use m{n}::*;" for n in range(40)), "pub struct Range { pub end: u8 }"])
    write_files(tmp_path, {"Cargo.toml": manifest("store", "[lib]\ntest = false"), "src/lib.rs": source})
    with Indexer(tmp_path) as indexer:
        edges = files.read_table(indexer.dump, indexer.run().stems[0], "edges").to_pylist()
    users = {row["source"] for row in edges if row["kind"] == "USES_TYPE" and row["target"] == f"{STORE}Range#"}
    assert len(users) == 40


def test_a_callee_that_the_source_does_not_settle_is_counted_and_not_guessed(tmp_path):
    text = """
    trait Shows { type Shown; }
    const _: () = { struct Inner; impl Inner { fn new() {} } impl Shows for u8 { type Shown = Inner; } };
    const _: () = { struct Inner; impl Inner { fn new() {} } fn across() { <u8 as Shows>::Shown::new() } };
    """
    with Indexer(write_files(tmp_path, {"Cargo.toml": manifest("twins"), "src/lib.rs": text})) as indexer:
        stats = indexer.run().units[0]
    assert stats.unresolved_callees == ["_::Inner::new in _.across()."]
    edges = files.read_table(indexer.dump, stats.stem, "edges").to_pylist()
    assert [edge for edge in edges if edge["kind"] == EdgeKind.CALLS] == []
