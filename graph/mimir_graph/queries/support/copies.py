"""A file that several crates compile, such as `tests/common/mod.rs`, gives each of its items one node in each."""

import numpy as np

from mimir_graph.facts import CALLERS, Flag
from mimir_graph.queries.support.meanings import label_keys
from mimir_graph.room.index import Ints
from mimir_graph.snapshot import Snapshot, per_snapshot
from mimir_wrapper.facts.kinds import NodeKind


@per_snapshot
def representatives(snapshot: Snapshot) -> Ints:
    """For each node, the one of its copies that stands for all: one outside tests, if there is one."""
    nodes = np.flatnonzero(snapshot.of_kind(*CALLERS - {NodeKind.CLOSURE}) & snapshot.has(Flag.DEFINED))
    rows = snapshot.nodes.take(nodes)
    place = [rows["text"], rows["name"][:, 0], rows["name"][:, 1], label_keys(snapshot)[nodes]]
    # One invocation of a macro can make several items with one label, and those of one unit are not copies.
    rank = _first_alike([*place, rows["unit"]], nodes)[1]
    chosen = np.arange(snapshot.size)
    chosen[nodes] = nodes[_first_alike([*place, rank], rows["flags"] & Flag.TEST.value)[0]]
    return chosen


def _first_alike(columns: list[np.ndarray], by: Ints) -> tuple[Ints, Ints]:
    """For each row: the first, in the order of `by`, that has the same values; and how many such come before it."""
    order, places = np.lexsort((by, *columns)), np.arange(len(by))
    differs = np.any([column[order][1:] != column[order][:-1] for column in columns], axis=0)
    starts = np.maximum.accumulate(np.where(np.append(True, differs)[: len(by)], places, 0))
    first, rank = np.empty((2, len(by)), np.int64)
    first[order], rank[order] = order[starts], places - starts
    return first, rank
