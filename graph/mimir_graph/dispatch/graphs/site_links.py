"""The links of each site: all that its obligation can run, in any instance of its function and in any program.

Links are S·E*·T: S holds the goals of each obligation, E the edges between goals, and T the target that a goal is.
"""

from typing import NamedTuple

import numpy as np

from mimir_graph.dispatch.goals import Mode
from mimir_graph.dispatch.graphs.evidence import DROP, LIBRARY, Evidence
from mimir_graph.dispatch.providers import HANDED
from mimir_graph.dispatch.result import Links
from mimir_graph.room.blas import gb, pattern
from mimir_graph.room.index import Ints, Mask, among, distinct, marked, pairs, run_starts
from mimir_graph.room.kernels import reachable

_DIRECT = -1


class SiteLinks(NamedTuple):
    evidenced: Links
    possible: Links
    pools: Links


def site_links(found: Evidence, own_via: Ints, doubted: tuple[Mask, Mask] | None) -> SiteLinks:
    """`own_via` is that of each obligation. A link is only possible if both its ends are `doubted`."""
    graph = _Graph(found, own_via)
    is_link = (found.asked != HANDED) & ~found.use_is_named
    is_site, live = is_link & ~found.use_is_possible, np.append(found.live_instance, True)[found.use_instance]
    reached = graph.walk(graph.starts(is_site & live), graph.evidenced)
    answered = marked(graph.links(reached[:1], graph.to_targets).obligation, len(own_via))
    unanswered = np.append(~answered, False)[found.asked]
    assumed = graph.walk(graph.starts(is_site & live & unanswered), graph.matrix(graph.sure | graph.assumed))
    evidenced = graph.links([*map(_union, reached, assumed)], graph.to_targets)
    if doubted:
        kept = ~(doubted[0][evidenced.obligation] & doubted[1][evidenced.to])
        evidenced = Links._make(column[kept] for column in evidenced)

    # A pool is all that lies behind a possible edge, or one target of an instance that is not live.
    everywhere = [*map(_union, reached, graph.walk(graph.starts(is_site & ~live), graph.evidenced))]
    single = graph.links(everywhere, graph.to_targets)
    fresh = ~among(pairs(single.obligation, single.to), np.sort(pairs(evidenced.obligation, evidenced.to)))
    behind = graph.links(everywhere, graph.matrix(graph.doubtful), found.via)
    asked, goal = (column[is_link & found.use_is_possible] for column in (found.asked, found.use_goal))
    at_once = asked, goal, np.where(found.via[goal] == _DIRECT, own_via[asked], found.via[goal])
    behind = Links._make(map(np.concatenate, zip(behind, at_once, strict=True)))
    heads, head = np.unique(behind.to, return_inverse=True)
    inside = _reach(pattern(np.arange(len(heads)), heads, max(1, len(heads)), found.size), graph.everything)
    pool, target, _ = _product(inside, graph.to_targets).to_coo(values=False)
    lone = distinct(single.to[fresh])
    pool, target = (
        np.append(pool.astype(np.int64), len(heads) + np.arange(len(lone))),
        np.append(target.astype(np.int64), lone),
    )
    possible = Links(
        np.append(behind.obligation, single.obligation[fresh]),
        np.append(head, len(heads) + lone.searchsorted(single.to[fresh])),
        np.append(behind.via, single.via[fresh]),
    )
    return SiteLinks(evidenced, *_shared(possible, pool, target, len(heads) + len(lone)))


