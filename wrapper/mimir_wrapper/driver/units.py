"""What we know of a unit from its recorded invocation."""

import glob
import os
import re
from pathlib import Path

import msgspec

from mimir_wrapper.driver import disk
from mimir_wrapper.driver.workspace.discovery import MANIFEST
from mimir_wrapper.driver.workspace.project import Project
from mimir_wrapper.shim import is_linked, unit_name, values
from mimir_wrapper.spool import Invocation, normalized

_RERUN = re.compile(r"^cargo::?rerun-if-changed=(.+)$", re.MULTILINE)


class TargetId(msgspec.Struct, frozen=True):
    manifest: str
    package: str
    kind: str
    name: str

    def __str__(self) -> str:
        if self.kind in ("lib", "proc-macro", "build-script"):
            return f"{self.package} ({self.kind.replace('build-', 'build ')})"
        return f'{self.package} ({self.kind} "{self.name}")'


class Unit(msgspec.Struct, frozen=True):
    """One compile of a workspace target, or of a dependency that is dumped."""

    name: str
    target: TargetId
    harness: bool
    linked: bool  # built to run during the build, not only checked
    out_dir: str
    in_workspace: bool = True
    tested: bool = True  # `cargo test` builds its target
    on_demand: bool = False  # as `Invocation.on_demand`

    @property
    def role(self) -> tuple[TargetId, bool, bool]:
        """What stays the same when other features, flags or versions give the unit another name."""
        return self.target, self.harness, self.linked


class Catalog:
    """Reads each invocation once: cargo's hash in a unit's name covers its target and its dependencies."""

    def __init__(self, spool: Path, project: Project) -> None:
        self.spool, self.project = spool, project
        self._packages = {package.folder: package for package in project.packages}
        self._units: dict[str, Unit] = {}
        self._needs: dict[str, frozenset[str]] = {}

    def is_member(self, manifest: str) -> bool:
        return manifest.rpartition("/")[0] in self._packages

    def invocation_path(self, name: str) -> Path:
        return self.spool / name / "invocation.json"

    def was_dumped(self, name: str) -> bool:
        if not disk.stat(f"{self.spool}/{name}/incremental"):  # spares reading the record of every dependency
            return False
        invocation = disk.load(self.invocation_path(name), Invocation)
        return bool(invocation and invocation.dumped)

    def unit(self, name: str) -> Unit | None:
        """None unless it was last compiled as a dumped dependency, or as a target that the project has."""
        if name not in self._units and (unit := self._read_unit(name)):
            self._units[name] = unit
        return self._units.get(name)

    def needs(self, name: str) -> frozenset[str]:
        """All the units below it. One outside the workspace can depend on one inside, through `[patch]`."""
        if name not in self._needs:
            direct = self.direct_needs(name)
            self._needs[name] = frozenset(direct.union(*map(self.needs, direct)))
        return self._needs[name]

    def direct_needs(self, name: str) -> set[str]:
        invocation = disk.load(self.invocation_path(name), Invocation)
        paths = [value.partition("=")[2] for value in values(invocation.argv if invocation else [], "--extern")]
        return {Path(path).stem.removeprefix("lib") for path in paths if path} - {name}

    def artifact_unit(self, crate: str, filenames: list[str]) -> str:
        """The name that the shim gave to the unit with these outputs."""
        build = str(self.spool.parent)
        return unit_name(crate, [part for path in filenames for part in path.removeprefix(build).split("/")])

    def inputs(self, unit: Unit) -> list[str]:
        """The files that rustc read, without those that the build made. None for what cargo has downloaded."""
        invocation = None if unit.in_workspace else disk.load(self.invocation_path(unit.name), Invocation)
        if invocation and "--cap-lints" in invocation.argv:
            return []
        try:
            lines = os.fsdecode(Path(unit.out_dir, f"{unit.name}.d").read_bytes()).split("\n")
        except FileNotFoundError:
            return []
        names = [line[:-1].replace("\\ ", " ") for line in lines if line.endswith(":") and not line.startswith("# ")]
        folder = invocation.cwd if invocation else self.project.workspace_root
        paths = {str(normalized(Path(folder, name))) for name in names}
        return sorted(path for path in paths if not path.startswith(f"{self.spool.parent}/"))

    def _read_unit(self, name: str) -> Unit | None:
        invocation = disk.load(self.invocation_path(name), Invocation)
        if not invocation or not invocation.dumped:
            return None
        argv = invocation.argv
        crate, out_dir = values(argv, "--crate-name")[0], values(argv, "--out-dir")[0]
        folder = invocation.env.get("CARGO_MANIFEST_DIR", "")
        package = self._packages.get(folder)
        if invocation.in_workspace != bool(package):  # it has joined or left the workspace since
            return None
        if not package:
            library = TargetId(f"{folder}/{MANIFEST}", invocation.env["CARGO_PKG_NAME"], "lib", crate)
            return Unit(
                name, library, False, is_linked(argv), out_dir, in_workspace=False, on_demand=invocation.on_demand
            )
        sources = {os.path.normpath(Path(invocation.cwd, word)) for word in argv if not word.startswith("-")}
        targets = [
            target
            for target in package.targets
            if target.crate == crate and os.path.normpath(target.src_path) in sources
        ]
        if not targets:
            return None
        target = min(targets, key=lambda target: (target.kind == "example") != out_dir.endswith("/examples"))
        return Unit(
            name,
            TargetId(package.manifest_path, package.name, target.kind, target.name),
            harness="--test" in argv or "test" in values(argv, "--cfg"),
            linked=is_linked(argv),
            out_dir=out_dir,
            tested=target.test,
        )


def targets_of(project: Project) -> dict[TargetId, bool]:
    """Each target, and whether cargo checks it whatever the features."""
    return {
        TargetId(package.manifest_path, package.name, target.kind, target.name): not target.required_features
        for package in project.packages
        for target in package.targets
    }


def script_inputs(out_dir: str, package: str) -> list[str]:
    """The paths that a build script asked cargo to watch."""
    outputs = [path for name in ("output", "run/stdout") if (path := Path(out_dir).parent / name).is_file()]
    names = [name for path in outputs for name in _RERUN.findall(os.fsdecode(path.read_bytes()))]
    return [os.path.normpath(Path(package, name)) for name in names]


def remove_outputs(folder: str | Path, name: str) -> None:
    """Cargo compiles a unit again when an output is missing, wherever it keeps its fingerprints."""
    for pattern in (name, f"{name}.*", f"lib{name}.*"):
        for found in glob.glob(pattern, root_dir=folder):
            disk.remove(Path(folder, found))
