"""Assemble benchmark workspaces from published crates: `python -m bench.assemble FOLDER`."""

import argparse
import json
import os
import re
import shutil
import subprocess
import tempfile
import tomllib
from pathlib import Path

from bench.catalog import WORKSPACES, Workspace

OLDEST_RUST = "1.85"
_TARGET_TABLES = ("[[test]]", "[[bench]]", "[[example]]")


def assemble(folder: Path, name: str, workspace: Workspace | None = None) -> Path:
    """The root of the workspace `name` in `folder`. Unless it is there, it is made: by default, as the catalog says."""
    root = folder.resolve() / name
    if not root.exists():
        root.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=root.parent) as scratch:
            _fill(Path(scratch) / name, workspace or WORKSPACES[name]).rename(root)
    return root


def member_manifest(text: str, member: Path, workspace: Workspace) -> str:
    """A published manifest, without its profiles and without the targets that cannot be built."""
    kept = []
    for table in re.split(r"(?m)^(?=\[)", text):
        header, _, body = table.partition("\n")
        if header.startswith(("[profile.", "[workspace")):
            continue
        if header in _TARGET_TABLES:
            target = tomllib.loads(body)
            path = target.get("path", f"tests/{target['name']}.rs")
            if not (workspace.tests and (member / path).exists()):
                continue
        if header in ("[lib]", "[[bin]]") and not workspace.tests:
            table = f"{header}\ntest = false\nbench = false\n" + re.sub(r"(?m)^(test|bench) = .*\n", "", body)
        kept.append(table)
    return "".join(kept)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_workspace_arguments(parser, list(WORKSPACES))
    args = parser.parse_args()
    for name in args.workspaces:
        print(assemble(args.folder, name))


def add_workspace_arguments(parser: argparse.ArgumentParser, names: list[str]) -> None:
    parser.add_argument("folder", type=Path, help="holds the workspaces, outside the repository; filled as needed")
    parser.add_argument("-w", "--workspaces", nargs="+", choices=names, default=names, help="default: %(default)s")


def _fill(root: Path, workspace: Workspace) -> Path:
    root.mkdir()
    crates = dict(crate.split("@") for crate in workspace.crates)
    lock = download(*next(iter(crates.items())), root) / "Cargo.lock"
    if lock.exists():
        shutil.copy(lock, root)
    if workspace.own_prefix:
        locked = tomllib.loads(lock.read_text())["package"]
        crates |= {each["name"]: each["version"] for each in locked if each["name"].startswith(workspace.own_prefix)}
    skipped = shutil.ignore_patterns("Cargo.lock", "Cargo.toml.orig", ".cargo*", "rust-toolchain*")
    for name, version in crates.items():
        shutil.copytree(download(name, version, root), root / name, ignore=skipped)
    for path in workspace.without:
        shutil.rmtree(root / path)
    for name in crates:
        manifest = root / name / "Cargo.toml"
        manifest.write_text(member_manifest(manifest.read_text(), root / name, workspace))
    patches = "".join(f'{name} = {{ path = "{name}" }}\n' for name in crates)
    members = json.dumps(list(crates))
    (root / "Cargo.toml").write_text(
        f'[workspace]\nresolver = "2"\nmembers = {members}\n\n[patch.crates-io]\n{patches}'
    )
    _lock_for_oldest_rust(root)
    return root


def download(name: str, version: str, cwd: Path) -> Path:
    """Where cargo has unpacked a published crate."""
    subprocess.run(["cargo", "info", "--quiet", f"{name}@{version}"], cwd=cwd, check=True, stdout=subprocess.DEVNULL)
    home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    return next(home.glob(f"registry/src/*/{name}-{version}"))


def _lock_for_oldest_rust(root: Path) -> None:
    """Complete the lock file. Cargo picks versions for its members' `rust-version`, so a passing member states ours."""
    manifest = root / "Cargo.toml"
    virtual = manifest.read_text()
    package = f'[package]\nname = "oldest"\nedition = "2021"\nrust-version = "{OLDEST_RUST}"\n[lib]\npath = "none.rs"\n'
    fetch = ["cargo", "fetch", "--quiet", "--config", 'resolver.incompatible-rust-versions="fallback"']
    for text in (package + virtual, virtual):
        manifest.write_text(text)
        subprocess.run(fetch, cwd=root, check=True)


if __name__ == "__main__":
    main()
