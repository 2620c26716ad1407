"""Who can run whom, as one list of edges.

Thousands of sites share a demand, and thousands of demands a pool, so these are vertices too and are never multiplied
out. Vertices are the nodes, then the demands, then the pools.

    body -> target             a site that names what it runs      one call deep
    body -> demand             a site that dispatch widened        one call deep
    demand -> target           evidenced                           free
    demand -> pool -> target   possible                            free
    body -> closure            written inside it                   free
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mimir_graph.dispatch.result import Widened
from mimir_graph.facts import EDGE, HOW, KIND, UNKNOWN, Facts, Flag
from mimir_graph.room.index import Index, Ints, Mask, marked
from mimir_wrapper.facts.kinds import EdgeKind, NodeKind, Via


@dataclass(frozen=True, eq=False)
class Web:
    nodes: int
    size: int
    source: Ints
    target: Ints
    site: Ints  # -1 on a free edge
    via: Ints  # -1 on all but one of the edges that make up a link
    possible: Mask

    def only(self, edges: Mask) -> "Web":
        kept = np.flatnonzero(edges)
        return replace(self, **{name: getattr(self, name)[kept] for name in _COLUMNS})

    def plus(self, source: Ints, target: Ints, site: Ints | int, via: Ints | int, *, possible: bool = False) -> "Web":
        more = _edges(source, target, site, via, possible)
        return Web(self.nodes, self.size, **{c: np.concatenate([getattr(self, c), more[c]]) for c in _COLUMNS})

    @cached_property
    def leaving(self) -> Index:
        return Index(self.source, self.size)

    @cached_property
    def entering(self) -> Index:
        return Index(self.target, self.size)


def weave(facts: Facts, widened: Widened, targets: Ints) -> Web:
    """`targets` holds the node of each of dispatch's targets, or -1."""
    nodes, sites = facts.nodes, facts.sites
    demands, pools = len(nodes), len(nodes) + len(facts.demands)
    evidenced, possible = widened.evidenced, widened.possible
    size = pools + int(max(widened.pool.max(initial=-1), possible.to.max(initial=-1))) + 1

    source, target, demand, kind, how = (sites[name] for name in ("source", "target", "demand", "kind", "how"))
    calls = (kind == EDGE[EdgeKind.CALLS]) | (kind == EDGE[EdgeKind.REFERS_FN])
    direct = np.flatnonzero(calls & (target >= 0) & (how >= 0) & (how != HOW[Via.DYN]) & (how != HOW[Via.GENERIC]))
    answered = marked(np.concatenate([evidenced.demand, possible.demand]), len(facts.demands) + 1)
    asking = np.flatnonzero(answered[demand])
    closures = np.flatnonzero((nodes["kind"] == KIND[NodeKind.CLOSURE]) & (nodes["flags"] & Flag.READ.value > 0))
    groups = [
        _edges(source[direct], target[direct], direct, how[direct], False),
        _edges(source[asking], demands + demand[asking], asking, -1, False),
        _edges(demands + evidenced.demand, targets[evidenced.to], -1, evidenced.via, False),
        _edges(demands + possible.demand, pools + possible.to, -1, possible.via, True),
        _edges(pools + widened.pool, targets[widened.pool_target], -1, -1, True),
        _edges(nodes["parent"][closures], closures, -1, -1, False),
    ]
    web = Web(len(nodes), size, **{name: np.concatenate([group[name] for group in groups]) for name in _COLUMNS})

    absent = marked(np.append(np.flatnonzero(nodes["kind"] == UNKNOWN), -1), size + 1)
    whole = ~absent[web.source] & ~absent[web.target]
    return web.only(whole & ~_plain_data(web, whole, nodes["kind"])[web.target])


def _plain_data(web: Web, whole: Mask, kinds: Ints) -> Mask:
    """The statics and consts whose initialisers name no function, not even through other statics and consts."""
    plain = marked(np.flatnonzero((kinds == KIND[NodeKind.STATIC]) | (kinds == KIND[NodeKind.CONST])), web.size + 1)
    edges = np.flatnonzero(whole & plain[web.source])
    source, target = web.source[edges], web.target[edges]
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
