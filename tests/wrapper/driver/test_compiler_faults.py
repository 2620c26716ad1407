"""What cargo compiles is indexed, whatever our flags, the paths or the disk do to it, or the loss is named."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from harness.command_line import answer, mimir, paths
from mimir_wrapper.facts.files import read_table
from wrapper.driver.crates import calls, compiler, indexed, manifest, write

SOURCE = "pub fn leaf() {}\npub fn other() {}\npub fn top() {\n    (|| leaf())()\n}\n"
CRATE = {"Cargo.toml": manifest("store"), "src/lib.rs": SOURCE}
WITH_LIBRARY = {
    "Cargo.toml": manifest("store", '[dependencies]\nfar = { path = "far" }\n[workspace]\nexclude = ["far"]'),
    "far/Cargo.toml": manifest("far"),
    "far/src/lib.rs": "pub fn call() {}\n#[macro_export]\nmacro_rules! run { ($f:path) => { $f() } }\n",
    "src/lib.rs": "pub fn leaf() {}\npub fn top() {\n    far::call();\n    far::run!(leaf);\n}\n",
}
FOLD_CASE = """
import pathlib, sys
for word in sys.argv:
    first = {}
    files = pathlib.Path(word.partition("=")[2]).glob("*.mir") if "dump-mir-dir" in word else ()
    for path in sorted(files, key=lambda path: path.stat().st_mtime_ns):
        path.replace(first.setdefault(path.name.lower(), path))
"""


def callers(indexer):
    """(callee, line) of each call, after a run that loses nothing."""
    indexed(indexer)
    units = indexer.last_run().units
    assert [loss for unit in units for loss in (*unit.errors, *unit.unparsed_lines, *unit.unresolved_callees)] == []
    names = {row["id"]: row["name"] for s in units for row in read_table(indexer.dump, s.stem, "nodes").to_pylist()}
    rows = [row for unit in units for row in read_table(indexer.dump, unit.stem, "spans").to_pylist()]
    return {(names[row["target"]], row["start_line"] + 1) for row in rows if row["kind"] == "CALLS"}


@pytest.mark.parametrize("failure", ["exit 101", "kill -SEGV $$"])
def test_a_compiler_that_crashes_only_when_it_dumps_still_gives_the_facts(index, root, tmp_path, failure):
    rustc = compiler(tmp_path / "rustc", f'case "$*" in *-Zdump-mir=*) {failure};; esac\nexec "$real" "$@"')
    more = "const fn size() -> usize { 1 }\npub async fn wait() { let _ = [0; size()]; async {}.await }\n"
    indexer = index(CRATE | {"src/lib.rs": SOURCE + more}, env={"RUSTC": rustc})
    assert callers(indexer) >= {("leaf", 4), ("size", 7)}
    write(root, {"src/lib.rs": SOURCE.replace("|| leaf", "|| other")})
    assert callers(indexer) & {("leaf", 4), ("other", 4)} == {("other", 4)}


def test_a_crate_that_refuses_an_unstable_compiler_is_indexed(index):
    guard = 'const _: () = assert!(option_env!("RUSTC_BOOTSTRAP").is_none());\n'
    assert ("leaf", 4) in callers(index(CRATE | {"src/lib.rs": SOURCE + guard}))


def test_a_table_of_closures_that_name_it_is_indexed_after_each_save(index, root):
    table = "pub static ALL: &[fn()] = &[\n" + "|| for _ in ALL { leaf() },\n" * 12 + "];\n"
    indexer = index(CRATE | {"src/lib.rs": SOURCE + table})
    assert callers(indexer) >= {("leaf", line) for line in range(7, 19)}
    write(root, {"src/lib.rs": "\n" + SOURCE + table.replace("leaf", "other", 11)})
    assert {call for call in callers(indexer) if call[0] in ("leaf", "other")} == {
        ("leaf", 5),
        *(("other", line) for line in range(8, 19)),
        ("leaf", 19),
    }


@pytest.mark.parametrize("flags", ["--remap-path-prefix==/build", "--remap-path-prefix src=gone"])
def test_remapped_paths_change_no_fact(index, flags):
    assert callers(index(WITH_LIBRARY, env={"RUSTFLAGS": flags})) == {("call", 3), ("leaf", 4)}


def test_names_that_differ_in_case_keep_their_own_bodies_on_a_disk_that_ignores_it(index, root, tmp_path):
    write(tmp_path, {"fold.py": FOLD_CASE})
    rustc = compiler(tmp_path / "rustc", f'"$real" "$@" || exit\n"{sys.executable}" "{tmp_path}/fold.py" "$@"')
    text = """
        const fn a() {} const fn b() {} const fn c() {} const fn d() {}
        pub static LIMIT: () = a();
        pub fn limit() { b() }
        pub mod Log { pub fn add() { crate::c() } }
        pub mod log { pub fn add() { crate::d() } }
    """
    indexer = index(CRATE | {"src/lib.rs": text}, env={"RUSTC": rustc})
    assert callers(indexer) == {("a", 3), ("b", 4), ("c", 5), ("d", 6)}
    assert calls(indexer.dump, indexer.last_run().units) >= {("LIMIT", "a"), ("limit", "b")}
    write(root, {"src/lib.rs": text.replace("= a()", "= b()").replace("{ b() }", "{ a() }")})
    assert callers(indexer) == {("b", 3), ("a", 4), ("c", 5), ("d", 6)}


def test_a_module_behind_a_linked_folder_is_read_and_watched(index, root):
    outside = write(root.parent / "outside", {"deep/mod.rs": '#[path = "../up.rs"] pub mod up;', "up.rs": SOURCE})
    indexer = index(CRATE | {"src/lib.rs": "pub mod deep;"})
    (root / "src/deep").symlink_to(outside / "deep")
    assert ("leaf", 4) in callers(indexer)
    watched = indexer.watched()
    for path in (outside / "deep/mod.rs", outside / "up.rs"):
        assert path in watched.inputs
        assert path.parent in (*watched.folders, *watched.trees)


def test_a_link_that_is_pointed_at_an_older_file_is_indexed_again(index, root):
    outside = write(root.parent / "outside", {"a.rs": SOURCE, "b.rs": SOURCE.replace("|| leaf", "|| other")})
    indexer, link = index(CRATE | {"src/lib.rs": "pub mod linked;"}), root / "src/linked.rs"
    link.symlink_to(outside / "a.rs")
    assert ("leaf", 4) in callers(indexer)
    link.unlink()
    link.symlink_to(outside / "b.rs")
    assert ("other", 4) in callers(indexer)


def test_a_root_file_need_not_end_in_rs(index):
    assert ("leaf", 4) in callers(index({"Cargo.toml": manifest("store", '[lib]\npath = "code"'), "code": SOURCE}))


def test_the_source_of_std_is_not_read_when_rust_src_is_a_link(index, tmp_path):
    """As Debian installs it. rustc then prints the link's target, which here holds a macro of another name."""
    real = subprocess.check_output(["rustc", "--print=sysroot"], text=True).strip()
    sysroot, source = tmp_path / "sysroot", tmp_path / "rustc-source"
    (sysroot / "lib/rustlib/src").mkdir(parents=True)
    for path in (path for path in Path(real, "lib/rustlib").iterdir() if path.name != "src"):
        (sysroot / "lib/rustlib" / path.name).symlink_to(path)
    decoy = "macro_rules! decoy { () => {" + "\n" * 2000 + "} }"
    write(source, {"library/std/src/lib.rs": "", "library/std/src/macros.rs": decoy})
    (sysroot / "lib/rustlib/src/rust").symlink_to(source)
    text = 'pub fn top() {\n    let _ = 0;\n\n    println!("x");\n}\n'
    assert ("_print", 4) in callers(index(CRATE | {"src/lib.rs": text}, env={"RUSTFLAGS": f"--sysroot={sysroot}"}))


