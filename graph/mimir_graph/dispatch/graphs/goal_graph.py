"""The part of the collector's findings that reach needs.

Most goals lead to no function, and most of the rest have one way on. Both kinds are taken out, and so is each instance
that then adds nothing to its function.
"""

from typing import NamedTuple

import numpy as np

from mimir_graph.dispatch.collector import Collector
from mimir_graph.dispatch.goals import LINKED, Mode
from mimir_graph.dispatch.graphs.evidence import Evidence
from mimir_graph.dispatch.providers import HANDED
from mimir_graph.dispatch.result import GoalEdges, Goals, Handed, Instances, Uses
from mimir_graph.room.blas import pattern
from mimir_graph.room.index import Ints, Mask, marked
from mimir_graph.room.kernels import reachable

_FIXED = np.arange(2)  # OPEN_ROOT and HANDED_ANYTHING keep their numbers


class GoalGraph(NamedTuple):
    goals: Goals
    edges: GoalEdges
    uses: Uses
    instances: Instances
    handed: Handed
    arguments: list[str]


def goal_graph(collector: Collector, found: Evidence, own_via: Ints) -> GoalGraph:
    possible = found.has_mode(Mode.POSSIBLE, Mode.BY_BOUNDS, Mode.POSSIBLE_REACH)
    possible |= found.has_dead_coercion & (found.guard < 0)
    edges = GoalEdges(found.source, found.target, found.via[found.target], possible, found.guard)
    edges = _only(edges, ~found.has_mode(Mode.LINK, Mode.POSSIBLE_LINK))
    widened = np.full(found.size, -1, np.int32)
    widened[list(collector.widened)] = [found.number(name) for name in collector.widened.values()]
    useful = _useful(edges, found.runs >= 0)
    edges = _only(edges, useful[edges.target])

    fixed = marked(np.append(edges.guard[edges.guard >= 0], _FIXED), found.size) | (widened >= 0)
    onward, carried = _shortcuts(edges, fixed)
    kept = (useful & (onward == np.arange(found.size))) | marked(_FIXED, found.size)
    numbers = np.append(np.where(kept, np.cumsum(kept) - 1, -1)[onward], -1).astype(np.int32)
    edges = _only(edges, kept[edges.source])
    via = np.where(edges.via >= 0, edges.via, carried[edges.target])
    edges = GoalEdges(numbers[edges.source], numbers[edges.target], via, edges.possible, numbers[edges.guard])

    goal = numbers[found.use_goal]
    needed = marked(found.use_instance[(goal >= 0) & (found.use_instance >= 0)], len(found.instances))
    instance = np.append(np.where(needed, np.cumsum(needed) - 1, -1), -1).astype(np.int32)
    rows, given = (np.flatnonzero((goal >= 0) & kind) for kind in (found.asked != HANDED, found.asked == HANDED))
    via = np.where(found.via >= 0, found.via, carried)[found.use_goal[rows]]
    via = np.where(via >= 0, via, own_via[found.asked[rows]])
    handed = np.full(np.count_nonzero(needed), -1, np.int32)
    handed[instance[found.use_instance[given]]] = goal[given]
    return GoalGraph(
        Goals(*(column[kept] for column in (found.runs, instance[found.instance_of], found.named_by(LINKED), widened))),
        edges,
        Uses(
            found.asked[rows],
            instance[found.use_instance[rows]],
            goal[rows],
            via.astype(np.int8),
            found.use_is_possible[rows],
        ),
        Instances(found.function[needed], found.as_root()[needed], handed),
        _handed(collector, found, numbers),
        [collector.terms.strings[text] for text in found.arguments[needed].tolist()],
    )


def _only(edges: GoalEdges, kept: Mask) -> GoalEdges:
    return GoalEdges._make(column[kept] for column in edges)


def _useful(edges: GoalEdges, is_target: Mask) -> Mask:
    """The goals that lead to a target, or to the guard of an edge that is useful."""
    backward = pattern(edges.target, edges.source, len(is_target), len(is_target))
    useful, seeds = np.zeros(len(is_target), np.bool_), np.flatnonzero(is_target)
    while len(seeds):
        useful |= reachable(backward, seeds, np.flatnonzero(useful))
        guards = edges.guard[useful[edges.target] & (edges.guard >= 0)]
        seeds = guards[~useful[guards]]
    return useful


def _shortcuts(edges: GoalEdges, fixed: Mask) -> tuple[Ints, Ints]:
    """For a goal with one plain edge, where such edges end and the first `via` on the way; for any other, itself."""
    size = len(fixed)
    only = (np.bincount(edges.source, minlength=size) == 1) & ~fixed
    plain = np.flatnonzero(only[edges.source] & ~edges.possible & (edges.guard < 0))
    onward, carried = np.arange(size), np.full(size, -1, np.int8)
    onward[edges.source[plain]], carried[edges.source[plain]] = edges.target[plain], edges.via[plain]
    for _ in range(size.bit_length()):
        onward, carried = onward[onward], np.where(carried >= 0, carried, carried[onward])
    return onward, carried


def _handed(collector: Collector, found: Evidence, numbers: Ints) -> Handed:
    rows = [(item, goal) for item, number in collector.handed if (goal := numbers.item(number)) >= 0]
    return Handed(
        np.array([found.number(item) for item, _ in rows], np.int32),
        np.array([goal for _, goal in rows], np.int32),
        np.array([collector.templates.signatures[item].is_thread_local for item, _ in rows], np.bool_),
    )
