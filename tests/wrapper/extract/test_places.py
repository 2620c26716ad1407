"""Where the items stand that other crates' macros make, when no span of theirs lies in the workspace."""

import pytest

from harness.workspaces import manifest, write_files
from mimir_wrapper.facts import files
from mimir_wrapper.indexer import Indexer

MACROS = """
#[macro_export]
macro_rules! projected {
    (struct $name:ident;) => { struct $name; const _: () = { struct View; impl $name { fn view() { drop(0) } } }; };
}
#[macro_export]
macro_rules! getter { ($name:ident) => { fn $name() { drop(0) } }; }
#[macro_export]
macro_rules! marked { ($name:ident) => { impl Marker for $name {} }; }
#[macro_export]
macro_rules! ignored { ($($word:tt)*) => {}; }
"""
DERIVE = """
use proc_macro::TokenStream;
#[proc_macro_derive(Builder)]
pub fn builder(_: TokenStream) -> TokenStream { "struct Builder { size: u8 }".parse().unwrap() }
"""
SOURCE = """\
macros::ignored!(_ Builder View);
trait Marker {}
macros::projected!(struct First;);
macros::projected!(struct Second;);
macros::marked!(First);
macros::marked!(Second);
#[derive(Clone, Copy)]
struct Plain;
impl<T: Copy + Marker> Marker for (T, Plain) {}
#[derive(derive::Builder)]
struct Built;
const _: () = ();
macros::getter!(get);
fn last() { macros::ignored!(_ Builder); }
macro_rules! method { ($t:ty, $name:ident) => { impl $t { fn $name() {} } }; }
macro_rules! kind { ($t:ident) => { struct $t; method!($t, made); }; }
kind!(Early);
kind!(Late);
impl Marker for [u8; 1] where Plain: Marker {}
impl Marker for Plain {}
"""


@pytest.fixture(scope="module")
def indexer(tmp_path_factory):
    texts = {
        "macros/Cargo.toml": manifest("macros"),
        "macros/src/lib.rs": MACROS,
        "derive/Cargo.toml": manifest("derive", "[lib]\nproc-macro = true\n"),
        "derive/src/lib.rs": DERIVE,
        "user/Cargo.toml": manifest("user", '[dependencies]\nmacros.path = "../macros"\nderive.path = "../derive"\n'),
        "user/src/lib.rs": SOURCE,
    }
    with Indexer(write_files(tmp_path_factory.mktemp("places"), texts) / "user") as indexer:
        yield indexer


def rows(indexer, table, text=SOURCE):
    (indexer.root / "src/lib.rs").write_text(text)
    report = indexer.run()
    assert not report.failures, report.log
    return files.read_table(indexer.dump, report.units[0].stem, table).to_pylist()


def test_each_stands_at_the_invocation_or_derive_that_made_it(indexer):
    lines = {row["id"].split()[-1]: row["name_line"] for row in rows(indexer, "nodes") if row["defined"]}
    expected = {
        "_.View#": 2,
        "_.impl#[First]view().": 2,
        "_.View$1#": 3,
        "_.impl#[Second]view().": 3,
        "impl#[First][Marker]": 4,
        "impl#[Second][Marker]": 5,
        "impl#[Plain][Copy]": 6,
        "Builder#": 9,
        "Builder#size.": 9,
        "get().": 12,
        "Late#": 17,
        "impl#[Plain][Marker]": 19,
    }
    assert {key: lines.get(key) for key in expected} == expected


def test_their_sites_follow_an_edit_of_the_invocation(indexer):
    for text, place in ((SOURCE, (12, 16)), (SOURCE.replace("getter!(get)", "getter!(\n  get)"), (13, 2))):
        sites = [row for row in rows(indexer, "spans", text) if row["source"].endswith(" get().")]
        assert {(row["start_line"], row["start_col"]) for row in sites} == {place}
