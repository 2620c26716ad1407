"""Which of many roots reach each vertex. A root is one bit of an integer, so one pass over the edges serves all.

A product with a row for each root walks a chain of n calls n times. Here cycles are condensed first, and the rest is
visited in topological order. Only a guarded edge that leads backward in that order calls for another pass.
"""

from collections import defaultdict
from heapq import heapify, heappop, heappush

import numpy as np
import rustworkx

from mimir_graph.room.index import Index, Ints, distinct, pairs


class Condensation:
    def __init__(self, source: Ints, target: Ints, guard: Ints, size: int) -> None:
        """`guard` is -1 for an edge that always holds."""
        plain, guarded = guard < 0, np.flatnonzero(guard >= 0)
        self.component = _components(source[plain], target[plain], size)
        count = int(self.component.max(initial=0)) + 1
        edges = distinct(pairs(self.component[source[plain]], self.component[target[plain]]))
        before, after = edges >> 32, edges & 0xFFFFFFFF
        ends = [self.component[column[guarded]] for column in (source, guard, target)]
        if len(guarded):  # an order that goes against as few guarded edges as it can
            coarse = _components(np.concatenate([before, *ends[:2]]), np.concatenate([after, ends[2], ends[2]]), count)
            rank = np.empty(count, np.int64)
            rank[np.argsort(coarse, kind="stable")] = np.arange(count)
            self.component, before, after, *ends = (rank[each] for each in (self.component, before, after, *ends))
        index = Index(np.where(before != after, before, -1), count)
        self._starts, self._successors = index.starts.data, after[index.order].astype(np.int32).data
        self._guarded: dict[int, list[tuple[int, int]]] = defaultdict(list)  # by source or guard: the other, the target
        for one, other, end in set(zip(*(column.tolist() for column in ends), strict=True)):
            self._guarded[one].append((other, end))
            self._guarded[other].append((one, end))

    def labels(self, roots: Ints, seeds: Ints) -> list[int]:
        """For each component, a bit for each root that reaches it. `roots` says whose each seed is."""
        starts, successors, guarded = self._starts, self._successors, self._guarded
        labels, is_queued = [0] * (len(starts) - 1), bytearray(len(starts) - 1)
        for root, component in zip(roots.tolist(), self.component[seeds].tolist(), strict=True):
            labels[component] |= 1 << root
            is_queued[component] = True
        later = np.flatnonzero(is_queued).tolist()
        while later:
            queue, later = later, []
            heapify(queue)
            while queue:
                here = heappop(queue)
                is_queued[here], bits = False, labels[here]
                for after in successors[starts[here] : starts[here + 1]]:
                    old = labels[after]
                    if old is not bits and (new := old | bits if old else bits) != old:
                        labels[after] = new
                        if not is_queued[after]:
                            is_queued[after] = True
                            heappush(queue if after > here else later, after)
                for other, after in guarded.get(here, ()):
                    if (new := labels[after] | (bits & labels[other])) != labels[after]:
                        labels[after] = new
                        if not is_queued[after]:
                            is_queued[after] = True
                            heappush(queue if after > here else later, after)
        return labels

    def counts(self, labels: list[int], roots: int, counted: Ints) -> Ints:
        """For each root, how many of the `counted` vertices it reaches."""
        repeats: dict[int, int] = defaultdict(int)
        for component in self.component[counted].tolist():
            repeats[labels[component]] += 1
        width = (roots + 7) // 8
        rows = np.frombuffer(b"".join(label.to_bytes(width, "little") for label in repeats), np.uint8)
        bits = np.unpackbits(rows.reshape(len(repeats), width), axis=1, count=roots, bitorder="little")
        return np.asarray(np.fromiter(repeats.values(), np.float32, len(repeats)) @ bits).astype(np.int64)


def _components(source: Ints, target: Ints, size: int) -> Ints:
    """The strongly connected component of each vertex, numbered in topological order. Those with no edge come last."""
    vertices, ends = np.unique(np.append(source, target), return_inverse=True)
    graph: rustworkx.PyDiGraph[None, None] = rustworkx.PyDiGraph()
    graph.extend_from_edge_list(zip(ends[: len(source)].tolist(), ends[len(source) :].tolist(), strict=True))
    found = rustworkx.strongly_connected_components(graph)[::-1]
    component = np.full(size, -1)
    members = np.fromiter((vertex for each in found for vertex in each), np.int64, len(vertices))
    component[vertices[members]] = np.arange(len(found)).repeat(np.fromiter(map(len, found), np.int64, len(found)))
    alone = component < 0
    component[alone] = len(found) + np.arange(np.count_nonzero(alone))
    return component
