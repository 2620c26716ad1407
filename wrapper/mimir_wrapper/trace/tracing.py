"""One traced run: build, join each artifact to the index, run, and read what the programs have counted.

<target>/mimir/traced/     cargo's target directory
    runtime/               the compiled runtime
    mirror/                the edited copy of the source, while arguments are captured
    modules/               each artifact's functions, until it or the index changes
    run/                   the maps, and the tables and values that the programs write; only during a run
"""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from mimir_wrapper.binary.known import Known
from mimir_wrapper.binary.linking import Linked, artifacts_of, wrapped
from mimir_wrapper.binary.objects import Unreadable
from mimir_wrapper.binary.units import BuiltUnit, BuiltUnits
from mimir_wrapper.driver import cargo, disk
from mimir_wrapper.driver.home import Home
from mimir_wrapper.driver.workspace.config import Config
from mimir_wrapper.driver.workspace.project import Project, current_project
from mimir_wrapper.facts.build import PRODUCTS, basis_of
from mimir_wrapper.facts.files import BadFactFile
from mimir_wrapper.facts.run import Calls, Capture, ReturnAddress, Run
from mimir_wrapper.indexer import Indexer, Progress, Report, SetupError
from mimir_wrapper.trace import debug_info, instrument
from mimir_wrapper.trace.capture.declarations import Declarations
from mimir_wrapper.trace.capture.plan import Plan
from mimir_wrapper.trace.command import Command
from mimir_wrapper.trace.compiling import Runtime
from mimir_wrapper.trace.modules import Module, functions_in

_MOST_NAMES = 3


