"""One `cargo check`, with extraction beside it. One thread takes all that happens from one queue.

`--all-targets` passes over a test with `test = false` and a bench with `bench = false`. A second check names those
*opt-in* targets. Nothing says that they are meant to compile here, so one that does not is left out, and is no failure.
"""

import errno
import os
import queue
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from mimir_wrapper.driver import cargo, complaints, disk
from mimir_wrapper.driver.blame import Blame
from mimir_wrapper.driver.home import Home
from mimir_wrapper.driver.ledger import Entry, Ledger
from mimir_wrapper.driver.left_out import left_out, opt_in_arguments
from mimir_wrapper.driver.processes import POLL_SECONDS, describe_exit
from mimir_wrapper.driver.report import Cancelled, Event, Progress, SetupError, UnitReady
from mimir_wrapper.driver.scripts import ScriptWatch
from mimir_wrapper.driver.units import Catalog, TargetId, Unit, remove_outputs, script_inputs, targets_of
from mimir_wrapper.driver.workers import on_demand
from mimir_wrapper.driver.workers.extraction import DISK_FULL, Extraction
from mimir_wrapper.driver.workers.pool import Answer, Workers
from mimir_wrapper.driver.workspace.config import Config
from mimir_wrapper.facts.left_out import LeftOut

_LOOK_SECONDS = 1.0
_GRACE_SECONDS = 0.5  # after a cancel, for a warm worker to finish and so survive


class Interrupted(Exception):
    """Something outside spoiled the check, and another may well succeed. The text says what."""


@dataclass(frozen=True)
class _CargoEnded:
    status: int
    stderr: str


