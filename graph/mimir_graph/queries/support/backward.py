"""The roots that reach something, each with a witness path.

A root is listed exactly when its own forward search would arrive. Roots differ in the guarded edges that hold for them,
so one tree of shortest paths cannot serve all. This is Dijkstra's search from the end, with a bit for each root: a
guarded edge passes on only the bits of the roots that reach its guard, and a vertex is settled once for each bit.
"""

from collections.abc import Iterator
from heapq import heapify, heappop, heappush

import numpy as np

from mimir_graph.call_graph import CallGraph, per_graph
from mimir_graph.instances.labels import Labels
from mimir_graph.instances.roots import bodies_of
from mimir_graph.queries.support.forward import reached_from
from mimir_graph.queries.support.routes import Path, Witnesses, edge_weights, widened_among
from mimir_graph.room.blas import gb, pattern
from mimir_graph.room.cheapest import UNREACHED
from mimir_graph.room.index import Index, Ints, Mask, distinct, marked
from mimir_graph.room.kernels import reachable
from mimir_graph.snapshot import Snapshot

_ROOTS_AT_ONCE = 8192
_ROOTS_ONE_BY_ONE = 4  # so few cost less as a closure each


class Backward(Witnesses):
    """From each of `roots`, over the edges of `graph`, to one of the edges `last`.

    Guards are judged in `whole`: a value that is made behind a gate can still be used outside it. With `nearest`, a
    path that is only possible is the shortest, and not the one with the fewest possible links.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        graph: CallGraph,
        last: CallGraph,
        roots: Mask,
        whole: CallGraph | None = None,
        *,
        nearest: bool = False,
    ) -> None:
        self._whole, self._nearest = whole or graph, nearest
        cone = self.cone = reachable(_matrix(graph, backward=True), distinct(last.source))
        self.widened = widened_among(snapshot, cone)
        nodes = np.flatnonzero(roots)
        bodies = bodies_of(snapshot, nodes)
        self._roots = nodes[distinct(bodies.which[cone[bodies.vertex]])]
        ahead = reachable(_matrix(graph), bodies.vertex[cone[bodies.vertex]], np.flatnonzero(~cone))
        inner = graph.only(ahead[graph.source] & cone[graph.target])
        self._edges, self._inner = inner.joined(last.only(ahead[last.source])), len(inner.source)
        self._guards: list[dict[int, int]] = []  # for evidenced edges and for all: the roots that reach each guard
        self._ways: dict[int, tuple[int, int, bool, dict[int, list[tuple[int, int, int]]]]] = {}
        super().__init__(snapshot, graph, np.full(snapshot.size, UNREACHED))
        for possible in (False, True):
            self._search(possible)

    def path(self, node: int) -> Path:
        return self.hops(self.steps(node))

    def steps(self, node: int) -> list[list[int]]:
        (bit, vertex, doubt, settled), edges, steps = self._ways[node], self._edges, []
        edge = -1
        while edge < self._inner:
            edge = next(edge for bits, _, edge in settled[vertex] if bits >> bit & 1)
            guard, vertex = edges.guard.item(edge), edges.target.item(edge)
            doubt |= edges.possible.item(edge) or (guard >= 0 and not self._guards[0].get(guard, 0) >> bit & 1)
            steps.append([edges.source.item(edge), vertex, edges.site.item(edge), edges.via.item(edge), doubt])
            doubt &= edges.site.item(edge) < 0 and edges.source.item(edge) < edges.nodes + len(edges.bodies)
        return steps

    def _search(self, possible: bool) -> None:
        snapshot, roots = self._snapshot, self._roots
        wanted = np.flatnonzero(self.costs[roots] == UNREACHED)
        usable = possible | ~self._edges.possible
        self._guards.append(
            self._reaching(distinct(self._edges.guard[usable & (self._edges.guard >= 0)]), wanted, possible)
        )
        if not len(wanted):
            return
        everyone = int.from_bytes(np.packbits(marked(wanted, len(roots)), bitorder="little").tobytes(), "little")
        settled = self._settle(usable, everyone, self._guards[-1])
        bodies = bodies_of(snapshot, roots[wanted])
        bodies = bodies.only(possible | ~bodies.possible)
        for bit, vertex, doubt in zip(
            wanted[bodies.which].tolist(), *(each.tolist() for each in bodies[1:]), strict=True
        ):
            cost = next((cost for bits, cost, _ in settled.get(vertex, ()) if bits >> bit & 1), None)
            node = roots.item(bit)
            if cost is not None and (cost := self.doubted(cost) if possible else cost) < self.costs[node]:
                self.costs[node], self._ways[node] = cost, (bit, vertex, doubt, settled)

    def _reaching(self, guards: Ints, wanted: Ints, possible: bool) -> dict[int, int]:
        """For each guard, which of the `wanted` roots reach it."""
        snapshot, whole, reaching = self._snapshot, self._whole, [0] * len(guards)
        if len(guards) and len(wanted) <= _ROOTS_ONE_BY_ONE:
            for bit in wanted.tolist():
                reached = reached_from(snapshot, whole, self._roots[bit : bit + 1], possible=possible)[guards]
                reaching = [old | new << bit for old, new in zip(reaching, reached.tolist(), strict=True)]
        elif len(guards):
            within = reachable(_needs(whole, possible=possible), guards)
            for first in range(0, len(self._roots), _ROOTS_AT_ONCE):
                if len(chunk := wanted[(wanted >= first) & (wanted < first + _ROOTS_AT_ONCE)]):
                    labels = Labels(snapshot, whole, self._roots[chunk], chunk - first, within, possible=possible)
                    reaching = [old | new << first for old, new in zip(reaching, labels.at(guards), strict=True)]
        return dict(zip(guards.tolist(), reaching, strict=True))

    def _settle(self, usable: Mask, everyone: int, reaching: dict[int, int]) -> dict[int, list[tuple[int, int, int]]]:
        """For each vertex, in the order of their costs: some roots, their cost from here, and their first edge."""
        edges = self._edges
        weights = edge_weights(self._snapshot, edges, with_doubt=not self._nearest).tolist()
        sources, guards = edges.source.tolist(), edges.guard.tolist()
        index = Index(np.where(usable, edges.target, -1)[: self._inner], edges.size)
        starts, order = index.starts.tolist(), index.order.tolist()
        done: dict[int, int] = {}
        settled: dict[int, list[tuple[int, int, int]]] = {}

        def offers(numbers: list[int], cost: int, bits: int) -> Iterator[tuple[int, int, int]]:
            for edge in numbers:
                passing = bits if guards[edge] < 0 else bits & reaching[guards[edge]]
                if passing and done.get(sources[edge]) is not everyone:
                    yield cost + weights[edge], edge, passing

        queue = list(offers((self._inner + np.flatnonzero(usable[self._inner :])).tolist(), 0, everyone))
        heapify(queue)
        while queue:
            cost, edge, bits = heappop(queue)
            vertex = sources[edge]
            if old := done.get(vertex):
                merged = old | bits
                bits, done[vertex] = merged ^ old, everyone if merged == everyone else merged
            else:
                done[vertex] = bits
            if bits:
                settled.setdefault(vertex, []).append((bits, cost, edge))
                for offer in offers(order[starts[vertex] : starts[vertex + 1]], cost, bits):
                    heappush(queue, offer)
        return settled


@per_graph
def _matrix(graph: CallGraph, *, backward: bool = False) -> gb.Matrix:
    ends = (graph.target, graph.source) if backward else (graph.source, graph.target)
    return pattern(*ends, graph.size, graph.size)


@per_graph
def _needs(graph: CallGraph, *, possible: bool) -> gb.Matrix:
    """From each vertex to the source and the guard of each edge into it."""
    edges = graph.only(possible | ~graph.possible)
    guarded = edges.only(edges.guard >= 0)
    ends = np.append(edges.target, guarded.target), np.append(edges.source, guarded.guard)
    return pattern(*ends, graph.size, graph.size)
