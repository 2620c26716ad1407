"""Finding the workspace, and the one sentence for each thing that keeps it from being indexed."""

import subprocess
import sys

import pytest

from mimir_wrapper.indexer import SetupError, find_workspaces
from wrapper.driver.crates import ONE, TWO, compiler, manifest, program, write


def sentence(indexer):
    with pytest.raises(SetupError) as raised:
        indexer.run()
    text = str(raised.value)
    assert "\n" not in text and text.endswith(".")
    return text


def test_the_root_is_found_from_above_below_and_through_a_link(root):
    write(root, TWO)
    (root.parent / "link").symlink_to(root)
    for folder in (root, root / "crates", root / "crates/app/src", root.parent, root.parent / "link/crates/app"):
        assert find_workspaces(folder) == [root]


def test_each_workspace_below_is_found_but_not_build_output(root):
    write(root, {f"{folder}/Cargo.toml": manifest("x") for folder in ("a", "b/c", "target/d", ".cache/e")})
    assert find_workspaces(root) == [root / "a", root / "b/c"]


def test_an_excluded_package_is_its_own_workspace_and_a_pointer_is_followed(root):
    files = {"w/Cargo.toml": '[workspace]\nmembers = ["../far"]\nexclude = ["own"]', "w/own/Cargo.toml": manifest("o")}
    write(root, files | {"far/Cargo.toml": manifest("far", 'workspace = "../w"')})
    assert find_workspaces(root / "w/own") == [root / "w/own"]
    assert find_workspaces(root / "far") == [root / "w"]


def test_a_broken_root_is_still_the_root(root):
    write(root, TWO | {"Cargo.toml": "[workspace"})
    assert find_workspaces(root / "crates/app") == [root]


def test_no_manifest(index, root):
    assert "no Cargo.toml" in sentence(index({"notes.txt": ""}))
    with pytest.raises(SetupError, match=r"no Cargo\.toml"):
        find_workspaces(root)
    assert not (root / "target").exists()


def test_no_cargo(index, tmp_path):
    assert sentence(index(ONE, env={"PATH": str(tmp_path)})).startswith("cargo is not on PATH")


def test_an_old_compiler(index, tmp_path):
    old = compiler(tmp_path / "rustc", "echo 'rustc 1.84.1 (e71f9a9a9 2025-01-27)'")
    assert "needs Rust 1.85 or later, but this workspace uses rustc 1.84.1" in sentence(index(ONE, env={"RUSTC": old}))


def test_a_compiler_that_does_not_run(index, tmp_path):
    absent = program(tmp_path / "rustc", "echo \"error: toolchain 'x' is not installed\" >&2; exit 1")
    assert "toolchain 'x' is not installed" in sentence(index(ONE, env={"RUSTC": str(absent)}))


def test_a_broken_manifest_is_named_and_watched(index, root):
    indexer = index(TWO | {"crates/app/Cargo.toml": "[package\n"})
    assert "crates/app/Cargo.toml" in sentence(indexer)
    assert root / "crates" in indexer.watched().trees


def test_an_unknown_feature(index):
    assert "nonesuch" in sentence(index(ONE, features=("nonesuch",)))


def test_a_target_directory_that_cannot_be_made(index):
    assert "src/lib.rs" in sentence(index(ONE, target_dir="src/lib.rs"))


def test_the_indexer_is_imported_without_pyarrow():
    subprocess.run(
        [sys.executable, "-c", "import sys, mimir_wrapper.indexer; sys.exit('pyarrow' in sys.modules)"], check=True
    )
