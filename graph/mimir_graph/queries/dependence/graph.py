"""The graph of instances, with an edge from each item to each declaration that it depends on.

    item -> type, trait            it is in the item's signature, or among its locals
    item -> field, const, static   a site uses it
    item -> declaration, macro     its name is among the item's tokens
    item -> its impl or trait -> the impl's type and trait
    item -> its parent             if a macro made it, as the parent's tokens hold the invocation

`behaviour` adds what a type is made of. So a test depends on a const if it reaches a function that has a local whose
type has a field whose length is that const.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mimir_graph.call_graph import CallGraph, edges_between
from mimir_graph.facts import EDGE, TYPES, UNKNOWN, Flag
from mimir_graph.instances.graph import instance_graph
from mimir_graph.instances.roots import arrivals
from mimir_graph.queries.dependence.names import named, self_types
from mimir_graph.queries.dependence.runtime import with_runtime
from mimir_graph.queries.dependence.texts import made_by_macros, spelling
from mimir_graph.queries.support.backward import Backward
from mimir_graph.queries.support.routes import WAY, Relation
from mimir_graph.room.index import Index, Ints, Mask, each_with_each, marked
from mimir_graph.snapshot import Snapshot, per_snapshot
from mimir_wrapper.facts.kinds import EdgeKind, NodeKind

_RELATIONS = {
    EdgeKind.USES_TYPE: Relation.USES,
    EdgeKind.CASTS: Relation.USES,
    EdgeKind.IMPLEMENTS: Relation.IMPLEMENTS,
    EdgeKind.FOR_TYPE: Relation.FOR_TYPE,
}


class Dependence(NamedTuple):
    calls: CallGraph
    graph: CallGraph  # the edges of `calls`, and then the others
    guards_in: CallGraph | None = None  # where a root must reach a guard, if not in `calls`

    def dependents(self, snapshot: Snapshot, nodes: Ints, roots: Mask, *, of_impls: bool = True) -> Backward:
        """The roots that depend on one of `nodes`. With `of_impls`, a trait's method stands for its impls too."""
        edges = self.graph.entering.gather(nodes)[1]
        last = arrivals(snapshot, self.calls, nodes, as_callers=of_impls)[1]
        last = last.joined(self.graph.take(edges[edges >= len(self.calls.source)]))
        impls = snapshot.implementers.gather(nodes if of_impls else nodes[:0])[1]
        last = last.plus(impls, snapshot.nodes["implements"][impls], -1, WAY[Relation.IMPLEMENTS])
        return Backward(snapshot, self.graph, last, roots, self.guards_in or self.calls)


@per_snapshot
def uses(snapshot: Snapshot) -> Dependence:
    calls = instance_graph(snapshot).graph
    return Dependence(calls, calls.joined(_uses(snapshot, calls)))


@per_snapshot
def behaviour(snapshot: Snapshot) -> Dependence:
    """All that can change what a test does."""
    return _behaviour(snapshot, with_runtime(snapshot))


@per_snapshot
def of_whole_programs(snapshot: Snapshot) -> Dependence:
    """`behaviour` for roots that are handed nothing. Any of their code may start a program of the workspace.

    Such a root can run a closure only if it reaches the body around that, and an item of an impl only if it depends on
    the impl's type. That rules out many possible links, such as those among all futures behind a `dyn Future`.
    """
    calls, own = with_runtime(snapshot, any_launch=True), snapshot.has(Flag.DEFINED)
    node, dispatched = calls.node_of[calls.target], calls.node_of[calls.source] < 0
    is_closure = np.append(snapshot.of_kind(NodeKind.CLOSURE) & own, False)[node]
    types = np.append(np.where(own, self_types(snapshot)[snapshot.nodes["parent"]], -1), -1)[node]
    late = np.flatnonzero(dispatched & (types >= 0))
    # An edge has one guard, so these get a second half with the type as its own.
    ends, first, halves = np.unique(calls.target[late], return_index=True, return_inverse=True)
    target = calls.target.copy()
    target[late] = calls.size + halves
    second = edges_between(calls.size + np.arange(len(ends)), ends, guard=types[late[first]])
    calls = replace(calls, size=calls.size + len(ends), target=target).only(~(dispatched & is_closure))
    found = _behaviour(snapshot, calls.joined(CallGraph.of(calls.nodes, calls.size, [second])))
    return found._replace(guards_in=found.graph)