class Tracer:
    """Its methods raise SetupError."""

    def __init__(self, indexer: Indexer, words: Sequence[str], cwd: Path) -> None:
        """`words` are as they would follow `cargo`. A command that cannot be traced is refused here."""
        self._indexer, self._config = indexer, Config(indexer.root, indexer.options)
        self._home = Home(self._config)
        self._folder = self._home.path / "traced"
        self._output, self._mirror = self._folder / "run", self._folder / "mirror"
        self._command = Command(words, cwd, self._config, indexer.toolchain().host)
        self._gaps: list[str] = []

    def run(
        self,
        report: Report,
        tests: Sequence[str],
        captures: Mapping[str, Capture],
        tell: Callable[[str], None],
        emit: Callable[[Progress | None], None],
    ) -> Run | int:
        """Cargo's status alone, if the build fails.

        `report` is of the run that the indexer has just made, and functions are given by moniker. `tell` gets each
        sentence that the user should read, and `emit` gets None before cargo is given the terminal.
        """
        self._report, self._tell = report, tell
        self._project = current_project(self._config, disk.load(self._home.project, Project), lambda: False)
        self._tests = {test: number for number, test in enumerate(tests, 1)}
        self._known: Callable[[BuiltUnit], Known] = cache(lambda unit: Known(self._indexer.dump, report.units, unit))
        try:
            with self._lock():
                try:
                    return self._run(captures, emit)
                finally:
                    disk.remove(self._output)
                    disk.remove(self._mirror)
        except (BadFactFile, Unreadable) as error:
            raise SetupError(f"Nothing was traced: {error}.") from error
        except OSError as error:
            raise SetupError(f"Mímir cannot use {error.filename or self._folder}: {error.strerror}.") from error

    def _lock(self) -> FileLock:
        lock = FileLock(self._folder / "lock")
        try:
            with lock.acquire(blocking=False):
                return lock
        except Timeout:
            raise SetupError("Another trace of this workspace is running; wait for it, or stop it.") from None

    def _run(self, captures: Mapping[str, Capture], emit: Callable[[Progress | None], None]) -> Run | int:
        disk.remove(self._output)
        declarations = Declarations(self._indexer.dump, self._report.units)
        plan = Plan(declarations, captures, self._indexer.root, self._mirror)
        for sentence in plan.limits:
            self._tell(sentence)
        emit(Progress("Building with instrumentation", 0, 0))
        env = self._environment(declarations, plan)
        linked, failures = artifacts_of(self._command.build(self._folder, env), self._project, emit)
        if failures:
            emit(None)
            if status := self._command.run(self._folder, env):  # it shows the errors in its own way
                return status
            raise SetupError(f"Nothing was traced: {failures[0]}")
        modules = self._modules(linked, declarations, env, emit)
        if basis_of(self._indexer.run().units) != basis_of(self._report.units):
            raise SetupError("The code changed during the build; trace it again.")
        emit(None)
        for sentence in self._gaps:
            self._tell(sentence)
        self._output.mkdir(mode=0o700)
        (self._output / "values").touch()
        for module in modules.values():
            module.write_map(self._output, self._tests)
        return self._read(self._command.run(self._folder, env), modules, plan)

    def _environment(self, declarations: Declarations, plan: Plan) -> dict[str, str]:
        runtime = Runtime(self._config, self._indexer.toolchain(), self._folder / "runtime", self._output)
        edits = {package.folder: plan.digest(package.name) for package in self._project.packages}
        without_std = [
            str(Path(target.src_path).resolve())
            for package in self._project.packages
            for target in package.targets
            if (package.name, target.crate) in declarations.without_std and _is_program(target.cargo_kinds)
        ]
        is_edited = any(edits.values())
        if is_edited:
            plan.write_mirror()
        settings = instrument.Settings(
            folder=str(self._folder),
            members=list(edits),
            edited=[folder for folder, digest in edits.items() if digest],
            without_std=without_std,
            mirror=str(plan.mirror),
            counts=str(runtime.object_file("counts")),
            idle=str(runtime.object_file("idle")) if without_std else "",
            values=str(runtime.values_crate()) if is_edited else "",
        )
        disk.store(self._folder / "settings.json", json.dumps(settings).encode())
        variables = {instrument.variable_of(key): runtime.version + value for key, value in {**edits, "": ""}.items()}
        variables[instrument.SETTINGS] = str(self._folder / "settings.json")
        return wrapped(self._config, self._folder, instrument.__name__, variables)

    def _modules(
        self, linked: list[Linked], declarations: Declarations, env: dict[str, str], emit: Callable[[Progress], None]
    ) -> dict[Path, Module]:
        built, modules = BuiltUnits(self._folder, self._project, env), {}
        captured: dict[BuiltUnit, None] = {}
        for artifact in linked:
            emit(Progress(f"Reading the symbols of {artifact.path.name}", 0, 0))
            if (artifact.package, artifact.crate) in declarations.without_std and artifact.kind != "test":
                self._gaps.append(f"{artifact.path.name} is `no_std`, so it cannot be traced.")
                continue
            module = self._module(artifact, built)
            modules[module.build_id] = artifact.path, module
            captured.update(dict.fromkeys(built.within(artifact) if self._mirror.exists() else ()))
        for unit in captured:
            self._tell_if_uncaptured(unit)
        if unknown := sorted({name for _, module in modules.values() for name in module.unknown}):
            more = f" and {len(unknown) - _MOST_NAMES} more" * (len(unknown) > _MOST_NAMES)
            self._gaps.append(
                f"The index lacks {', '.join(unknown[:_MOST_NAMES])}{more}, whose calls are not counted. "
                "If features turn them on, give those to `mimir trace`, before the `--`."
            )
        if not any(module.functions for _, module in modules.values()):
            raise SetupError(next(iter(self._gaps), "That command runs no function of this workspace."))
        return {path: module for path, module in modules.values() if module.functions}

    def _module(self, artifact: Linked, built: BuiltUnits) -> Module:
        key = debug_info.build_id(artifact.path), basis_of(self._report.units)
        module = disk.load(self._stored(artifact.path), Module)
        if module is None or (module.build_id, module.basis) != key:
            module = Module(*key, *functions_in(artifact.path, built.within(artifact), self._known, self._tests))
        return module

    def _stored(self, artifact: Path) -> Path:
        return self._folder / "modules" / disk.digest(str(artifact))

    def _places(self, path: Path, module: Module, sites: set[int]) -> dict[int, debug_info.Location]:
        if missing := sites - module.places.keys():
            module.places.update(debug_info.locations(path, missing))
        self._stored(path).parent.mkdir(exist_ok=True)
        disk.store(self._stored(path), msgspec.json.encode(module))
        return module.places

    def _tell_if_uncaptured(self, unit: BuiltUnit) -> None:
        if (path := unit.compile.dep_info().with_suffix(instrument.UNCAPTURED)).exists():
            lines = (line for line in path.read_bytes().splitlines() if line.startswith(b'{"$message_type":"diag'))
            said = (msgspec.json.decode(line, type=cargo.Diagnostic) for line in lines)
            reason = next((str(each) for each in said if each.level == "error"), "rustc crashed")
            self._tell(f"Nothing is captured in {unit.crate}, whose edited copy does not compile: {reason}.")

    def _read(self, status: int, modules: Mapping[Path, Module], plan: Plan) -> Run:
        calls, before, names = [], len(self._gaps), {number: test for test, number in self._tests.items()}
        tests: dict[str, set[str]] = defaultdict(set)
        for path, module in modules.items():
            counts, numbers = module.read_counts(self._output)
            for function, own in numbers.items():
                tests[function].update(names[number] for number in own if number in names)
            if debug_info.build_id(path) != module.build_id:
                self._gaps.append(f"Cargo linked {path.name} again before it ran, so its calls are not counted.")
                continue
            if module.has_lost_calls(self._output):
                self._gaps.append(f"Some calls in {path.name} were not counted; was the disk full?")
            places = self._places(path, module, {site for site, _, _ in counts if site})
            for (site, callee, direct), count in counts.items():
                origin = None
                if site:
                    caller = module.function_at(site)
                    place = plan.original(places[site]) if site in places else (-1, -1)
                    origin = ReturnAddress(caller.moniker, hash((path, caller.start)), site, *place)
                calls.append(Calls(origin, callee, direct, count))
        for sentence in self._gaps[before:]:
            self._tell(sentence)
        return Run(status, calls, tests, plan.read_samples(self._output / "values"), self._gaps)


def _is_program(kinds: Sequence[str]) -> bool:
    return not {*PRODUCTS, "example"}.isdisjoint(kinds)
