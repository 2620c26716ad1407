"""The paths from entries to a rule's sinks: all of them, and those that pass no gate."""

from collections.abc import Iterator
from functools import cached_property, reduce

import numpy as np

from mimir_graph.call_graph import CallGraph
from mimir_graph.facts import EDGE, Flag
from mimir_graph.instances.roots import arrivals, bodies_of
from mimir_graph.links import joined
from mimir_graph.queries.fields import writing_sites
from mimir_graph.queries.gates.matched import Matched
from mimir_graph.queries.gates.passes import Form, Pass, Passes
from mimir_graph.queries.support.backward import Backward
from mimir_graph.queries.support.entries import only_in_tests, product_instances
from mimir_graph.queries.support.routes import edges_of_links, links_of_sites
from mimir_graph.room.blas import gb, pattern
from mimir_graph.room.index import Ints, Mask, distinct, marked
from mimir_graph.room.kernels import reachable
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts.kinds import EdgeKind, NodeKind


class Paths:
    """Over the edges of `graph`, and then over one of the edges `last` to a sink."""

    def __init__(self, snapshot: Snapshot, graph: CallGraph, last: CallGraph) -> None:
        self.snapshot, self.graph, self.last = snapshot, graph, last

    @classmethod
    def to_sinks(cls, snapshot: Snapshot, matched: Matched) -> "Paths":
        whole, nodes = product_instances(snapshot), np.flatnonzero(matched.sinks)
        data = reduce(joined, matched.tables, links_of_sites(snapshot, writing_sites(snapshot, nodes)))
        last = arrivals(snapshot, whole, nodes)[1].joined(edges_of_links(whole, data))
        in_tests = whole.vertices_of(snapshot.has(Flag.TEST) & snapshot.has(Flag.DEFINED))
        left_out = in_tests | whole.vertices_of(matched.not_followed[snapshot.owners])
        last = last.only(~only_in_tests(snapshot, last.site) & ~in_tests[last.target] & ~left_out[last.source])
        return cls(snapshot, whole.only(~left_out[whole.source]) if matched.not_followed.any() else whole, last)

    @cached_property
    def leading(self) -> Mask:
        """The vertices from which a sink can be reached."""
        graph = self.graph
        return reachable(pattern(graph.target, graph.source, graph.size, graph.size), distinct(self.last.source))

    def nodes(self) -> Mask:
        """Those on the paths, the sinks included."""
        vertices = np.append(np.flatnonzero(self.leading), self.last.target)
        return marked(self.graph.node_of[vertices], self.snapshot.size + 1)[:-1]

    def without(self, passes: Passes) -> "Paths":
        snapshot, graph, last = self.snapshot, self.graph, self.last
        # A sink can be its own gate, but `allow` excuses only what a function goes on to do.
        gates = np.array([node for node, each in passes.bodies.items() if each.form != Form.ALLOW], np.int64)
        ends_in_gate = last.vertices_of(marked(gates, snapshot.size))[last.target]
        inner = graph.only(~_passing(snapshot, graph, passes))
        return Paths(snapshot, inner, last.only(~_passing(snapshot, last, passes) & ~ends_in_gate))

    def search(self, entries: Mask, last: CallGraph | None = None) -> Backward:
        return Backward(self.snapshot, self.graph, last or self.last, entries, product_instances(self.snapshot))

    def reached(self, entries: Ints) -> Mask:
        """The vertices that the entries reach, on the way to a sink or not, whatever their programs link."""
        return reachable(self._forward, distinct(bodies_of(self.snapshot, entries).vertex))

    def passed(self, entry: int, passes: Passes, cut: "Paths") -> Iterator[Pass]:
        """The first gate on each of an entry's paths. `cut` is these paths without those that pass."""
        reached, graph, last = cut.reached(np.array([entry])), self.graph, self.last
        inner, last = graph.only(reached[graph.source] & self.leading[graph.target]), last.only(reached[last.source])
        edges, nodes = inner.joined(last), graph.node_of
        sinks = np.append(np.full(len(inner.site), -1), nodes[last.target])
        for source, site, sink in zip(nodes[edges.source].tolist(), edges.site.tolist(), sinks.tolist(), strict=True):
            if found := passes.bodies.get(source) or passes.sites.get(site) or passes.bodies.get(sink):
                yield found

    @cached_property
    def _forward(self) -> gb.Matrix:
        return pattern(self.graph.source, self.graph.target, self.graph.size, self.graph.size)


def _passing(snapshot: Snapshot, edges: CallGraph, passes: Passes) -> Mask:
    sites = np.fromiter(passes.sites, np.int64)
    closed = edges.vertices_of(marked(np.fromiter(passes.bodies, np.int64), snapshot.size))
    passing = closed[edges.source] | marked(sites, len(snapshot.sites) + 1)[edges.site]
    # A body leads to the closures in it by an edge with no site, which stands for the site that makes the closure.
    made = snapshot.sites["target"][sites[snapshot.sites["kind"][sites] == EDGE[EdgeKind.REFERS_FN]]]
    closures = edges.vertices_of(marked(made, snapshot.size) & snapshot.of_kind(NodeKind.CLOSURE))
    inside = np.flatnonzero(closures[edges.target] & (edges.site < 0))
    nodes = edges.node_of
    passing[inside] |= nodes[edges.source[inside]] == snapshot.nodes["parent"][nodes[edges.target[inside]]]
    return np.asarray(passing)
