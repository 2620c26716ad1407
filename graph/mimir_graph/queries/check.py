"""Gate bypass: the entries that reach a sink without passing a gate.

It follows possible links too, and no test code. A gate counts as passed when it is on the call stack: a function that
calls the gate and afterwards the sink has not passed it.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from mimir_graph.config import BadConfig, Mistake, Pattern
from mimir_graph.facts import CALLERS, HOW, KIND, Flag
from mimir_graph.instances.roots import arrivals
from mimir_graph.links import Links, joined
from mimir_graph.queries.fields import writing_sites
from mimir_graph.queries.support.backward import Backward
from mimir_graph.queries.support.entries import entries, only_in_tests, product_instances
from mimir_graph.queries.support.patterns import matching, matching_tables
from mimir_graph.queries.support.routes import Hop, Witnessed, edges_of_links, links_of_sites
from mimir_graph.queries.support.rules import Rule
from mimir_graph.results import MAX_ITEMS, Answer
from mimir_graph.room.index import Ints, Mask, distinct, marked, pairs
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts.kinds import NodeKind, Via

_WRAPPERS = ("Box::new", "Box::pin", "Arc::new", "Rc::new")  # they hand a closure back without running it


class Verdict(NamedTuple):
    rule: Rule
    entries: int  # how many were looked at
    findings: Answer[Witnessed]  # the entries that bypass it


def check(snapshot: Snapshot, rules: Sequence[Rule], *, limit: int = MAX_ITEMS) -> tuple[Verdict, ...]:
    """Raises BadConfig with every pattern that matches nothing."""
    real = ~(snapshot.has(Flag.TEST) & snapshot.has(Flag.DEFINED))
    bodies = snapshot.of_kind(*CALLERS - {NodeKind.CLOSURE}) & real
    mistakes: list[Mistake] = []

    def named(patterns: Sequence[Pattern], among: Mask, wanted: str, *, outside: bool = True) -> Mask:
        nodes = np.zeros(snapshot.size, np.bool_)
        for pattern in patterns:
            found = matching(snapshot, pattern, among, f"{wanted} outside tests", outside=outside)
            if isinstance(found, Mistake):
                mistakes.append(found)
            else:
                nodes[found] = True
        return nodes

    def sinks(patterns: Sequence[Pattern]) -> tuple[Mask, list[Links]]:
        found = {pattern: matching_tables(snapshot, pattern) for pattern in patterns}
        mistakes.extend(each for each in found.values() if isinstance(each, Mistake))
        paths = [pattern for pattern, each in found.items() if each is None]
        nodes = named(paths, bodies | (snapshot.of_kind(NodeKind.FIELD) & real), "function or field")
        return nodes, [each for each in found.values() if isinstance(each, Links)]

    matched = [
        (
            *sinks(rule.sink),
            named(rule.through, bodies, "function"),
            named(rule.entries, bodies & snapshot.has(Flag.DEFINED), "function of the workspace", outside=False),
            named(rule.allow, bodies, "function"),
        )
        for rule in rules
    ]
    if mistakes:
        raise BadConfig(*mistakes)
    return tuple(_verdict(snapshot, rule, *sets, limit) for rule, sets in zip(rules, matched, strict=True))


def _verdict(
    snapshot: Snapshot,
    rule: Rule,
    sinks: Mask,
    tables: list[Links],
    gates: Mask,
    chosen: Mask,
    allowed: Mask,
    limit: int,
) -> Verdict:
    whole = product_instances(snapshot)
    closures, handing = _handed(snapshot, gates)
    closed = whole.vertices_of((gates | allowed)[snapshot.owners] | closures)
    passed = np.append(np.append(gates, False)[snapshot.sites["target"]] | handing, False)
    sinks = sinks & ~gates

    nodes = np.flatnonzero(sinks)
    data = reduce(joined, tables, links_of_sites(snapshot, writing_sites(snapshot, nodes)))
    last = arrivals(snapshot, whole, nodes)[1].joined(edges_of_links(whole, data))
    in_tests = whole.vertices_of(snapshot.has(Flag.TEST) & snapshot.has(Flag.DEFINED))
    skipped = closed[last.source] | passed[last.site] | only_in_tests(snapshot, last.site)
    last = last.only(
        ~skipped & ~whole.vertices_of(gates)[last.target] & ~in_tests[last.target] & ~in_tests[last.source]
    )

    starts = (chosen if rule.entries else entries(snapshot)) & ~closed[: whole.nodes]
    # A sink that outside code can call needs no path to be a way around the gate.
    exposed = np.flatnonzero(starts & sinks & (not rule.entries))
    routes = Backward(snapshot, whole.only(~closed[whole.source] & ~passed[whole.site]), last, starts, whole)
    found = routes.answer(starts & ~marked(exposed, snapshot.size), limit)
    direct = tuple(Witnessed(symbol, 0, True, (Hop(symbol),)) for symbol in snapshot.symbols(exposed[:limit]))
    findings = replace(found, items=(direct + found.items)[: min(limit, MAX_ITEMS)], total=found.total + len(exposed))
    return Verdict(rule, int(np.count_nonzero(starts)), findings)


def _handed(snapshot: Snapshot, gates: Mask) -> tuple[Mask, Mask]:
    """The closures that only gates get to run, and the sites that name a function or make a future only for a gate."""
    rows = snapshot.facts.handed
    rows = rows[(rows["handed"] >= 0) & (rows["target"] >= 0)]
    inline = snapshot.kinds[rows["handed"]] == KIND[NodeKind.CLOSURE]
    to_gate = gates[rows["target"]]

    closures = marked(rows["handed"][to_gate & inline], snapshot.size)
    for _, callee, *_, closure in rows[~to_gate & closures[rows["handed"]]].tolist():
        closures[closure] &= snapshot.symbol(callee).path.endswith(_WRAPPERS)
    sites = snapshot.sites
    called = snapshot.sites_by_target.gather(np.flatnonzero(closures))[1]
    closures[sites["target"][called[sites["how"][called] == HOW[Via.STATIC]]]] = False

    # A function is handed over by naming it, and an async function's future by calling it.
    named = rows[to_gate & ~inline]
    naming = snapshot.sites_by_target.gather(distinct(named["handed"]))[1]
    is_async = marked(snapshot.owners[snapshot.has(Flag.ASYNC_BODY)], snapshot.size)
    naming = naming[(sites["how"][naming] == HOW[Via.FN_REF]) | is_async[sites["target"][naming]]]
    keys = pairs(sites["source"][naming], sites["target"][naming])
    # Facts do not say which mention became the argument, so all of them must have.
    only_handed = _times(keys, keys) <= _times(keys, pairs(named["source"], named["handed"]))
    return closures, marked(naming[only_handed], len(sites))


def _times(values: Ints, population: Ints) -> Ints:
    ordered = np.sort(population)
    return ordered.searchsorted(values, "right") - ordered.searchsorted(values, "left")
