"""The results of queries, as rows of numbers. Each stands until an input that it has read changes."""

from array import array
from collections.abc import Callable, Iterable

import msgspec
import numpy as np

from mimir_graph.dispatch.incremental.dep_graph import DepGraph, StoredGraph
from mimir_graph.dispatch.incremental.terms import StoredTerms, Terms, ints_of
from mimir_graph.dispatch.result import Outside
from mimir_graph.room.index import Mask
from mimir_wrapper.facts.types import Ty

Cell = Ty | str | int | None  # stored as the number of the term or string, as itself, or as -1
_SLACK = 1_000_000  # cells; a cache this small is not worth dropping


class _StoredRows(msgspec.Struct):
    keys: memoryview = memoryview(b"")
    nodes: memoryview = memoryview(b"")
    starts: memoryview = memoryview(bytes(4))
    cells: memoryview = memoryview(b"")


class Inputs(msgspec.Struct):
    """A group of the dep graph's inputs, with a hash of each one's name and another of its name and value."""

    version: str = ""
    names: memoryview = memoryview(b"")
    fingerprints: memoryview = memoryview(b"")


class Outcome(msgspec.Struct):
    """The result of a whole dispatch. It stands until any row is dropped."""

    asked: bytes  # a hash of the obligations and signatures that the collector started from
    result: bytes


class _Stored(msgspec.Struct):
    terms: StoredTerms = msgspec.field(default_factory=StoredTerms)
    graph: StoredGraph = msgspec.field(default_factory=StoredGraph)
    results: dict[str, _StoredRows] = {}
    inputs: dict[str, Inputs] = {}
    outside: dict[str, Outside] = {}
    outcome: Outcome | None = None
    first_size: int = 0  # when a dispatch first ran to its end


class Results:
    """Those of one query, by a key of 64 bits."""

    def __init__(self, stored: _StoredRows, terms: Terms, graph: DepGraph) -> None:
        self._terms, self._graph = terms, graph
        self._keys, self._nodes = ints_of(stored.keys, "Q"), ints_of(stored.nodes)
        self._starts, self._cells = ints_of(stored.starts), ints_of(stored.cells)
        self._rows = dict(zip(self._keys, range(len(self._keys)), strict=True))

    @property
    def size(self) -> int:
        return len(self._cells)

    def __contains__(self, key: int) -> bool:
        return key in self._rows

    def get(self, key: int, provider: Callable[[int], Iterable[Cell]]) -> "array[int]":
        """A provider may ask the rules, but no other stored query."""
        row = self._rows.get(key)
        if row is not None:
            return self._cells[self._starts[row] : self._starts[row + 1]]
        self._graph.reads = set()
        cells = array("i", [*map(self._number, provider(key))])
        self._rows[key] = len(self._keys)
        self._keys.append(key)
        self._nodes.append(self._graph.node())
        self._cells += cells
        self._starts.append(len(self._cells))
        return cells

    def drop(self, dirty: Mask) -> bool:
        """Whether there were any. Their cells stay until the results are stored."""
        keys = np.array(self._keys)[dirty[np.array(self._nodes)]].tolist()
        for key in keys:
            del self._rows[key]
        return bool(keys)

    def stored(self) -> _StoredRows:
        if len(self._rows) == len(self._keys):
            return _StoredRows(*[memoryview(each) for each in (self._keys, self._nodes, self._starts, self._cells)])
        kept, lengths = np.zeros(len(self._keys), np.bool_), np.diff(self._starts)
        kept[np.fromiter(self._rows.values(), np.int32, len(self._rows))] = True
        starts = np.append(0, lengths[kept].cumsum()).astype(np.int32)
        keys, nodes = (np.array(column)[kept].data for column in (self._keys, self._nodes))
        return _StoredRows(keys, nodes, starts.data, np.array(self._cells)[kept.repeat(lengths)].data)

    def _number(self, cell: Cell) -> int:
        if isinstance(cell, Ty):
            return self._terms.number(cell)
        return -1 if cell is None else self._terms.string(cell) if isinstance(cell, str) else cell


class QueryCache:
    def __init__(self, content: bytes | memoryview | None) -> None:
        stored = msgspec.msgpack.decode(content, type=_Stored) if content else _Stored()
        self.terms, self.graph, self.inputs = Terms(stored.terms), DepGraph(stored.graph), stored.inputs
        self._results = {name: Results(rows, self.terms, self.graph) for name, rows in stored.results.items()}
        self.outcome, self._first_size = stored.outcome, stored.first_size
        self.outside = stored.outside  # the rules name those targets on the way

    def results(self, query: str) -> Results:
        if query not in self._results:
            self._results[query] = Results(_StoredRows(), self.terms, self.graph)
        return self._results[query]

    def renew(self, groups: dict[str, Inputs]) -> None:
        """Drops what has read an input that is new, gone or another. Call it once, before any rule runs."""
        changed = [np.empty(0, np.uint64)]
        for group, inputs in groups.items():
            old, new = (
                [np.frombuffer(column, np.uint64) for column in (each.names, each.fingerprints)]
                for each in (self.inputs.get(group, Inputs()), inputs)
            )
            changed += [ours[0][~np.isin(ours[1], theirs[1])] for ours, theirs in ((old, new), (new, old))]
            self.inputs[group] = inputs
        if (dirty := self.graph.invalidate(np.concatenate(changed))) is not None:
            for results in self._results.values():
                if results.drop(dirty):
                    self.outcome = None

    def encoded(self, *, is_complete: bool) -> bytes:
        """Nothing, once it has doubled: most of it may then be about code that is gone."""
        size = len(self.terms.cells) + sum(each.size for each in self._results.values())
        first_size = self._first_size or (size if is_complete else 0)
        if first_size and size > 2 * first_size + _SLACK:
            return b""
        results = {name: each.stored() for name, each in self._results.items()}
        stored = _Stored(
            self.terms.stored(), self.graph.stored(), results, self.inputs, self.outside, self.outcome, first_size
        )
        return msgspec.msgpack.encode(stored)
