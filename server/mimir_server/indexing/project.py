"""The indexing loop of one Cargo workspace: one run at a time, at most one more pending, and the last good snapshot
kept through any failure."""

import dataclasses
import logging
import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from mimir_graph.config import BASELINE_FILE, CONFIG_FILE
from mimir_graph.trace.folder import traces_in
from mimir_server.errors import Refusal
from mimir_server.indexing.builds import last_built
from mimir_server.indexing.changes import Changes
from mimir_server.indexing.health import Health, State, health_of, is_partial
from mimir_server.indexing.published import Published
from mimir_server.indexing.publisher import Publisher
from mimir_server.indexing.repair import with_sound_files
from mimir_server.indexing.watcher import Watcher
from mimir_wrapper.facts.build import Build
from mimir_wrapper.indexer import Cancelled, Event, Indexer, Options, Report, SetupError, UnitReady, Watched

if TYPE_CHECKING:
    from mimir_graph.snapshot import Snapshot

log = logging.getLogger(__name__)

_QUIET = 0.03  # seconds without a change before a run starts
_LONGEST_DELAY = 1.0  # seconds that a burst of changes can put a run off
_TRACES_EVERY = 1.0  # seconds between looks for a new trace; the watcher keeps out of the target directory
_STARTING = Health(State.INDEXING, "Running cargo check.")
_DISPATCHING = Health(State.INDEXING, "Running dispatch: finding the targets of dyn and generic calls.")


class Listener(Protocol):
    def next_generation(self) -> int: ...
    def health_changed(self) -> None: ...
    def snapshot_published(self) -> None: ...
    def setup_failed(self, message: str) -> None: ...


