"""Loads snapshots beside a run, so that a crate's answers need not wait for its dependents."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from mimir_server.indexing.builds import with_build
from mimir_server.indexing.early_dispatch import EarlyDispatch
from mimir_wrapper.facts.stats import Stats
from mimir_wrapper.indexer import UnitReady
from mimir_wrapper.memory import trim_heap

if TYPE_CHECKING:
    from mimir_graph.load.loader import Loader
    from mimir_graph.snapshot import Snapshot

log = logging.getLogger(__name__)

_REST = 5  # after an early snapshot, the next waits this many times as long as it took, to leave the processor to rustc
_FIRST_INDEX_REST = 2.0  # seconds, at the least, between the partial snapshots of a first index
_FIRST_INDEX_SHARE = 20  # ... and this many times as long as the last took, as every core is busy then
_QUICK = 1.5  # seconds of processor time


class Publisher:
    """One run's thread calls the methods; loading happens on a thread of its own."""

    def __init__(self, publish_early: Callable[["Snapshot", bool], None], cancelled: Callable[[], bool]) -> None:
        """`publish_early(snapshot, partial)` is called for each snapshot made before its run has ended.

        Dispatch stops once `cancelled` is true.
        """
        self._publish_early, self._cancelled = publish_early, cancelled
        self._thread = ThreadPoolExecutor(1, "publisher")
        self._lock = threading.Lock()
        self._dump: Path | None = None
        self._units: dict[str, Stats] = {}
        self._whole = False  # `_units` started from a finished run
        self._last: Snapshot | None = None
        self._queued = False  # facts have come that no snapshot has
        self._early = EarlyDispatch()
        self._not_before = 0.0
        self._ended = threading.Event()

    def begin(self) -> None:
        self._ended.clear()
        self._early = EarlyDispatch()
        self._not_before = 0.0 if self._whole else time.monotonic() + _FIRST_INDEX_REST
        self._thread.submit(lambda: self._loader)  # its imports overlap with cargo

    def unit_ready(self, dump: Path, event: UnitReady) -> None:
        with self._lock:
            if dump != self._dump:
                if self._whole:
                    return  # the whole snapshot of the old dump is better than a part of the new one
                self._dump, self._units = dump, {}
            for stem in event.replaces:
                self._units.pop(stem, None)
            old = self._units.get(event.stats.stem)
            self._units[event.stats.stem] = event.stats
            if old and event.stats.has_tables_of(old):
                return
            self._early.unit_changed(old, event.stats)
            if not self._queued:
                self._queued = True
                self._thread.submit(self._load_early)

    def end(self) -> None:
        """Waits for an early dispatch. No early snapshot is published after this returns."""
        self._ended.set()
        self._thread.submit(lambda: None).result()

    def load(self, dump: Path, units: Sequence[Stats]) -> "Snapshot":
        """The snapshot of a finished run. It waits for no dispatch, and so may not be `is_dispatched`."""
        self._dump, self._units, self._whole = dump, {unit.stem: unit for unit in units}, True
        return self._thread.submit(self._load, dump, dict(self._units)).result()

    def dispatched(self, snapshot: "Snapshot") -> "Snapshot | None":
        """The same facts once dispatch has run, or None if it was cancelled."""
        return self._thread.submit(self._dispatch, snapshot.dump, self._cancelled).result()

    def dispatched_if_quick(self, snapshot: "Snapshot") -> "Snapshot":
        """For a start that finds facts and no dispatch. What a cancelled dispatch has derived is kept for the next."""
        if snapshot.is_dispatched:
            return snapshot
        deadline = self._thread.submit(time.thread_time).result() + _QUICK
        attempt = self._thread.submit(self._dispatch, snapshot.dump, lambda: time.thread_time() > deadline)
        return attempt.result() or snapshot

    def warm(self, snapshot: "Snapshot") -> None:
        """In the background, build its lazy indexes so that no question pays for them, and give back spare memory."""
        from mimir_graph.queries import counts

        self._thread.submit(_warm_common, snapshot)
        self._thread.submit(counts.warm, snapshot)
        self._thread.submit(trim_heap)

    def close(self) -> None:
        self._ended.set()
        self._thread.shutdown(wait=False, cancel_futures=True)

    @cached_property
    def _loader(self) -> "Loader":
        from mimir_graph.load.loader import Loader

        return Loader.with_caches()

    def _load(self, dump: Path, units: dict[str, Stats]) -> "Snapshot":
        from mimir_wrapper.facts.files import read_left_out

        last = self._last
        if (
            last is None
            or last.bad
            or last.unread
            or (last.dump, last.left_out) != (dump, read_left_out(dump))
            or {unit.stem: unit for unit in last.units} != units
        ):
            last = self._loader.load_without_dispatch(dump, sorted(units))
        return self._adopt(last)

    def _dispatch(self, dump: Path, cancelled: Callable[[], bool]) -> "Snapshot | None":
        from mimir_graph.dispatch.result import Cancelled

        try:
            return self._adopt(self._loader.load(dump, sorted(self._units), cancelled))
        except Cancelled:
            return None

    def _adopt(self, snapshot: "Snapshot") -> "Snapshot":
        """While an earlier snapshot answers, it is better to go on with that than to make a question wait."""
        if self._last is not None and self._whole:
            _warm_common(snapshot)
        self._last = with_build(snapshot)
        return self._last

    def _load_early(self) -> None:
        ended = self._ended.wait(max(0.0, self._not_before - time.monotonic()))
        with self._lock:
            self._queued = False
            dump, units = self._dump, dict(self._units)
        if ended or dump is None:
            return
        started = time.thread_time()
        try:
            snapshot = self._load(dump, units)
            self._publish_early(snapshot, not self._whole or bool(snapshot.bad))
        except Exception:
            log.exception("An early snapshot failed; the run's last one will be tried all the same")
        spent = time.thread_time() - started
        rest = _REST * spent if self._whole else max(_FIRST_INDEX_SHARE * spent, _FIRST_INDEX_REST)
        self._not_before = time.monotonic() + rest
        if self._last and not self._last.is_dispatched:
            self._dispatch_early(dump, units)

    def _dispatch_early(self, dump: Path, units: dict[str, Stats]) -> None:
        from mimir_graph.dispatch.result import Cancelled

        early = self._early
        with self._lock:
            if self._queued or self._ended.is_set() or not early.start(units.values()):
                return
        try:
            self._loader.dispatch_early(dump, sorted(units), lambda: early.is_outdated or self._cancelled())
        except Cancelled:
            pass
        except Exception:
            log.exception("An early dispatch failed; the run's last one will be tried all the same")


def _warm_common(snapshot: "Snapshot") -> None:
    """Builds what nearly every question needs."""
    from mimir_graph.queries.support import gaps, meanings

    snapshot.warm()
    meanings.crowded(snapshot)
    gaps.all_gaps(snapshot)
    gaps.tests_left_out(snapshot)
