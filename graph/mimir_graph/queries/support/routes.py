"""Witness paths. A path on evidenced links beats any other; then the shortest wins, then the one with fewest tests,
then the one with most static hops.
"""

import re
from abc import ABC, abstractmethod
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from mimir_graph.call_graph import CallGraph
from mimir_graph.facts import HOW, HOWS, Flag
from mimir_graph.instances.graph import instance_graph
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
    RUNTIME = "runtime"  # the loader, std or foreign code calls an exported symbol


WAYS: tuple[str, ...] = (*HOWS, *Relation)
WAY = {way: code for code, way in enumerate(WAYS)}
_DOUBT, _HOP, _TEST = 1 << 44, 1 << 24, 1 << 10
_INDIRECT = (HOW[Via.DROP], HOW[Via.LIBRARY])
_TELLING = re.compile(r"[^\W_](?![a-z]*})")  # a name, and not `_` or `{closure}`
_INDIRECTION = np.array([*({Via.STATIC.value: 0, Via.FN_REF.value: 1}.get(way, 2) for way in WAYS), 0])


class Hop(NamedTuple):
    """An item of a path, and how the item before it gets there. The first has no `via`."""

    symbol: Symbol
    via: str | None = None  # a Via, an Access or a Relation
    span: Span | None = None
    evidenced: bool = True
    arguments: str = ""  # its generic arguments, where they decide the next hop


Path = tuple[Hop, ...]


class Witnessed(NamedTuple):
    symbol: Symbol
    depth: int
    evidenced: bool
    path: Path  # from caller to callee


class Witnesses(ABC):
    """The outcome of a search: a cost for each node, and the path that has it."""

    widened: tuple[str, ...] = ()

    def __init__(self, snapshot: Snapshot, graph: CallGraph, costs: Ints) -> None:
        self._snapshot, self._graph, self._node_of, self.costs = snapshot, graph, graph.node_of, costs
        self._made: dict[tuple[int, int, int, int], Hop] = {}

    @property
    def reached(self) -> Mask:
        return np.asarray(self.costs != UNREACHED)

    @property
    def evidenced(self) -> Mask:
        return self.costs < _DOUBT

    @property
    def depths(self) -> Ints:
        return self.costs % _DOUBT // _HOP

    @abstractmethod
    def path(self, node: int) -> Path:
        """Of a node that was reached."""

    def answer(self, wanted: Mask, limit: int) -> Answer[Witnessed]:
        """The wanted nodes that were reached: evidenced ones first, and then the nearest."""
        found = np.flatnonzero(wanted & self.reached)
        order = self._snapshot.in_reading_order(found, ~self.evidenced[found], self.depths[found])
        items = tuple(map(self.witnessed, found[order][: min(limit, MAX_ITEMS)].tolist()))
        return Answer(items, len(found), int(np.count_nonzero(~self.evidenced[found])), self.widened)

    def witnessed(self, node: int) -> Witnessed:
        cost = self.costs.item(node)
        return Witnessed(self._snapshot.symbol(node), cost % _DOUBT // _HOP, cost < _DOUBT, self.path(node))

    def doubted(self, cost: int) -> int:
        return cost + _DOUBT

    def hops(self, steps: list[list[int]]) -> Path:
        """Joins the edges through goals and pools, and leaves out a function's own closures."""
        snapshot, graph = self._snapshot, self._graph
        inside = snapshot.owners.item(self._node_of.item(steps[0][0]))
        hops = [Hop(snapshot.symbol(inside))]
        site, via, doubt = -1, -1, 0
        for source, target, *how in steps:
            if how[0] >= 0 and 0 <= source - graph.nodes < len(graph.bodies):  # a call that depends on the arguments
                arguments = graph.arguments[graph.instances.item(source - graph.nodes)]
                hops[-1] = hops[-1]._replace(arguments=arguments if _TELLING.search(arguments) else "")
            site, doubt = max(site, how[0]), max(doubt, how[2])
            via = via if via in _INDIRECT or how[1] < 0 else how[1]
            if (node := self._node_of.item(target)) >= 0:
                owner = snapshot.owners.item(node)
                if via >= 0 and (owner == node or owner != inside):
                    key = node, site, via, doubt
                    hops.append(self._made.get(key) or self._made.setdefault(key, _hop(snapshot, *key)))
                inside, site, via, doubt = owner, -1, -1, 0
        return tuple(hops)


class Routes(Witnesses):
    """The best way in `graph` between each vertex and the `links`: into them if `backward`, else on from them.

    It takes no notice of guards.
    """

    def __init__(self, snapshot: Snapshot, graph: CallGraph, links: Links, *, backward: bool) -> None:
        self._ends, self._backward = edges_of_links(graph, links), backward
        starts, offers = links.body if backward else links.target, edge_weights(snapshot, self._ends)
        costs = np.full(graph.size, UNREACHED)
        np.minimum.at(costs, starts, offers)
        self._end = np.full(graph.size, -1)
        best = np.flatnonzero(offers == costs[starts])[::-1]
        self._end[starts[best]] = best
        index, ends = (graph.entering, graph.source) if backward else (graph.leaving, graph.target)
        self._edge = cheapest(index, ends, edge_weights(snapshot, graph), costs)
        super().__init__(snapshot, graph, costs[: graph.nodes])

    def path(self, node: int) -> Path:
        return self.hops(self.steps(node))

    def steps(self, node: int) -> list[list[int]]:
        """From or to any vertex that was reached."""
        steps, onward = [], self._graph.target if self._backward else self._graph.source
        while (edge := self._edge.item(node)) >= 0:
            steps.append(_step(self._graph, edge))
            node = onward.item(edge)
        steps.append(_step(self._ends, self._end.item(node)))
        return steps if self._backward else steps[::-1]


def edge_weights(snapshot: Snapshot, graph: CallGraph, *, with_doubt: bool = True) -> Ints:
    # An async body is best entered through the call of its function, which is where the source names it.
    arrival = np.append(snapshot.has(Flag.TEST) * _TEST + snapshot.has(Flag.ASYNC_BODY) * 4, 0)[graph.node_of]
    paid = (graph.site >= 0) | (graph.via > HOW[HOWS[-1]])
    enclosed = ~paid & (graph.source < graph.nodes + len(graph.bodies))
    doubt = graph.possible * (_DOUBT if with_doubt else 0)
    return np.asarray(paid * _HOP + _INDIRECTION[graph.via] + doubt + arrival[graph.target] * ~enclosed)


def widened_among(snapshot: Snapshot, vertices: Mask) -> tuple[str, ...]:
    """The functions whose generic arguments were lost at these vertices of the graph of instances."""
    found = instance_graph(snapshot)
    monikers = {found.widened_names[place] for place in np.flatnonzero(vertices[found.widened]).tolist()}
    nodes = (snapshot.node(moniker) for moniker in monikers)
    return tuple(sorted(snapshot.symbol(node).path if node is not None else "a library's code" for node in nodes))


def edges_of_links(graph: CallGraph, links: Links) -> CallGraph:
    return graph.take(links.site[:0]).plus(links.body, links.target, links.site, links.via, possible=links.possible)


def _step(graph: CallGraph, edge: int) -> list[int]:
    return [column.item(edge) for column in (graph.source, graph.target, graph.site, graph.via, graph.possible)]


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
