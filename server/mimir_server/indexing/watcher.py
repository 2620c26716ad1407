"""Tells of changed files. The indexer says which folders to watch, and never names a target directory."""

import logging
import os
import threading
from collections.abc import Callable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver, ObservedWatch
from watchdog.observers.polling import PollingObserver

from mimir_wrapper.indexer import Watched

log = logging.getLogger(__name__)

# Without a filter, every file that rustc opens is an event.
_EVENTS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileDeletedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
    events.EventsLostEvent,
]


class Watcher(events.FileSystemEventHandler):
    def __init__(self, changed: Callable[[Path, bool], None], lost: Callable[[], None]) -> None:
        """`changed(path, is_folder)` is called on the watcher's thread, and `lost()` when anything may have changed."""
        self._changed, self._lost = changed, lost
        self._observers = Observer(), PollingObserver()  # the second is for when the system has no watch left
        for observer in self._observers:
            observer.start()
        self._watches: dict[tuple[Path, bool], tuple[BaseObserver, ObservedWatch]] = {}
        self._replaced: set[Path] = set()
        self._lock = threading.Lock()

    @property
    def outdated(self) -> bool:
        """Whether nothing is watched yet, or a folder has come or gone since `watch`."""
        return bool(self._replaced) or not self._watches

    def watch(self, watched: Watched) -> None:
        with self._lock:
            replaced, self._replaced = self._replaced, set()
        # A watch dies with its folder, so a folder that was replaced needs a new one.
        for key in [key for key in self._watches if not replaced.isdisjoint((key[0], *key[0].parents))]:
            self._unwatch(key)
        wanted = {(tree, True) for tree in watched.trees} | {(folder, False) for folder in watched.folders}
        for folder, recursive in wanted - self._watches.keys():
            for observer in self._observers:
                try:
                    watch = observer.schedule(self, str(folder), recursive=recursive, event_filter=_EVENTS)
                except OSError as error:  # for both only if the folder is gone, which its parent's watch tells
                    log.warning("%s cannot watch %s: %s", type(observer).__name__, folder, error)
                else:
                    self._watches[folder, recursive] = observer, watch
                    break
        for key in self._watches.keys() - wanted:
            self._unwatch(key)

    def close(self) -> None:
        for observer in self._observers:
            observer.stop()

    def _unwatch(self, key: tuple[Path, bool]) -> None:
        observer, watch = self._watches.pop(key)
        observer.unschedule(watch)

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if isinstance(event, events.EventsLostEvent):  # the system's queue overflowed
            with self._lock:
                self._replaced.add(Path(os.fsdecode(event.src_path)))
            self._lost()
            return
        for name in filter(None, (event.src_path, event.dest_path)):
            path = Path(os.fsdecode(name))
            if event.is_directory:
                with self._lock:
                    self._replaced.add(path)
            self._changed(path, event.is_directory)
