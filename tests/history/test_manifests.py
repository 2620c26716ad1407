"""Which packages a change to a manifest, the lock file or cargo's settings puts in doubt."""

from contextlib import nullcontext
from types import SimpleNamespace

import msgspec
import pytest

from mimir_graph.history.selection.files import ChangedFiles, Files
from mimir_wrapper.facts.members import MEMBERS_FILE, Member

NEEDS = {"a": ["json"], "b": ["hash"], "c": [], "json": ["hash"], "hash": []}
LOCK = "".join(
    f'[[package]]\nname = "{name}"\nversion = "1.0.0"\ndependencies = {needs}\n' + 'source = "r"\n' * (len(name) > 1)
    for name, needs in NEEDS.items()
)


@pytest.fixture
def doubted(tmp_path):
    (tmp_path / MEMBERS_FILE).write_bytes(msgspec.json.encode([Member(name, name, None, True) for name in "abc"]))
    snapshot = SimpleNamespace(dump=tmp_path, members=(), reading=nullcontext)

    def packages(path, before=None, after=None, lock=LOCK):
        files = Files((path,), ((path, before, after),) if before is not None else (), (LOCK, lock))
        doubts = ChangedFiles(snapshot, snapshot, files, ()).doubts()
        return "".join(sorted({name for doubt in doubts for name in doubt.packages}))

    return packages


@pytest.mark.parametrize(
    ("path", "before", "after", "expected"),
    [
        ("a/Cargo.toml", '[package]\nversion = "1.0.0"', '\ufeff[package]\r\nversion = "2.0.0" # soon', ""),
        ("c/Cargo.toml", "", "[features]\nfast = []", "c"),
        ("a/Cargo.toml", '[dependencies]\njson = "1"', '[dependencies]\njson = { features = ["order"] }', "ab"),
        ("a/Cargo.toml", "", "[not toml", "a"),
        ("Cargo.toml", "[workspace]", "[workspace]\n[profile.test]\noverflow-checks = false", "abc"),
        ("Cargo.toml", '[workspace]\nmembers = ["a"]', '[workspace]\nmembers = ["a", "b"]', ""),
        ("Cargo.toml", "[workspace]", '[workspace.dependencies]\nhash = { features = ["std"] }', "ab"),
    ],
)
def test_a_manifest(doubted, path, before, after, expected):
    assert doubted(path, before, after) == expected


def test_the_lock_file_and_other_files(doubted):
    assert doubted("Cargo.lock", lock=LOCK.replace('"hash"\nversion = "1.0.0"', '"hash"\nversion = "1.0.1"')) == "ab"
    assert doubted("Cargo.lock", lock=LOCK.replace('"c"\nversion = "1.0.0"', '"c"\nversion = "1.0.1"')) == ""
    assert [doubted(path) for path in (".cargo/config.toml", "../rust-toolchain.toml")] == ["abc", "abc"]
    assert [doubted(path) for path in ("a/tests/x.json", "c/tests/x.json", "../x.json")] == ["a", "", "ab"]
