"""The gaps that an answer depends on. With one, what the answer leaves out may still be there.

A search forward meets the gaps that lie in the functions that it reaches. A search backward meets those that may use
one of them. A search from here to there needs both. All follow possible links, and an index with no gap costs nothing.
"""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Concatenate, ParamSpec

import numpy as np

from mimir_graph.facts import CALLERS, Flag
from mimir_graph.queries.fields import writing_sites
from mimir_graph.queries.reach import reach
from mimir_graph.queries.support.gaps import (
    Gap,
    all_gaps,
    reads_on_demand,
    tests_left_out,
    unreached_bodies,
    unreached_users,
)
from mimir_graph.results import Direction, Symbol
from mimir_graph.room.index import Ints, Mask, marked
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts.kinds import NodeKind

Gaps = tuple[Gap, ...]
Arguments = ParamSpec("Arguments")


def _if_any(
    find: Callable[Concatenate[Snapshot, Arguments], Gaps],
) -> Callable[Concatenate[Snapshot, Arguments], Gaps]:
    @wraps(find)
    def guarded(snapshot: Snapshot, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Gaps:
        return find(snapshot, *args, **kwargs) if all_gaps(snapshot) else ()

    return guarded


def of_bodies(snapshot: Snapshot, symbols: Sequence[Symbol]) -> Gaps:
    """For what these functions themselves call and hold."""
    return _not_read(snapshot, symbols) or _in_bodies(snapshot, symbols)


def of_users(snapshot: Snapshot, symbols: Sequence[Symbol]) -> Gaps:
    """For the callers of these functions, or the users of these fields."""
    unread = unreached_users(snapshot, _nodes(snapshot, symbols)) if reads_on_demand(snapshot) else ()
    return (*unread, *_among_users(snapshot, symbols))


def of_reach(snapshot: Snapshot, symbols: Sequence[Symbol], direction: Direction, depth: int | None = None) -> Gaps:
    unread = _not_read(snapshot, symbols) if direction == Direction.FORWARD else ()
    return unread or _in_reach(snapshot, symbols, direction, depth)


def of_path(snapshot: Snapshot, start: Sequence[Symbol], end: Sequence[Symbol]) -> Gaps:
    return _not_read(snapshot, start) or _on_path(snapshot, start, end)


def of_neighbourhood(snapshot: Snapshot, symbols: Sequence[Symbol]) -> Gaps:
    """For the picture of the calls around these functions, which is taken to meet every gap."""
    return (*_not_read(snapshot, symbols), *unreached_users(snapshot, _nodes(snapshot, symbols)), *all_gaps(snapshot))


def _not_read(snapshot: Snapshot, symbols: Sequence[Symbol]) -> Gaps:
    return unreached_bodies(snapshot, _nodes(snapshot, symbols)) if reads_on_demand(snapshot) else ()


@_if_any
def _in_bodies(snapshot: Snapshot, symbols: Sequence[Symbol]) -> Gaps:
    bodies = marked(snapshot.owners[_nodes(snapshot, symbols)], snapshot.size)
    return tuple(gap for gap in all_gaps(snapshot) if gap.lies_in(bodies))


@_if_any
def _among_users(snapshot: Snapshot, symbols: Sequence[Symbol]) -> Gaps:
    used = marked(_nodes(snapshot, symbols), snapshot.size)
    return tuple(gap for gap in all_gaps(snapshot) if gap.may_use(used))


@_if_any
def _in_reach(snapshot: Snapshot, symbols: Sequence[Symbol], direction: Direction, depth: int | None) -> Gaps:
    # The functions at the greatest depth are listed, but not searched.
    searched = _reached(snapshot, _nodes(snapshot, symbols), direction, depth and depth - 1)
    meets = Gap.lies_in if direction == Direction.FORWARD else Gap.may_use
    return tuple(gap for gap in all_gaps(snapshot) if meets(gap, searched))


@_if_any
def _on_path(snapshot: Snapshot, start: Sequence[Symbol], end: Sequence[Symbol]) -> Gaps:
    before = _reached(snapshot, _nodes(snapshot, start), Direction.FORWARD)
    after = _reached(snapshot, _with_accessors(snapshot, _nodes(snapshot, end)), Direction.BACKWARD)
    return tuple(gap for gap in all_gaps(snapshot) if gap.lies_in(before) and gap.may_use(after))


def of_tests(snapshot: Snapshot, symbols: Sequence[Symbol]) -> Gaps:
    from mimir_graph.queries.tests import tests

    if not (all_gaps(snapshot) or tests_left_out(snapshot)):
        return ()
    after = _reached(snapshot, _nodes(snapshot, symbols), Direction.BACKWARD)
    met = tuple(gap for gap in all_gaps(snapshot) if gap.may_use(after))
    holders = snapshot.symbols(np.concatenate([np.empty(0, np.int64), *(gap.holders for gap in met)]))
    is_tested = bool(holders) and tests(snapshot, holders, limit=0, own=True).found.total > 0
    return (*(met if is_tested else ()), *(gap for gap in tests_left_out(snapshot) if gap.may_use(after)))


def of_impact(snapshot: Snapshot, symbols: Sequence[Symbol]) -> Gaps:
    from mimir_graph.queries.impact import impact

    if not (all_gaps(snapshot) or tests_left_out(snapshot)):
        return ()
    found, changed = impact(snapshot, symbols).found, _nodes(snapshot, symbols)
    affected = marked(_nodes(snapshot, [item.symbol for item in found.items]), snapshot.size)
    affected[np.append(changed, snapshot.children.gather(changed)[1])] = True
    affected |= found.total > len(found.items)
    return tuple(gap for gap in (*all_gaps(snapshot), *tests_left_out(snapshot)) if gap.may_use(affected))


@_if_any
def of_rule(snapshot: Snapshot, starts: Ints, sinks: Ints, gates: Ints) -> Gaps:
    """Those that an entry reaches, and that may lead on to a sink, both without passing a gate."""
    # GraphBLAS takes a third of a second to load, which the first lenses should not wait for.
    from mimir_graph.room.edges import EdgeClass, room
    from mimir_graph.room.kernels import reachable

    walls = np.append(gates, np.flatnonzero(snapshot.has(Flag.TEST) & snapshot.has(Flag.DEFINED)))
    sinks = _with_accessors(snapshot, sinks)
    links = EdgeClass.CALL, EdgeClass.FREE, EdgeClass.POSSIBLE
    before = reachable(room(snapshot).matrix(*links), starts, walls)
    after = reachable(room(snapshot).matrix(*links, transposed=True), sinks, walls)
    return tuple(gap for gap in all_gaps(snapshot) if gap.lies_in(before) and gap.may_use(after))


def _reached(snapshot: Snapshot, nodes: Ints, direction: Direction, depth: int | None = None) -> Mask:
    """The nodes and what `reach` lists for them. It lists only the workspace's functions, so any other body counts."""
    searched = marked(np.append(nodes, snapshot.owners[nodes]), snapshot.size)
    bodies = snapshot.of_kind(*CALLERS)
    if depth == 0 or not bodies[nodes].any():
        return searched
    found = reach(snapshot, snapshot.symbols(nodes[bodies[nodes]]), direction, depth=depth, possible=True)
    searched[_nodes(snapshot, [item.symbol for item in found.items])] = True
    unlisted = bodies & ~snapshot.functions & ~snapshot.of_kind(NodeKind.CLOSURE)
    return searched | unlisted | (found.total > len(found.items))


def _with_accessors(snapshot: Snapshot, nodes: Ints) -> Ints:
    """With the functions that write the fields among them, or touch the tables."""
    touching = snapshot.sites_by_target.gather(nodes[snapshot.of_kind(NodeKind.TABLE)[nodes]])[1]
    return np.append(nodes, snapshot.sites["source"][np.append(writing_sites(snapshot, nodes), touching)])


def _nodes(snapshot: Snapshot, symbols: Sequence[Symbol]) -> Ints:
    return np.array([node for symbol in symbols if (node := snapshot.node(symbol.id)) is not None], np.int64)
