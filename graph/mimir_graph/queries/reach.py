"""The functions of the workspace that a function can lead to, or that can lead to it."""

from collections.abc import Sequence

import numpy as np

from mimir_graph.facts import CALLERS
from mimir_graph.instances.graph import instance_graph
from mimir_graph.instances.roots import arrivals
from mimir_graph.results import MAX_ITEMS, Answer, Direction, Reached, Symbol
from mimir_graph.snapshot import Snapshot


def reach(
    snapshot: Snapshot,
    symbols: Sequence[Symbol],
    direction: Direction,
    *,
    depth: int | None = None,
    limit: int = MAX_ITEMS,
    possible: bool = False,
) -> Answer[Reached]:
    """Depth 1 is the callees or the callers. The start is an item only if it is on a cycle."""
    # GraphBLAS takes a third of a second to load, which the first lenses should not wait for.
    from mimir_graph.queries.support.backward import Backward
    from mimir_graph.queries.support.forward import Forward

    nodes = snapshot.subjects(symbols, CALLERS, "a function")
    if direction == Direction.BACKWARD:
        graph = instance_graph(snapshot).graph
        back = Backward(snapshot, graph, arrivals(snapshot, graph, nodes)[1], snapshot.functions, nearest=True)
        within = back.reached & (back.depths <= (depth or snapshot.size))
        sure, every, widened = back.depths * (within & back.evidenced), back.depths * within, back.widened
    else:
        ahead = Forward(snapshot, nodes)
        sure, every = (ahead.depths(depth, possible=wide) * snapshot.functions for wide in (False, True))
        widened = ahead.widened
    found = np.flatnonzero(every if possible else sure)
    levels = np.where(sure > 0, sure, every)
    listed = found[snapshot.in_reading_order(found, sure[found] == 0, levels[found])][: min(limit, MAX_ITEMS)]
    items = map(Reached, snapshot.symbols(listed), levels[listed].tolist(), (sure[listed] > 0).tolist())
    return Answer(tuple(items), len(found), int(np.count_nonzero(every) - np.count_nonzero(sure)), widened)
