"""`cargo mimir-dump`."""

import shutil
import subprocess

from mimir_wrapper.facts.files import read_stats, stems
from runner.crates import DUMP, ONE, TWO, functions, program, write


def dump(folder, *words):
    return subprocess.run([*DUMP, "mimir-dump", *words], cwd=folder, capture_output=True, text=True)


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
        (["--out", "out"], "pass --workspace-only"),
        (["--workspace-only", "--out", "Cargo.toml"], "is not a folder"),
        (["--workspace-only", "--out", "out", "--manifest-path", "none"], "none is not a file"),
        (["--workspace-only", "--out", "out"], "error: store (lib): "),
        (["--cat", "src"], "holds no dump"),
    ):
        result = dump(root, *words)
        assert (result.returncode, expected in result.stderr) == (2, True), result.stderr
