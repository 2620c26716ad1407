"""What one root reaches: a masked closure over the graph of instances, whose first rows are the functions."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from mimir_graph.call_graph import CallGraph, per_graph
from mimir_graph.instances.graph import instance_graph
from mimir_graph.instances.roots import bodies_of, seeds_of
from mimir_graph.links import with_closures
from mimir_graph.queries.support.routes import Routes, links_of_edges, widened_among
from mimir_graph.room.blas import gb, pattern
from mimir_graph.room.index import Ints, Mask
from mimir_graph.room.kernels import Guarded, closure, depths
from mimir_graph.snapshot import Snapshot


class Forward:
    """`evidenced` and `reached` hold the root itself, and have an entry for each vertex."""

    def __init__(self, snapshot: Snapshot, roots: Ints, graph: CallGraph | None = None) -> None:
        self._snapshot, self._roots, self._whole = snapshot, roots, graph or instance_graph(snapshot).graph
        self.evidenced = reached_from(snapshot, self._whole, roots, possible=False)
        self.reached = reached_from(snapshot, self._whole, roots, possible=True)

    @property
    def widened(self) -> tuple[str, ...]:
        return widened_among(self._snapshot, self.reached)

    def routes(self) -> Routes:
        first = self._first_calls
        return Routes(self._snapshot, self._graph, links_of_edges(first, np.arange(len(first.site))), backward=False)

    def depths(self, deepest: int | None, *, possible: bool) -> Ints:
        """For each node, the fewest calls that lead to it, or 0."""
        graph, first = (each.only(possible | ~each.possible) for each in (self._graph, self._first_calls))
        paid, free = (
            pattern(graph.source[edges], graph.target[edges], graph.size, graph.size)
            for edges in (graph.site >= 0, graph.site < 0)
        )
        return depths(paid, free, first.target, deepest)[: graph.nodes]

    @cached_property
    def _graph(self) -> CallGraph:
        """The edges that hold for this root. One is only possible if its guard is."""
        graph = self._whole.only(self.reached[self._whole.source] & _at(self.reached, self._whole.guard))
        return replace(graph, possible=graph.possible | ~_at(self.evidenced, graph.guard))

    @cached_property
    def _first_calls(self) -> CallGraph:
        graph, bodies = self._graph, bodies_of(self._snapshot, with_closures(self._snapshot, self._roots)[1])
        which, edges = graph.leaving.gather(bodies.vertex)
        first = graph.take(edges)
        return replace(first, possible=first.possible | bodies.possible[which]).only(first.site >= 0)


def reached_from(snapshot: Snapshot, graph: CallGraph, roots: Ints, *, possible: bool) -> Mask:
    """By the roots as one."""
    seeds = seeds_of(snapshot, roots)
    return closure(*_matrices(graph, possible=possible), seeds.vertex[possible | ~seeds.possible])


def _at(vertices: Mask, guards: Ints) -> Mask:
    return np.asarray((guards < 0) | vertices[guards])


@per_graph
def _matrices(graph: CallGraph, *, possible: bool) -> tuple[gb.Matrix, Guarded]:
    kept = possible | ~graph.possible
    plain, guarded = kept & (graph.guard < 0), kept & (graph.guard >= 0)
    matrix = pattern(graph.source[plain], graph.target[plain], graph.size, graph.size)
    return matrix, Guarded(graph.source[guarded], graph.guard[guarded], graph.target[guarded])
