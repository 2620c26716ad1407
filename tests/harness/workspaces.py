"""Workspaces for a test to index and edit."""

import shutil
from pathlib import Path
from textwrap import dedent

FIXTURES = Path(__file__).parents[1] / "fixtures"


def fixture_names():
    return sorted(manifest.parent.name for manifest in FIXTURES.glob("*/Cargo.toml"))


def copy_workspace(source, destination):
    return shutil.copytree(source, destination, symlinks=True, ignore=shutil.ignore_patterns("target"))


def write_files(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(dedent(text).lstrip("\n"), encoding="utf-8")
    return root


def manifest(name, more=""):
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n{more}'
