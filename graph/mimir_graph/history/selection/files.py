"""What the changed files that are not compiled Rust can affect. Mostly we cannot tell, and name whole packages."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mimir_graph.config import CONFIG_FILE, Config
from mimir_graph.history.selection import packages
from mimir_graph.history.selection.packages import Lock, parsed
from mimir_graph.queries.support.declared import members_of
from mimir_graph.snapshot import Snapshot

MANIFEST, LOCK_FILE = "Cargo.toml", "Cargo.lock"
_SETTINGS = re.compile(r"(?:^|/)(?:\.cargo/[^/]+|rust-toolchain(?:\.toml)?)$")
_WILD = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*"}


class Files(NamedTuple):
    """Paths are from the workspace's root, and each pair of texts is from before and after."""

    changed: tuple[str, ...]
    manifests: tuple[tuple[str, str | None, str | None], ...]
    locks: tuple[str | None, str | None]


class Doubt(NamedTuple):
    """All tests of these packages, and of those that depend on them, may be affected."""

    packages: frozenset[str]
    cause: str  # with `{}` for the subjects
    subjects: tuple[str, ...] = ()


def ignored_files(config: Config) -> tuple[str, ...]:
    """The patterns of `ignore` under `[tests]`. Raises BadConfig."""
    for section in config.sections("tests"):
        section.allow_only("ignore")
        return tuple(pattern.text for pattern in section.patterns("ignore", "docs/**"))
    return ()


class ChangedFiles:
    def __init__(self, old: Snapshot, new: Snapshot, files: Files, ignored: Sequence[str]) -> None:
        self._folders = {member.folder: member.name for member in (*members_of(old), *members_of(new))}
        self.members = frozenset(self._folders.values()) | {stats.package for stats in new.members}
        self._old_lock, self.lock = (Lock(text, set(self.members)) for text in files.locks)
        units = (*old.members, *new.members)
        self.included = {name for stats in units for name in stats.included}.intersection(files.changed)
        self.sources = {name for stats in units for name in stats.sources}.intersection(files.changed)
        known = self.sources | self.included | {LOCK_FILE, CONFIG_FILE}
        known |= {posixpath.normpath(f"{folder}/{MANIFEST}") for folder in (".", *self._folders)}
        self._manifests = [(path, parsed(then), parsed(now)) for path, then, now in files.manifests if path in known]
        self.manifests = [path for path, then, now in self._manifests if then != now]
        passed_over = re.compile("|".join(map(_expression, ("**/.gitignore", *ignored))))
        others = [path for path in files.changed if path not in known and not passed_over.fullmatch(path)]
        self._settings = [path for path in others if _SETTINGS.search(path)]
        self.data = [path for path in others if path not in self._settings]

    def doubts(self) -> Iterator[Doubt]:
        if self._settings:
            yield Doubt(self.members, "{} changed, which can alter any build", tuple(self._settings))
        yield from self._of_manifests()
        if locked := self.lock.differences(self._old_lock):
            users = frozenset(member for member in self.members if locked & self._used_by(member))
            yield Doubt(users, f"{LOCK_FILE} changed for {{}}", tuple(sorted(locked)))
            yield from self._sharing(locked, users)
        yield from self._of_data()

    def owners(self, path: str) -> frozenset[str]:
        """The package that a file lies in, or else all. A submodule has the packages inside it too."""
        inside = {name for folder, name in self._folders.items() if f"{folder}/".startswith(f"{path}/")}
        folder = path
        while folder not in self._folders and folder != "." and posixpath.basename(folder) != "..":
            folder = posixpath.dirname(folder) or "."
        return frozenset({*inside, self._folders[folder]}) if folder in self._folders else self.members

    def _of_manifests(self) -> Iterator[Doubt]:
        for path, before, after in self._manifests:
            own = frozenset(
                name for folder, name in self._folders.items() if folder == (posixpath.dirname(path) or ".")
            )
            if path == MANIFEST and packages.workspace_settings(before) != packages.workspace_settings(after):
                yield Doubt(self.members, "the workspace's settings in {} changed", (path,))
                continue
            asked = packages.changed_dependencies(before, after)
            users = own if packages.package_settings(before) != packages.package_settings(after) else frozenset()
            if path == MANIFEST:  # members inherit from it
                users |= {member for member in self.members if asked & self.lock.needs[member]}
            yield Doubt(users, "{} changed", (path,))
            # A feature of a member can turn on features of that member's dependencies.
            through = {name for member in asked & self.members for name in self._used_by(member)}
            yield from self._sharing(asked | through, users)

    def _sharing(self, dependencies: set[str], known: frozenset[str]) -> Iterator[Doubt]:
        """Cargo builds a package once, with all the features that anything in the workspace asks for."""
        below = self.lock.below(dependencies) | self._old_lock.below(dependencies)
        shared = {member: below & self._used_by(member) for member in self.members - known}
        names = tuple(sorted(set[str]().union(*shared.values())))
        yield Doubt(frozenset(member for member in shared if shared[member]), "{} may have other features now", names)

    def _of_data(self) -> Iterator[Doubt]:
        """Of a dependency we know neither what it reads nor which files are its own."""
        with_paths = frozenset(member for member in self.members if self._used_by(member) & self.lock.by_path)
        with_any = frozenset(member for member in self.members if self._used_by(member))
        groups: dict[frozenset[str], list[str]] = {}
        for path in self.data:
            is_submodule = any(f"{folder}/".startswith(f"{path}/") for folder in self._folders)
            owners = self.owners(path) if is_submodule else self.owners(path) & with_any
            groups.setdefault(owners | with_paths, []).append(path)
        for owners, paths in groups.items():
            yield Doubt(owners, "{} changed, which a test or a dependency may read", tuple(paths))

    def _used_by(self, member: str) -> set[str]:
        return self.lock.used_by(member) | self._old_lock.used_by(member)


def _expression(pattern: str) -> str:
    """A folder stands for all inside it."""
    parts = re.split(r"(\*\*/|\*\*|\*)", pattern.rstrip("/"))
    return f"(?:{''.join(_WILD.get(part) or re.escape(part) for part in parts)})(?:/.*)?"
