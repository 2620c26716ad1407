"""The tests that can run a function, or that depend on a const, a type or a variant.

Doctests are not compiled by `cargo check`, and are never listed.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mimir_graph.facts import CALLERS, TYPES
from mimir_graph.queries.counts import test_cases
from mimir_graph.queries.dependence.graph import Dependence, behaviour, with_members
from mimir_graph.queries.dependence.names import DECLARATIONS
from mimir_graph.queries.dependence.runtime import with_runtime
from mimir_graph.queries.support.declared import members_of
from mimir_graph.queries.support.routes import Hop, Witnessed, Witnesses
from mimir_graph.results import MAX_ITEMS, Answer, Symbol
from mimir_graph.room.index import Ints, Mask, distinct, marked
from mimir_graph.snapshot import Snapshot, target_of
from mimir_wrapper.facts.kinds import NodeKind
from mimir_wrapper.facts.stats import Stats

SUBJECTS = CALLERS | DECLARATIONS


class Run(NamedTuple):
    """The tests of one cargo target."""

    unit: Stats
    names: tuple[str, ...]  # as the harness knows them; empty for a target that has no harness, and for doctests
    is_whole: bool = True  # the target has no other tests
    doctests: bool = False


class Tests(NamedTuple):
    found: Answer[Witnessed]
    runs: tuple[Run, ...]  # of all that were found, whatever the limit
    by_names: bool  # the answer rests on the names in the source, and not on calls alone


def tests(
    snapshot: Snapshot, symbols: Sequence[Symbol], *, possible: bool = True, limit: int = MAX_ITEMS, own: bool = False
) -> Tests:
    """With `own`, those of `symbols` that are tests count too."""
    nodes = with_members(snapshot, snapshot.subjects(symbols, SUBJECTS, "a function, const or type"))
    cases, calls = test_cases(snapshot), with_runtime(snapshot)
    routes = Dependence(calls, calls).dependents(snapshot, nodes, cases)
    # Most functions never run at compile time, and for those the source need not be read.
    declarations = snapshot.of_kind(*DECLARATIONS)
    evaluated = snapshot.of_kind(*TYPES, NodeKind.CONST, NodeKind.VARIANT, NodeKind.FIELD, NodeKind.TYPE_ALIAS)
    if by_names := bool(declarations[nodes].any() or (evaluated & routes.cone[: snapshot.size]).any()):
        routes = behaviour(snapshot).dependents(snapshot, nodes, cases)
    wanted = cases & (routes.reached if possible else routes.evidenced)
    named = cases & marked(nodes, snapshot.size) & own
    found = listed(snapshot, routes, wanted | named, named, limit)
    return Tests(found, runs_of(snapshot, np.flatnonzero(wanted | named)), by_names)


def listed(snapshot: Snapshot, routes: Witnesses, wanted: Mask, own: Mask, limit: int) -> Answer[Witnessed]:
    """The `wanted` tests: first their `own`, which need no path, and last those that `routes` has none for."""

    def alone(nodes: Mask, evidenced: bool, most: int) -> tuple[Witnessed, ...]:
        ordered = np.flatnonzero(nodes)[snapshot.in_reading_order(np.flatnonzero(nodes))]
        return tuple(Witnessed(test, 0, evidenced, (Hop(test),)) for test in snapshot.symbols(ordered[:most]))

    limit = min(limit, MAX_ITEMS)
    items = alone(own, True, limit)
    items += routes.answer(wanted & ~own, limit - len(items)).items
    items += alone(wanted & ~own & ~routes.reached, False, limit - len(items))
    doubtful = (wanted | (test_cases(snapshot) & routes.reached)) & ~routes.evidenced & ~own
    return Answer(items, int(np.count_nonzero(wanted)), int(np.count_nonzero(doubtful)), routes.widened)


def runs_of(snapshot: Snapshot, cases: Ints) -> tuple[Run, ...]:
    names, units = defaultdict(set), snapshot.nodes["unit"]
    for unit, name in zip(units[cases].tolist(), snapshot.column("test_name", cases), strict=True):
        names[unit].update([name] if name else [])
    others = test_cases(snapshot) & ~marked(cases, snapshot.size)
    partial = {target_of(snapshot.units[unit]) for unit in distinct(units[others]).tolist()}
    return tuple(
        Run(snapshot.units[unit], tuple(sorted(own)), target_of(snapshot.units[unit]) not in partial)
        for unit, own in sorted(names.items())
    )


def by_default(snapshot: Snapshot, runs: Sequence[Run]) -> tuple[Run, ...]:
    """Without the targets that `cargo test` runs only when it is asked to, such as benches."""
    untested = {(member.name, target) for member in members_of(snapshot) for target in member.untested}
    return tuple(
        run for run in runs if run.doctests or (run.unit.package, f"{run.unit.kind} {run.unit.target}") not in untested
    )
