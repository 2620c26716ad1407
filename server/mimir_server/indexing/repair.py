"""A fact file can be damaged between the run that checked it and the load. Another run writes it again."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from mimir_wrapper.indexer import Report, SetupError

if TYPE_CHECKING:
    from mimir_graph.snapshot import Snapshot


def with_sound_files(run_and_load: Callable[[], tuple[Report, "Snapshot"]]) -> tuple[Report, "Snapshot"]:
    """Tries twice. Units that are still unreadable are in the snapshot's `bad`."""
    try:
        report, snapshot = _attempt(run_and_load)
        if not snapshot.bad:
            return report, snapshot
    except _Unreadable:
        pass
    return _attempt(run_and_load)


class _Unreadable(SetupError):
    pass


def _attempt(run_and_load: Callable[[], tuple[Report, "Snapshot"]]) -> tuple[Report, "Snapshot"]:
    try:
        return run_and_load()
    except Exception as error:
        from mimir_wrapper.facts.files import BadFactFile  # it imports pyarrow, which must not hold up cargo's start

        if isinstance(error, BadFactFile):
            raise _Unreadable(f"{error}; `mimir index --clean` rebuilds it.") from error
        raise
