"""What a change to a manifest or to the lock file does to the workspace's packages."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import tomli

from mimir_graph.queries.support.entries import FOR_DEVELOPMENT
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.traversal import reachable

Toml = dict[str, Any]

# These reach a program only through `env!`, which MIR shows.
_DESCRIPTIVE = frozenset(
    {"version", "authors", "description", "documentation", "homepage", "repository", "readme", "license"}
    | {"license-file", "keywords", "categories", "publish", "include", "exclude"}
)
_DEPENDENCIES = ("dependencies", "dev-dependencies", "build-dependencies", "dev_dependencies", "build_dependencies")
_OF_THE_WORKSPACE = ("workspace", "profile", "patch", "replace", "cargo-features")


def parsed(text: str | None) -> Toml:
    """A text that is not TOML equals only itself."""
    try:
        return tomli.loads((text or "").removeprefix("\ufeff"))
    except tomli.TOMLDecodeError:
        return {"text": text, "workspace": {"text": text}}


class Lock:
    """`Cargo.lock`. Two versions of a package count as one, under its name."""

    def __init__(self, text: str | None, members: set[str]) -> None:
        self.needs: dict[str, set[str]] = defaultdict(set)
        self.versions: dict[str, set[str]] = defaultdict(set)  # of what is no member
        self.by_path: set[str] = set()
        self._members = members
        entries = parsed(text).get("package", [])
        others = {entry["name"] for entry in entries if "source" in entry or entry["name"] not in members}
        for entry in entries:
            name, needs = entry["name"], entry.get("dependencies", [])
            self.needs[name].update(each.partition(" ")[0] for each in needs)
            if "source" in entry or name not in members:
                self.versions[name].add(repr(sorted(entry.items())))
            if "source" not in entry and name not in members:
                self.by_path.add(name)
            # With two versions in the file, a member can go from one to the other.
            for each in (each for each in needs if each.partition(" ")[0] in others and name in members):
                self.versions[each.partition(" ")[0]].add(f"{name} takes {each}")

    def below(self, names: Iterable[str]) -> set[str]:
        """Of these and all that they need, the packages that are no members. A member is not gone through."""
        return self.versions.keys() & reachable(names, lambda name: self.needs[name] if name in self.versions else ())

    def used_by(self, member: str) -> set[str]:
        return self.below(self.needs[member])

    def differences(self, other: "Lock") -> set[str]:
        names = {*self.versions, *other.versions}
        return {name for name in names if self.versions.get(name) != other.versions.get(name)}


def with_dependents(snapshot: Snapshot, lock: Lock, packages: Iterable[str]) -> set[str]:
    """Only a package's own tests see its dev-dependencies."""
    by_stem = {stats.stem: stats.package for stats in snapshot.units}
    users, any_users = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for stats in snapshot.units:
        for stem in by_stem.keys() & stats.dependencies:
            is_for_tests = stats.harness or stats.kind in FOR_DEVELOPMENT
            (any_users if is_for_tests else users)[by_stem[stem]].add(stats.package)
    for name, needs in lock.needs.items():
        for needed in needs:
            any_users[needed].add(name)
    linked = reachable(packages, lambda name: users[name])
    return set(linked).union(*(any_users[name] for name in linked)) & {stats.package for stats in snapshot.members}


def workspace_settings(manifest: Toml) -> Toml:
    """What the root's manifest says of all members, apart from the dependencies that they may inherit."""
    workspace = manifest.get("workspace", {})
    passed_over = ("members", "default-members", "exclude", "dependencies", "package")
    kept = {key: value for key, value in workspace.items() if key not in passed_over}
    kept |= {"package": _undescribed(workspace.get("package", {}))}
    resolver = [manifest.get("package", {}).get(key) for key in ("resolver", "edition")]
    return {key: manifest.get(key) for key in _OF_THE_WORKSPACE} | {"workspace": kept, "resolver": resolver}


def package_settings(manifest: Toml) -> Toml:
    kept = {key: value for key, value in manifest.items() if key not in (*_OF_THE_WORKSPACE, "badges")}
    kept |= {table: _entries(kept.get(table, {})) for table in _DEPENDENCIES}
    return kept | {"package": _undescribed(manifest.get("package", {}))}


def changed_dependencies(before: Toml, after: Toml) -> set[str]:
    """The packages that are now asked for otherwise. A change to `[features]` may concern any of them."""
    then, now = set(_dependencies(before)), set(_dependencies(after))
    return {name for name, _ in (then ^ now if before.get("features") == after.get("features") else then | now)}


def _dependencies(manifest: Toml) -> Iterator[tuple[str, str]]:
    owners = {"": manifest, "workspace": manifest.get("workspace", {}), **manifest.get("target", {})}
    for platform, owner in owners.items():
        for table in _DEPENDENCIES:
            for key, entry in _entries(owner.get(table, {})).items():
                yield entry.get("package", key), repr((platform, table, key, sorted(entry.items())))


def _entries(table: Toml) -> Toml:
    """The lock file says which version is used."""
    entries = {key: entry if isinstance(entry, dict) else {} for key, entry in table.items()}
    return {key: {name: value for name, value in entry.items() if name != "version"} for key, entry in entries.items()}


def _undescribed(package: Toml) -> Toml:
    return {key: value for key, value in package.items() if key not in _DESCRIPTIVE}
