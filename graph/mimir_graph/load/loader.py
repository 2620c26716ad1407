"""Builds each snapshot, and reads again only the units that changed."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

import numpy as np
import pyarrow as pa

from mimir_graph.dispatch.cache import CachedDispatcher
from mimir_graph.dispatch.request import Request
from mimir_graph.dispatch.result import Dispatched
from mimir_graph.facts import Facts, keys_of
from mimir_graph.load.cache import read_unit_cached
from mimir_graph.load.fold import fold
from mimir_graph.load.merge import merge
from mimir_graph.load.unit import outside_unit, read_unit
from mimir_graph.snapshot import Snapshot, target_of
from mimir_wrapper.facts.files import BadFactFile, read_left_out, read_stats
from mimir_wrapper.facts.stats import Stats


class AnyDispatcher(Protocol):
    def known(self, request: Request) -> Dispatched | None:
        """The result, if it takes no work."""

    def dispatch(self, request: Request) -> Dispatched: ...


class Loader:
    """Keep one for a workspace, and call it from one thread at a time."""

    def __init__(
        self, dispatcher: AnyDispatcher | None = None, read: Callable[[Path, Stats], Facts] = read_unit
    ) -> None:
        if dispatcher is None:
            from mimir_graph.dispatch.dispatcher import Dispatcher

            dispatcher = Dispatcher()
        self._dispatcher, self._read_unit = dispatcher, read
        self._generation = 0
        self._units: dict[str, tuple[Stats, Facts]] = {}
        self._targets: dict[tuple[Facts, ...], Facts] = {}
        self._dispatched = Dispatched()
        self._outside = outside_unit({})
        self._target_keys = np.empty(0, np.uint64)

    @classmethod
    def with_caches(cls) -> "Loader":
        """For a dump that will be loaded again: it keeps there what spares the next process most of the work."""
        return cls(CachedDispatcher(), read_unit_cached)

    def load(self, dump: Path, stems: Sequence[str], cancelled: Callable[[], bool] = lambda: False) -> Snapshot:
        """A unit with a bad file keeps its last facts or is left out, and the snapshot's `bad` names it.

        Raises dispatch's Cancelled once `cancelled` is true.
        """
        bad, request = self._request(dump, stems, cancelled)
        return self._snapshot(request, self._dispatcher.known(request) or self._dispatcher.dispatch(request), bad)

    def load_without_dispatch(self, dump: Path, stems: Sequence[str]) -> Snapshot:
        """Static calls, fields and MIR are current. So is the rest if the snapshot `is_dispatched`."""
        bad, request = self._request(dump, stems, lambda: False)
        return self._snapshot(request, self._dispatcher.known(request), bad)

    def dispatch_early(self, dump: Path, stems: Sequence[str], cancelled: Callable[[], bool]) -> None:
        """A later load finds the result, if the dispatcher keeps it and nothing that it rests on has changed."""
        _, request = self._request(dump, stems, cancelled)
        if self._dispatcher.known(request) is None:
            self._dispatcher.dispatch(request)

    def _request(
        self, dump: Path, stems: Sequence[str], cancelled: Callable[[], bool]
    ) -> tuple[dict[str, BadFactFile], Request]:
        bad = self._read(dump, stems)
        units, targets = [stats for stats, _ in self._units.values()], self._fold()
        merged = None if all(stats.in_workspace for stats in units) else merge(targets)
        return bad, Request(dump, units, targets, merged, cancelled)

    def _snapshot(self, request: Request, dispatched: Dispatched | None, bad: dict[str, BadFactFile]) -> Snapshot:
        if dispatched and dispatched is not self._dispatched:
            self._dispatched, self._outside = dispatched, outside_unit(dispatched.outside)
            self._target_keys = keys_of(pa.array(dispatched.targets, pa.string()))
        facts = merge([*request.targets, self._outside])
        pa.default_memory_pool().release_unused()
        self._generation += 1
        current, left_out = self._dispatched.renumbered(request.keys), read_left_out(request.dump)
        return Snapshot(
            self._generation,
            request.dump,
            facts,
            current,
            self._target_keys,
            bad,
            left_out,
            is_dispatched=bool(dispatched),
        )

    def _read(self, dump: Path, stems: Sequence[str]) -> dict[str, BadFactFile]:
        units, bad = {}, {}
        for stem in sorted(set(stems)):
            unit = self._units.get(stem)
            try:
                stats = read_stats(dump, stem)
                if unit is None or unit[0] != stats:
                    same = unit and stats.has_tables_of(unit[0])
                    unit = stats, _restated(unit[1], stats) if unit and same else self._read_unit(dump, stats)
            except BadFactFile as error:
                bad[stem] = BadFactFile(error.path, error.reason)  # without the traceback, which holds the files
            if unit is not None:
                units[stem] = unit
        self._units = units
        return bad

    def _fold(self) -> list[Facts]:
        siblings = defaultdict(list)
        for unit in self._units.values():
            siblings[target_of(unit[0])].append(unit)
        groups = {tuple(facts for _, facts in units): units for units in siblings.values()}
        self._targets = {key: self._targets.get(key) or fold(units) for key, units in groups.items()}
        return list(self._targets.values())


def _restated(facts: Facts, stats: Stats) -> Facts:
    """The same tables from a later compile, which may have become the fresher of its siblings."""
    return replace(facts, units=(replace(facts.units[0], stats=stats),))
