"""Finds workspaces. Cargo says which one a package belongs to. Where it cannot, as in a broken one, we look."""

import os
import shutil
from pathlib import Path
from typing import Any

import tomli

from mimir_wrapper.driver.processes import capture
from mimir_wrapper.driver.report import SetupError

MANIFEST = "Cargo.toml"
_SEARCH_DEPTH = 3
_NEVER_SEARCHED = {"target", "node_modules", "vendor"}


def find_workspaces(folder: Path) -> list[Path]:
    """The real path of the workspace that holds `folder`, or else of each one up to three levels below it."""
    folder = folder.resolve()
    above = next((parent for parent in (folder, *folder.parents) if os.access(parent / MANIFEST, os.R_OK)), None)
    packages = [above] if above else _packages_below(folder, _SEARCH_DEPTH)
    if not packages:
        raise SetupError(f"There is no {MANIFEST} in, above or below {folder}; open the folder of a Cargo project.")
    return sorted({_root_of(package) for package in packages}, key=lambda root: (len(root.parts), root))


def read_toml(path: Path) -> dict[str, Any] | None:
    """None for a file that is absent or broken: cargo will say what is wrong with it."""
    try:
        return parse_toml(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        return None


def parse_toml(text: str) -> dict[str, Any] | None:
    """Cargo reads TOML 1.1, which Python's own parser does not."""
    try:
        return tomli.loads(text)
    except (ValueError, RecursionError):
        return None


def setting(document: object, *keys: str) -> object:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def listed(manifest: object, key: str) -> list[str]:
    """The `members` or `exclude` list of a workspace's manifest."""
    value = setting(manifest, "workspace", key)
    return [entry for entry in value if isinstance(entry, str)] if isinstance(value, list) else []


def _packages_below(folder: Path, depth: int) -> list[Path]:
    try:
        if (folder / MANIFEST).is_file():
            return [folder.resolve()]
        children = [child for child in folder.iterdir() if child.is_dir()] if depth else []
    except OSError:
        return []
    searched = (child for child in children if not child.name.startswith(".") and child.name not in _NEVER_SEARCHED)
    return [package for child in searched for package in _packages_below(child, depth - 1)]


def _root_of(package: Path) -> Path:
    manifest = read_toml(package / MANIFEST)
    if setting(manifest, "workspace") is not None:
        return package
    return _ask_cargo(package) or _look_for_root(package, manifest)


def _ask_cargo(package: Path) -> Path | None:
    if not (cargo := shutil.which("cargo")):
        return None
    command = [str(Path(cargo).absolute()), "locate-project", "--workspace", "--message-format=plain"]
    # Finding a workspace must not wait for a toolchain to download.
    answer = capture(command, package, os.environ | {"RUSTUP_AUTO_INSTALL": "0"}, lambda: False)
    manifest = Path(answer.stdout.removesuffix("\n"))
    return manifest.parent.resolve() if answer.returncode == 0 and manifest.is_file() else None


def _look_for_root(package: Path, manifest: object) -> Path:
    if isinstance(pointer := setting(manifest, "package", "workspace"), str):
        return (package / pointer).resolve()
    for parent in package.parents:
        manifest = read_toml(parent / MANIFEST)
        if manifest is None and os.access(parent / MANIFEST, os.R_OK):
            return parent
        if setting(manifest, "workspace") is not None and not _excludes(parent, manifest, package):
            return parent
    return package


def _excludes(root: Path, manifest: object, package: Path) -> bool:
    def lists(key: str) -> bool:
        return any(package.is_relative_to(root / entry) for entry in listed(manifest, key))

    return lists("exclude") and not lists("members")
