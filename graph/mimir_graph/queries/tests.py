"""The tests that can run a function.

An integration test that starts a program may be starting one of its own package's, so it possibly reaches those
`main`s. Doctests are not compiled by `cargo check`, and are never listed.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from mimir_graph.call_graph import CallGraph
from mimir_graph.facts import CALLERS, Flag
from mimir_graph.links import joined, links_into
from mimir_graph.queries.counts import test_cases
from mimir_graph.queries.support.routes import WAY, Hop, Relation, Routes, Witnessed, links_of_edges
from mimir_graph.results import MAX_ITEMS, Answer, Symbol
from mimir_graph.room.index import Ints, marked
from mimir_graph.snapshot import Snapshot, per_snapshot
from mimir_wrapper.facts.stats import Stats

_LAUNCHERS = (
    r"^(std::process::Command::new|tokio::process::Command::new|(assert_cmd|trycmd|snapbox|escargot|duct)::.*)$"
)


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
    graph = _with_launches(snapshot)
    edges = graph.entering.gather(nodes)[1]
    launches = links_of_edges(graph, edges[graph.via[edges] == WAY[Relation.PROCESS]])
    routes = Routes(snapshot, graph, joined(links_into(snapshot, nodes), launches), backward=True)
    wanted = test_cases(snapshot) & (routes.reached if possible else routes.evidenced)
    named = test_cases(snapshot) & marked(nodes, snapshot.size) & own
    first = tuple(Witnessed(test, 0, True, (Hop(test),)) for test in snapshot.symbols(np.flatnonzero(named)[:limit]))
    found = routes.answer(wanted & ~named, limit - len(first))
    doubtful = int(np.count_nonzero(test_cases(snapshot) & routes.reached & ~routes.evidenced & ~named))
    answer = Answer(first + found.items, found.total + int(np.count_nonzero(named)), doubtful)
    return Tests(answer, _runs(snapshot, np.flatnonzero(wanted | named)))


def _runs(snapshot: Snapshot, cases: Ints) -> tuple[Run, ...]:
    names = defaultdict(set)
    for unit, name in zip(snapshot.nodes["unit"][cases].tolist(), snapshot.column("test_name", cases), strict=True):
        names[unit].update([name] if name else [])
    return tuple(Run(snapshot.units[unit], tuple(sorted(own))) for unit, own in sorted(names.items()))


@per_snapshot
def _with_launches(snapshot: Snapshot) -> CallGraph:
    launchers = snapshot.nodes_where(pc.match_substring_regex(snapshot.strings("path"), _LAUNCHERS))
    sites = snapshot.sites_by_target.gather(launchers)[1]
    mains = defaultdict(list)
    for node in np.flatnonzero(snapshot.has(Flag.ENTRY) & snapshot.functions & ~snapshot.has(Flag.TEST)).tolist():
        if (stats := snapshot.units[snapshot.nodes["unit"][node]]).kind == "bin":
            mains[stats.package].append(node)
    edges = [
        (source, main, site)
        for site, (source, unit) in zip(sites.tolist(), snapshot.sites[["source", "unit"]][sites].tolist(), strict=True)
        if snapshot.units[unit].kind in ("test", "bench")
        for main in mains[snapshot.units[unit].package]
    ]
    if not edges:
        return snapshot.call_graph
    source, main, site = np.array(edges).T
    return snapshot.call_graph.plus(source, main, site, WAY[Relation.PROCESS], possible=True)
