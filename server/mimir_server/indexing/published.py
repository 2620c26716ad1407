"""A snapshot as requests get it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mimir_graph.trace.folder import TraceFile
from mimir_wrapper.indexer import Options

if TYPE_CHECKING:
    from mimir_graph.snapshot import Snapshot


@dataclass(frozen=True)
class Published:
    snapshot: "Snapshot"
    root: Path
    generation: int
    caveat: str | None  # why answers may be stale or lack something
    partial: bool  # some units have no facts at all, so counts may be far too low
    options: Options  # what cargo was run with
    memo: dict[object, Any] = field(default_factory=dict)  # results that depend on the snapshot alone
    failed: tuple[str, ...] = ()  # what failed or was skipped in the last run that ended, as a `Failure` names it
    traces: tuple[TraceFile, ...] = ()  # the newest first
