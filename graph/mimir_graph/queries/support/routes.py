"""Witness paths. A path on evidenced links beats any other; then the shortest wins, then the one with fewest tests,
then the one with most static hops.
"""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from mimir_graph.call_graph import CallGraph
from mimir_graph.facts import HOW, HOWS, Flag
from mimir_graph.links import Links
from mimir_graph.results import MAX_ITEMS, Answer, Span, Symbol
from mimir_graph.room.cheapest import UNREACHED, cheapest
from mimir_graph.room.index import Ints, Mask
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts.kinds import Via


class Relation(StrEnum):
    """The hops that are neither a call nor a field access."""

    USES = "uses"
    IMPLEMENTS = "implements"
    FOR_TYPE = "for"
    MEMBER = "in"
    PROCESS = "process"  # a test starts a program


WAYS: tuple[str, ...] = (*HOWS, *Relation)
WAY = {way: code for code, way in enumerate(WAYS)}
_DOUBT, _HOP, _TEST = 1 << 44, 1 << 24, 1 << 10
_INDIRECTION = np.array([*({Via.STATIC.value: 0, Via.FN_REF.value: 1}.get(way, 2) for way in WAYS), 0])


class Hop(NamedTuple):
    """An item of a path, and how the item before it gets there. The first has no `via`."""

    symbol: Symbol
    via: str | None = None  # a Via, an Access or a Relation
    span: Span | None = None
    evidenced: bool = True


Path = tuple[Hop, ...]


class Witnessed(NamedTuple):
    symbol: Symbol
    depth: int
    evidenced: bool
    path: Path  # from caller to callee


class Routes:
    """The best way in `call graph` between each vertex and the `links`: into them if `backward`, else on from them."""

    def __init__(self, snapshot: Snapshot, graph: CallGraph, links: Links, *, backward: bool) -> None:
        self._snapshot, self._call_graph, self._links, self._backward = snapshot, graph, links, backward
        self._made: dict[tuple[int, int, int, int], Hop] = {}
        starts = links.body if backward else links.target
        offers = self._weights(links.body, links.target, links.site, links.via, links.possible)
        costs = np.full(graph.size, UNREACHED)
        np.minimum.at(costs, starts, offers)
        self._link = np.full(graph.size, -1)
        best = np.flatnonzero(offers == costs[starts])[::-1]
        self._link[starts[best]] = best
        weights = self._weights(graph.source, graph.target, graph.site, graph.via, graph.possible)
        index, ends = (graph.entering, graph.source) if backward else (graph.leaving, graph.target)
        self._edge = cheapest(index, ends, weights, costs)
        self.costs: Ints = costs[: graph.nodes]
        self.reached: Mask = self.costs != UNREACHED
        self.evidenced: Mask = self.costs < _DOUBT
        self.depths: Ints = self.costs % _DOUBT // _HOP

    def answer(self, wanted: Mask, limit: int) -> Answer[Witnessed]:
        """The wanted nodes that were reached: evidenced ones first, and then the nearest."""
        found = np.flatnonzero(wanted & self.reached)
        order = self._snapshot.in_reading_order(found, ~self.evidenced[found], self.depths[found])
        items = tuple(map(self.witnessed, found[order][: min(limit, MAX_ITEMS)].tolist()))
        return Answer(items, len(found), int(np.count_nonzero(~self.evidenced[found])))

    def witnessed(self, node: int) -> Witnessed:
        return Witnessed(
            self._snapshot.symbol(node), self.depths.item(node), self.evidenced.item(node), self.path(node)
        )

    def path(self, node: int) -> Path:
        graph, links = self._call_graph, self._links
        steps, onward = [], graph.target if self._backward else graph.source
        while (edge := self._edge.item(node)) >= 0:
            steps.append(
                [column.item(edge) for column in (graph.source, graph.target, graph.site, graph.via, graph.possible)]
            )
            node = onward.item(edge)
        steps.append([column.item(self._link.item(node)) for column in links[1:]])
        return self._hops(steps if self._backward else steps[::-1])

    def _hops(self, steps: list[list[int]]) -> Path:
        """Joins the edges through obligations and pools, and leaves out a function's own closures."""
        snapshot = self._snapshot
        inside = snapshot.owners.item(steps[0][0])
        hops = [Hop(snapshot.symbol(inside))]
        site, via, doubt = -1, -1, 0
        for _, target, *how in steps:
            site, via, doubt = max(site, how[0]), max(via, how[1]), max(doubt, how[2])
            if target < snapshot.size:
                owner = snapshot.owners.item(target)
                if via >= 0 and (owner == target or owner != inside):
                    key = target, site, via, doubt
                    hops.append(self._made.get(key) or self._made.setdefault(key, _hop(snapshot, *key)))
                inside, site, via, doubt = owner, -1, -1, 0
        return tuple(hops)

    def _weights(self, source: Ints, target: Ints, site: Ints, via: Ints, possible: Mask) -> Ints:
        snapshot = self._snapshot
        arrival = np.zeros(self._call_graph.size, np.int64)
        # An async body is best entered through the call of its function, which is where the source names it.
        arrival[: snapshot.size] = snapshot.has(Flag.TEST) * _TEST + snapshot.has(Flag.ASYNC_BODY) * 4
        paid = (site >= 0) | (via > HOW[HOWS[-1]])
        enclosed = ~paid & (source < snapshot.size)
        weights = paid * _HOP + _INDIRECTION[via] + (possible & (via >= 0)) * _DOUBT + arrival[target] * ~enclosed
        return np.asarray(weights)


def links_of_sites(snapshot: Snapshot, sites: Ints) -> Links:
    """From each site to what it names."""
    rows = snapshot.sites.take(sites)
    return Links(sites * 0, rows["source"], rows["target"], sites, rows["how"], np.zeros(len(sites), np.bool_))


def links_of_edges(graph: CallGraph, edges: Ints) -> Links:
    return Links(
        edges * 0, graph.source[edges], graph.target[edges], graph.site[edges], graph.via[edges], graph.possible[edges]
    )


def _hop(snapshot: Snapshot, target: int, site: int, via: int, doubt: int) -> Hop:
    shown = snapshot.owners.item(target) if snapshot.flags.item(target) & Flag.ASYNC_BODY.value else target
    placed = site >= 0 and (text := snapshot.sites["text"].item(site)) >= 0
    span = snapshot.span(text, snapshot.sites["range"][site].tolist()) if placed else None
    return Hop(snapshot.symbol(shown), WAYS[via], span, not doubt)