class _Graph:
    def __init__(self, found: Evidence, own_via: Ints) -> None:
        self._found, self._own_via, self._height = found, own_via, max(1, len(own_via))
        self.sure = found.has_mode(Mode.EVIDENCED, Mode.BY_BOUNDS, Mode.LINK) & ~found.has_dead_coercion
        self.assumed = found.has_mode(Mode.ASSUMED)
        self.doubtful = ~self.sure & ~found.has_mode(Mode.REACH, Mode.NAMED, Mode.POSSIBLE_REACH)
        backward = pattern(found.target, found.source, found.size, found.size)
        self._useful = reachable(backward, ends := np.flatnonzero(found.runs >= 0))  # most goals lead to no function
        self.evidenced, self.everything = self.matrix(self.sure), self.matrix(self.sure | self.doubtful)
        self.to_targets = pattern(ends, found.runs[ends], found.size, max(1, len(found.targets)))

    def matrix(self, edges: Mask) -> gb.Matrix:
        found, edges = self._found, edges & self._useful[self._found.target]
        return pattern(found.source[edges], found.target[edges], found.size, found.size)

    def starts(self, uses: Mask) -> gb.Matrix:
        uses = uses & self._useful[self._found.use_goal]
        return pattern(self._found.asked[uses], self._found.use_goal[uses], self._height, self._found.size)

    def walk(self, starts: gb.Matrix, edges: gb.Matrix) -> list[gb.Matrix]:
        """The goals reached directly, through library code, and through a drop. The first on a path decides."""
        size, only = self._found.size, [np.flatnonzero(self._found.via == via) for via in (_DIRECT, LIBRARY, DROP)]
        plain, *others = (pattern(goals, goals, size, size) for goals in only)
        direct = _reach(_product(starts, plain), _product(edges, plain))
        beyond = _union(starts, _product(direct, edges))
        return [direct, *(_reach(_product(beyond, manner), edges) for manner in others)]

    def links(self, walked: list[gb.Matrix], last: gb.Matrix, via_of_end: Ints | None = None) -> Links:
        parts, seen = [], gb.Matrix(bool, self._height, last.ncols)
        for manner, goals in zip((_DIRECT, LIBRARY, DROP), walked, strict=False):
            ends = _product(goals, last)
            rows, columns, _ = ends.dup(mask=~seen.S).to_coo(values=False)
            seen(gb.monoid.any[bool]) << ends
            via = via_of_end[columns] if manner == _DIRECT and via_of_end is not None else np.full(len(rows), manner)
            via = np.where(via == _DIRECT, self._own_via[rows], via)
            parts.append((rows.astype(np.int32), columns.astype(np.int32), via.astype(np.int8)))
        return Links(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def _shared(possible: Links, pool: Ints, target: Ints, count: int) -> tuple[Links, Links]:
    """With one pool for each set of targets, and none for the empty set."""
    digests = np.zeros(count, np.uint64)
    noise = np.random.default_rng(0).integers(1, 1 << 63, int(target.max(initial=0)) + 1, np.uint64)
    np.add.at(digests, pool, noise[target])
    _, first, numbers = np.unique(digests, return_index=True, return_inverse=True)
    rows = np.flatnonzero(digests[possible.to] != 0)
    ranked = np.sort(pairs(possible.obligation[rows], numbers[possible.to[rows]] << 4 | possible.via[rows]))
    ranked = ranked[run_starts(ranked >> 4)]
    links = Links((ranked >> 32).astype(np.int32), (ranked.astype(np.int32) >> 4), (ranked & 15).astype(np.int8))
    members = marked(first, count)[pool]
    return links, Links(numbers[pool[members]].astype(np.int32), target[members].astype(np.int32))


def _union(left: gb.Matrix, right: gb.Matrix) -> gb.Matrix:
    return left.ewise_add(right, gb.monoid.any[bool]).new()


def _product(left: gb.Matrix, right: gb.Matrix) -> gb.Matrix:
    return left.mxm(right, gb.semiring.any_pair[bool]).new()


def _reach(starts: gb.Matrix, edges: gb.Matrix) -> gb.Matrix:
    """To add to a matrix is to copy it, so the long tail of small frontiers gathers in one of its own."""
    seen, recent, frontier = starts, starts.dup(clear=True), starts
    while frontier.nvals:
        frontier = frontier.mxm(edges, gb.semiring.any_pair[bool]).new(mask=~seen.S).dup(mask=~recent.S)
        recent = _union(recent, frontier)
        if 4 * recent.nvals > seen.nvals:
            seen, recent = _union(seen, recent), recent.dup(clear=True)
    return _union(seen, recent)
