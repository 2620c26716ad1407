"""Keeps the fact files of one workspace up to date. Importing this does not import pyarrow."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

import msgspec

from mimir_wrapper.driver import disk
from mimir_wrapper.driver.check import Check, Interrupted
from mimir_wrapper.driver.configuration import Configuration, configuration_of
from mimir_wrapper.driver.features import lacking_features
from mimir_wrapper.driver.home import Home, extractor_version
from mimir_wrapper.driver.ledger import Ledger, is_intact, shared_files_in
from mimir_wrapper.driver.processes import use_utf8
from mimir_wrapper.driver.report import Cancelled, Event, Failure, Progress, Report, SetupError, UnitReady
from mimir_wrapper.driver.tidy import tidy
from mimir_wrapper.driver.units import Catalog
from mimir_wrapper.driver.watching import Watched, watched
from mimir_wrapper.driver.workers.extraction import DISK_FULL
from mimir_wrapper.driver.workers.pool import Workers
from mimir_wrapper.driver.workspace.config import Config
from mimir_wrapper.driver.workspace.discovery import MANIFEST, find_workspaces
from mimir_wrapper.driver.workspace.options import Options
from mimir_wrapper.driver.workspace.project import Project, current_project
from mimir_wrapper.driver.workspace.toolchain import Toolchain, current_toolchain
from mimir_wrapper.facts.left_out import LEFT_OUT_FILE, LeftOut
from mimir_wrapper.facts.members import MEMBERS_FILE
from mimir_wrapper.facts.stats import Stats
from mimir_wrapper.spool import MIRROR

__all__ = [
    "MIRROR",
    "Cancelled",
    "Configuration",
    "Event",
    "Failure",
    "Indexer",
    "Options",
    "Progress",
    "Report",
    "SetupError",
    "Toolchain",
    "UnitReady",
    "Watched",
    "extractor_version",
    "find_workspaces",
    "use_utf8",
]

_ATTEMPTS = 4
_FILES_LOST = "its fact files are damaged or gone, and the next run writes them again"


class Indexer:
    def __init__(self, root: Path, options: Options | None = None) -> None:
        self.root, self.options = root.resolve(), options or Options()
        self._home = Home(self._config())
        self._workers = Workers()
        self._catalog: Catalog | None = None
        self._told: dict[str, Stats] = {}
        self._running = threading.RLock()
        self._closed = self._clean = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def dump(self) -> Path:
        return self._home.dump

    @property
    def target(self) -> Path:
        return self._home.target

    @property
    def traces(self) -> Path:
        return self._home.traces

    def last_run(self) -> Report | None:
        """The facts that are on disk for these options, however old. This calls no cargo and waits for no lock."""
        ledger = disk.load(self._home.last_run, Ledger)
        if not ledger or ledger.options != self._options_digest() or not self._home.is_ours():
            return None
        present = shared_files_in(self.dump)
        lost = [entry for entry in ledger.entries.values() if entry.stats and not is_intact(entry, self.dump, present)]
        for entry in lost:
            del ledger.entries[entry.unit.name]
        ledger.failures += tuple(dict.fromkeys(Failure(str(entry.unit.target), _FILES_LOST) for entry in lost))
        self._told = {stats.stem: stats for stats in ledger.units()}
        left_out = disk.load(self.dump / LEFT_OUT_FILE, tuple[LeftOut, ...]) or ()
        return Report(ledger.units(), ledger.failures, left_out=left_out) if ledger.units() else None

    def run(
        self,
        on_event: Callable[[Event], None] | None = None,
        cancel: threading.Event | None = None,
        while_locked: Callable[[Report], None] | None = None,
    ) -> Report:
        """Check the workspace and extract what changed. Raises SetupError or Cancelled.

        `while_locked` is called at the end, before any other process can change the files.
        """
        started = time.monotonic()

        def cancelled() -> bool:
            return self._closed or (cancel is not None and cancel.is_set())

        def emit(event: Event) -> None:
            if (not isinstance(event, UnitReady) or self._is_news(event)) and on_event:
                on_event(event)

        with self._running:
            for _ in range(_ATTEMPTS):
                try:
                    return replace(self._attempt(emit, cancelled, while_locked), seconds=time.monotonic() - started)
                except Interrupted as interruption:
                    reason = str(interruption)
                except OSError as error:
                    if not self._home.was_removed():
                        raise self._explain(error) from error
                    reason = f"{self._home.path} was removed while it was in use"
                finally:
                    self._workers.rest()
                emit(Progress(f"Starting again, because {reason}", 0, 0))
        raise SetupError(f"Indexing was interrupted {_ATTEMPTS} times in a row: {reason}.")

    def clean(self) -> None:
        """Make the next run compile and extract every workspace unit anew. Compiled dependencies stay."""
        self._clean = True

    def watched(self) -> Watched:
        home = self._home
        return watched(self._config(), home.target, disk.load(home.project, Project), self._ledger(home))

    def lacking_features(self, unit: Stats) -> list[str] | None:
        """What `cargo test --package` must be given so that the unit's dependencies have the features of the last run.

        None if no such list does that. Empty for a unit that no run here has compiled. This calls no cargo.
        """
        project = disk.load(self._home.project, Project)
        return lacking_features(Catalog(self._home.spool, project), self.options, unit.unit) if project else []

    def toolchain(self) -> Toolchain:
        return current_toolchain(self._config(), disk.load(self._home.toolchain, Toolchain), lambda: self._closed)

    def configuration(self) -> Configuration:
        return configuration_of(self._config(), self.toolchain())

    def close(self) -> None:
        """Cancels a run that another thread is in, and returns when no child process is left."""
        self._closed = True
        with self._running:
            self._workers.close()

    def _attempt(
        self,
        emit: Callable[[Event], None],
        cancelled: Callable[[], bool],
        while_locked: Callable[[Report], None] | None,
    ) -> Report:
        config = self._config()
        home = self._home = Home(config)
        if not (self.root / MANIFEST).is_file():
            raise SetupError(f"There is no {MANIFEST} in {self.root}; open the folder of a Cargo project.")
        toolchain = current_toolchain(config, disk.load(home.toolchain, Toolchain), cancelled)
        notices = [Progress("Waiting for another Mímir process that is indexing this workspace", 0, 0)]

        def while_waiting() -> None:
            if notices:
                emit(notices.pop())
            if cancelled():
                raise Cancelled

        with home.locked(while_waiting):
            project = current_project(config, disk.load(home.project, Project), cancelled)
            home.restamp(toolchain.description)
            if self._clean:
                home.forget_facts()
                self._clean = False
            disk.store(home.toolchain, msgspec.json.encode(toolchain))
            disk.store(home.project, msgspec.json.encode(project))
            home.write_shim([package.folder for package in project.packages])
            if not self._catalog or (self._catalog.spool, self._catalog.project) != (home.spool, project):
                self._catalog = Catalog(home.spool, project)
            report = self._check(config, self._catalog, emit, cancelled)
            if while_locked:
                while_locked(report)
            return report

    def _check(
        self, config: Config, catalog: Catalog, emit: Callable[[Event], None], cancelled: Callable[[], bool]
    ) -> Report:
        home, ledger = self._home, self._ledger(self._home)
        earlier = ledger.units()
        check = Check(config, home, catalog, ledger, self._workers, emit)
        try:
            check.run(cancelled)
        except BaseException:
            self._workers.rest()  # none may write once the lock is gone
            if ledger.options != self._options_digest():
                ledger.options = ""  # it holds units of both
            with suppress(OSError):
                disk.store(home.last_run, msgspec.json.encode(ledger))
            raise
        ledger.options, ledger.failures = self._options_digest(), check.blame.failures()
        left_out = tuple(check.left_out())
        disk.store(home.dump / LEFT_OUT_FILE, msgspec.json.encode(left_out))
        disk.store(home.dump / MEMBERS_FILE, msgspec.json.encode(catalog.project.members()))
        disk.store(home.last_run, msgspec.json.encode(ledger))
        units = ledger.units()
        tidy(home, ledger, earlier)
        if home.was_removed():
            raise Interrupted(f"{home.path} was removed while it was in use")
        self._told = {stats.stem: stats for stats in units}
        log = "\n".join(check.blame.log)
        compiled, seconds = tuple(check.compiled), check.cargo_seconds
        return Report(units, ledger.failures, compiled, log, cargo_seconds=seconds, left_out=left_out)

    def _is_news(self, event: UnitReady) -> bool:
        for stem in event.replaces:
            self._told.pop(stem, None)
        old, self._told[event.stats.stem] = self._told.get(event.stats.stem), event.stats
        return old != event.stats

    def _explain(self, error: OSError) -> SetupError:
        if error.errno in DISK_FULL:
            sentence = f"The disk that holds {self._home.path} is full; free some space, then index again."
        else:
            reason = os.strerror(error.errno) if error.errno else error
            sentence = f"Mímir cannot use {error.filename or self._home.path}: {reason}."
        return SetupError(sentence, str(error))

    def _config(self) -> Config:
        return Config(self.root, self.options)

    def _options_digest(self) -> str:
        return disk.digest(self.options.cargo_arguments(), sorted(self.options.env.items()))

    @staticmethod
    def _ledger(home: Home) -> Ledger:
        return disk.load(home.last_run, Ledger) or Ledger()
