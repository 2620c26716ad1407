"""What a change to a function, type, trait or field can affect.

A thing is affected when it calls, names, reads or writes something that is, has such a type in its signature or among
its locals, or belongs to an impl of such a trait or for such a type.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mimir_graph.call_graph import CallGraph
from mimir_graph.facts import CALLERS, EDGE, TYPES, UNKNOWN, Flag
from mimir_graph.instances.graph import instance_graph
from mimir_graph.instances.roots import arrivals
from mimir_graph.queries.support.backward import Backward
from mimir_graph.queries.support.routes import WAY, Relation, Witnessed
from mimir_graph.results import MAX_ITEMS, Answer, Symbol
from mimir_graph.room.index import Ints, marked
from mimir_graph.snapshot import Snapshot, per_snapshot
from mimir_wrapper.facts.kinds import EdgeKind, NodeKind

SUBJECTS = CALLERS | TYPES | {NodeKind.TRAIT, NodeKind.FIELD, NodeKind.VARIANT}
_LISTED = (SUBJECTS | {NodeKind.TYPE_ALIAS}) - {NodeKind.CLOSURE}
_RELATIONS = {
    EdgeKind.USES_TYPE: Relation.USES,
    EdgeKind.IMPLEMENTS: Relation.IMPLEMENTS,
    EdgeKind.FOR_TYPE: Relation.FOR_TYPE,
}


class CrateImpact(NamedTuple):
    crate: str
    evidenced: int
    possible: int


class Impact(NamedTuple):
    found: Answer[Witnessed]
    crate_of: dict[str, str]  # for the moniker of each item
    crates: tuple[CrateImpact, ...]  # of all that were found, whatever the limit


def impact(snapshot: Snapshot, symbols: Sequence[Symbol], *, limit: int = MAX_ITEMS) -> Impact:
    changed = _with_members(snapshot, snapshot.subjects(symbols, SUBJECTS, "a function, type, trait or field"))
    calls, graph = instance_graph(snapshot).graph, _dependencies(snapshot)
    edges, impls = graph.entering.gather(changed)[1], snapshot.implementers.gather(changed)[1]
    last = arrivals(snapshot, calls, changed)[1].joined(graph.take(edges[edges >= len(calls.source)]))
    last = last.plus(impls, snapshot.nodes["implements"][impls], -1, WAY[Relation.IMPLEMENTS])
    listed = snapshot.of_kind(*_LISTED) & snapshot.has(Flag.DEFINED) & ~marked(changed, snapshot.size)
    routes = Backward(snapshot, graph, last, listed, calls)

    wanted = routes.reached
    found = routes.answer(wanted, limit)
    names = [_crate(snapshot, unit) for unit in range(len(snapshot.units))]
    sure, every = (
        Counter(names[unit] for unit in snapshot.nodes["unit"][nodes].tolist())
        for nodes in (wanted & routes.evidenced, wanted)
    )
    crates = (CrateImpact(name, sure[name], count - sure[name]) for name, count in every.items())
    crate_of = {item.symbol.id: names[snapshot.nodes["unit"][snapshot.node(item.symbol.id)]] for item in found.items}
    return Impact(found, crate_of, tuple(sorted(crates, key=lambda crate: (-crate.evidenced, crate.crate))))


def _crate(snapshot: Snapshot, unit: int) -> str:
    stats = snapshot.units[unit]
    return stats.crate if stats.kind in ("lib", "proc-macro") else f"{stats.crate} ({stats.kind} of {stats.package})"


def _with_members(snapshot: Snapshot, nodes: Ints) -> Ints:
    """A type with its variants and fields, and a trait with its items."""
    holders = snapshot.of_kind(*TYPES, NodeKind.VARIANT, NodeKind.TRAIT)
    layers = [nodes]
    while len(layers[-1]):
        layers.append(snapshot.children.gather(layers[-1][holders[layers[-1]]])[1])
    return np.concatenate(layers)


@per_snapshot
def _dependencies(snapshot: Snapshot) -> CallGraph:
    """The graph of instances, and after its edges those from each thing to what else it depends on."""
    graph, sites, relations = instance_graph(snapshot).graph, snapshot.sites, snapshot.facts.relations
    known = np.append(snapshot.kinds != UNKNOWN, False)
    data = np.append(snapshot.of_kind(NodeKind.FIELD, NodeKind.CONST, NodeKind.STATIC), False)
    uses = np.flatnonzero(data[sites["target"]] & known[sites["source"]] & (sites["how"] >= 0))
    ways = np.zeros(len(EDGE), np.int8)
    ways[[EDGE[kind] for kind in _RELATIONS]] = [WAY[relation] for relation in _RELATIONS.values()]
    relations = relations.compress(known[relations["source"]] & known[relations["target"]])
    parents = snapshot.nodes["parent"]
    members = np.flatnonzero(np.append(snapshot.of_kind(NodeKind.IMPL), False)[parents] & known[:-1])
    return (
        graph.plus(sites["source"][uses], sites["target"][uses], uses, sites["how"][uses])
        .plus(relations["source"], relations["target"], -1, ways[relations["kind"]])
        .plus(members, parents[members], -1, WAY[Relation.MEMBER])
    )
