"""The neighbourhood of a function, small enough to draw."""

from collections.abc import Sequence

import numpy as np

from mimir_graph.facts import CALLERS, KIND, VIAS, Flag
from mimir_graph.links import Links, joined, links_into, links_out_of
from mimir_graph.queries.calls import call_sites
from mimir_graph.results import Picture, PictureEdge, PictureNode, Symbol
from mimir_graph.room.index import Ints, among, distinct, least_by_key, pairs
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts.kinds import NodeKind

MAX_NODES = 1_000


def neighbourhood(
    snapshot: Snapshot,
    symbols: Sequence[Symbol],
    *,
    callers: int = 1,
    callees: int = 1,
    possible: bool = False,
    tests: bool = True,
    outside: bool = False,
    limit: int = 60,
) -> Picture:
    """Callers and callees to those depths, the nearest first, with the room under `limit` shared between the two."""
    limit = max(1, min(limit, MAX_NODES))
    centre = snapshot.subjects(symbols, CALLERS, "a function")
    wanted = (outside | snapshot.has(Flag.DEFINED)) & (tests | ~snapshot.has(Flag.TEST))
    wanted[centre] = True

    def into(nodes: Ints) -> Links:
        links = links_into(snapshot, nodes, possible=possible)
        links = links._replace(body=snapshot.owners[links.body], target=nodes[links.which])
        return links.only(wanted[links.body])

    def out_of(nodes: Ints) -> Links:
        links = links_out_of(snapshot, nodes, possible=possible)
        return links._replace(body=nodes[links.which]).only(wanted[links.target])

    depths = dict.fromkeys(centre[:limit].tolist(), 0)
    truncated = len(centre) > limit
    above = below = centre[:limit]
    for depth in range(1, min(max(callers, callees), limit) + 1):
        up = into(above[: limit if depth <= callers else 0])
        down = out_of(below[: limit if depth <= callees else 0])
        above, below = _new(snapshot, up.body, up, depths), _new(snapshot, down.target, down, depths)
        above, room = above[~np.isin(above, below)], limit - len(depths)
        truncated |= len(above) + len(below) > room
        above = above[: max(room // 2, room - len(below))]
        below = below[: room - len(above)]
        depths |= dict.fromkeys(above.tolist(), -depth) | dict.fromkeys(below.tolist(), depth)

    nodes = np.array(list(depths), np.int64)
    ordered = np.sort(nodes)
    up, down = into(nodes), out_of(nodes)
    above_all, below_all = ~among(up.body, ordered), ~among(down.target, ordered)
    more_callers = _count(up.which[above_all], up.body[above_all], len(nodes))
    more_callees = _count(down.which[below_all], down.target[below_all], len(nodes))
    drawn = (
        PictureNode(snapshot.symbol(node), *_home(snapshot, node), depths[node], *more)
        for node, *more in zip(depths, more_callers, more_callees, strict=True)
    )
    return Picture(tuple(drawn), _edges(snapshot, joined(up.only(~above_all), down.only(~below_all))), truncated)


def _new(snapshot: Snapshot, ends: Ints, links: Links, depths: dict[int, int]) -> Ints:
    """The ends that are not in the picture yet. Under a limit, the surest and most direct are kept."""
    best, _ = least_by_key(ends, _indirection(links))
    best = best[~np.isin(ends[best], list(depths))]
    return ends[best][snapshot.in_reading_order(ends[best], _indirection(links)[best])]


def _indirection(links: Links) -> Ints:
    return links.possible * len(VIAS) + links.via


def _count(which: Ints, others: Ints, size: int) -> list[int]:
    return [int(count) for count in np.bincount(distinct(pairs(which, others)) >> 32, minlength=size)]


def _edges(snapshot: Snapshot, links: Links) -> tuple[PictureEdge, ...]:
    links = links.only(snapshot.sites["text"][links.site] >= 0)
    best, numbers = least_by_key(pairs(links.body, links.target), _indirection(links))
    first = links.only(best)
    columns = snapshot.symbols(first.body), snapshot.symbols(first.target), call_sites(snapshot, first)
    return tuple(
        PictureEdge(caller.id, callee.id, site, count)
        for caller, callee, site, count in zip(*columns, _count(numbers, links.site, len(best)), strict=True)
    )


def _home(snapshot: Snapshot, node: int) -> tuple[str, str]:
    """Its crate, and its module's path."""
    symbol = snapshot.symbol(node)
    if symbol.outside:
        crate = symbol.path.partition("::")[0]
        return crate, crate
    crate = snapshot.units[snapshot.nodes["unit"][node]].crate
    while node >= 0 and snapshot.kinds[node] != KIND[NodeKind.MODULE]:
        node = int(snapshot.nodes["parent"][node])
    return crate, snapshot.symbol(node).path if node >= 0 else crate
