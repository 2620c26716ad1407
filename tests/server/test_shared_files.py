"""A function that several crates compile from one file counts once in a lens."""

import pytest

from harness.client import Client, at
from harness.workspaces import manifest, write_files

SHARED = """
pub trait Store { fn put(&self); }
pub struct Disk { pub full: bool }
impl Store for Disk { fn put(&self) { leaf() } }
pub fn leaf() { app::base() }
pub fn fill(disk: &mut Disk, other: &dyn Store) { disk.full = true; other.put() }
pub fn start() { fill(&mut Disk { full: false }, &Disk { full: false }) }
#[test] fn starts() { start() }
"""
LIB = """
pub fn base() {}
pub fn wrapped() {}
pub struct Wrap<T>(T);
macro_rules! each { ($($t:ty),*) => { $(impl Wrap<$t> { pub fn made() { wrapped() } })* } }
each!(u8, u16);
"""


@pytest.fixture(scope="module")
def titles(tmp_path_factory):
    files = {"Cargo.toml": manifest("app"), "src/lib.rs": LIB, "tests/common/mod.rs": SHARED}
    files |= {f"tests/{name}.rs": f"mod common;\n#[test] fn {name}() {{ common::start() }}\n" for name in ("a", "b")}
    root = write_files(tmp_path_factory.mktemp("shared"), files)
    with Client(root, settings={"lens": {"onTests": True, "reach": True, "tests": True}}) as client:
        client.settle()

        def on(file, context, word):
            start = at(root / file, context, word)["position"]
            return [lens["command"]["title"] for lens in client.lenses(root / file) if lens["range"]["start"] == start]

        yield on


@pytest.mark.parametrize(
    ("file", "context", "word", "title"),
    [
        ("src/lib.rs", "fn base", "base", "1 caller (1 in tests)"),
        ("src/lib.rs", "fn wrapped", "wrapped", "2 callers"),
        ("tests/common/mod.rs", "fn leaf", "leaf", "1 caller (1 in tests)"),
        ("tests/common/mod.rs", "fn start(", "start", "3 callers (3 in tests)"),
        ("tests/common/mod.rs", "fn start(", "start", "reaches 4"),
        ("src/lib.rs", "fn base", "base", "3 tests"),
        ("tests/common/mod.rs", "pub full", "full", "1 writer"),
        ("tests/common/mod.rs", "other.put", "put", "1 target"),
    ],
)
def test_copies_count_once(titles, file, context, word, title):
    assert title in titles(file, context, word)
