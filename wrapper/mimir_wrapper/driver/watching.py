"""Which directories to watch, and which changes in them call for a run.

A recursive watch cannot leave out a directory, and each watch costs a thread and an inotify instance. So we choose
few trees, none of which holds a target directory.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from mimir_wrapper.driver import disk
from mimir_wrapper.driver.ledger import Ledger
from mimir_wrapper.driver.workspace.config import Config
from mimir_wrapper.driver.workspace.discovery import MANIFEST
from mimir_wrapper.driver.workspace.project import TARGET_FOLDERS, Project, member_patterns
from mimir_wrapper.driver.workspace.toolchain import TOOLCHAIN_FILES

_NAMES = {MANIFEST, "Cargo.lock", *TOOLCHAIN_FILES}
_CONVENTIONAL = (".cargo", "src", *TARGET_FOLDERS)


@dataclass(frozen=True)
class Watched:
    trees: tuple[Path, ...]  # to watch recursively
    folders: tuple[Path, ...]  # to watch without what is below them
    inputs: frozenset[Path]  # what rustc read, the modules that it did not, and what build scripts watch
    ignored: tuple[Path, ...]  # target directories

    def matters(self, path: Path, is_directory: bool = False) -> bool:
        """Whether writing, making, moving or deleting `path` may change the facts."""
        if any(path.is_relative_to(folder) for folder in self.ignored):
            return False
        if path.name in _NAMES or (path.parent.name == ".cargo" and path.stem == "config") or path in self.inputs:
            return True
        if path.name.startswith(".") and path.name != ".cargo":
            return False
        return is_directory or path.suffix == ".rs" or not self.inputs.isdisjoint(path.parents)


def watched(config: Config, target: Path, project: Project | None, ledger: Ledger) -> Watched:
    root = config.root
    members = project.packages if project else []
    packages = {root, *(Path(package.folder) for package in members)}
    packages |= {Path(each.path) for package in members for each in package.dependencies if each.path}
    names = {path for entry in ledger.entries.values() for path in entry.inputs}.union(ledger.script_inputs)
    names |= {str(root / name) for stats in ledger.units() for name in stats.unread}
    names |= set(map(str, config.included))
    names |= set(map(os.path.realpath, _linked(names)))  # a change to a linked file is told of under its own name
    inputs = frozenset(map(Path, names))
    ignored = {target, root / "target", *(path for package in packages if (path := package / "target").is_dir())}

    sources = [each.src_path for package in members for each in package.targets]
    wanted = {Path(folder) for folder in {name.rpartition("/")[0] for name in (*names, *sources)}}
    wanted |= packages | {Path(name) for name in ledger.script_inputs}
    wanted |= {package / name for package in packages for name in _CONVENTIONAL}
    wanted |= {(root / re.split(r"[^/]*[*?\[]", pattern)[0]).resolve() for pattern in member_patterns(root)}
    wanted = {path for path in wanted if path.is_dir() and not _is_within(path, ignored)}

    # A folder that holds a target directory, or the workspace itself, is never a tree.
    flat = {parent for path in (*ignored, root / "target") for parent in path.parents}
    flat |= {path for path in wanted - packages if not _is_within(path, packages)}
    flat |= {package for package in packages if disk.stat(package / ".git")}
    folders, trees = set(), set()
    for path in wanted:
        for step in _steps(path, packages):
            if step not in flat:
                trees.add(step)
                break
            folders.add(step)
    return Watched(tuple(sorted(trees)), tuple(sorted(folders)), inputs, tuple(sorted(ignored)))


def _linked(names: set[str]) -> list[str]:
    """Those that are links, or lie behind one. Resolving every name after each save would take far longer."""
    is_real = cache(lambda folder: os.path.realpath(folder) == folder)
    return [*filter(os.path.islink, names), *(name for name in names if not is_real(name.rpartition("/")[0]))]


def _is_within(path: Path, folders: set[Path]) -> bool:
    return path in folders or not folders.isdisjoint(path.parents)


def _steps(path: Path, packages: set[Path]) -> Iterator[Path]:
    """From the outermost package that holds `path` down to it."""
    chain = [*reversed(path.parents), path]
    yield from chain[next((index for index, step in enumerate(chain) if step in packages), -1) :]
