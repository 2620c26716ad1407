"""Tells news from echoes: one save is heard from the editor, and several times from the watcher."""

from pathlib import Path
from typing import NamedTuple

import xxhash


class _State(NamedTuple):
    content: int
    modified_ns: int


class Changes:
    def __init__(self) -> None:
        self._seen: dict[Path, _State | None] = {}

    def written(self, path: Path) -> bool:
        """Whether the content is new. A build script that rewrites a file as it was must not start run after run."""
        known = path in self._seen
        before, now = self._seen.get(path), _state(path)
        if known and (before and before.content) == (now and now.content):
            return False
        self._seen[path] = now
        return True

    def saved(self, path: Path) -> bool:
        """Whether the save is new. Saving the same text again counts, as that is how a user retries."""
        known = path in self._seen
        before, self._seen[path] = self._seen.get(path), _state(path)
        return not known or before != self._seen[path]

    def forget(self) -> None:
        """For when a folder came or went, and its files with it."""
        self._seen.clear()


def _state(path: Path) -> _State | None:
    try:
        return _State(xxhash.xxh3_64_intdigest(path.read_bytes()), path.stat().st_mtime_ns) if path.is_file() else None
    except OSError:
        return None
