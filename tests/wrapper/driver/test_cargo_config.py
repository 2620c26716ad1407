"""Cargo's configuration and manifests mean to us what they mean to cargo."""

import json
import subprocess

import pytest

from mimir_wrapper.indexer import Indexer, Options, find_workspaces
from wrapper.driver.crates import ONE, indexed, manifest, program, write

CONFIG = ".cargo/config.toml"
TOML_1_1 = '[env]\nWORD = {\n  value = "\\e\\x41",\n  force = true,\n}\n'
_RELEASE = subprocess.run(["cargo", "--version"], capture_output=True, text=True, check=True).stdout.split()[1]
needs_new_cargo = pytest.mark.skipif(int(_RELEASE.split(".")[1]) < 94, reason="older cargo has neither")


def target(name):
    return f'[build]\ntarget-dir = "{name}"\n'


@needs_new_cargo
@pytest.mark.parametrize(
    ("files", "arguments"),
    [
        ({CONFIG: target("new") + TOML_1_1}, ()),
        ({CONFIG: 'include = ["a.toml", "b.toml"]', ".cargo/a.toml": target("a"), ".cargo/b.toml": target("b")}, ()),
        ({CONFIG: 'include = ["a.toml"]\n' + target("own"), ".cargo/a.toml": target("a")}, ()),
        (
            {
                CONFIG: 'include = [{ path = "none.toml", optional = true }, { path = "../ci/cargo/a.toml" }]',
                "ci/cargo/a.toml": 'include = ["b.toml"]',
                "ci/cargo/b.toml": target("nested"),
            },
            (),
        ),
        ({".cargo/config": "", CONFIG: target("unread")}, ()),
        ({CONFIG: target("file")}, ("--config", 'build.target-dir="first"', '--config=build.target-dir="last"')),
        ({CONFIG: target("file"), "ci/a.toml": target("given")}, ("--config", "ci/a.toml")),
    ],
)
def test_the_target_directory_is_the_one_that_cargo_names(index, root, files, arguments):
    indexer = index(ONE | files, extra_args=arguments)
    command = ["cargo", "metadata", "--no-deps", "--format-version=1", *arguments]
    said = json.loads(subprocess.run(command, cwd=root, capture_output=True, check=True).stdout)
    assert indexer.target == (root / said["target_directory"]).resolve()


@needs_new_cargo
def test_included_settings_count_and_are_watched(index, root):
    program(root / "tools/wrap", 'exec "$@"')
    settings = '[build]\nbuild-dir = "theirs"\nrustc-workspace-wrapper = "tools/wrap"\nrustflags = ["--cfg", "{}"]\n'
    files = {CONFIG: 'include = ["../ci/shared.toml"]\n' + TOML_1_1, "ci/shared.toml": settings.format("slow")}
    indexer = index(ONE | files)
    assert indexed(indexer) == {"store::put"}
    assert indexer.last_run().units[0].compiler == indexer.toolchain().version
    assert not (root / "theirs").exists()
    watched = indexer.watched()
    assert watched.matters(root / "ci/shared.toml") and root / "ci" in (*watched.trees, *watched.folders)
    before = indexer.configuration()
    write(root, {"ci/shared.toml": settings.format("fast")})
    assert indexer.configuration().flags != before.flags


def test_files_that_include_each_other_are_left_to_cargo(root):
    write(root, ONE | {CONFIG: 'include = ["a.toml"]\n' + target("own"), ".cargo/a.toml": 'include = ["config.toml"]'})
    with Indexer(root, Options()) as indexer:
        assert indexer.target == root / "own"


@needs_new_cargo
def test_manifests_in_toml_1_1_have_the_workspace_that_cargo_gives_them(root):
    table = "[package.metadata]\nnote = {\n  a = 1,\n}\n"
    outer = manifest("outer", table + '[workspace]\nmembers = ["member"]\nexclude = ["apart"]')
    packages = {"": outer, "member/": manifest("member", table), "apart/": manifest("apart")}
    packages["own/"] = manifest("own", table + "[workspace]")
    write(root, {f"{at}Cargo.toml": text for at, text in packages.items()} | {f"{at}src/lib.rs": "" for at in packages})
    assert {at: find_workspaces(root / at)[0].name for at in packages} == {
        "": root.name,
        "member/": root.name,
        "apart/": "apart",
        "own/": "own",
    }