@pytest.mark.parametrize(
    ("refused", "said"),
    [
        ("*--print=cfg*", "--print=cfg` failed: error: refused"),
        ("*expanded,identified*", "its macros could not be expanded: error: refused"),
        ("*crate-name?far*-Zunpretty*", "the declarations of far 0.1.0 could not be read: error: refused"),
    ],
)
def test_a_failed_pass_of_rustc_is_named_until_it_works(root, tmp_path, refused, said):
    flag = write(tmp_path, {"flag": ""}) / "flag"
    refusal = f'case "$*" in *___*) ;; {refused}) [ -e "{flag}" ] && echo error: refused >&2 && exit 1;; esac'
    env = os.environ | {"RUSTC": compiler(tmp_path / "rustc", f'{refusal}\nexec "$real" "$@"')}
    env["XDG_CACHE_HOME"] = str(tmp_path / "cache")  # or another test would have read the library already
    doctor = mimir(write(root, WITH_LIBRARY), "doctor", env=env)
    assert (doctor.returncode, said in doctor.stdout) == (2, True), doctor.stdout
    asked = mimir(root, "callees", "top", "--json", env=env)
    assert said in asked.stdout + asked.stderr
    flag.unlink()
    assert "Status     ready" in mimir(root, "doctor", env=env).stdout
    assert "far::call" in mimir(root, "callees", "top", "--json", env=env).stdout


def test_an_emptied_main_keeps_its_facts(root):
    write(root, {"Cargo.toml": manifest("app"), "src/main.rs": "fn leaf() {}\nfn main() { leaf() }\n"})
    assert paths(answer(root, "callers", "leaf")) == ["app::main"]
    write(root, {"src/main.rs": ""})
    found = answer(root, "callers", "leaf")
    assert paths(found) == ["app::main"]
    assert "at src/main.rs:1" in found["incomplete"]
