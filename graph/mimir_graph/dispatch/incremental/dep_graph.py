"""What each remembered result has read, so that an edit drops only the results that depend on it.

As in rustc, a query notes the inputs that it reads and the queries that it asks. Each is a node. A result that has read
nothing of the workspace needs none, and one that has read a single node shares that.
"""

from collections.abc import Callable
from typing import Generic, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from mimir_graph.dispatch.incremental.terms import ints_of
from mimir_graph.facts import key_of
from mimir_graph.room.blas import pattern
from mimir_graph.room.index import Mask
from mimir_graph.room.kernels import reachable

K = TypeVar("K")
V = TypeVar("V")
NO_NODE = 0


class StoredGraph(msgspec.Struct):
    size: int = NO_NODE + 1
    inputs: dict[int, int] = {}  # by the hash of its name: the node of each input that was ever read
    readers: memoryview = memoryview(b"")  # of each edge
    read: memoryview = memoryview(b"")


class DepGraph:
    def __init__(self, stored: StoredGraph) -> None:
        self.reads: set[int] = set()  # of the query that is running
        self._size, self._inputs = stored.size, stored.inputs
        self._readers, self._read = ints_of(stored.readers), ints_of(stored.read)
        self._named: dict[str, int] = {}

    def read(self, name: str) -> None:
        node = self._named.get(name)
        if node is None:
            node = self._named[name] = self._inputs.setdefault(key_of(name), self._size)
            self._size += node == self._size
        self.reads.add(node)

    def node(self) -> int:
        """One that stands for all that the running query has read so far."""
        reads = self.reads
        if len(reads) > 1:
            self._read.extend(reads)
            self._readers.extend([self._size] * len(reads))
            self.reads = reads = {self._size}
            self._size += 1
        return next(iter(reads), NO_NODE)

    def invalidate(self, changed: NDArray[np.uint64]) -> Mask | None:
        """Takes the hashes of the inputs that have changed, and gives the nodes that depend on them, if any do."""
        seeds = [self._inputs[key] for key in changed.tolist() if key in self._inputs]
        if not seeds:
            return None
        readers, read = np.array(self._readers), np.array(self._read)
        dirty = reachable(pattern(read, readers, self._size, self._size), np.array(seeds))
        self._readers, self._read = (ints_of(column[~dirty[readers]].data.cast("B")) for column in (readers, read))
        return dirty

    def stored(self) -> StoredGraph:
        return StoredGraph(self._size, self._inputs, memoryview(self._readers), memoryview(self._read))


class Memo(Generic[K, V]):
    """The results of one query, for the length of one dispatch. Its provider may keep them in `results` too."""

    def __init__(self, graph: DepGraph, results: dict[K, V] | None = None) -> None:
        self.results = {} if results is None else results
        self._graph = graph
        self._nodes: dict[K, int] = {}  # of the results that have one

    def get(self, key: K, provider: Callable[[K], V]) -> V:
        value = self.known(key)
        return self.compute(key, provider) if value is None else value

    def known(self, key: K) -> V | None:
        if node := self._nodes.get(key):
            self._graph.reads.add(node)
        return self.results.get(key)

    def compute(self, key: K, provider: Callable[[K], V]) -> V:
        graph = self._graph
        outer, graph.reads = graph.reads, set()
        self.put(key, value := provider(key))
        outer |= graph.reads
        graph.reads = outer
        return value

    def put(self, key: K, value: V) -> None:
        """It depends on all that the running query has read so far."""
        self.results[key] = value
        if self._graph.reads:
            self._nodes[key] = self._graph.node()
