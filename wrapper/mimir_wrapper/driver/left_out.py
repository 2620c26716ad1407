"""The code that `cargo check --all-targets` passes over: what a second check can take in, and what stays left out."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

from mimir_wrapper.driver import disk
from mimir_wrapper.driver.ledger import Entry, Ledger
from mimir_wrapper.driver.units import TargetId
from mimir_wrapper.driver.workspace.discovery import MANIFEST, read_toml, setting
from mimir_wrapper.driver.workspace.options import Options
from mimir_wrapper.driver.workspace.project import Package, Project, Target
from mimir_wrapper.facts.left_out import LeftOut

Features = Mapping[str, Collection[str]]  # those that are on, by manifest

_WORD = re.compile(r"[^\W\d]\w*")
_MODULE = re.compile(r"\bmod\s+(?:r#)?(\w+)")
_NAMED_FILE = re.compile(r'"([^"\n\0]+\.rs)"')
_TEST = re.compile(r"^\s*#\[(?:\w+::)*test\b", re.MULTILINE)


def opt_in_arguments(project: Project, options: Options, features: Features, seen: Collection[TargetId]) -> list[str]:
    """Selects the tests and benches that have `test = false` or `bench = false`, and so were not seen.

    Cargo takes a name for every package, and refuses all if one of the targets lacks its required features.
    """
    wanted, refused = set[str](), set[str]()
    for package, target, key in _targets(project):
        if target.kind in ("test", "bench") and key not in seen and not _is_excluded(package, options):
            (refused if _lacking(package, target, features) else wanted).add(f"--{target.kind}={target.name}")
    return sorted(wanted - refused)


def left_out(
    project: Project, options: Options, ledger: Ledger, features: Features, broken: Mapping[TargetId, str]
) -> list[LeftOut]:
    """`broken` holds the first error of each opt-in target that does not compile."""
    units: dict[TargetId, list[Entry]] = defaultdict(list)
    for entry in ledger.entries.values():
        units[entry.unit.target].append(entry)
    compiled = {path for entry in ledger.entries.values() for path in entry.inputs}
    failed = {failure.unit for failure in ledger.failures}
    found = []
    for package, target, key in _targets(project):
        if key in units:
            found += _tests_without_harness(key, units[key], project.workspace_root)
        elif str(key) not in failed:
            names = _names(Path(target.src_path), compiled)
            if _is_excluded(package, options):
                found.append(LeftOut(str(key), "`--exclude` names its package", names))
            elif lacking := _lacking(package, target, features):
                found.append(LeftOut(str(key), f"it requires the features {', '.join(lacking)}", names))
            else:
                reason = f"it does not compile: {broken[key]}" if key in broken else "cargo did not check it"
                found.append(LeftOut(str(key), reason, names, hides_tests=target.kind in ("test", "bench")))
    return found + list(_unused_path_dependencies(project, {key.manifest for key in units}, compiled))


def _targets(project: Project) -> Iterator[tuple[Package, Target, TargetId]]:
    for package in project.packages:
        for target in package.targets:
            yield package, target, TargetId(package.manifest_path, package.name, target.kind, target.name)


def _is_excluded(package: Package, options: Options) -> bool:
    return any(fnmatchcase(package.name, pattern.partition("@")[0]) for pattern in options.values_of("--exclude"))


def _lacking(package: Package, target: Target, features: Features) -> list[str]:
    return [name for name in target.required_features if name not in features.get(package.manifest_path, ())]


def _tests_without_harness(key: TargetId, entries: list[Entry], root: str) -> list[LeftOut]:
    """Of a library, a program or an example that has neither `test` nor `bench` on."""
    if key.kind == "build-script" or any(entry.unit.harness for entry in entries):
        return []
    units = [entry.stats for entry in entries if entry.stats]
    if not any(_TEST.search(_text(str(Path(root, name)))) for stats in units for name in stats.disabled):
        return []
    names = tuple(sorted({name for stats in units for text in stats.disabled.values() for name in text.split()}))
    return [LeftOut(f"the tests in {key}", "it has no `test = true`", names, hides_tests=True)]


def _unused_path_dependencies(project: Project, indexed: set[str], compiled: set[str]) -> Iterator[LeftOut]:
    """Those outside the workspace that depend on a member, and that these features or this platform do not need."""
    members = {package.folder for package in project.packages}
    folders = [each.path for package in project.packages for each in package.dependencies if each.path]
    seen = set(members)
    for folder in folders:
        if folder in seen:
            continue
        seen.add(folder)
        manifest = read_toml(Path(folder, MANIFEST))
        below = [os.path.normpath(Path(folder, path)) for path in _dependency_paths(manifest)]
        folders += below
        if f"{folder}/{MANIFEST}" not in indexed and not members.isdisjoint(below):
            names = _names(Path(folder, str(setting(manifest, "lib", "path") or "src/lib.rs")), compiled)
            name = setting(manifest, "package", "name")
            yield LeftOut(f"{name} (dependency)", "it uses a member, and this configuration does not build it", names)


def _dependency_paths(manifest: object) -> Iterator[str]:
    platforms = setting(manifest, "target")
    for owner in (manifest, *(platforms.values() if isinstance(platforms, dict) else ())):
        for table in (setting(owner, "dependencies"), setting(owner, "build-dependencies")):
            paths = (setting(each, "path") for each in (table.values() if isinstance(table, dict) else ()))
            yield from (path for path in paths if isinstance(path, str))


def _names(root: Path, compiled: set[str]) -> tuple[str, ...]:
    """The words of a crate's files, and of any that may be its own. A file that another unit compiled has facts."""
    todo, seen, names = [(root, root.parent)], set(), set[str]()
    for path, folder in todo:
        if (name := os.path.normpath(path)) in seen or not disk.stat(name):
            continue
        seen.add(name)
        text = _text(name)
        if name not in compiled or path is root:
            names.update(_WORD.findall(text))
        # Which inline module a `mod` stands in is not known here, so all below a module's folder counts.
        for module in set(_MODULE.findall(text)):
            files = [folder / f"{module}.rs", *(folder / module).rglob("*.rs")]
            todo += [(file, file.parent) for file in files]
        todo += [(file, file.parent) for file in (path.parent / named for named in _NAMED_FILE.findall(text))]
    return tuple(sorted(names))


def _text(path: str) -> str:
    return _read(path, disk.signature([path]))


@lru_cache(maxsize=1024)
def _read(path: str, signature: str) -> str:
    return Path(path).read_text(encoding="utf-8", errors="replace") if Path(path).is_file() else ""
