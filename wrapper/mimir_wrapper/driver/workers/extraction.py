"""Hands units to workers in order, and enters the results in the ledger."""

import errno
import time
from collections.abc import Callable
from pathlib import Path

import msgspec

from mimir_wrapper.driver import disk
from mimir_wrapper.driver.blame import Blame
from mimir_wrapper.driver.home import Home, extractor_version
from mimir_wrapper.driver.ledger import Entry, Ledger, fact_files, is_intact, shared_files_in
from mimir_wrapper.driver.units import Catalog, TargetId, Unit
from mimir_wrapper.driver.workers import on_demand
from mimir_wrapper.driver.workers.pool import Answer, Workers
from mimir_wrapper.driver.workers.schedule import Schedule
from mimir_wrapper.driver.workspace.config import Config
from mimir_wrapper.facts import unread
from mimir_wrapper.spool import Job

DISK_FULL = (errno.ENOSPC, errno.EDQUOT)
_PATIENCE_SECONDS = 0.5  # a new worker needs about this long to be of use


class Extraction:
    def __init__(
        self,
        home: Home,
        catalog: Catalog,
        ledger: Ledger,
        workers: Workers,
        blame: Blame,
        config: Config,
        on_current: Callable[[Entry], None],
    ) -> None:
        self._home, self._catalog, self._ledger, self._workers = home, catalog, ledger, workers
        self._blame, self._config, self._on_current = blame, config, on_current
        self.schedule = Schedule(catalog.needs)
        self._present = shared_files_in(home.dump)
        self._ready_since: dict[str, float] = {}
        self._retried: set[str] = set()
        self._prepared: set[TargetId] = set()

    def request(self, unit: Unit) -> None:
        """Bring a unit's facts up to date. That takes no worker if nothing is pending and its files are untouched."""
        entry = self._ledger.entries.get(unit.name, Entry(unit))
        intact = is_intact(entry, self._home.dump, self._present)
        pending = disk.names_in(self._home.spool / unit.name / "dumps")
        if intact and not pending and entry.invocation == self._invocation(unit) and not self._is_outdated(entry):
            self._on_current(entry)
            return
        self._ledger.entries[unit.name] = Entry(unit, self._catalog.inputs(unit), entry.stats, entry.signature)
        self.schedule.waiting[unit.name] = unit

    def expect(self, unit: Unit) -> None:
        """For a unit that rustc has begun. If its own files were edited, a worker with nothing to do reads them now."""
        entry = self._ledger.entries.get(unit.name)
        if not entry or not entry.stats or unit.on_demand or self.schedule or unit.target in self._prepared:
            return
        is_edited = any(file.st_mtime_ns > entry.stats.compiled_ns for file in map(disk.stat, entry.inputs) if file)
        if is_edited and (worker := self._workers.idle(may_add=False)):
            self._prepared.add(unit.target)
            worker.prepare(self._job(unit))

    def repair(self, entry: Entry) -> None:
        """For a unit that was not compiled in this run, and keeps its last facts."""
        if entry.stats and not is_intact(entry, self._home.dump, self._present):
            self.request(entry.unit)

    def dispatch(self) -> None:
        now = time.monotonic()
        for unit in self.schedule.ready():
            waited = now - self._ready_since.setdefault(unit.name, now)
            worker = self._workers.idle(may_add=waited >= _PATIENCE_SECONDS)
            if worker is None:
                return
            self.schedule.start(unit)
            worker.start(self._job(unit))

    def take(self, answer: Answer) -> None:
        job, reply = answer.worker.job, answer.reply
        if reply.declared:
            self.schedule.declared.update([job.unit] if job else [])
            return
        answer.worker.job = None
        if reply.died:
            self._workers.drop(answer.worker)
        if job is None or (unit := self.schedule.running.pop(job.unit, None)) is None:
            return
        entry = self._ledger.entries[unit.name]
        if reply.errno in DISK_FULL:
            raise OSError(reply.errno, reply.error)
        if reply.died and unit.name not in self._retried:
            self._retried.add(unit.name)
            self.schedule.waiting = {unit.name: unit, **self.schedule.waiting}
        elif reply.error:
            self._blame.add(str(unit.target), f"its facts could not be extracted: {reply.error}")
            self._blame.log.append(reply.log)
            if entry.stats and not all(map(disk.stat, fact_files(self._home.dump, entry.stats.stem))):
                self._ledger.entries[unit.name] = Entry(unit, entry.inputs)
        else:
            files = fact_files(self._home.dump, reply.stats.stem) if reply.stats else []
            entry = Entry(unit, entry.inputs, reply.stats, disk.signature(files), self._invocation(unit))
            self._ledger.entries[unit.name] = entry
            self._on_current(entry)

    def read_reached(self, next_answer: Callable[[], Answer]) -> None:
        """Once the ledger holds the units of this run, and no others."""
        entries = self._ledger.entries
        lazy = [entry.unit for entry in entries.values() if entry.unit.on_demand]
        units = sorted(name for name, entry in entries.items() if entry.stats or entry.unit.on_demand)
        reply = on_demand.read_reached(
            msgspec.structs.replace(self._job(lazy[0]), units=units), self._workers, next_answer
        )
        if reply.errno in DISK_FULL:
            raise OSError(reply.errno, reply.error)
        if reply.error:
            self._blame.add("dependencies", f"their bodies could not be read: {reply.error}")
            self._blame.log.append(reply.log)
            # So that the next run declares them again: what was kept of one may be damaged.
            entries.update({unit.name: msgspec.structs.replace(entries[unit.name], invocation="") for unit in lazy})
        else:
            for entry in on_demand.enter(reply, self._ledger, self._home):
                self._on_current(entry)

    def _job(self, unit: Unit) -> Job:
        home, target = self._home, unit.target
        env, blocks = self._config.env, unit.in_workspace or self._config.options.deps_blocks
        folders = str(home.spool), unit.name, str(home.dump), self._catalog.project.workspace_root
        return Job(*folders, target.kind, target.name, env, blocks, unit.tested, extractor_version(), home.compiler)

    def _is_outdated(self, entry: Entry) -> bool:
        root, stats = Path(self._catalog.project.workspace_root), entry.stats
        return bool(stats and (stats.errors or unread.has_changed(root, stats)))

    def _invocation(self, unit: Unit) -> str:
        return disk.signature([self._catalog.invocation_path(unit.name)])
