"""What each remembered result has read, so that an edit drops only the results that depend on it.

As in rustc, a query notes the inputs that it reads, and inherits the reads of the queries that it asks. An exact set
for each result would take more memory than the results, so inputs share the bits of one integer. A result can thus be
dropped for an input that it never read, but is never kept past one that it did.
"""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")
_BITS = [1 << number for number in range(512)]


class DepGraph:
    def __init__(self) -> None:
        self.reads = 0  # of the query that is running
        self.shared: dict[int, int] = {}  # so that equal sets of reads are one object
        self.memos: list[tuple[dict[Any, Any], dict[Any, int]]] = []  # results, and their reads
        self._bits: dict[Hashable, int] = {}

    def read(self, source: Hashable) -> None:
        bit = self._bits.get(source)
        if bit is None:
            bit = self._bits[source] = _BITS[len(self._bits) % len(_BITS)]
        self.reads |= bit

    def invalidate(self, changed: Iterable[Hashable]) -> None:
        dirty = sum({self._bits.get(source, 0) for source in changed})
        for results, reads in self.memos if dirty else ():
            for key in [key for key, read in reads.items() if read & dirty]:
                del results[key], reads[key]
        self.shared = {read: read for read in self.shared if not read & dirty} if dirty else self.shared


class Memo(Generic[K, V]):
    """The results of one query. Its provider may keep them in `results` too."""

    def __init__(self, graph: DepGraph, results: dict[K, V] | None = None) -> None:
        self.results = {} if results is None else results
        self._graph = graph
        self._reads: dict[K, int] = {}  # of the results that have any
        graph.memos.append((self.results, self._reads))

    def get(self, key: K, provider: Callable[[K], V]) -> V:
        value = self.known(key)
        return self.compute(key, provider) if value is None else value

    def known(self, key: K) -> V | None:
        if reads := self._reads.get(key):
            self._graph.reads |= reads
        return self.results.get(key)

    def compute(self, key: K, provider: Callable[[K], V]) -> V:
        graph = self._graph
        outer, graph.reads = graph.reads, 0
        self.put(key, value := provider(key))
        graph.reads |= outer
        return value

    def put(self, key: K, value: V) -> None:
        """It depends on all that the running query has read so far."""
        self.results[key] = value
        if reads := self._graph.reads:
            self._reads[key] = self._graph.shared.setdefault(reads, reads)
