"""Who can run whom, as one list of edges.

Thousands of sites share an obligation, and thousands of obligations a pool, so these are vertices too and are never
multiplied out. Vertices are the nodes, then the obligations, then the pools.

    body -> target                 a site that names what it runs   one call deep
    body -> obligation             a site that dispatch resolved    one call deep
    obligation -> target           evidenced                        free
    obligation -> pool -> target   possible                         free
    body -> closure                written inside it                free

The graph of instances, in `instances/graph.py`, has the same shape and other vertices.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from mimir_graph.derived import Derived, kept
from mimir_graph.dispatch.result import Dispatched
from mimir_graph.facts import EDGE, HOW, KIND, UNKNOWN, Facts, Flag
from mimir_graph.room.index import Index, Ints, Mask, marked
from mimir_wrapper.facts.kinds import EdgeKind, NodeKind, Via

per_graph = kept
Edges = dict[str, np.ndarray]
_COLUMNS = {
    "source": np.int32,
    "target": np.int32,
    "site": np.int32,
    "via": np.int8,
    "possible": np.bool_,
    "guard": np.int32,
}


@dataclass(frozen=True, eq=False)
class CallGraph:
    nodes: int
    size: int
    source: Ints
    target: Ints
    site: Ints  # -1 on a free edge
    via: Ints  # of the edges that make up a link, one has its via; a later `drop` or `library` overrules it
    possible: Mask
    guard: Ints  # a vertex that a root must reach too, or -1
    # The vertices that follow the nodes, where they are bodies in an instance.
    bodies: Ints = field(default_factory=lambda: np.empty(0, np.int32))  # the node of each
    instances: Ints = field(default_factory=lambda: np.empty(0, np.int32))  # its instance's place in `arguments`
    arguments: Sequence[str] = ()

    @classmethod
    def of(cls, nodes: int, size: int, groups: Sequence[Edges]) -> "CallGraph":
        columns: dict[str, Any] = {name: np.concatenate([group[name] for group in groups]) for name in _COLUMNS}
        return cls(nodes, size, **columns)

    def with_instances(self, bodies: Ints, instances: Ints, arguments: Sequence[str]) -> "CallGraph":
        return replace(self, bodies=bodies, instances=instances, arguments=arguments)

    def only(self, edges: Mask) -> "CallGraph":
        return self.take(np.flatnonzero(edges))

    def take(self, edges: Ints) -> "CallGraph":
        return replace(self, **{name: getattr(self, name)[edges] for name in _COLUMNS})

    def plus(
        self, source: Ints, target: Ints, site: Ints | int, via: Ints | int, *, possible: Mask | bool = False
    ) -> "CallGraph":
        return self.joined(CallGraph.of(self.nodes, self.size, [edges_between(source, target, site, via, possible)]))

    def joined(self, other: "CallGraph") -> "CallGraph":
        columns: dict[str, Any] = {name: np.append(getattr(self, name), getattr(other, name)) for name in _COLUMNS}
        return replace(self, **columns)

    def without_idle_ends(self, kinds: Ints) -> "CallGraph":
        """Without the nodes that no unit describes, and the statics and consts whose initialisers lead nowhere."""
        absent = marked(np.append(np.flatnonzero(kinds == UNKNOWN), -1), self.size + 1)
        whole = ~absent[self.source] & ~absent[self.target]
        is_data = (kinds == KIND[NodeKind.STATIC]) | (kinds == KIND[NodeKind.CONST])
        plain = marked(np.flatnonzero(is_data), self.size + 1)
        edges = np.flatnonzero(whole & plain[self.source])
        source, target = self.source[edges], self.target[edges]
        while len(naming := source[plain[source] & ~plain[target]]):
            plain[naming] = False
        return self.only(whole & ~plain[self.target])

    @property
    def node_of(self) -> Ints:
        """For each vertex, the node that it is or is an instance of, or -1."""
        rest = np.full(self.size - self.nodes - len(self.bodies), -1, np.int32)
        return np.concatenate([np.arange(self.nodes, dtype=np.int32), self.bodies, rest])

    def vertices_of(self, nodes: Mask) -> Mask:
        """The nodes, with their instances."""
        return np.asarray(np.append(nodes, False)[self.node_of])

    @cached_property
    def leaving(self) -> Index:
        return Index(self.source, self.size)

    @cached_property
    def entering(self) -> Index:
        return Index(self.target, self.size)

    @cached_property
    def derived(self) -> Derived:
        """What a search has built from these edges, for the next one."""
        return Derived()


def build_call_graph(facts: Facts, dispatched: Dispatched, targets: Ints) -> CallGraph:
    """`targets` holds the node of each of dispatch's targets, or -1."""
    obligations, pools = len(facts.nodes), len(facts.nodes) + len(facts.obligations)
    evidenced, possible, members = dispatched.evidenced, dispatched.possible, dispatched.pools
    size = pools + int(max(members.obligation.max(initial=-1), possible.to.max(initial=-1))) + 1
    answered = marked(np.concatenate([evidenced.obligation, possible.obligation]), len(facts.obligations) + 1)
    asking = np.flatnonzero(answered[facts.sites["obligation"]])
    groups = [
        direct_edges(facts),
        edges_between(facts.sites["source"][asking], obligations + facts.sites["obligation"][asking], asking),
        edges_between(obligations + evidenced.obligation, targets[evidenced.to], -1, evidenced.via),
        edges_between(obligations + possible.obligation, pools + possible.to, -1, possible.via, True),
        edges_between(pools + members.obligation, targets[members.to], -1, -1, True),
        closure_edges(facts),
    ]
    return CallGraph.of(len(facts.nodes), size, groups).without_idle_ends(facts.nodes["kind"])


def direct_edges(facts: Facts) -> Edges:
    source, target, kind, how = (facts.sites[name] for name in ("source", "target", "kind", "how"))
    calls = (kind == EDGE[EdgeKind.CALLS]) | (kind == EDGE[EdgeKind.REFERS_FN])
    direct = np.flatnonzero(calls & (target >= 0) & (how >= 0) & (how != HOW[Via.DYN]) & (how != HOW[Via.GENERIC]))
    return edges_between(source[direct], target[direct], direct, how[direct])


def closure_edges(facts: Facts) -> Edges:
    nodes = facts.nodes
    closures = np.flatnonzero((nodes["kind"] == KIND[NodeKind.CLOSURE]) & (nodes["flags"] & Flag.READ.value > 0))
    return edges_between(nodes["parent"][closures], closures)


def edges_between(
    source: Ints,
    target: Ints,
    site: Ints | int = -1,
    via: Ints | int = -1,
    possible: Mask | bool = False,
    guard: Ints | int = -1,
) -> Edges:
    values = (source, target, site, via, possible, guard)
    return {
        name: np.broadcast_to(np.asarray(value, dtype), len(source))
        for (name, dtype), value in zip(_COLUMNS.items(), values, strict=True)
    }
