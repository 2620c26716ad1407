"""The commands that `mimir tests` prints run the tests that it lists."""

import re
import subprocess

import pytest

from harness.command_line import answer, mimir
from harness.workspaces import manifest, write_files

NAMES = """
pub fn size() -> u32 { 1 }
#[test] fn größe() { size(); }
#[test] fn größe_apart() {}
mod r#type { #[test] fn r#match() { crate::size(); } }
#[test] #[ignore = "slow"] fn slow() { size(); }
#[test] #[cfg_attr(all(), ignore)] fn slow_here() { size(); }
#[test] #[cfg_attr(any(), ignore)] fn slow_elsewhere() { size(); }
"""


def passed(folder, *arguments):
    """The tests that pass when a shell runs the printed commands."""
    commands = mimir(folder, "tests", *arguments, "--commands").stdout
    done = subprocess.run(["sh", "-ec", commands], cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, commands + done.stdout + done.stderr
    return sorted(re.findall(r"^test (\S+) \.\.\. ok$", done.stdout, re.MULTILINE))


@pytest.fixture(scope="module")
def names(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("names") / "a b", {"Cargo.toml": manifest("app"), "src/lib.rs": NAMES})


def test_any_name_runs(names):
    assert passed(names, "size") == ["größe", "r#type::r#match", "slow_elsewhere"]


def test_ignored_tests_are_marked(names):
    items = answer(names, "tests", "size")["items"]
    assert {item["name"]: item["ignored"] for item in items if "ignored" in item} == {"slow": True, "slow_here": True}
    lines = mimir(names, "tests", "size", "--cached").stdout.splitlines()
    assert [line.split()[1] for line in lines if line.endswith("ignored")] == ["slow", "slow_here"]
