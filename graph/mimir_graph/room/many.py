"""How much each of many sources reaches. A source is one bit, so one pass over the edges serves 64 of them.

Most sources of a real program reach its one large cycle, and so all that lies behind it. They are given that part at
the start, which saves walking it once for each depth at which they arrive.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mimir_graph.room.index import Index, Ints, Mask, marked

_WORD = 64
_TRIES = 3
Bits = NDArray[np.uint64]


class Shortcut(NamedTuple):
    before: Mask  # each of these reaches ...
    after: Ints  # ... all of these, and these reach nothing else


class Spreader:
    def __init__(self, source: Ints, target: Ints, size: int) -> None:
        self._size = size
        self._forward, self._backward = (Index(source, size), target), (Index(target, size), source)
        self._shortcuts = self._find_shortcuts()

    def counts(self, groups: int, group: Ints, seeds: Ints, counted: Mask, *, backward: bool = False) -> Ints:
        """For each group, how many `counted` vertices its seeds reach or are. `group` says whose each seed is."""
        before, after = self._shortcuts[backward]
        totals = []
        for first in range(0, groups, _WORD):
            mine = (group >= first) & (group < first + _WORD)
            starts, bits = seeds[mine], np.uint64(1) << (group[mine] - first).astype(np.uint64)
            labels = np.zeros(self._size, np.uint64)
            labels[after] = np.bitwise_or.reduce(bits[before[starts]])
            spread(*(self._backward if backward else self._forward), labels, starts, bits)
            words, repeats = np.unique(labels[: len(counted)][counted], return_counts=True)
            totals.append(repeats @ np.unpackbits(words.view(np.uint8), bitorder="little").reshape(-1, _WORD))
        return np.concatenate([np.empty(0, np.int64), *totals])[:groups]

    def _find_shortcuts(self) -> tuple[Shortcut, Shortcut]:
        """Around the best of a few busy vertices. Any vertex gives right counts."""
        busy = np.diff(self._forward[0].starts).astype(np.int64) * np.diff(self._backward[0].starts)
        ahead, behind = np.zeros((2, self._size), np.uint64)
        pivots = np.argsort(busy)[-_TRIES:]
        bits = np.uint64(1) << np.arange(len(pivots), dtype=np.uint64)
        spread(*self._forward, ahead, pivots, bits)
        spread(*self._backward, behind, pivots, bits)
        sides = [(np.flatnonzero(behind & bit), np.flatnonzero(ahead & bit)) for bit in bits]
        before, after = max(sides, key=lambda side: len(side[0]) * len(side[1]), default=(pivots, pivots))
        return Shortcut(marked(before, self._size), after), Shortcut(marked(after, self._size), before)


def spread(index: Index, ends: Ints, labels: Bits, vertices: Ints, bits: Bits) -> None:
    """Gives `bits` to `vertices`, and to everything that they lead to."""
    fresh = np.zeros(len(labels), np.uint64)
    last = np.empty(len(labels), np.int64)
    while len(vertices):
        bits = bits & ~labels[vertices]
        news = np.flatnonzero(bits)
        vertices = vertices[news]
        np.bitwise_or.at(fresh, vertices, bits[news])
        last[vertices] = news
        vertices = vertices[last[vertices] == news]  # each once
        bits = fresh[vertices]
        labels[vertices] |= bits
        fresh[vertices] = 0
        which, edges = index.gather(vertices)
        vertices, bits = ends[edges], bits[which]
