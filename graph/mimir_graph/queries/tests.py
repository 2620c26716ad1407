"""The tests that can run a function.

Doctests are not compiled by `cargo check`, and are never listed.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mimir_graph.facts import CALLERS
from mimir_graph.instances.roots import arrivals
from mimir_graph.queries.counts import test_cases
from mimir_graph.queries.support.backward import Backward
from mimir_graph.queries.support.launches import with_launches
from mimir_graph.queries.support.routes import Hop, Witnessed
from mimir_graph.results import MAX_ITEMS, Answer, Symbol
from mimir_graph.room.index import Ints, marked
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts.stats import Stats


class Run(NamedTuple):
    """The tests of one cargo target."""

    unit: Stats
    names: tuple[str, ...]  # as the harness knows them; empty for a target that has no harness


class Tests(NamedTuple):
    found: Answer[Witnessed]
    runs: tuple[Run, ...]  # of all that were found, whatever the limit


def tests(
    snapshot: Snapshot, symbols: Sequence[Symbol], *, possible: bool = True, limit: int = MAX_ITEMS, own: bool = False
) -> Tests:
    """With `own`, those of `symbols` that are tests count too."""
    nodes = snapshot.subjects(symbols, CALLERS, "a function")
    graph = with_launches(snapshot)
    routes = Backward(snapshot, graph, arrivals(snapshot, graph, nodes)[1], test_cases(snapshot))
    wanted = test_cases(snapshot) & (routes.reached if possible else routes.evidenced)
    named = test_cases(snapshot) & marked(nodes, snapshot.size) & own
    first = tuple(Witnessed(test, 0, True, (Hop(test),)) for test in snapshot.symbols(np.flatnonzero(named)[:limit]))
    found = routes.answer(wanted & ~named, limit - len(first))
    doubtful = int(np.count_nonzero(test_cases(snapshot) & routes.reached & ~routes.evidenced & ~named))
    answer = Answer(first + found.items, found.total + int(np.count_nonzero(named)), doubtful, routes.widened)
    return Tests(answer, runs_of(snapshot, np.flatnonzero(wanted | named)))


def runs_of(snapshot: Snapshot, cases: Ints) -> tuple[Run, ...]:
    names = defaultdict(set)
    for unit, name in zip(snapshot.nodes["unit"][cases].tolist(), snapshot.column("test_name", cases), strict=True):
        names[unit].update([name] if name else [])
    return tuple(Run(snapshot.units[unit], tuple(sorted(own))) for unit, own in sorted(names.items()))
