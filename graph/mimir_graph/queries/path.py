"""Why one function can lead to another, to a write of a field, or to a table."""

from collections.abc import Sequence

import numpy as np

from mimir_graph.facts import CALLERS
from mimir_graph.instances.roots import arrivals
from mimir_graph.links import joined
from mimir_graph.queries.dependence.runtime import with_runtime
from mimir_graph.queries.fields import writing_sites
from mimir_graph.queries.support.backward import Backward
from mimir_graph.queries.support.routes import Path, edges_of_links, links_of_sites
from mimir_graph.queries.tables import touching
from mimir_graph.results import Symbol
from mimir_graph.room.index import marked
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts.kinds import NodeKind

ENDS = CALLERS | {NodeKind.FIELD, NodeKind.TABLE}


def path(snapshot: Snapshot, start: Sequence[Symbol], end: Sequence[Symbol], *, possible: bool = True) -> Path:
    """Empty if there is none. Even if it may use possible links, it does so only when there is no other way."""
    starts = snapshot.subjects(start, CALLERS, "a function")
    ends = snapshot.subjects(end, ENDS, "a function, a field or a table")
    graph = with_runtime(snapshot)
    data = joined(links_of_sites(snapshot, writing_sites(snapshot, ends)), touching(snapshot, ends))
    last = arrivals(snapshot, graph, ends)[1].joined(edges_of_links(graph, data))
    routes = Backward(snapshot, graph, last, marked(starts, snapshot.size))
    if not (routes.reached if possible else routes.evidenced)[starts].any():
        return ()
    return routes.path(int(starts[np.argmin(routes.costs[starts])]))
