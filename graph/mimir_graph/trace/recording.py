"""Makes the rows of a trace: finds the site of each return address, and whether the index has a link for each call."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from mimir_graph.facts import HOW, Flag
from mimir_graph.links import Links, all_links_into, links_into
from mimir_graph.queries.counts import test_cases
from mimir_graph.queries.support.naming import names_of
from mimir_graph.results import Span
from mimir_graph.room.index import Ints, marked
from mimir_graph.snapshot import Snapshot
from mimir_graph.trace.sites import expression_starts, site_keys, span_of
from mimir_graph.trace.stored import Arc, Row
from mimir_wrapper.facts.kinds import NodeKind, Via
from mimir_wrapper.facts.run import MOST_CALLS, ReturnAddress, Run

_HANDING = (HOW[Via.FN_REF], HOW[Via.LIBRARY])


class _Call(NamedTuple):
    body: int | None
    origin: ReturnAddress | None
    callee: int
    direct: bool
    calls: int


def empty_rows(snapshot: Snapshot) -> list[Row]:
    """The rows of a run in which nothing ran."""
    nodes = _traceable(snapshot)
    owners = snapshot.owners[nodes]
    rows = []
    for symbol, owner, code in zip(
        snapshot.symbols(nodes),
        nodes.searchsorted(owners).tolist(),
        snapshot.nodes["code"][owners].tolist(),
        strict=True,
    ):
        file, _, line, *_ = symbol.name_span or ("", "", 0)
        rows.append(Row(symbol.id, symbol.path, symbol.label, file, line, owner, code))
    return rows


def are_of(rows: list[Row], snapshot: Snapshot) -> bool:
    """Whether the rows were made for exactly these functions."""
    return [(row.id, row.code) for row in rows] == [(row.id, row.code) for row in empty_rows(snapshot)]


def add_run(rows: list[Row], snapshot: Snapshot, run: Run) -> None:
    """`rows` must be of the snapshot."""
    nodes = _traceable(snapshot).tolist()
    number, node = {node: at for at, node in enumerate(nodes)}, {row.id: nodes[at] for at, row in enumerate(rows)}
    calls = [
        _Call(node.get(each.origin.caller) if each.origin else None, each.origin, node[each.callee], *each[2:])
        for each in run.calls
        if each.callee in node
    ]
    arcs: dict[int, list[Arc]] = defaultdict(list)
    for callee, arc in _Explainer(snapshot, calls).arcs():
        arcs[callee].append(arc if arc.caller is None else replace(arc, caller=number[arc.caller]))
    for callee, new in arcs.items():
        row, counts = rows[number[callee]], Counter[Arc]()
        for arc in (*row.arcs, *new):
            counts[replace(arc, calls=0)] += arc.calls
        row.name, row.calls = names_of(snapshot, snapshot.symbol(callee)).full, counts.total()
        row.arcs = [replace(arc, calls=calls) for arc, calls in counts.most_common()]
        row.tests = sorted({*row.tests, *(number[node[test]] for test in run.tests.get(row.id, ()))})
        row.samples = [*row.samples, *map(list, run.samples.get(row.id, ()))][:MOST_CALLS]


def _traceable(snapshot: Snapshot) -> Ints:
    """With the consts and statics that hold closures."""
    scripts = [unit for unit, stats in enumerate(snapshot.units) if stats.kind == "build-script"]
    counted = snapshot.has(Flag.DEFINED) & ~np.isin(snapshot.nodes["unit"], scripts)
    closures = np.flatnonzero(counted & snapshot.of_kind(NodeKind.CLOSURE))
    functions = np.flatnonzero(counted & snapshot.functions & (snapshot.nodes["blocks"] > 0))
    return np.unique(np.concatenate([functions, closures, snapshot.owners[closures]]))


class _Explainer:
    def __init__(self, snapshot: Snapshot, calls: list[_Call]) -> None:
        self._snapshot, self._calls, self._owners = snapshot, calls, snapshot.owners
        callees = np.unique(np.array([call.callee for call in calls], np.int64))
        ran = marked(self._owners[callees], snapshot.size) | snapshot.of_kind(NodeKind.CONST, NodeKind.STATIC)
        # What library code may run from anywhere.
        self._escapes = test_cases(snapshot) | snapshot.has(Flag.ENTRY) | snapshot.of_kind(NodeKind.CLOSURE)

        def of_this_run(links: Links) -> Iterator[tuple[int, int, int, int, bool]]:
            links = links.only((links.target == callees[links.which]) & ran[self._owners[links.body]])
            columns = self._owners[links.body], links.target, links.site, links.via, links.possible
            return zip(*(column.tolist() for column in columns), strict=True)

        self._callers: dict[int, set[int]] = defaultdict(set)
        for caller, callee, _, via, possible in of_this_run(all_links_into(snapshot, callees)):
            self._callers[callee].add(caller)
            self._escapes[callee] |= via != HOW[Via.STATIC] and not (possible and via == HOW[Via.DROP])
        for body in callees[snapshot.has(Flag.ASYNC_BODY)[callees]].tolist():  # `f().await` has one link, to `f`
            self._callers[body] |= self._callers[self._owners.item(body)]
        # The sites that answers list, by caller, callee, and whether the call was direct.
        self._sites: dict[tuple[int | None, int, bool], dict[Span, int]] = defaultdict(dict)
        self._handing: dict[int, set[int]] = defaultdict(set)
        for caller, callee, site, via, _ in of_this_run(links_into(snapshot, callees)):
            if site in site_keys(snapshot, caller):
                for direct in (True,) if via == HOW[Via.STATIC] else (True, False):
                    self._sites[caller, callee, direct].setdefault(span_of(snapshot, site), site)
            if via in _HANDING:
                self._handing[callee].add(caller)
        doubtful = {call.body for call in calls if len(self._candidates(call)) > 1}
        self._starts = expression_starts(snapshot, np.array(list(doubtful), np.int64))

    def arcs(self) -> Iterator[tuple[int, Arc]]:
        """Each after its callee. Callers are still nodes."""
        places: dict[object, list[_Call]] = defaultdict(list)
        for call in sorted(self._calls, key=lambda call: call.origin.address if call.origin else 0):
            places[call.origin and call.origin._replace(address=0)].append(call)
        for calls in places.values():
            taken: dict[Span, int] = {}
            for call in calls:
                yield call.callee, self._arc(call, taken)

    def _arc(self, call: _Call, taken: dict[Span, int]) -> Arc:
        caller = None if call.body is None else self._owners.item(call.body)
        line = call.origin.line if call.origin and caller is not None and call.origin.line >= 0 else None
        is_linked = caller in self._callers[call.callee]
        if not is_linked and (caller is None or not call.direct):
            # Library code can run a function far from where it was handed over: on a new thread, say.
            is_linked = self._escapes.item(call.callee)
            if len(self._handing[call.callee]) == 1:
                (caller,), line = self._handing[call.callee], None
        sites = self._sites.get((caller, call.callee, call.direct), {})
        span = next(iter(sites)) if len(sites) == 1 else self._span(call, taken)
        site = site_keys(self._snapshot, caller)[sites[span]] if caller is not None and span else None
        return Arc(caller, site, line, call.direct, is_linked, call.calls)

    def _candidates(self, call: _Call) -> dict[Span, int]:
        caller = None if call.body is None else self._owners.item(call.body)
        return self._sites.get((caller, call.callee, call.direct), {})

    def _span(self, call: _Call, taken: dict[Span, int]) -> Span | None:
        """`taken` has the addresses that earlier calls from the same line and column have given to their sites."""
        if call.origin is None or call.body is None:
            return None
        point, address = (call.origin.line, call.origin.column), call.origin.address
        here = [
            span
            for span in self._candidates(call)
            if point == span[2:4] or point in self._starts.get((call.body, *span[2:]), ())
        ]
        if len(here) > 1 and call.direct:
            # In `a.f().f()` and `a + b + c` the calls begin at one place. Their code is in the order of their ends.
            here = sorted((span for span in here if taken.get(span, address) == address), key=lambda s: s[4:])[:1]
        if len(here) != 1:
            return None
        taken[here[0]] = address
        return here[0]
