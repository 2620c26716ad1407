"""`cargo mimir-dump`."""

import json
import os
import shutil
import subprocess

from mimir_wrapper.facts.files import read_stats, read_table, stems
from mimir_wrapper.facts.payload import decode_body
from wrapper.driver.crates import DUMP, ONE, TWO, functions, manifest, program, write


def dump(folder, *words, **variables):
    command, env = [*DUMP, "mimir-dump", *words], os.environ | variables
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


def rows_in(out, table):
    return [row for stem in stems(out) for row in read_table(out, stem, table).to_pylist()]


def functions_in(out):
    return functions(out, [read_stats(out, stem) for stem in stems(out)])


def test_each_out_gets_a_full_dump_from_a_warm_target_directory(root, tmp_path):
    write(root, TWO)
    first, second = write(tmp_path / "first", {"mine.txt": "", "sources/mine": ""}), tmp_path / "new/second"
    assert "Checking store" in dump(root / "crates/app", "--workspace-only", "--out", first).stderr
    result = dump(tmp_path, "--workspace-only", "--out", second, "--manifest-path", root / "Cargo.toml")
    assert (result.returncode, "Checking" in result.stderr) == (0, False)
    assert functions_in(first) == functions_in(second) == {"store::put", "app::run"}

    shutil.rmtree(root / "crates/app")
    write(root, {"crates/store/src/lib.rs": "pub fn get() {}"})
    for out in (second, first):
        assert dump(root, "--workspace-only", "--out", out).returncode == 0
        assert functions_in(out) == {"store::get"}
    assert (first / "mine.txt").exists() and (first / "sources/mine").exists()


def test_cat_prints_one_row_a_line_and_refuses_a_damaged_file(root):
    write(root, ONE | {"src/lib.rs": "pub fn put() { get() }\nfn get() {}\n"})
    assert dump(root, "--workspace-only", "--out", "out", "--quiet").stderr == ""
    rows = []
    for line in dump(root, "--cat", "out").stdout.splitlines():
        if line.startswith("#"):
            columns = ["table", *line.split("\t")[1:]]
        else:
            rows.append(dict(zip(columns, line.split("\t"), strict=True)))
    assert {row["table"] for row in rows} == {"nodes", "edges", "spans"}
    [call] = [row for row in rows if row["table"] == "spans" and row["kind"] == "CALLS"]
    assert (call["file"], call["start_line"], call["start_col"]) == ("src/lib.rs", "0", "15")

    next((root / "out").glob("*.spans.arrow")).write_text("cut")
    result = dump(root, "--cat", "out")
    assert (result.returncode, result.stdout, "not a usable fact file" in result.stderr) == (2, "", True)


def test_success_without_a_dump_is_status_4(root, tmp_path, monkeypatch):
    program(tmp_path / "bin/cargo", f'unset RUSTC_WRAPPER\nexec "{shutil.which("cargo")}" "$@"')
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    write(root, ONE)
    for _ in range(2):  # the second time, cargo finds the unit fresh
        result = dump(root, "--workspace-only", "--out", "out")
        assert (result.returncode, "overrides RUSTC_WRAPPER" in result.stderr) == (4, True)


def test_errors_are_status_2_and_name_the_fix(root):
    write(root, ONE | {"src/lib.rs": "fn ("})
    for words, expected in (
        ([], "--out DIR or MIMIR_OUT"),
        (["--out", "out", "--mir-blocks", "many"], "take a whole number"),
        (["--workspace-only", "--out", "Cargo.toml"], "is not a folder"),
        (["--workspace-only", "--out", "out", "--manifest-path", "none"], "none is not a file"),
        (["--workspace-only", "--out", "out"], "error: store (lib): "),
        (["--cat", "src"], "holds no dump"),
    ):
        result = dump(root, *words)
        assert (result.returncode, expected in result.stderr) == (2, True), result.stderr


