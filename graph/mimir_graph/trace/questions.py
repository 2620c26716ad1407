"""The counts on the answers of `queries.calls`, and the questions that only a trace can answer."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mimir_graph.facts import Flag
from mimir_graph.instances.roots import starts_program
from mimir_graph.queries.support.forward import Forward
from mimir_graph.queries.support.places import sites_in
from mimir_graph.queries.support.routes import Hop, Witnessed
from mimir_graph.queries.tests import Run, runs_of, tests
from mimir_graph.results import MAX_ITEMS, Answer, Call, Span, Symbol
from mimir_graph.room.index import Ints
from mimir_graph.trace.ran import Count, Ran, Weight
from mimir_wrapper.facts.kinds import NodeKind


class Weighed(NamedTuple):
    call: Call
    ran: Count | None  # None where the trace cannot tell
    weight: Weight | None = None

    @property
    def calls(self) -> int:
        return self.ran.calls if self.ran else 0


class Counted(NamedTuple):
    symbol: Symbol
    ran: Count


class Overview(NamedTuple):
    hottest: Answer[Counted]
    never: Answer[Counted]
    unknown: int  # the reachable functions that did not run, and are new or changed since


def weigh_callers(ran: Ran, symbols: Sequence[Symbol], calls: Iterable[Call]) -> list[Weighed]:
    callees = ran.with_impls(symbols)
    into, is_known = ran.weights_into(callees), ran.count(callees) is not None
    return [_weighed(call, ran.weight(ran.nodes([call.symbol]), into) if is_known else None) for call in calls]


def weigh_callees(ran: Ran, symbols: Sequence[Symbol], calls: Iterable[Call]) -> list[Weighed]:
    is_closure = all(symbol.kind == NodeKind.CLOSURE for symbol in symbols)
    weighed = []
    for call in calls:
        weight = _weight(ran, ran.nodes(symbols), call.symbol)
        if weight and is_closure:  # a trace counts for the function around it
            weight.placed = Counter({site.span: weight.placed[site.span] for site in call.sites})
        weighed.append(_weighed(call, weight))
    return weighed


def weigh_targets(ran: Ran, calls: Iterable[Call]) -> list[Weighed]:
    """A target with no site is an impl of a trait's method, and has all its calls."""
    weighed = []
    for call in calls:
        if not call.sites:
            weighed.append(Weighed(call, ran.count(ran.nodes([call.symbol]))))
            continue
        span = call.sites[0].span
        weight = _weight(ran, bodies_at(ran, span), call.symbol)
        calls_here = weight.at(span) if weight else None
        weighed.append(Weighed(call, None if calls_here is None else Count(calls_here, False)))
    return weighed


def weigh_edge(ran: Ran, caller: Symbol, callee: Symbol) -> Count | None:
    weight = _weight(ran, ran.nodes([caller]), callee)
    return Count(weight.calls, weight.stale) if weight else None


def hottest_first(weighed: Iterable[Weighed]) -> list[Weighed]:
    return sorted(weighed, key=lambda each: -each.calls)


def bodies_at(ran: Ran, span: Span) -> Ints:
    """Those that have a site there."""
    rows = ran.snapshot.sites.take(sites_in(ran.snapshot, span.file, span.revision))
    return np.unique(rows["source"][(rows["range"] == span[2:]).all(axis=1)])


def tests_that_ran(ran: Ran, symbols: Sequence[Symbol], limit: int) -> tuple[Answer[Witnessed], tuple[Run, ...]]:
    """Each has the witness that the index gives it, if any. The run may have taken another path."""
    snapshot, cases = ran.snapshot, ran.tests(ran.with_impls(symbols))
    static = {test.symbol.id: test._replace(evidenced=True) for test in tests(snapshot, symbols).found.items}
    listed = snapshot.symbols(cases[snapshot.in_reading_order(cases)][: min(limit, MAX_ITEMS)])
    items = tuple(static.get(test.id) or Witnessed(test, 0, True, (Hop(test),)) for test in listed)
    return Answer(items, len(cases)), runs_of(snapshot, cases)


def overview(ran: Ran, *, with_tests: bool, limit: int) -> Overview:
    """What never ran is sought from the tests and `main`s that did, along evidenced links."""
    snapshot, has_run = ran.snapshot, ran.calls > 0
    wanted = snapshot.functions & (snapshot.nodes["blocks"] > 0) & (with_tests | ~snapshot.has(Flag.TEST))
    roots = np.flatnonzero(has_run & starts_program(snapshot))
    idle = wanted & ~has_run & Forward(snapshot, roots).evidenced[: snapshot.size]
    is_current = ran.known & ~ran.stale

    def listed(nodes: Ints) -> Answer[Counted]:
        first = nodes[snapshot.in_reading_order(nodes, -ran.calls[nodes])][: min(limit, MAX_ITEMS)]
        counts = map(Count, ran.calls[first].tolist(), ran.stale[first].tolist())
        return Answer(tuple(map(Counted, snapshot.symbols(first), counts)), len(nodes))

    hottest, never = (listed(np.flatnonzero(nodes)) for nodes in (wanted & has_run, idle & is_current))
    return Overview(hottest, never, int(np.count_nonzero(idle & ~is_current)))


def _weight(ran: Ran, callers: Ints, callee: Symbol) -> Weight | None:
    node = None if callee.outside else ran.snapshot.node(callee.id)
    if node is None or ran.count(nodes := np.array([node])) is None:
        return None
    return ran.weight(callers, ran.weights_into(nodes))


def _weighed(call: Call, weight: Weight | None) -> Weighed:
    return Weighed(call, Count(weight.calls, weight.stale) if weight else None, weight)
