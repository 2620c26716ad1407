"""The room of a snapshot: its edges by kind, as matrices over the vertices of its call graph."""

from enum import Enum, auto
from functools import partial

import numpy as np

from mimir_graph.facts import EDGE, Rows
from mimir_graph.room.index import Ints, Mask
from mimir_graph.room.matrices import Edges, Room
from mimir_graph.snapshot import Snapshot, per_snapshot
from mimir_wrapper.facts.kinds import EdgeKind


class EdgeClass(Enum):
    """The three kinds of edge in the call graph, and the edge from an impl's item to the trait's."""

    CALL = auto()
    FREE = auto()
    POSSIBLE = auto()
    DECLARED = auto()


@per_snapshot
def room(snapshot: Snapshot) -> Room:
    graph, facts = snapshot.call_graph, snapshot.facts

    def steps(edges: Mask) -> tuple[Ints, Ints]:
        return graph.source[edges], graph.target[edges]

    def column(name: str) -> tuple[Ints, Ints]:
        nodes = np.flatnonzero(facts.nodes[name] >= 0)
        return nodes, facts.nodes[name][nodes]

    kinds: dict[object, Edges] = {
        EdgeClass.CALL: lambda: steps(graph.site >= 0),
        EdgeClass.FREE: lambda: steps((graph.site < 0) & ~graph.possible),
        EdgeClass.POSSIBLE: lambda: steps(graph.possible),
        EdgeClass.DECLARED: lambda: column("implements"),
        EdgeKind.CONTAINS: lambda: column("parent")[::-1],
    }
    for kind in (EdgeKind.IMPLEMENTS, EdgeKind.FOR_TYPE, EdgeKind.USES_TYPE):
        kinds[kind] = partial(edges_of_kind, facts.relations, kind)
    for kind in (EdgeKind.CALLS, EdgeKind.REFERS_FN, EdgeKind.READS_FIELD, EdgeKind.WRITES_FIELD):
        kinds[kind] = partial(edges_of_kind, facts.sites, kind)
    return Room(graph.size, kinds)


def edges_of_kind(rows: Rows, kind: EdgeKind) -> tuple[Ints, Ints]:
    kept = (rows["kind"] == EDGE[kind]) & (rows["target"] >= 0)
    return rows["source"][kept], rows["target"][kept]
