"""Tells of changed files. The indexer says which folders to watch, and never names a target directory."""

import logging
import os
import threading
from collections.abc import Callable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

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
]


class Watcher(events.FileSystemEventHandler):
    def __init__(self, changed: Callable[[Path, bool], None]) -> None:
        """`changed(path, is_folder)` is called on the watcher's thread."""
        self._changed = changed
        self._observer = Observer()
        self._observer.start()
        self._watches: dict[tuple[Path, bool], ObservedWatch] = {}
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
            self._observer.unschedule(self._watches.pop(key))
        wanted = {(tree, True) for tree in watched.trees} | {(folder, False) for folder in watched.folders}
        for folder, recursive in wanted - self._watches.keys():
            try:
                watch = self._observer.schedule(self, str(folder), recursive=recursive, event_filter=_EVENTS)
                self._watches[folder, recursive] = watch
            except OSError as error:
                log.warning("Changes in %s will be seen only when the editor saves them: %s", folder, error)
        for key in self._watches.keys() - wanted:
            self._observer.unschedule(self._watches.pop(key))

    def close(self) -> None:
        self._observer.stop()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for name in filter(None, (event.src_path, event.dest_path)):
            path = Path(os.fsdecode(name))
            if event.is_directory:
                with self._lock:
                    self._replaced.add(path)
            self._changed(path, event.is_directory)
