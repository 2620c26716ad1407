"""`--build`: link the workspace, join each artifact to the index, and leave the tables in the dump."""

import shutil
from collections.abc import Callable
from functools import cache
from pathlib import Path

import msgspec
from filelock import FileLock

from mimir_wrapper.atomic import replacing
from mimir_wrapper.binary.joining import join
from mimir_wrapper.binary.known import Known
from mimir_wrapper.binary.linking import Linked, link, profile_of
from mimir_wrapper.binary.objects import Unreadable, functions_of
from mimir_wrapper.binary.units import BuiltUnit, BuiltUnits
from mimir_wrapper.driver import disk
from mimir_wrapper.driver.home import Home
from mimir_wrapper.driver.workspace.config import Config
from mimir_wrapper.driver.workspace.project import Project, current_project
from mimir_wrapper.facts import binary, files
from mimir_wrapper.facts.build import BINARY, BUILD_DIR, BUILD_FILE, PRODUCTS, Artifact, Build, basis_of, stamps_of
from mimir_wrapper.indexer import Event, Indexer, Progress, Report, SetupError


def build(indexer: Indexer, report: Report, on_event: Callable[[Event], None] | None, *, release: bool) -> Build:
    """`report` is of the run that the indexer has just made. Raises SetupError."""
    emit = on_event or (lambda _: None)
    config = Config(indexer.root, indexer.options)
    home = Home(config)
    project = current_project(config, disk.load(home.project, Project), lambda: False)
    folder, out = home.path / "linked", home.dump / BUILD_DIR
    try:
        with FileLock(folder / "lock"):
            emit(Progress("Running cargo build", 0, 0))
            manifests = [config.root / "Cargo.toml", *(Path(package.manifest_path) for package in project.packages)]
            inputs = stamps_of([*manifests, *config.files])
            linked, failures = link(config, project, folder, ["--release"] if release else [], emit)
            joiner = _Joiner(home.dump, report, BuiltUnits(folder, project, config.env))
            artifacts = []
            for each in linked:
                emit(Progress(f"Reading the symbols of {each.path.name}", 0, 0))
                try:
                    artifacts.append(joiner.artifact(each, out))
                except (Unreadable, files.BadFactFile) as error:
                    failures.append(f"{each.path.name} has no sizes: {error}.")
            if not linked and not failures:
                failures.append("cargo linked nothing: these options select no binary, shared library or test.")
            inputs |= stamps_of(
                [config.root / "Cargo.lock", *(p for p in joiner.inputs if not p.is_relative_to(folder))]
            )
            basis = basis_of(report.units)
            if basis_of(indexer.run().units) != basis:
                artifacts, failures = [], ["The code changed during the build; build it again."]
            artifacts.sort(key=lambda artifact: (artifact.kind not in PRODUCTS, -artifact.code_size, artifact.name))
            profile = profile_of([*indexer.options.extra_args, *(["--release"] if release else [])])
            made = Build(
                basis=basis, inputs=inputs, profile=profile, artifacts=tuple(artifacts), failures=tuple(failures)
            )
            _commit(out, made)
            return made
    except OSError as error:
        raise SetupError(f"Mímir cannot use {error.filename or folder}: {error.strerror or error}.") from error


def copy_build(dump: Path, made: Build, out: Path) -> None:
    for name in _table_names(made):
        with replacing(out / name) as copy:
            shutil.copyfile(dump / BUILD_DIR / name, copy)
    _commit(out, made)


def remove_build(folder: Path) -> None:
    if earlier := disk.load(folder / BUILD_FILE, Build):
        for name in (BUILD_FILE, *_table_names(earlier)):
            (folder / name).unlink(missing_ok=True)


class _Joiner:
    def __init__(self, dump: Path, report: Report, units: BuiltUnits) -> None:
        self.inputs: set[Path] = set()
        self._units, self._basis = units, basis_of(report.units)
        self._known: Callable[[BuiltUnit], Known] = cache(lambda unit: Known(dump, report.units, unit))

    def artifact(self, linked: Linked, out: Path) -> Artifact:
        units, path = self._units.within(linked), linked.path
        for unit in (unit for unit in units if unit.is_editable):
            self.inputs.update(unit.compile.inputs() or [unit.compile.root_file])
        joined = join(path.name, functions_of(path), units, self._known)
        version = units[0].compile.env["CARGO_PKG_VERSION"]
        artifact = Artifact(
            stem=f"{linked.crate}@{version}-{units[0].crate_id:016x}{BINARY}",
            name=path.name,
            package=linked.package,
            kind=linked.kind,
            path=str(path),
            content=disk.digest(self._basis, disk.signature([path])),
            file_size=path.stat().st_size,
            code_size=joined.code_size,
            workspace_symbols=joined.workspace_symbols,
            matched=joined.matched,
        )
        binary.write_tables(out, artifact, joined.tables)
        return artifact


def _commit(folder: Path, made: Build) -> None:
    earlier = disk.load(folder / BUILD_FILE, Build)
    with replacing(folder / BUILD_FILE) as path:
        path.write_bytes(msgspec.json.encode(made))
    for name in _table_names(earlier) - _table_names(made) if earlier else ():
        (folder / name).unlink(missing_ok=True)


def _table_names(made: Build) -> set[str]:
    return {files.table_path(Path(), each.stem, name).name for each in made.artifacts for name in binary.TABLE_NAMES}