def _behaviour(snapshot: Snapshot, calls: CallGraph) -> Dependence:
    parents = snapshot.nodes["parent"]
    parts = np.flatnonzero(snapshot.of_kind(NodeKind.FIELD, NodeKind.VARIANT) & snapshot.has(Flag.DEFINED))
    graph = calls.joined(_uses(snapshot, calls)).plus(parents[parts], parts, -1, WAY[Relation.USES])
    # Code that we do not see can use these through the type, and no name of theirs need stand anywhere.
    of_outside = ~np.append(snapshot.has(Flag.DEFINED), True)[snapshot.nodes["implements"]]
    unnamed = snapshot.of_kind(NodeKind.TYPE_ALIAS) | (snapshot.of_kind(NodeKind.CONST) & of_outside)
    associated = np.flatnonzero(unnamed & np.append(snapshot.of_kind(NodeKind.IMPL), False)[parents])
    which, subjects = subjects_of_impls(snapshot, parents[associated])
    # Generic code names the trait's const.
    consts = np.flatnonzero(snapshot.of_kind(NodeKind.CONST) & ~of_outside & (snapshot.nodes["implements"] >= 0))
    graph = graph.plus(snapshot.nodes["implements"][consts], consts, -1, WAY[Relation.USES], possible=True)
    return Dependence(calls, graph.plus(subjects, associated[which], -1, WAY[Relation.USES]))


def subjects_of_impls(snapshot: Snapshot, impls: Ints) -> tuple[Ints, Ints]:
    """What all users of an impl depend on, after its place in `impls`: its type, or else all that its header names."""
    relations, defined = snapshot.facts.relations, snapshot.has(Flag.DEFINED)
    relations = relations.compress(defined[relations["target"]] & marked(impls, snapshot.size)[relations["source"]])
    own = relations["kind"] == EDGE[EdgeKind.FOR_TYPE]
    relations = relations.compress(own | ~marked(relations["source"][own], snapshot.size)[relations["source"]])
    which, rows = Index(relations["source"], snapshot.size).gather(impls)
    return which, relations["target"][rows]


def with_members(snapshot: Snapshot, nodes: Ints, holders: Mask | None = None) -> Ints:
    """The nodes and all inside them. By default, only a type's variants and fields, and a trait's items."""
    holders = snapshot.of_kind(*TYPES, NodeKind.VARIANT, NodeKind.TRAIT) if holders is None else holders
    layers = [nodes]
    while len(layers[-1]):
        layers.append(snapshot.children.gather(layers[-1][holders[layers[-1]]])[1])
    return np.concatenate(layers)


def _uses(snapshot: Snapshot, calls: CallGraph) -> CallGraph:
    sites, relations, parents = snapshot.sites, snapshot.facts.relations, snapshot.nodes["parent"]
    known = np.append(snapshot.kinds != UNKNOWN, False)
    data = np.append(snapshot.of_kind(NodeKind.FIELD, NodeKind.CONST, NodeKind.STATIC), False)
    used = np.flatnonzero(data[sites["target"]] & known[sites["source"]] & (sites["how"] >= 0))
    ways = np.zeros(len(EDGE), np.int8)
    ways[[EDGE[kind] for kind in _RELATIONS]] = [WAY[relation] for relation in _RELATIONS.values()]
    is_main = snapshot.of_kind(NodeKind.CRATE)[relations["source"]]
    relations = relations.compress(known[relations["source"]] & known[relations["target"]] & ~is_main)
    # A body does not run the function around it.
    in_module = np.append(snapshot.of_kind(NodeKind.MODULE, NodeKind.CRATE), False)[parents]
    associated = np.append(snapshot.of_kind(NodeKind.IMPL, NodeKind.TRAIT), False)[parents]
    members = np.flatnonzero((associated | (in_module & made_by_macros(snapshot))) & snapshot.has(Flag.READ))
    names, casts = named(snapshot), relations.compress(relations["kind"] == EDGE[EdgeKind.CASTS])
    casting, variants = snapshot.children.gather(casts["target"])
    # The names in a file that `include!` puts into a body are the crate's.
    including, crates = each_with_each(spelling(snapshot, "include!"), np.flatnonzero(snapshot.of_kind(NodeKind.CRATE)))
    return (
        calls.take(used[:0])
        .plus(sites["source"][used], sites["target"][used], used, sites["how"][used])
        .plus(relations["source"], relations["target"], -1, ways[relations["kind"]])
        .plus(casts["source"][casting], variants, -1, WAY[Relation.USES])
        .plus(members, parents[members], -1, WAY[Relation.MEMBER])
        .plus(names.source, names.target, -1, WAY[Relation.USES], possible=names.possible)
        .plus(including, crates, -1, WAY[Relation.USES], possible=True)
    )
