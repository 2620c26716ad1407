"""The traces of one workspace: a file for each name. Importing this does not import pyarrow."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mimir_graph.errors import BadQuestion

_SUFFIX = ".arrow"
_NAME = re.compile(r"\w[\w.-]{0,49}")


class TraceFile(NamedTuple):
    written_ns: int
    path: Path

    @property
    def name(self) -> str:
        return self.path.stem


def traces_in(folder: Path) -> tuple[TraceFile, ...]:
    """The newest first."""
    found = []
    for path in folder.glob(f"*{_SUFFIX}"):
        with suppress(OSError):  # it has just been removed
            found.append(TraceFile(path.stat().st_mtime_ns, path))
    return tuple(sorted(found, reverse=True))


def chosen(traces: tuple[TraceFile, ...], name: str | None) -> TraceFile:
    """The one with that name, or else the newest."""
    if not traces:
        raise BadQuestion("There is no trace of this working tree; record one with `mimir trace -- test`.")
    for trace in traces:
        if name in (None, trace.name):
            return trace
    raise BadQuestion(f"There is no trace called {name}; there is {', '.join(trace.name for trace in traces)}.")


def path_for(folder: Path, name: str) -> Path:
    if not _NAME.fullmatch(name):
        raise BadQuestion("A trace's name has up to 50 letters, digits and `_`, and after the first also `.` and `-`.")
    return folder / f"{name}{_SUFFIX}"