class Project:
    def __init__(self, root: Path, options: Options, listener: Listener) -> None:
        self.root = root
        self.indexer = Indexer(root, options)
        self.health = _STARTING
        self.published: Published | None = None
        self.report: Report | None = None
        self.warm = threading.Event()  # set once the facts of an earlier run are published, or there are none
        self._failed: tuple[str, ...] = ()
        self._listener = listener
        self._options = self._wanted_options = options
        self._changes = Changes()
        self._watcher = Watcher(self._written, self._rescan)
        self._watched: Watched | None = None
        self._built = last_built(self.indexer.dump)
        self._publisher = Publisher(self._publish_early, lambda: self._pending is not None or self._closed)
        self._state = threading.Condition()  # guards `health`, `published` and all below
        self._pending: tuple[float, float] | None = (0.0, 0.0)  # when the first and the last request came
        self._clean = self._stalled = self._closed = self._making_lock_file = False
        self._cancel = threading.Event()
        self._thread = threading.Thread(target=self._loop, name=f"index {root.name}", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def request(self, *, clean: bool = False) -> None:
        with self._state:
            now = time.monotonic()
            self._pending = (self._pending[0] if self._pending else now, now)
            self._clean |= clean
            if self._stalled or clean:
                self._cancel.set()
            if self.published and self.published.snapshot.build:  # until the run has shown that it still holds
                self.published = dataclasses.replace(
                    self.published, snapshot=self.published.snapshot.built(None), memo={}
                )
            if self.health.state != State.INDEXING:
                self._set_health(_STARTING)
            self._state.notify_all()

    def saved(self, path: Path) -> None:
        """Any file that the editor saves, of whichever workspace."""
        inputs = self._watched.inputs if self._watched else ()
        ours = (path.is_relative_to(self.root) or path in inputs) and self._matters(path, False)
        with self._state:
            if ours and self._changes.saved(path):
                self.request()

    def configure(self, options: Options) -> None:
        with self._state:
            if options != self._wanted_options:
                self._wanted_options = options
                self._cancel.set()
                self.request()

    def current(self) -> Published | None:
        """What to answer from. `cargo clean` takes away the text that positions refer to, so it calls for a run.

        So does a build from the command line.
        """
        snapshot = self.published and self.published.snapshot
        if snapshot and snapshot.units and self.health.state == State.READY and not snapshot.dump.exists():
            self.request()
        self._notice_build()
        self._notice_traces()
        return self.published

    def settled(self) -> Published:
        """Waits until no work is pending."""
        with self._state:
            self._state.wait_for(lambda: self._closed or self.health.state != State.INDEXING)
            if self.published is None or self._closed:
                raise Refusal(self.health.message)
            return self.published

    def build(self, *, release: bool) -> Build:
        """Returns when the sizes are published. Indexing goes on meanwhile."""
        from mimir_wrapper.binary.apart import build_apart

        made = build_apart(self.root, self._wanted_options, lambda: self._closed, release=release)
        with self._state:
            self._notice_build()
            self._state.wait_for(lambda: self._closed or self.health.state != State.INDEXING)
        return made

    def close(self) -> None:
        with self._state:
            self._closed = True
            self._cancel.set()
            self._state.notify_all()
        self.indexer.close()
        self._watcher.close()

    def _notice_build(self) -> None:
        before, self._built = self._built, last_built(self.indexer.dump)
        if before != self._built and any(self._built.values()):
            self.request()

    def _notice_traces(self) -> None:
        with self._state:
            if self.published and self.published.traces != (traces := traces_in(self.indexer.traces)):
                generation = self._listener.next_generation()
                self.published = dataclasses.replace(self.published, generation=generation, traces=traces)
                self._listener.health_changed()
                self._listener.snapshot_published()

    def _matters(self, path: Path, is_folder: bool) -> bool:
        is_of_rules = path in (self.root / CONFIG_FILE, self.root / BASELINE_FILE)
        return is_of_rules or (self._watched is not None and self._watched.matters(path, is_folder))

    def _written(self, path: Path, is_folder: bool) -> None:
        if not self._matters(path, is_folder):
            return
        with self._state:
            if is_folder:
                self._rescan()
            elif self._changes.written(path) and not (self._making_lock_file and path == self.root / "Cargo.lock"):
                self.request()

    def _rescan(self) -> None:
        """For when files changed, and we do not know which."""
        with self._state:
            self._changes.forget()
            self.request()

    def _loop(self) -> None:
        self._publish_last_run()
        self.warm.set()
        while self._next_turn():
            try:
                self._run()
            except Cancelled:
                self.request()
            except SetupError as error:
                log.error("%s\n%s", error, error.detail)
                self._fail(str(error))
            except Exception as error:
                log.exception("Indexing failed")
                self._fail(f"Indexing failed ({type(error).__name__}: {error}); the log has the details.")
        self._publisher.close()
        self.indexer.close()

    def _publish_last_run(self) -> None:
        try:
            if last := self.indexer.last_run():
                snapshot = self._publisher.load(self.indexer.dump, last.units)
                self._publish_early(self._publisher.dispatched_if_quick(snapshot), is_partial(last))
        except Exception:
            log.exception("The facts of the last run could not be loaded")

    def _next_turn(self) -> bool:
        """Wait until a run is due. False once the project is closed."""
        with self._state:
            while not self._closed:
                if self._pending is None:
                    if not self._state.wait(_TRACES_EVERY):
                        self._notice_traces()
                elif (due := min(self._pending[0] + _LONGEST_DELAY, self._pending[1] + _QUIET)) > time.monotonic():
                    self._state.wait(due - time.monotonic())
                else:
                    self._pending, self._stalled, self._cancel = None, False, threading.Event()
                    self._making_lock_file = not (self.root / "Cargo.lock").exists()
                    return True
            return False

    def _run(self) -> None:
        with self._state:
            options, clean, self._clean = self._wanted_options, self._clean, False
        if options != self._options:
            self.indexer.close()
            self.indexer, self._options = Indexer(self.root, options), options
        if clean:
            self.indexer.clean()
        report, snapshot = with_sound_files(self._index)
        details = f"\n{report.log}".rstrip()
        log.info("Indexed %s in %.2f s; %d units compiled%s", self.root, report.seconds, len(report.compiled), details)
        self.report, self._failed = report, tuple(failure.unit for failure in report.failures)
        health = health_of(report, sorted(snapshot.bad))
        if health.state == State.ERROR:
            self._finish(health)
            return
        partial = is_partial(report) or bool(snapshot.bad)
        if not snapshot.is_dispatched:
            self._publish(snapshot, partial, _DISPATCHING)
            dispatched = self._publisher.dispatched(snapshot)
            if dispatched is None:
                return
            snapshot = dispatched
        self._publish(snapshot, partial, health)
        self._publisher.warm(snapshot)

    def _index(self) -> tuple[Report, "Snapshot"]:
        if self._watcher.outdated:
            self._watch()
        self._publisher.begin()
        try:
            report = self.indexer.run(self._on_event, self._cancel)
        finally:
            self._publisher.end()
            self._watch()
            self._making_lock_file = False
        return report, self._publisher.load(self.indexer.dump, report.units)

    def _watch(self) -> None:
        self._watched = self.indexer.watched()
        if not self._closed:
            self._watcher.watch(self._watched)

    def _on_event(self, event: Event) -> None:
        if isinstance(event, UnitReady):
            self._publisher.unit_ready(self.indexer.dump, event)
            return
        with self._state:
            self._stalled = event.stalled
            if event.stalled and self._pending:
                self._cancel.set()
            count = f" ({event.done}/{event.total})" if event.total else ""
            percentage = 100 * event.done // event.total if event.total else None
            self._set_health(Health(State.INDEXING, event.message + count, percentage=percentage))

    def _publish_early(self, snapshot: "Snapshot", partial: bool) -> None:
        self._publish(snapshot, partial or bool(self.published and self.published.partial), None)

    def _publish(self, snapshot: "Snapshot", partial: bool, outcome: Health | None) -> None:
        with self._state:
            if self._pending and snapshot.build:
                snapshot = snapshot.built(None)
            memo = self.published.memo if self.published and self.published.snapshot is snapshot else {}
            partial |= not (snapshot.is_dispatched or len(snapshot.dispatched.targets))  # static calls alone
            generation, traces = self._listener.next_generation(), traces_in(self.indexer.traces)
            self.published = Published(
                snapshot, self.root, generation, self.health.caveat, partial, self._options, memo, self._failed, traces
            )
            self._finish(outcome or self.health)
        self._listener.snapshot_published()

    def _fail(self, message: str) -> None:
        self._listener.setup_failed(message)
        self._failed = ("cargo",)
        if self.published:
            self._publish(self.published.snapshot, self.published.partial, Health(State.DEGRADED, message))
        else:
            self._finish(Health(State.ERROR, message))

    def _finish(self, outcome: Health) -> None:
        with self._state:
            self._set_health(_STARTING if self._pending else outcome)

    def _set_health(self, health: Health) -> None:
        self.health = health
        if self.published and self.published.caveat != health.caveat:
            self.published = dataclasses.replace(self.published, caveat=health.caveat)
        self._listener.health_changed()
        self._state.notify_all()
