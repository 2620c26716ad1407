"""The exact hash follows what code does, and not where it stands or how it is laid out."""

import pytest

from harness.workspaces import manifest, write_files
from mimir_wrapper.facts.files import read_table
from mimir_wrapper.indexer import Indexer

SHARED = """
macro_rules! logged { ($text:expr) => { note($text, file!(), line!(), column!()) }; }
macro_rules! site { () => { concat!("event ", file!(), ":", line!()) }; }
pub fn note(_: &str, _: &str, _: u32, _: u32) {}
pub fn sized<const N: usize>() {}
#[repr(C)] pub struct Pair { pub a: u8, pub b: u8 }
pub enum Side { Left, Right }
pub static ONE: u8 = 1;
pub static TWO: u8 = 2;
pub const A: u8 = 1;
pub const B: u8 = 1;
"""
# Each is written twice: as it stands, and further down, indented, with a line break at each `¶`.
SAME = {
    "panics": 'pub fn panics(x: Option<u8>) -> u8 {¶ if x == Some(1) {¶ panic!("no {x:?}") }¶ x.unwrap() + 1 }',
    "line": "pub fn line() -> (u32, u32) {¶ (line!(),¶ std::column!()) }",
    "logs": 'pub fn logs() {¶ logged!("hello");¶ }',
    "concat": "pub fn concat() -> &'static str {¶ site!() }",
    "debugs": "pub fn debugs(x: u8) -> u8 {¶ dbg!(x) }",
    "prints": 'pub fn prints(x: u8) {¶ println!("{x:4} at line {}", line!());¶ println!("{}", line!()); }',
    "c_same": 'pub fn c_same() -> &\'static std::ffi::CStr {¶ c"same" }',
    "asserts": "pub fn asserts(x: Option<u8>) {¶ assert!(matches!(x,¶Some(1)));¶ assert_eq!(x,¶ None); }",
    "closure": "pub fn closure() -> impl Fn() -> u32 {¶ || {¶ line!() } }",
    "awaits": "pub async fn awaits() {¶ async {¶ unreachable!() }.await }",
    "folder": 'pub fn folder() -> &\'static str {¶ concat!(env!("CARGO_MANIFEST_DIR"), "/data") }',
    "built": 'pub fn built() -> &\'static str {¶ env!("OUT_DIR") }',
    "PLACE": "pub static PLACE: Option<u32> =¶ Some(line!());",
    "counts": "impl Pair { pub fn counts() -> &'static u8 {¶ static N: u8 = 1;¶ &N } }",
}
# Each is written with the first of its two values, and then with the second.
CHANGED = {
    "number": ("pub fn number() -> u32 { § }", "1", "2"),
    "beside_a_macro": ('pub fn beside_a_macro() {\nnote("", "", §, line!()) }', "13", "1"),
    "text": ("pub fn text() -> &'static str { § }", '"a"', '"b"'),
    "spaces": ("pub fn spaces() -> &'static str { § }", '"a b"', '"a  b"'),
    "place": ("pub fn place() -> &'static str { § }", '"src/lib.rs:1"', '"src/lib.rs:2"'),
    "bytes": ("pub fn bytes() -> &'static [u8] { § }", 'b"a"', 'b"b"'),
    "c_text": ("pub fn c_text() -> &'static std::ffi::CStr { § }", 'c"a"', 'c"b"'),
    "float": ("pub fn float() -> f64 { § }", "0.5", "0.25"),
    "letter": ("pub fn letter() -> char { § }", "'a'", "'b'"),
    "formats": ("pub fn formats(x: u8) -> String { format!(§) }", '"{x:4}"', '"{x:5}"'),
    "pattern": ("pub fn pattern(x: u8) -> bool { matches!(x, §) }", "1", "2"),
    "text_pattern": ("pub fn text_pattern(x: &str) -> bool { matches!(x, §) }", '"a"', '"b"'),
    "variant": ("pub fn variant() -> Side { Side::§ }", "Left", "Right"),
    "of_static": ("pub fn of_static() -> u8 { § }", "ONE", "TWO"),
    "of_const": ("pub fn of_const() -> u8 { § }", "A", "B"),
    "limit": ("pub fn limit() -> u8 { u8::§ }", "MIN", "MAX"),
    "generic": ("pub fn generic() { sized::<§>() }", "1", "2"),
    "size": ("pub fn size() -> usize { std::mem::size_of::<§>() }", "u8", "u16"),
    "repeats": ("pub fn repeats() -> usize { [0u8; §].len() }", "3", "4"),
    "inline": ("pub fn inline() -> u8 { const { § } }", "3", "4"),
    "offset": ("pub fn offset() -> usize { std::mem::offset_of!(Pair, §) }", "a", "b"),
    "operator": ("pub fn operator(x: u8) -> bool { x § 1 }", "<", "<="),
    "unused": ("pub fn unused(_: §) {}", "u8", "u16"),
    "captures": ("pub fn captures() -> impl Fn() -> u8 { || § }", "1", "2"),
    "LIMIT": ("pub const LIMIT: u8 = §;", "1", "2"),
    "TABLE": ("pub static TABLE: [u8; 2] = [1, §];", "1", "2"),
}


def exact_hashes(root, items):
    files = {"Cargo.toml": manifest("exact", "[lib]\ntest = false"), "build.rs": "fn main() {}"}
    with Indexer(write_files(root, files | {"src/lib.rs": SHARED + "\n".join(items)})) as indexer:
        report = indexer.run()
    assert not report.failures
    unit = next(unit for unit in report.units if unit.kind == "lib")
    rows = read_table(indexer.dump, unit.stem, "nodes").to_pylist()
    names = {row["id"]: row["name"] for row in rows}
    return {names[row["parent"]]: row["exact"] for row in rows if row["exact"]}


@pytest.fixture(scope="module")
def hashes(tmp_path_factory):
    before, after = ([item.replace("§", values[side]) for item, *values in CHANGED.values()] for side in (0, 1))
    before += [item.replace("¶", "") for item in SAME.values()]
    after += ["impl Side {}", *("\n" * 9 + f"   {item}".replace("¶", "\n      ") for item in reversed(SAME.values()))]
    return [exact_hashes(tmp_path_factory.mktemp("exact"), items) for items in (before, after)]


def test_moved_and_reformatted_code_keeps_its_hash(hashes):
    assert [name for name in SAME if hashes[0][name] != hashes[1][name]] == []


def test_a_changed_constant_changes_the_hash(hashes):
    assert [name for name in CHANGED if hashes[0][name] == hashes[1][name]] == []
