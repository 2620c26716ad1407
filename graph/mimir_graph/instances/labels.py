"""What each of many roots reaches, by one pass over a graph of instances."""

from collections import defaultdict

import numpy as np

from mimir_graph.call_graph import CallGraph
from mimir_graph.instances.roots import seeds_of
from mimir_graph.room.index import Ints, Mask, marked
from mimir_graph.room.many import Condensation
from mimir_graph.snapshot import Snapshot, per_snapshot


class Labels:
    """A root's bit is its number in `group`. Roots with one number count as one.

    It knows of the workspace's functions, of guards, and of whatever has an edge; with `within`, only of those there.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        graph: CallGraph,
        roots: Ints,
        group: Ints,
        within: Mask | None = None,
        *,
        possible: bool,
    ) -> None:
        self._condensed, seeds = _condensed(snapshot, graph, possible=possible), seeds_of(snapshot, roots)
        seeds = seeds.only(possible | ~seeds.possible)
        self._labels = self._condensed.labels(group[seeds.which], seeds.vertex, within)

    def at(self, vertices: Ints) -> list[int]:
        return [self._labels[component] for component in self._condensed.component[vertices].tolist()]

    def along(self, edges: CallGraph, group: Ints, groups: int) -> list[int]:
        """For each group of edges, the roots that take any of them."""
        taking = [0] * groups
        columns = group.tolist(), self.at(edges.source), self.at(np.where(edges.guard < 0, edges.source, edges.guard))
        for number, at_source, at_guard in zip(*columns, strict=True):
            taking[number] |= at_source & at_guard
        return taking

    def counts(self, groups: int, counted: Ints, same: Ints) -> Ints:
        """For each group of roots, how many of `counted` it reaches. Those with one value in `same` count as one."""
        repeated = np.bincount(same)[same] > 1
        merged: dict[int, int] = defaultdict(int)
        for key, bits in zip(same[repeated].tolist(), self.at(counted[repeated]), strict=True):
            merged[key] |= bits
        rows = np.frombuffer(b"".join(bits.to_bytes(groups // 8 + 1, "little") for bits in merged.values()), np.uint8)
        once = np.unpackbits(rows.reshape(-1, groups // 8 + 1), axis=1, count=groups, bitorder="little")
        counts = self._condensed.counts(self._labels, groups, counted[~repeated])
        return np.asarray(counts + once.sum(axis=0, dtype=np.int64))


@per_snapshot
def _condensed(snapshot: Snapshot, graph: CallGraph, *, possible: bool) -> Condensation:
    """Without the edges to a library's functions, which are most of all."""
    known = marked(np.concatenate([graph.source, graph.guard, np.flatnonzero(snapshot.functions)]), graph.size + 1)
    kept = (possible | ~graph.possible) & known[graph.target]
    return Condensation(graph.source[kept], graph.target[kept], graph.guard[kept], graph.size)
