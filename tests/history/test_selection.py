"""The tests that `mimir diff` selects, and `mimir test`. One edit changes many items, each with tests of its own."""

import pytest

from harness.workspaces import manifest, write_files
from history.repository import Repository

LIB = "base/src/lib.rs"
BASE = """
    //! ```
    //! assert_eq!(base::double(2), 4);
    //! ```
    use std::mem::size_of;

    pub fn double(n: u8) -> u8 { n * 2 }
    #[test] fn doubles() { assert_eq!(double(2), 4) }

    #[derive(PartialEq, PartialOrd)]
    pub enum Level { Low, High }
    #[test] fn variant_order() { assert!(Level::Low < Level::High) }
    const fn bit(n: u32) -> isize { 1 << n }
    pub enum Flag { Read = bit(1) }
    #[test] fn discriminant() { assert_eq!(Flag::Read as u8, 2) }
    const SLOTS: usize = 4;
    pub struct Page(pub [u8; SLOTS]);
    pub struct Book(pub Page);
    #[test] fn length_of_a_field() { assert_eq!(size_of::<Book>(), 4) }
    static NAME: &str = "one";
    #[test] fn a_static() { assert_eq!(NAME, "one") }
    #[repr(align(2))]
    pub struct Aligned(pub u8);
    #[test] fn an_attribute() { assert_eq!(size_of::<Aligned>(), 2) }
    #[test] #[should_panic] fn own_attribute() { panic!() }
    type Count = u8;
    pub trait Holds { type Item; }
    pub struct Holder;
    impl Holds for Holder { type Item = Count; }
    fn item_size<H: Holds>() -> usize { size_of::<H::Item>() }
    #[test] fn alias_behind_a_projection() { assert_eq!(item_size::<Holder>(), 1) }

    pub trait Named { const ID: u8 = 0; fn name(&self) -> u8 { 0 } }
    pub struct Own;
    impl Named for Own { fn name(&self) -> u8 { 1 } }
    pub struct Plain;
    impl Named for Plain { const ID: u8 = 5; }
    fn name_of(named: &impl Named) -> u8 { named.name() }
    fn id_of<N: Named>() -> u8 { N::ID }
    #[test] fn override_removed() { assert_eq!(name_of(&Own), 1) }
    #[test] fn associated_const() { assert_eq!(id_of::<Plain>(), 5) }
    pub struct Bare;
    pub trait Store { fn put(&self) -> u8; }
    pub struct Disk;
    impl Store for Disk { fn put(&self) -> u8 { 10 } }
    pub struct Tape;
    impl Store for Tape { fn put(&self) -> u8 { 20 } }
    fn save(store: &dyn Store) -> u8 { store.put() }
    #[test] fn on_disk() { assert_eq!(save(&Disk), 10) }
    #[test] fn on_tape() { assert_eq!(save(&Tape), 20) }
    #[test] fn impl_added() { assert!(!std::mem::needs_drop::<Bare>()) }

    macro_rules! width { () => { u8 } }
    pub struct Wide(pub width!());
    #[test] fn a_macro() { assert_eq!(size_of::<Wide>(), 1) }
    macro_rules! wrapper { ($name:ident, $inner:ty) => { pub struct $name(pub $inner); } }
    mod made {
        wrapper!(Wrapped, u8);
    }
    #[test] fn an_invocation() { assert_eq!(size_of::<made::Wrapped>(), 1) }
    mod imports {
        use std::num::NonZeroU8 as Number;
        pub struct Numbered(pub Number);
    }
    #[test] fn an_import() { assert_eq!(size_of::<imports::Numbered>(), 1) }
    #[test] fn a_line() { assert!(line!() < 500) }
    #[test] fn an_included_file() { assert_eq!(include_str!("motto.txt"), "old") }
    #[test] fn reads_a_file() { assert_eq!(std::fs::read("data.txt").unwrap(), b"old") }
    """
EDITS = {
    "variant_order": ("Low, High", "High, Low"),
    "discriminant": ("1 << n", "2 << n"),
    "length_of_a_field": ("usize = 4", "usize = 5"),
    "a_static": ('str = "one"', 'str = "two"'),
    "an_attribute": ("align(2)", "align(4)"),
    "own_attribute": ("#[should_panic] ", ""),
    "alias_behind_a_projection": ("Count = u8", "Count = u16"),
    "override_removed": ("{ fn name(&self) -> u8 { 1 } }", "{}"),
    "associated_const": ("ID: u8 = 5", "ID: u8 = 6"),
    "impl_added": ("pub struct Bare;", "pub struct Bare; impl Drop for Bare { fn drop(&mut self) {} }"),
    "on_disk": ("{ 10 }", "{ 11 }"),
    "a_macro": ("() => { u8 }", "() => { u32 }"),
    "an_invocation": ("Wrapped, u8", "Wrapped, u64"),
    "an_import": ("NonZeroU8", "NonZeroU16"),
    "a_line": ("#[test] fn a_line", "\n" * 500 + "#[test] fn a_line"),
}
FILES = {
    ".gitignore": "/target\n",
    "Cargo.toml": '[workspace]\nmembers = ["base", "built", "user"]\nexclude = ["vendored"]\nresolver = "2"\n',
    "base/Cargo.toml": manifest("base"),
    LIB: BASE,
    "base/src/motto.txt": "old",
    "base/data.txt": "old",
    "built/Cargo.toml": manifest("built"),
    "built/build.rs": 'fn main() { println!("cargo:rustc-link-search=one") }',
    "built/src/lib.rs": "#[test] fn in_built() {}",
    "user/Cargo.toml": manifest(
        "user", '[dependencies]\nbuilt = { path = "../built" }\nvendored = { path = "../vendored" }\n'
    ),
    "user/src/lib.rs": "#[test] fn in_user() {}",
    "vendored/Cargo.toml": manifest("vendored"),
    "vendored/src/lib.rs": "",
}


