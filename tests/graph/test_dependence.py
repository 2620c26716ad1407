"""`tests` and `impact` for what no call leads to."""

import pytest

from harness.workspaces import manifest, write_files
from history.repository import Repository

LIB = """
    use std::alloc::{GlobalAlloc, Layout, System};

    pub fn main() { greet() }
    fn greet() {}

    const SLOTS: usize = 4;
    pub fn blank() -> Vec<u8> { [0u8; SLOTS].to_vec() }
    #[test] fn has_slots() { blank(); }
    mod other {
        const SLOTS: usize = 2;
        #[test] fn has_other_slots() { let _ = [0u8; SLOTS]; }
    }

    const fn bit(n: u32) -> isize { 1 << n }
    pub enum Flag { Read = bit(0), Write }
    pub fn mask(flag: Flag) -> isize { flag as isize }
    pub fn choose() -> Flag { Flag::Write }
    pub fn is_write(flag: &Flag) -> bool { matches!(flag, Flag::Write) }
    pub fn reading() -> Flag { Flag::Read }
    #[test] fn masks() { mask(reading()); }

    extern "C" fn prepare() {}
    #[used]
    #[cfg_attr(target_os = "linux", link_section = ".init_array")]
    static BEFORE_MAIN: extern "C" fn() = prepare;

    struct Counting;
    unsafe impl GlobalAlloc for Counting {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 { System.alloc(layout) }
        unsafe fn dealloc(&self, at: *mut u8, layout: Layout) { System.dealloc(at, layout) }
    }
    #[global_allocator]
    static ALLOCATOR: Counting = Counting;
    """
EVERY_TEST = {"has_slots", "has_other_slots", "masks", "starts"}


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    files = {
        "Cargo.toml": manifest("app", '[[bin]]\nname = "app"\ntest = false\n'),
        "src/lib.rs": LIB,
        "src/main.rs": "use app::main;",
        "tests/cli.rs": '#[test] fn starts() { std::process::Command::new(env!("CARGO_BIN_EXE_app")); }',
    }
    workspace = Repository(write_files(tmp_path_factory.mktemp("dependence"), files))
    assert workspace.mimir("graph-package", "-o", "app.zip").status == 0
    return workspace


@pytest.mark.parametrize(
    ("subject", "expected"),
    [
        ("app::SLOTS", {"has_slots"}),
        ("bit", {"masks"}),
        ("greet", {"starts"}),
        ("prepare", EVERY_TEST),
        ("Counting::alloc", EVERY_TEST),
    ],
)
def test_the_tests_of(workspace, subject, expected):
    assert workspace.names("tests", subject, "--cached") == expected
    assert workspace.names("tests", subject, "--from-package", "app.zip") == expected


def test_a_variant_affects_what_makes_matches_or_casts_it(workspace):
    assert workspace.names("impact", "Flag::Write", "--cached") == {"choose", "is_write", "mask", "masks"}
