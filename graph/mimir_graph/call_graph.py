"""Who can run whom, as one list of edges.

Thousands of sites share an obligation, and thousands of obligations a pool, so these are vertices too and are never
multiplied out. Vertices are the nodes, then the obligations, then the pools.

    body -> target                 a site that names what it runs   one call deep
    body -> obligation             a site that dispatch resolved    one call deep
    obligation -> target           evidenced                        free
    obligation -> pool -> target   possible                         free
    body -> closure                written inside it                free
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mimir_graph.dispatch.result import Dispatched
from mimir_graph.facts import EDGE, HOW, KIND, UNKNOWN, Facts, Flag
from mimir_graph.room.index import Index, Ints, Mask, marked
from mimir_wrapper.facts.kinds import EdgeKind, NodeKind, Via


@dataclass(frozen=True, eq=False)
class CallGraph:
    nodes: int
    size: int
    source: Ints
    target: Ints
    site: Ints  # -1 on a free edge
    via: Ints  # -1 on all but one of the edges that make up a link
    possible: Mask

    def only(self, edges: Mask) -> "CallGraph":
        kept = np.flatnonzero(edges)
        return replace(self, **{name: getattr(self, name)[kept] for name in _COLUMNS})

    def plus(
        self, source: Ints, target: Ints, site: Ints | int, via: Ints | int, *, possible: bool = False
    ) -> "CallGraph":
        more = _edges(source, target, site, via, possible)
        return CallGraph(self.nodes, self.size, **{c: np.concatenate([getattr(self, c), more[c]]) for c in _COLUMNS})

    @cached_property
    def leaving(self) -> Index:
        return Index(self.source, self.size)

    @cached_property
    def entering(self) -> Index:
        return Index(self.target, self.size)


def build_call_graph(facts: Facts, dispatched: Dispatched, targets: Ints) -> CallGraph:
    """`targets` holds the node of each of dispatch's targets, or -1."""
    nodes, sites = facts.nodes, facts.sites
    obligations, pools = len(nodes), len(nodes) + len(facts.obligations)
    evidenced, possible = dispatched.evidenced, dispatched.possible
    size = pools + int(max(dispatched.pool.max(initial=-1), possible.to.max(initial=-1))) + 1

    source, target, obligation, kind, how = (sites[name] for name in ("source", "target", "obligation", "kind", "how"))
    calls = (kind == EDGE[EdgeKind.CALLS]) | (kind == EDGE[EdgeKind.REFERS_FN])
    direct = np.flatnonzero(calls & (target >= 0) & (how >= 0) & (how != HOW[Via.DYN]) & (how != HOW[Via.GENERIC]))
    answered = marked(np.concatenate([evidenced.obligation, possible.obligation]), len(facts.obligations) + 1)
    asking = np.flatnonzero(answered[obligation])
    closures = np.flatnonzero((nodes["kind"] == KIND[NodeKind.CLOSURE]) & (nodes["flags"] & Flag.READ.value > 0))
    groups = [
        _edges(source[direct], target[direct], direct, how[direct], False),
        _edges(source[asking], obligations + obligation[asking], asking, -1, False),
        _edges(obligations + evidenced.obligation, targets[evidenced.to], -1, evidenced.via, False),
        _edges(obligations + possible.obligation, pools + possible.to, -1, possible.via, True),
        _edges(pools + dispatched.pool, targets[dispatched.pool_target], -1, -1, True),
        _edges(nodes["parent"][closures], closures, -1, -1, False),
    ]
    graph = CallGraph(
        len(nodes), size, **{name: np.concatenate([group[name] for group in groups]) for name in _COLUMNS}
    )

    absent = marked(np.append(np.flatnonzero(nodes["kind"] == UNKNOWN), -1), size + 1)
    whole = ~absent[graph.source] & ~absent[graph.target]
    return graph.only(whole & ~_plain_data(graph, whole, nodes["kind"])[graph.target])


def _plain_data(graph: CallGraph, whole: Mask, kinds: Ints) -> Mask:
    """The statics and consts whose initialisers name no function, not even through other statics and consts."""
    plain = marked(np.flatnonzero((kinds == KIND[NodeKind.STATIC]) | (kinds == KIND[NodeKind.CONST])), graph.size + 1)
    edges = np.flatnonzero(whole & plain[graph.source])
    source, target = graph.source[edges], graph.target[edges]
    while len(naming := source[plain[source] & ~plain[target]]):
        plain[naming] = False
    return plain


def _edges(source: Ints, target: Ints, site: Ints | int, via: Ints | int, possible: bool) -> dict[str, np.ndarray]:
    values = (source, target, site, via, possible)
    return {
        name: np.broadcast_to(np.asarray(value, dtype), len(source))
        for (name, dtype), value in zip(_COLUMNS.items(), values, strict=True)
    }


_COLUMNS = {"source": np.int32, "target": np.int32, "site": np.int32, "via": np.int8, "possible": np.bool_}
