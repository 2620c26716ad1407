"""Where a root starts in the graph of instances, and where a function is arrived at."""

from typing import NamedTuple

import numpy as np

from mimir_graph.call_graph import CallGraph
from mimir_graph.dispatch.result import NO_ROOT, POSSIBLE_ROOT
from mimir_graph.facts import KIND, Flag
from mimir_graph.instances.graph import instance_graph
from mimir_graph.links import open_links
from mimir_graph.room.index import Ints, Mask, marked
from mimir_graph.snapshot import Snapshot, per_snapshot
from mimir_wrapper.facts.kinds import NodeKind


class Seeds(NamedTuple):
    which: Ints  # the place of the root among those asked about
    vertex: Ints
    possible: Mask

    def only(self, rows: Mask) -> "Seeds":
        return Seeds._make(column[rows] for column in self)


def bodies_of(snapshot: Snapshot, roots: Ints) -> Seeds:
    """The node itself, and for a generic function the instances that its parameters range over."""
    found = instance_graph(snapshot)
    which, rows = found.bodies_of.gather(roots)
    kept = found.as_root[rows] != NO_ROOT
    return Seeds(
        np.append(np.arange(len(roots)), which[kept]),
        np.append(roots, snapshot.size + rows[kept]),
        np.append(np.zeros(len(roots), np.bool_), found.as_root[rows[kept]] == POSSIBLE_ROOT),
    )


def seeds_of(snapshot: Snapshot, roots: Ints) -> Seeds:
    """Its bodies, and the guards that hold from the start: what it is linked with, and what it can be handed."""
    found, bodies, each = instance_graph(snapshot), bodies_of(snapshot, roots), np.arange(len(roots))
    is_open, certain = ~starts_program(snapshot)[roots], np.zeros(len(roots), np.bool_)
    in_closure = snapshot.kinds[roots] == KIND[NodeKind.CLOSURE]
    groups = [
        bodies,
        bodies._replace(vertex=found.handed[bodies.vertex]),
        Seeds(each, np.where(is_open, found.any_program[roots], found.own_program[roots]), certain),
        Seeds(each, np.where(is_open, found.open_root, -1), certain),
        Seeds(each, np.where(in_closure, found.handed_anything, -1), certain),
    ]
    seeds = Seeds._make(np.concatenate(columns) for columns in zip(*groups, strict=True))
    return seeds.only(seeds.vertex >= 0)


def arrivals(snapshot: Snapshot, graph: CallGraph, nodes: Ints, *, as_callers: bool = True) -> tuple[Ints, CallGraph]:
    """The edges by which the nodes come to run, and before them the place in `nodes` that each answers for.

    `as_callers` adds, for a trait's method, the edges to its impls and the sites that name it.
    """
    which, ends = np.arange(len(nodes)), nodes
    if as_callers:
        methods, impls = snapshot.implementers.gather(nodes)
        which, ends = np.append(which, methods), np.append(ends, impls)
    owners, rows = instance_graph(snapshot).bodies_of.gather(ends)
    start, edges = graph.entering.gather(np.append(ends, snapshot.size + rows))
    outer = (graph.site[edges] >= 0) | (graph.node_of[graph.source[edges]] < 0)  # not from its own instance or parent
    which, found = np.append(which, which[owners])[start[outer]], graph.take(edges[outer])
    declared = np.flatnonzero(snapshot.kinds[nodes] == KIND[NodeKind.TRAIT_METHOD]) if as_callers else nodes[:0]
    named = open_links(snapshot, *snapshot.sites_by_target.gather(nodes[declared]))
    return np.append(which, declared[named.which]), found.plus(named.body, named.target, named.site, named.via)


@per_snapshot
def starts_program(snapshot: Snapshot) -> Mask:
    """Tests and `main`s. Nothing of the workspace runs before them, so they are handed nothing."""
    entries = np.flatnonzero(snapshot.has(Flag.ENTRY) & snapshot.functions)
    mains = entries[np.array([name == "main" for name in snapshot.column("name", entries)], np.bool_)]
    return marked(mains, snapshot.size) | (snapshot.has(Flag.TEST_CASE) & snapshot.functions)
