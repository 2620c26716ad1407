"""Code that needs a workspace of its own: a program without std, unstable syntax, and types past the limit."""

import subprocess

import pytest

from harness.command_line import answer, mimir, paths
from harness.workspaces import manifest, write_files
from history.repository import Repository
from mimir_wrapper.compiler.type_syntax import MAX_NESTING
from mimir_wrapper.indexer import Indexer, Options
from wrapper.driver.crates import calls

VERSION = subprocess.check_output(["rustc", "--version"], text=True)
FIRMWARE = """
    #![no_std]
    #![no_main]
    fn reboot() -> ! { loop {} }
    #[cfg_attr(not(test), panic_handler)]
    fn on_panic(_: &core::panic::PanicInfo) -> ! { reboot() }
    pub fn gives_up() { panic!("stop") }
    pub fn formats(n: u8) { assert_eq!(n, 1) }
    pub fn indexes(s: &[u8]) -> u8 { s[1] }
    pub fn unwraps(n: Option<u8>) -> u8 { n.unwrap() }
    pub fn calm() { idle() }
    fn idle() {}

    use core::alloc::{GlobalAlloc, Layout};
    struct Bump;
    unsafe impl GlobalAlloc for Bump {
        unsafe fn alloc(&self, _: Layout) -> *mut u8 { 0 as _ }
        unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
    }
    #[global_allocator]
    static HEAP: Bump = Bump;
"""
UNSTABLE = """
    #![feature(adt_const_params, unsized_const_params, unsafe_binders)]
    use std::marker::ConstParamTy;
    use std::unsafe_binder::{unwrap_binder, wrap_binder};
    #[derive(PartialEq, Eq, ConstParamTy)]
    pub struct Point { x: u8, y: i8 }
    #[derive(PartialEq, Eq, ConstParamTy)]
    pub enum Mode { Off, At(Point), Flag { on: bool } }
    fn at<const P: Point>() {}
    fn mode<const M: Mode, const T: (u8, char)>() {}
    fn text<const S: &'static str, const B: [u8; 2], const A: [i8; 2], const R: &'static [i8]>() {}
    pub fn values() {
        at::<{ Point { x: 1, y: -2 } }>();
        mode::<{ Mode::Off }, { (1, '>') }>();
        mode::<{ Mode::At(Point { x: 1, y: 2 }) }, { (1, ',') }>();
        mode::<{ Mode::Flag { on: true } }, { (1, ')') }>();
        text::<"a>", { [1, 2] }, { [-1, 2] }, { &[1] }>();
        text::<"", { [1, 2] }, { [1, 2] }, { &[] }>();
    }
    fn takes(_: u8) {}
    pub unsafe fn binders(given: unsafe<'a> &'a Point) {
        let made: unsafe<'a> &'a u8 = wrap_binder!(&1);
        takes(*unwrap_binder!(made) + unwrap_binder!(given).x)
    }
"""


def test_a_panic_leads_to_the_handler_of_its_program(tmp_path):
    profile = '[profile.dev]\npanic = "abort"\n'
    write_files(tmp_path, {"Cargo.toml": manifest("app", profile), "src/main.rs": FIRMWARE})
    found = answer(tmp_path, "reach", "reboot", "--backward", "--possible")
    assert found["incomplete"] is None
    assert {item["name"]: item["evidenced"] for item in found["items"] if "HEAP" not in item["path"]} == {
        "on_panic": True,
        "gives_up": True,
        "formats": True,
        "indexes": False,
        "unwraps": False,
    }
    assert "app::HEAP::dealloc" in paths(answer(tmp_path, "callers", "Bump::dealloc"))


def test_compound_const_arguments_and_unsafe_binders_parse(tmp_path):
    if int(VERSION.split(".")[1]) < 90:
        pytest.skip("this release cannot compile them")
    write_files(tmp_path, {"Cargo.toml": manifest("app"), "src/lib.rs": UNSTABLE})
    with Indexer(tmp_path, Options(env={"RUSTC_BOOTSTRAP": "1"})) as indexer:
        report = indexer.run()
    assert report.failures == (), report.log
    assert [line for unit in report.units for line in (*unit.unparsed_lines, *unit.unresolved_callees)] == []
    wanted = {("values", "at"), ("values", "mode"), ("values", "text"), ("binders", "takes")}
    assert calls(indexer.dump, report.units) >= wanted


