"""The functions of the workspace that a function can lead to, or that can lead to it."""

from collections.abc import Sequence

import numpy as np

from mimir_graph.facts import CALLERS
from mimir_graph.links import links_into, links_out_of
from mimir_graph.results import MAX_ITEMS, Answer, Direction, Reached, Symbol
from mimir_graph.room.index import Ints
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
    from mimir_graph.room.edges import EdgeClass, room
    from mimir_graph.room.kernels import depths

    nodes = snapshot.subjects(symbols, CALLERS, "a function")
    backward = direction == Direction.BACKWARD
    links = links_into(snapshot, nodes) if backward else links_out_of(snapshot, nodes)
    seeds = links.body if backward else links.target

    def walk(seeds: Ints, *free: EdgeClass) -> Ints:
        calls, rest = (room(snapshot).matrix(*kinds, transposed=backward) for kinds in ((EdgeClass.CALL,), free))
        return np.where(snapshot.functions, depths(calls, rest, seeds, depth)[: snapshot.size], 0)

    if not len(seeds):
        return Answer((), 0)
    sure, every = walk(seeds[~links.possible], EdgeClass.FREE), walk(seeds, EdgeClass.FREE, EdgeClass.POSSIBLE)
    found = np.flatnonzero(every if possible else sure)
    levels = np.where(sure > 0, sure, every)
    listed = found[snapshot.in_reading_order(found, sure[found] == 0, levels[found])][: min(limit, MAX_ITEMS)]
    items = map(Reached, snapshot.symbols(listed), levels[listed].tolist(), (sure[listed] > 0).tolist())
    return Answer(tuple(items), len(found), int(np.count_nonzero(every) - np.count_nonzero(sure)))
