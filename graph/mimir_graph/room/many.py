"""Which of many roots reach each vertex. A root is one bit of an integer, so one pass over the edges serves all.

A product with a row for each root walks a chain of n calls n times. Here cycles are condensed first, and the rest is
visited in topological order. Only a guarded edge that leads backward in that order calls for another pass.
"""

from collections import defaultdict
from heapq import heappop, heappush
from itertools import chain

import numpy as np
import rustworkx

from mimir_graph.room.index import Index, Ints, Mask, distinct, marked, pairs


class Condensation:
    def __init__(self, source: Ints, target: Ints, guard: Ints, size: int) -> None:
        """`guard` is -1 for an edge that always holds."""
        plain, guarded = guard < 0, np.flatnonzero(guard >= 0)
        self.component = _components(*_distinct(source[plain], target[plain]), size)
        count = int(self.component.max(initial=0)) + 1
        before, after = _distinct(self.component[source[plain]], self.component[target[plain]])
        ends = [self.component[column[guarded]] for column in (source, guard, target)]
        self._cycle = np.arange(count)  # of each component, once guarded edges count too
        if len(guarded):  # an order that goes against as few guarded edges as it can
            coarse = _components(np.concatenate([before, *ends[:2]]), np.concatenate([after, ends[2], ends[2]]), count)
            order, rank = np.argsort(coarse, kind="stable"), np.empty(count, np.int64)
            rank[order], self._cycle = np.arange(count), coarse[order]
            self.component, before, after, *ends = (rank[each] for each in (self.component, before, after, *ends))
        # A guarded edge stands twice: at its source with its guard, and the other way round.
        self._plain = before.astype(np.int32), after.astype(np.int32)
        self._guarded = np.append(ends[0], ends[1]), np.append(ends[1], ends[0]), np.append(ends[2], ends[2])

    def labels(self, roots: Ints, seeds: Ints, within: Mask | None = None) -> list[int]:
        """For each component, a bit for each root that reaches it. `roots` says whose each seed is.

        It enters only the vertices `within`, which must hold all that leads to any of them.
        """
        count, cycle = len(self._cycle), self._cycle.data
        entered = np.ones(count, np.bool_) if within is None else marked(self.component[within], count)
        starts, successors = _adjacent(entered, *self._plain)
        firsts, others, targets = _adjacent(entered, *self._guarded)
        labels, is_queued = [0] * count, bytearray(count)
        for root, component in zip(roots.tolist(), self.component[seeds].tolist(), strict=True):
            labels[component] |= 1 << root
            is_queued[component] = True
        queue: list[int] = np.flatnonzero(is_queued).tolist()
        later: list[int] = []  # in the cycle at hand, and behind us
        while queue or later:
            if later and (not queue or cycle[queue[0]] != cycle[later[0]]):
                while later:
                    heappush(queue, later.pop())
            here = heappop(queue)
            is_queued[here], bits = False, labels[here]
            for after in successors[starts[here] : starts[here + 1]]:
                old = labels[after]
                if old is not bits and (new := old | bits if old else bits) != old:
                    labels[after] = new
                    if not is_queued[after]:
                        is_queued[after] = True
                        heappush(queue, after)
            for edge in range(firsts[here], firsts[here + 1]):
                if both := bits & labels[others[edge]]:
                    old = labels[after := targets[edge]]
                    if (new := old | both) != old:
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


def _distinct(source: Ints, target: Ints) -> tuple[Ints, Ints]:
    """Without repeats and loops."""
    edges = distinct(pairs(source, target)[source != target])
    return edges >> 32, edges & 0xFFFFFFFF


def _adjacent(entered: Mask, source: Ints, *columns: Ints) -> list[memoryview]:
    """In CSR form, the edges whose last column is `entered`."""
    index = Index(np.where(entered[columns[-1]], source, -1), len(entered))
    return [index.starts.data, *(column[index.order].data for column in columns)]


def _components(source: Ints, target: Ints, size: int) -> Ints:
    """The strongly connected component of each vertex, numbered in topological order. Those with no edge come last."""
    has_edge = marked(np.append(source, target), size)
    vertices, numbers = np.flatnonzero(has_edge), np.cumsum(has_edge) - 1
    graph: rustworkx.PyDiGraph[None, None] = rustworkx.PyDiGraph()
    graph.extend_from_edge_list(zip(numbers[source].tolist(), numbers[target].tolist(), strict=True))
    found = rustworkx.strongly_connected_components(graph)[::-1]
    component = np.full(size, -1)
    members = np.fromiter(chain.from_iterable(found), np.int64, len(vertices))
    component[vertices[members]] = np.arange(len(found)).repeat(np.fromiter(map(len, found), np.int64, len(found)))
    component[~has_edge] = len(found) + np.arange(size - len(vertices))
    return component