@pytest.fixture(scope="module")
def committed(tmp_path_factory):
    repository = Repository(tmp_path_factory.mktemp("selection"), FILES)
    assert repository.mimir("index").status == 0
    repository.commit("start")
    return repository


@pytest.fixture
def repository(committed):
    yield committed
    committed.git("reset", "--hard", "start")
    committed.git("clean", "-fd")


def selection(repository):
    found = repository.json("test")
    return {item["name"] for item in found["items"]}, [reason["message"] for reason in found["reasons"]]


def test_nothing_is_selected_in_a_clean_tree(repository):
    assert repository.mimir("test", "--nextest")[:2] == (0, "none()\n")
    assert repository.mimir("test")[:2] == (0, "")


def test_each_kind_of_declaration_selects_the_test_that_it_breaks(repository, capfd):
    repository.edit(LIB, *EDITS.values())
    answer = repository.json("diff")
    assert {item["name"] for item in answer["tests"]["items"]} == set(EDITS)
    assert answer["tests"]["doctests"] == ["base"]
    declared = {f"{item['change']} {item['name']}" for item in answer["declarations"]["items"]}
    assert {"changed Level", "changed Count", "changed width", "added impl Drop for Bare"} <= declared

    assert repository.mimir("test").status == 101
    ran = capfd.readouterr().out
    assert f"0 passed; {len(EDITS)} failed" in ran and "1 passed; 0 failed" in ran


def test_a_body_selects_its_tests_and_their_status_is_passed_on(repository, capfd):
    repository.edit(LIB, ("n * 2", "n + n"), ("assert_eq!(NAME", "assert_eq!(&NAME[..]"))
    repository.commit("sum")
    ran = repository.mimir("test", "--since", "start", "--nextest")
    assert ran.out == "(binary_id(=base) & (test(=a_static) | test(=doubles)))\n"
    assert "cargo test --package=base@0.1.0 --doc" in ran.err
    assert repository.mimir("test", "--since", "start", "--", "--format=terse").status == 0
    assert "..\ntest result: ok. 2 passed" in capfd.readouterr().out


def test_a_doc_example_selects_only_doctests(repository):
    repository.edit(LIB, ("double(2), 4);\n//!", "double(3), 6);\n//!"))
    assert repository.mimir("test", "--commands").out == "cargo test --package=base@0.1.0 --doc\n"


def test_other_files_select_what_includes_or_reads_them(repository):
    write_files(repository.root, {"base/src/motto.txt": "new"})
    assert selection(repository)[0] == {"an_included_file", "reads_a_file"}
    repository.git("checkout", ".")
    write_files(repository.root, {"base/data.txt": "new"})
    assert selection(repository) == (
        {"reads_a_file", "in_user"},
        [
            "Some tests of base are selected, because they read files or start programs, and base/data.txt changed.",
            "All tests of user are selected, because base/data.txt changed, which a test or a dependency may read.",
        ],
    )
    write_files(repository.root, {"mimir.toml": '[tests]\nignore = ["**/*.txt"]'})
    assert selection(repository) == (set(), [])


@pytest.mark.parametrize(
    ("file", "old", "new", "packages", "cause"),
    [
        ("built/build.rs", "one", "two", "built, user", "the build script of built may give other output"),
        ("built/Cargo.toml", "2021", "2018", "built, user", "built/Cargo.toml changed"),
        ("vendored/Cargo.toml", "0.1.0", "0.1.1", "user", "Cargo.lock changed for vendored"),
    ],
)
def test_where_it_cannot_tell_it_selects_packages_and_says_why(repository, file, old, new, packages, cause):
    repository.edit(file, (old, new))
    names, reasons = selection(repository)
    assert names - {"reads_a_file"} == {f"in_{package}" for package in packages.split(", ")}
    assert f"All tests of {packages} are selected, because {cause}." in reasons


def test_what_does_not_compile_fails_the_run(repository):
    repository.edit("user/src/lib.rs", ("{}", "{ missing() }"))
    ran = repository.mimir("test", "--commands")
    assert (ran.out, "user (lib) does not compile" in ran.err) == ("cargo test --workspace\n", True)
