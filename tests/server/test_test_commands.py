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


def test_the_commands_run_from_another_folder(names):
    assert "größe" in passed(names.parent.parent, "size", "-C", str(names))


def library(name, more, source):
    return {f"{name}/Cargo.toml": manifest(name, more), f"{name}/src/lib.rs": source}


def switches(*names):
    """The manifest's table and the source of a crate that tells which of its features are on."""
    table = "[features]\n" + "".join(f"{name} = []\n" for name in names)
    return table, "".join(f'pub fn {name}() -> bool {{ cfg!(feature = "{name}") }}\n' for name in names)


@pytest.fixture(scope="module")
def features(tmp_path_factory):
    """`other` and the options turn on features in what `near` and `far` depend on."""
    near = """
        #[test] fn check() { assert!(renamed::by_other() && renamed::by_option() && apart::by_other()); probe() }
        pub fn probe() {}
        """
    far = "#[test] fn check() { assert!(middle::deep_is_on()); probe() }\npub fn probe() {}\n"
    files = {
        "Cargo.toml": '[workspace]\nmembers = ["near", "far", "other", "twin"]\nexclude = ["apart"]\nresolver = "2"\n',
        **library("base", *switches("by_other", "by_option")),
        **library("apart", *switches("by_other")),
        **library("deep", *switches("by_other")),
        **library(
            "near",
            '[dependencies]\nrenamed = { package = "base", path = "../base" }\n'
            '[dev-dependencies]\napart.path = "../apart"\n',
            near,
        ),
        **library(
            "middle", '[dependencies]\ndeep.path = "../deep"', "pub fn deep_is_on() -> bool { deep::by_other() }"
        ),
        **library("far", '[dependencies]\nmiddle.path = "../middle"', far),
        **library(
            "other",
            "[dependencies]\n"
            + "".join(
                f'{name} = {{ path = "../{name}", features = ["by_other"] }}\n' for name in ("base", "apart", "deep")
            ),
            "",
        ),
        **library("twin", "", "#[test] fn check() { panic!() }"),
    }
    return write_files(tmp_path_factory.mktemp("features"), files)


@pytest.mark.parametrize(("package", "selection"), [("near", "--package=near@0.1.0"), ("far", "--workspace")])
def test_dependencies_have_the_features_of_the_index(features, package, selection):
    arguments = f"{package}::probe", "-F", "base/by_option"
    assert passed(features, *arguments) == ["check"]
    (run,) = answer(features, "tests", *arguments, "--cached")["runs"]
    assert run["args"][1] == selection