def test_a_type_past_the_limit_is_named_once_and_its_function_keeps_its_calls(tmp_path):
    def nested(depth):
        return "W<" * depth + "u8" + ">" * depth

    aliases = "".join(f"type T{number + 1} = W<T{number}>;\n" for number in range(400))
    text = f"""#![recursion_limit = "2000"]
        pub struct W<T>(T);
        fn takes<T>(_: &T) {{}}
        pub fn within(w: {nested(MAX_NESTING - 4)}) {{ takes(&w); takes(&w.0) }}
        pub fn written(w: {nested(400)}) {{ takes(&w); takes(&w.0.0) }}
        type T0 = u8;
        {aliases}
        pub fn aliased(w: T400) {{ takes(&w) }}
    """
    write_files(tmp_path, {"Cargo.toml": manifest("app"), "src/lib.rs": text})
    found = answer(tmp_path, "callers", "takes")
    assert paths(found) == ["app::aliased", "app::within", "app::written"]
    assert found["incomplete"]
    assert [line.strip() for line in mimir(tmp_path, "doctor").stdout.splitlines() if line.startswith("  ")] == [
        f"app (lib): app::{name}: a type nests more than {MAX_NESTING} deep, which is Mímir's limit"
        for name in ("written", "aliased")
    ]


def test_a_body_whose_item_is_not_found_is_counted_until_it_is_gone(tmp_path):
    """rustc has a `reuse` item, which our parser does not know."""
    if "nightly" in VERSION:
        pytest.skip("it crashes on that item in an incremental compile")
    text = "#![feature(fn_delegation)]\nmod to { pub fn go() {} }\npub fn top() {}\nreuse to::go;\n"
    write_files(tmp_path, {"Cargo.toml": manifest("app"), "src/lib.rs": text})
    with Indexer(tmp_path, Options(env={"RUSTC_BOOTSTRAP": "1"})) as indexer:
        for edit in (text, text.replace("top() {}", "top() { to::go() }")):
            write_files(tmp_path, {"src/lib.rs": edit})
            assert [unit.unparsed_lines for unit in indexer.run().units] == [["the item that rustc calls go"]] * 2
        write_files(tmp_path, {"src/lib.rs": text.replace("reuse to::go;", "")})
        assert [unit.unparsed_lines for unit in indexer.run().units] == [[], []]


def test_the_fields_of_a_c_layout_stay_and_a_thread_local_changes_with_its_initialiser(tmp_path):
    text = """
        #[repr(C)]
        struct Header { tag: u8 }
        struct Plain { tag: u8 }
        thread_local!(static DEPTH: u8 = 1);
        fn main() { let _ = (Header { tag: 1 }, Plain { tag: DEPTH.with(|depth| *depth) }); }
    """
    repository = Repository(tmp_path, {"Cargo.toml": manifest("app"), "src/main.rs": text})
    repository.commit("base")
    assert paths(repository.json("dead")) == ["app::Plain::tag"]
    repository.edit("src/main.rs", ("u8 = 1)", "u8 = 2)"))
    assert paths(repository.json("diff")["functions"]) == ["app::DEPTH"]


def test_a_macro_means_the_version_of_a_crate_that_its_author_names(tmp_path):
    """As in tokio, whose tests link a second tokio through `tokio-test`."""
    library = "pub struct Clock; impl Clock { pub fn new() -> Self { Clock } pub fn tick(&self) {} }"
    files = {
        "Cargo.toml": manifest("clock", '[dev-dependencies]\nkit.path = "kit"\n[workspace]\nexclude = ["kit", "old"]'),
        "src/lib.rs": library,
        "old/Cargo.toml": manifest("clock").replace("0.1.0", "0.0.1"),
        "old/src/lib.rs": library,
        "kit/Cargo.toml": manifest("kit", '[dependencies]\nclock.path = "../old"'),
        "kit/src/lib.rs": """
            pub use clock as inner;
            #[macro_export] macro_rules! theirs { () => { $crate::inner::Clock::new().tick() } }
            #[macro_export] macro_rules! yours { () => { clock::Clock::new().tick() } }
        """,
        "tests/all.rs": """
            macro_rules! ours { () => { clock::Clock::new().tick() } }
            fn by_ours() { ours!() }
            fn by_theirs() { kit::theirs!() }
            fn by_yours() { kit::yours!() }
            fn lend(use_it: impl Fn(&clock::Clock)) { use_it(&clock::Clock) }
            fn by_closure() { lend(|lent| lent.tick()) }
        """,
    }
    found = answer(write_files(tmp_path, files), "callers", "src/lib.rs:1:70", "--possible")
    assert (paths(found), found["incomplete"]) == (["all::by_closure", "all::by_ours", "all::by_yours"], None)
    assert "Unresolved" not in mimir(tmp_path, "doctor").stdout
