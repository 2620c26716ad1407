"""A trace's counts, for the code as it is now.

A function is found by its moniker, whatever its package's version. One that has moved to another module is found by its
label and its exact hash. If that hash has changed, the function is *stale*: it keeps its counts, and its sites do not.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from mimir_graph.facts import CALLERS, keys_of
from mimir_graph.results import Span, Symbol
from mimir_graph.room.index import Ints, Mask, marked
from mimir_graph.snapshot import Snapshot, per_snapshot
from mimir_graph.trace.sites import site_spans
from mimir_graph.trace.stored import Trace
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts.run import Sample


class Count(NamedTuple):
    calls: int
    stale: bool


@dataclass
class Weight:
    """The calls from one function to another."""

    stale: bool = False  # the caller is
    placed: Counter[Span] = field(default_factory=Counter)
    unplaced: int = 0

    @property
    def calls(self) -> int:
        return self.placed.total() + self.unplaced

    def at(self, span: Span) -> int | None:
        return None if self.stale or self.unplaced else self.placed[span]


class _Join(NamedTuple):
    nodes: Ints  # of each row, or -1
    rows: Ints  # of each node, or -1
    calls: Ints
    stale: Mask


class Ran:
    def __init__(self, snapshot: Snapshot, trace: Trace) -> None:
        self.snapshot, self.trace = snapshot, trace
        self._nodes, self._rows, self.calls, self.stale = _join(snapshot, trace)

    @property
    def known(self) -> Mask:
        """The nodes that existed when the trace was recorded."""
        return self._rows >= 0

    def nodes(self, symbols: Sequence[Symbol]) -> Ints:
        return self.snapshot.subjects(symbols, CALLERS, "a function")

    def with_impls(self, symbols: Sequence[Symbol]) -> Ints:
        """A trait's method stands for its impls too, as it does among callers."""
        nodes = self.nodes(symbols)
        return np.union1d(nodes, self.snapshot.implementers.gather(nodes)[1])

    def count(self, nodes: Ints) -> Count | None:
        """None if the trace knows none of them."""
        nodes = nodes[self._rows[nodes] >= 0]
        return Count(int(self.calls[nodes].sum()), bool(self.stale[nodes].any())) if len(nodes) else None

    def samples(self, nodes: Ints) -> list[Sample]:
        return list(dict.fromkeys(sample for row in self._rows_of(nodes) for sample in self.trace.samples(row)))

    def tests(self, nodes: Ints) -> Ints:
        rows = {test for row in self._rows_of(nodes) for test in self.trace.table["tests"][row].as_py()}
        tests = self._nodes[sorted(rows)]
        return np.asarray(tests[tests >= 0])

    def weights_into(self, nodes: Ints) -> dict[int, Weight]:
        """By caller."""
        weights: dict[int, Weight] = {}
        for arc in (arc for row in self._rows_of(nodes) for arc in self.trace.arcs(row)):
            if arc.caller is not None and (caller := self._nodes.item(arc.caller)) >= 0:
                weight = weights.setdefault(caller, Weight(self.stale.item(caller)))
                if arc.site and not weight.stale and (span := site_spans(self.snapshot, caller).get(arc.site)):
                    weight.placed[span] += arc.calls
                else:
                    weight.unplaced += arc.calls
        return weights

    def weight(self, callers: Ints, into: dict[int, Weight]) -> Weight | None:
        """Of several callers together, from what `weights_into` gave. None if the trace knows none of them."""
        callers = np.unique(self.snapshot.owners[callers])
        if (count := self.count(callers)) is None:
            return None
        own = [into[caller] for caller in callers.tolist() if caller in into]
        placed = sum((each.placed for each in own), Counter[Span]())
        return Weight(count.stale, placed, sum(each.unplaced for each in own))

    def _rows_of(self, nodes: Ints) -> list[int]:
        return [row for row in self._rows[nodes].tolist() if row >= 0]


@per_snapshot
def _join(snapshot: Snapshot, trace: Trace) -> _Join:
    table = trace.table
    nodes = snapshot.nodes_by_key(keys_of(table["id"].combine_chunks()))
    versions = {stats.package: stats.version for stats in snapshot.members}
    for row in np.flatnonzero(nodes < 0).tolist():
        package, _, descriptors = moniker.split(trace.ids[row])
        nodes[row] = _node(snapshot, f"{moniker.SCHEME}{package} {versions.get(package)} {descriptors}")
    if (nodes < 0).any():
        _find_moved(snapshot, trace, nodes)
    found = np.flatnonzero(nodes >= 0)
    join = _Join(nodes, np.full(snapshot.size, -1), np.zeros(snapshot.size, np.int64), np.zeros(snapshot.size, bool))
    join.rows[nodes[found]], join.calls[nodes[found]] = found, table["calls"].to_numpy()[found]
    join.stale[nodes[found]] = table["code"].to_numpy()[found] != snapshot.nodes["code"][snapshot.owners[nodes[found]]]
    return join


def _find_moved(snapshot: Snapshot, trace: Trace, nodes: Ints) -> None:
    """Fills in `nodes` where one function has gone, and one with its label and its code has come."""
    lost = np.flatnonzero(nodes < 0)
    rows = dict(zip(lost.tolist(), trace.table.select(["label", "code", "owner"]).take(lost).to_pylist(), strict=True))
    new = np.flatnonzero(snapshot.functions & ~marked(nodes[nodes >= 0], snapshot.size))
    gone, come = defaultdict(list), defaultdict(list)
    for number, row in rows.items():
        if row["owner"] == number:
            gone[row["label"], row["code"]].append(number)
    for node, label in zip(new.tolist(), snapshot.column("label", new), strict=True):
        come[label, snapshot.nodes["code"].item(node)].append(node)
    for key, numbers in gone.items():
        if len(numbers) == len(come[key]) == 1:
            nodes[numbers[0]] = come[key][0]
    for number, row in rows.items():
        if row["owner"] != number and (owner := nodes.item(row["owner"])) >= 0:
            inner = trace.ids[number].removeprefix(trace.ids[row["owner"]])
            nodes[number] = _node(snapshot, snapshot.symbol(owner).id + inner)


def _node(snapshot: Snapshot, key: str) -> int:
    return -1 if (node := snapshot.node(key)) is None else node