class Check:
    def __init__(
        self,
        config: Config,
        home: Home,
        catalog: Catalog,
        ledger: Ledger,
        workers: Workers,
        emit: Callable[[Event], None],
    ) -> None:
        self._config, self._home, self._catalog, self._ledger = config, home, catalog, ledger
        self._workers, self._emit = workers, emit
        self.blame = Blame()
        self.compiled: list[str] = []
        self.cargo_seconds = 0.0
        self._extraction = Extraction(home, catalog, ledger, workers, self.blame, config, self._announce)
        self._schedule = self._extraction.schedule
        self._inbox: queue.SimpleQueue[bytes | _CargoEnded | Answer] = queue.SimpleQueue()
        self._earlier = dict(ledger.entries)
        self._seen: dict[str, Unit] = {}
        self._skipped: set[str] = set()
        self._script_inputs: set[str] = set()
        self._dependencies: set[str] = set()
        self._features: dict[str, set[str]] = defaultdict(set)
        self._broken: dict[TargetId, int] = {}
        self._began = self._ended = self._unrecorded = self._opting_in = False

    def run(self, cancelled: Callable[[], bool]) -> None:
        self._expose_disguised_edits()
        self._workers.report_to(self._inbox.put)
        status = self._run_cargo([cargo.ALL_TARGETS], cancelled)
        project, seen = self._catalog.project, {unit.target for unit in self._seen.values()}
        if status == 0 and (opt_in := opt_in_arguments(project, self._config.options, self._features, seen)):
            self._opting_in = True
            self._run_cargo(opt_in, cancelled)
        self._close_ledger(failed=status != 0)
        if on_demand.is_due(self._ledger):
            self._progress("Reading what the workspace reaches in its dependencies")
            self._extraction.read_reached(lambda: self._next_answer(cancelled))

    def left_out(self) -> list[LeftOut]:
        broken = {target: self.blame.first_error(target, status) for target, status in self._broken.items()}
        return left_out(self._catalog.project, self._config.options, self._ledger, self._features, broken)

    def _run_cargo(self, targets: list[str], cancelled: Callable[[], bool]) -> int:
        """Returns cargo's exit status when all that it compiled is extracted."""
        started = look = time.monotonic()
        child = cargo.start_check(self._config, self._home, targets)
        self._ended = False
        try:
            child.follow(self._inbox.put, lambda status, stderr: self._inbox.put(_CargoEnded(status, stderr)))
            scripts = ScriptWatch(child.process.pid, self._config.options.build_script_timeout)
            while not self._ended or self._schedule:
                if cancelled():
                    child.end()
                    self._wait_for_workers()
                    raise Cancelled
                if self._home.was_removed():
                    raise Interrupted(f"{self._home.path} was removed while it was in use")
                match self._next():
                    case bytes(line):
                        self._on_message(cargo.parse_message(line))
                    case Answer() as answer:
                        self._extraction.take(answer)
                    case _CargoEnded() as ended:
                        self.cargo_seconds += time.monotonic() - started
                        self._on_end(ended, scripts)
                if not self._unrecorded:
                    self._extraction.dispatch()
                if not self._ended and time.monotonic() - look >= _LOOK_SECONDS:
                    look = time.monotonic()
                    if slow := scripts.look():
                        self._progress(slow, stalled=True)
            return child.process.wait()
        finally:
            child.end()

    def _next(self) -> bytes | _CargoEnded | Answer | None:
        with suppress(queue.Empty):
            return self._inbox.get(timeout=POLL_SECONDS)
        return None

    def _next_answer(self, cancelled: Callable[[], bool]) -> Answer:
        while not isinstance(answer := self._next(), Answer):
            if cancelled():
                raise Cancelled
        return answer

    def _wait_for_workers(self) -> None:
        deadline = time.monotonic() + _GRACE_SECONDS
        while self._schedule.running and time.monotonic() < deadline:
            if isinstance(answer := self._next(), Answer):
                self._extraction.take(answer)

    def _expose_disguised_edits(self) -> None:
        """Cargo trusts modification times, so it misses an older file that was moved, restored or linked into place."""
        inputs = _times({path for entry in self._ledger.entries.values() for path in entry.inputs})
        for name, entry in self._ledger.entries.items():
            compiled = disk.stat(self._catalog.invocation_path(name))
            found = filter(None, map(inputs.get, entry.inputs))
            if compiled and any(modified <= compiled.st_mtime_ns < placed for modified, placed in found):
                remove_outputs(entry.unit.out_dir, name)

    def _on_message(self, message: cargo.Message | None) -> None:
        match message:
            case cargo.Started(name):
                self._workers.warm_up()
                self._schedule.compiling.add(name)
                self.compiled.append(name)
                if unit := self._see(name):
                    self._extraction.expect(unit)
                    self._progress(f"Checking {unit.target}")
            case cargo.Finished(name, status):
                self._schedule.compiling.discard(name)
                if (unit := self._seen.get(name)) and status != 0 and self._opting_in:
                    self._broken[self._seen.pop(name).target] = status
                elif unit:
                    if status != 0:
                        self.blame.compile_failed(unit.target, status)
                    if status >= 0:
                        self._extraction.request(unit)
            case cargo.Artifact():
                self._on_artifact(message)
            case cargo.CompilerMessage():
                self.blame.diagnostic(message)
            case cargo.ScriptRan(_, out_dir):
                name = Path(out_dir).parent.name.rpartition("-")[0] or Path(out_dir).parent.parent.name
                for package in self._catalog.project.packages:
                    if package.name == name:
                        self._script_inputs.update(script_inputs(out_dir, package.folder))
            case cargo.BuildFinished():
                self._began = True

    def _on_artifact(self, artifact: cargo.Artifact) -> None:
        name = self._catalog.artifact_unit(artifact.target.crate, artifact.filenames)
        dumped = self._catalog.is_member(artifact.manifest_path) or self._catalog.was_dumped(name)
        self._features[artifact.manifest_path].update(artifact.features)
        if not dumped:
            self._dependencies.add(name)
        if not artifact.fresh:
            if not dumped:
                self._progress(f"Checked {artifact.target.name}")
            return
        recorded = disk.stat(self._catalog.invocation_path(name))
        unit = self._catalog.unit(name) if recorded and dumped else None
        if unit:
            self._seen[name] = unit
            self._extraction.request(unit)
        elif dumped or not recorded:
            # Cargo has it, but our record is lost, or is from before it joined the workspace.
            self._unrecorded = True
            for path in map(Path, artifact.filenames):
                disk.remove(path)
                remove_outputs(path.parent, name)

    def _see(self, name: str) -> Unit | None:
        if unit := self._catalog.unit(name):
            self._seen[name] = unit
        else:
            self._unrecorded = True  # a target that appeared after we asked for the list
        return unit

    def _on_end(self, ended: _CargoEnded, scripts: ScriptWatch) -> None:
        self._ended = True
        if ended.status and any(os.strerror(n) in text for n in DISK_FULL for text in (ended.stderr, *self.blame.log)):
            raise OSError(errno.ENOSPC, ended.stderr)
        if ended.status < 0:
            raise Interrupted(f"cargo {describe_exit(ended.status)}")
        if self._unrecorded:
            raise Interrupted("cargo's units do not match the record of them")
        if ended.status and not self._began:
            reason = complaints.summary(ended.stderr)
            raise SetupError(f"cargo cannot check the workspace at {self._config.root}: {reason}.", ended.stderr)
        for name in list(self._schedule.compiling):  # their shims were killed
            self._on_message(cargo.Finished(name, -9))
        if ended.status and not self._opting_in:
            self.blame.cargo_failed(ended.stderr, scripts.stopped, self._config.options.build_script_timeout)
            self._skipped = self._keep_skipped()

    def _close_ledger(self, *, failed: bool) -> None:
        ledger, kept = self._ledger, self._skipped.union(self._seen)
        if failed:
            self._script_inputs.update(ledger.script_inputs)
        else:
            ledger.total = len(self._dependencies) + len(self._seen)
        ledger.entries = {name: entry for name, entry in ledger.entries.items() if name in kept}
        ledger.script_inputs = sorted(self._script_inputs)

    def _keep_skipped(self) -> set[str]:
        """The units of the last run that cargo did not get to. They keep their facts while their target exists."""
        targets = targets_of(self._catalog.project)
        renewed = {unit.role for name, unit in self._seen.items() if name not in self._earlier}
        skipped = [
            entry
            for name, entry in self._ledger.entries.items()
            if name not in self._seen and entry.unit.role not in renewed
            if entry.unit.target in targets or not entry.unit.in_workspace
        ]
        for entry in skipped:
            self._extraction.repair(entry)
        reached = {unit.target for unit in self._seen.values()}
        self.blame.skipped(entry.unit.target for entry in skipped)
        self.blame.skipped(target for target, always in targets.items() if always and target not in reached)
        return {entry.unit.name for entry in skipped}

    def _announce(self, entry: Entry) -> None:
        if entry.stats is None:
            return
        replaced = []
        if entry.unit.name not in self._earlier:
            unseen = [old for name, old in self._earlier.items() if name not in self._seen]
            replaced = [old.stats.stem for old in unseen if old.stats and old.unit.role == entry.unit.role]
        self._emit(UnitReady(entry.stats, tuple(replaced)))
        if entry.unit.name in self.compiled:
            self._progress(f"Indexed {entry.unit.target}")

    def _progress(self, message: str, *, stalled: bool = False) -> None:
        known = len(self._dependencies) + len(self._seen)
        done = known - len(self._schedule) - len(self._schedule.compiling)
        total = known if self._ended else self._ledger.total and max(known, self._ledger.total)
        self._emit(Progress(message, done, total, stalled))


def _times(paths: set[str]) -> dict[str, tuple[int, int]]:
    """When each file was modified, and when it came to have its name."""

    @cache
    def linked(path: str) -> int:
        own = os.lstat(path).st_ctime_ns if Path(path).is_symlink() else 0
        return max(own, linked(path.rpartition("/")[0])) if path else 0

    files = {path: file for path in paths if (file := disk.stat(path))}
    return {path: (file.st_mtime_ns, max(file.st_ctime_ns, linked(path))) for path, file in files.items()}
