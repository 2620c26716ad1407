"""Every name that an answer prints is accepted back, and means that item alone."""

import random

import pytest

from harness.command_line import answer, mimir
from harness.workspaces import manifest, write_files
from mimir_graph.errors import UnknownSymbol
from mimir_graph.facts import CALLERS, TYPES, Flag
from mimir_graph.load.loader import Loader
from mimir_graph.queries.support.lookup import find
from mimir_graph.queries.support.naming import names_of
from mimir_wrapper.facts.kinds import FUNCTIONS, NodeKind
from mimir_wrapper.indexer import Indexer

WORDS = ["get", "new", "fmt", "main", "app", "copy", "table", "größe", "r#type", "write", "Item"]
MODULES = ["a", "b", "app", "fs", "r#mod", "tests"]
SUBJECTS = [
    "Item",
    "&Item",
    "&mut Item",
    "Vec<Item>",
    "[Item; 2]",
    "[Item; 3]",
    "(Item, u8)",
    "fn(Item)",
    "*const Item",
]
SUBJECTS += ["Wrap<u8>", "Wrap<u16>", "()"]
BODIES = [
    "",
    'let _ = std::fs::write("", "");',
    "let _ = (|| (), || (|| ())());",
    "let _ = async { async {}.await };",
    "{ fn inner() {} inner() } { fn inner() {} inner() }",
    'let _ = String::from("").chars().rev().next(); let _ = [0].iter().next(); let _ = Vec::<u8>::new();',
]


def module(chance, depth):
    """A few of each kind of item, with names from so small a stock that most of them clash."""

    def functions(words, visibility=""):
        return " ".join(f"{visibility} fn {word}() {{ {chance.choice(BODIES)} }}" for word in words)

    words, methods = chance.sample(WORDS, 4), chance.sample(WORDS, 2)
    lines = [
        f"pub struct Item {{ {', '.join(f'pub {word}: u8' for word in words[:2])} }}",
        "pub struct Wrap<T>(pub T);",
        f"pub enum Kind {{ Item {{ {words[0]}: u8 }}, Wrap(u8), Vec(Vec<u8>) }}",
        f"pub trait Show<T> {{ {functions(methods)} }}",
        f"pub static {words[3]}: fn() = || ();",
        functions(words[:3], "pub"),
        *(f"impl {subject} {{ {functions(words[:3])} }}" for subject in ("Item", "Wrap<u8>", "Wrap<u16>")),
        "macro_rules! each { ($($t:ty),*) => { $(impl Wrap<$t> { fn made() {} })* } } each!(i8, i16);",
    ]
    for subject in chance.sample(SUBJECTS, 4):
        lines += [f"impl Show<{argument}> for {subject} {{ {functions(methods)} }}" for argument in ("u8", "&str")]
    for name in chance.sample(MODULES, 2) if depth else ():
        lines.append(f"pub mod {name} {{ {module(chance, depth - 1)} }}")
    return "\n".join(lines)


@pytest.fixture(scope="module", params=[1, 2])
def clashes(request, tmp_path_factory):
    chance = random.Random(request.param)
    program = f"#![allow(warnings)]\nmod a {{ {module(chance, 0)} }}\nfn main() {{}}"
    files = {"src/lib.rs": f"#![allow(warnings)]\n{module(chance, 2)}", "src/main.rs": program, "tests/app.rs": program}
    root = write_files(tmp_path_factory.mktemp("names"), files | {"Cargo.toml": manifest("app")})
    with Indexer(root) as indexer:
        report = indexer.run()
        assert not report.failures, report.log
        return Loader().load(indexer.dump, report.stems)


def test_each_name_means_its_item_alone(clashes):
    asked = clashes.of_kind(*CALLERS, *TYPES, NodeKind.TRAIT, NodeKind.FIELD, NodeKind.VARIANT)
    nodes = (asked & clashes.has(Flag.DEFINED)).nonzero()[0]
    assert len(nodes) > 400
    for symbol in clashes.symbols(nodes):
        for name in set(names_of(clashes, symbol)):
            assert name != symbol.id
            assert find(clashes, name, FUNCTIONS if symbol.kind in CALLERS else frozenset()) == (symbol,), name


def test_a_name_outside_the_workspace_is_not_taken_for_one_inside(clashes):
    nodes = (clashes.of_kind(*FUNCTIONS, *TYPES) & ~clashes.has(Flag.DEFINED)).nonzero()[0]
    assert len(nodes) > 5
    for symbol in clashes.symbols(nodes):
        for name in names_of(clashes, symbol):
            assert symbol in find(clashes, name, FUNCTIONS if symbol.kind in FUNCTIONS else frozenset()), name


def test_names_are_no_longer_than_they_need_be(tmp_path):
    source = """
        fn leaf() {}
        fn once() { leaf() }
        mod a { use crate::*; fn twice() { leaf() } pub struct E; impl Drop for E { fn drop(&mut self) { leaf() } } }
        mod b { use crate::*; fn twice() { leaf() } pub struct E; impl Drop for E { fn drop(&mut self) { leaf() } } }
        impl b::E { fn drop(&self) {} }
        struct Wrap<T> { get: T }
        impl Wrap<u8> { fn get(&self) { leaf() } fn once(&self) { leaf() } }
        impl Wrap<u16> { fn get(&self) { leaf() } }
        """
    root = write_files(tmp_path, {"Cargo.toml": manifest("app"), "src/lib.rs": source})
    assert [item["name"] for item in answer(root, "callers", "leaf")["items"]] == [
        "once",
        "app::a::twice",
        "app::a::E::drop",
        "app::b::twice",
        "<app::b::E as Drop>::drop",
        "app::<impl Wrap<u8>>::get",
        "Wrap::once",
        "app::<impl Wrap<u16>>::get",
    ]
    heading = mimir(root, "callees", "app::<impl Wrap<u8>>::get", "--cached").stdout
    assert heading.startswith("app::<impl Wrap<u8>>::get  src/lib.rs:7")
    assert mimir(root, "writers", "Wrap::get", "--cached").stdout.startswith("app::Wrap.get  ")


@pytest.mark.parametrize(
    "name", ["<Item as Clone>::get", "app::<impl Wrap<u32>>::get", "app::main (bin of app)::{closure#9}"]
)
def test_a_name_of_nothing_is_refused(clashes, name):
    with pytest.raises(UnknownSymbol):
        find(clashes, name)