def test_dependencies_are_dumped_unless_it_is_told_otherwise(root):
    write(root, TWO | {"Cargo.toml": '[workspace]\nmembers = ["crates/app"]\nexclude = ["crates/store"]\n'})

    def blocks(**variables):
        assert dump(root, "--out", "out", **variables).returncode == 0
        return {(row["origin"], row["kind"]) for row in rows_in(root / "out", "nodes") if "mir" in row["kind"]}

    own, bodies = {("local", "mir_body"), ("local", "mir_block")}, {("local", "mir_body"), ("library", "mir_body")}
    assert blocks() == own | bodies
    assert json.loads((root / "out/crate-versions.json").read_text()) == {"app": ["0.1.0"], "store": ["0.1.0"]}
    assert blocks(MIMIR_MIR="fingerprint") == bodies
    assert blocks(MIMIR_MIR="off") == set()
    assert [row for row in rows_in(root / "out", "edges") if row["target"].endswith(("mir:", "bb0:"))] == []
    assert blocks(MIMIR_MIR="full") == own | bodies | {("library", "mir_block")}
    assert blocks(MIMIR_DUMP="workspace") == own
    result = dump(root, "--out", "out", MIMIR_MIR="local")
    assert (result.returncode, "full or fingerprint or off" in result.stderr) == (2, True)


def test_a_cap_keeps_the_first_blocks_of_each_body_and_no_edge_to_the_rest(root):
    source = "fn a() {}\npub fn put() { a(); a(); a(); a(); let _ = || { a(); a(); a() }; }"
    out = write(root, ONE | {"src/lib.rs": source}) / "out"

    def facts(*words, **variables):
        assert dump(root, "--workspace-only", "--out", out, *words, **variables).returncode == 0
        nodes, stats = rows_in(out, "nodes"), read_stats(out, stems(out)[0])
        (body,) = [row for row in nodes if row["id"].endswith("put().mir:")]
        entries = decode_body(body["ty"])
        rows = [row for row in nodes if row["kind"] == "mir_block" and row["parent"] == body["parent"]]
        assert [row["name"] for row in rows] == [f"bb{entry.name}" for entry in entries]
        assert {name for entry in entries for name in entry.successors} <= {entry.name for entry in entries}
        assert {row["target"] for row in rows_in(out, "edges")} <= {row["id"] for row in nodes}
        figures = stats.mir_max_blocks, stats.mir_bodies_capped, stats.mir_blocks_capped
        return [entry.name for entry in entries], figures, body["exact"]

    names, figures, exact = facts()
    assert (len(names), figures) == (9, (5, 0, 0))
    assert facts("--mir-blocks", "2") == facts(MIMIR_MIR_BLOCKS="2") == (["0", "1", "c1.0", "c1.1"], (5, 2, 5), exact)
    assert facts("--mir-blocks", "0", MIMIR_MIR_BLOCKS="2") == (names, figures, exact)


def test_each_unit_is_stamped_with_the_repository_and_the_commit(root):
    def stamp(*words, **variables):
        assert dump(root, *words, MIMIR_OUT="out", MIMIR_DUMP="workspace", **variables).returncode == 0
        stats = read_stats(root / "out", stems(root / "out")[0])
        return stats.repo, stats.sha

    def git(*words):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *words]
        return subprocess.run(command, cwd=root, capture_output=True, text=True, check=True).stdout.strip()

    write(root, ONE)
    git("init")
    assert stamp() == (root.name, "")
    git("commit", "--allow-empty", "--no-gpg-sign", "-m", "first")
    assert stamp("--repo", "shop", MIMIR_REPO="other") == ("shop", git("rev-parse", "HEAD"))
    assert stamp(MIMIR_REPO="other", MIMIR_SHA="abc", MIMIR_CRATE_VERSIONS="versions.json") == ("other", "abc")
    assert (root / "versions.json").is_file()


def test_an_incremental_dump_holds_only_what_was_compiled(root):
    def fresh(out):
        assert dump(root, "--workspace-only", "--out", out, MIMIR_INCREMENTAL="1").returncode == 0
        return functions_in(root / out)

    write(root, TWO)
    assert fresh("one") == {"store::put", "app::run"}
    assert fresh("two") == set()
    write(root, {"crates/app/src/lib.rs": "pub fn walk() {}"})
    assert fresh("one") == {"store::put", "app::walk"}
    for stem in stems(root / "one"):
        assert all((root / "one/sources" / name).is_file() for name in read_stats(root / "one", stem).sources.values())


def test_a_build_adds_its_symbols_until_a_dump_without_one(root):
    write(root, {"Cargo.toml": manifest("tool"), "src/main.rs": "fn main() {}"})
    assert dump(root, "--out", "out", "--build").returncode == 0
    printed = dump(root, "--cat", "out").stdout
    assert "\tINSTANCE_OF\t" in printed and "\ttool::main\t" in printed.partition("#symbols")[2]
    assert dump(root, "--out", "out").returncode == 0
    assert list((root / "out").glob("*binary*")) == []
