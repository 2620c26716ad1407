"""What each item needs in order to compile and to behave as it does.

An item needs what it calls, what it names and the item around it. Nothing names an impl of a trait, so those follow the
rules of rustc's `dead_code` lint, as edges that hold only once a second vertex is reached too:

    dyn or generic call -> impl's item    if the impl's type is needed: no value of another can exist
    trait -> impl                         if the impl's type is needed
    impl -> its item                      if the trait's item is needed, and the impl cannot do without it

What a macro made cannot be deleted by itself. It stays for as long as its parent does, or the type under its derive.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from mimir_graph.facts import KIND, TYPES, UNKNOWN, Flag
from mimir_graph.queries.dependence.names import implemented_traits, named, self_types
from mimir_graph.queries.dependence.texts import made_by_macros, spelling, with_text
from mimir_graph.room.blas import pattern
from mimir_graph.room.index import Ints, Mask, least_by_key, marked
from mimir_graph.room.kernels import Guarded, closure
from mimir_graph.snapshot import Snapshot, per_snapshot
from mimir_wrapper.facts.kinds import NodeKind
from mimir_wrapper.facts.source_text import Part

Edges = tuple[Ints, Ints]
_PLACE = ("unit", "text", "range")


class Needs(NamedTuple):
    """Over the vertices of the call graph, and a last one that is always reached. So -1 stands for that one."""

    size: int
    source: Ints
    target: Ints
    guarded: Guarded

    def plus(self, *edges: Edges) -> "Needs":
        source, target = (np.concatenate(ends) for ends in zip((self.source, self.target), *edges, strict=True))
        return self._replace(source=source, target=target)

    def plus_guarded(self, *edges: tuple[Ints, Ints, Ints]) -> "Needs":
        """Each is sources, guards and targets."""
        return self._replace(guarded=Guarded._make(map(np.concatenate, zip(self.guarded, *edges, strict=True))))

    def reached(self, roots: Mask, avoid: Mask) -> Mask:
        """Of the nodes."""
        allowed = ~marked(np.flatnonzero(avoid), self.size)
        edges, guarded = allowed[self.target], allowed[self.guarded.target]
        matrix = pattern(self.source[edges] % self.size, self.target[edges], self.size, self.size)
        seeds = np.append(np.flatnonzero(roots & ~avoid), self.size - 1)
        return closure(matrix, Guarded._make(column[guarded] for column in self.guarded), seeds)[: len(roots)]


@per_snapshot
def to_run(snapshot: Snapshot) -> Needs:
    graph, sites, relations, names = snapshot.call_graph, snapshot.sites, snapshot.facts.relations, named(snapshot)
    parents, implements, defined = snapshot.nodes["parent"], snapshot.nodes["implements"], snapshot.has(Flag.DEFINED)
    # A closure exists only if the body around it runs, whichever calls could reach it.
    closures = graph.vertices_of(snapshot.of_kind(NodeKind.CLOSURE) & defined)
    graph = graph.only(~closures[graph.target] | (graph.source < snapshot.size))
    # A name, like a dyn call, can mean the item of any impl.
    source, target = np.append(graph.source, names.source), np.append(graph.target, names.target)
    guard = np.full(graph.size, -1)
    guard[: snapshot.size] = np.where(in_trait_impls(snapshot), self_types(snapshot)[parents], -1)
    late = guard[target] >= 0
    needs = Needs(
        graph.size + 1, source[~late], target[~late], Guarded(source[late], guard[target[late]], target[late])
    )

    used = sites.compress((sites["target"] >= 0) & (sites["how"] >= 0))
    inner = np.flatnonzero(defined & (parents >= 0) & ~_modules(snapshot)[parents])
    parts = np.flatnonzero(defined & snapshot.of_kind(NodeKind.FIELD, NodeKind.VARIANT))
    declared = np.flatnonzero((implements >= 0) & (snapshot.kinds != UNKNOWN))
    return needs.plus(
        (used["source"], used["target"]),
        (relations["source"], relations["target"]),
        (inner, parents[inner]),
        (parents[parts], parts),
        (declared, implements[declared]),
        _copies(snapshot),
        *_associated_types(snapshot),
    ).plus_guarded(_impls_of_associated_types(snapshot))


def to_compile(snapshot: Snapshot, public: Mask) -> Needs:
    """`to_run`, and the impls and made items that stay. Code that we do not see can call the `public` traits."""
    parents, defined = snapshot.nodes["parent"], snapshot.has(Flag.DEFINED)
    own, traits = np.append(defined, False), implemented_traits(snapshot)
    impls = np.flatnonzero(defined & (traits >= 0))
    members = np.flatnonzero(in_trait_impls(snapshot))
    is_open = (~defined | public)[traits[parents[members]]]
    members = members[is_open | snapshot.has(Flag.REQUIRED)[members]]
    members = members[~snapshot.of_kind(NodeKind.TYPE_ALIAS)[members]]
    declared = snapshot.nodes["implements"][members]
    made = np.flatnonzero(machine_made(snapshot))
    return (
        to_run(snapshot)
        .plus((_holders(snapshot, made), made))
        .plus_guarded(
            (np.where(own[traits[impls]], traits[impls], -1), self_types(snapshot)[impls], impls),
            (parents[members], np.where(own[declared], declared, -1), members),
        )
    )


@per_snapshot
def machine_made(snapshot: Snapshot) -> Mask:
    """The items that have no source of their own to delete."""
    made = snapshot.has(Flag.GENERATED) | (made_by_macros(snapshot) & ~with_text(snapshot, Part.ITEM))
    made &= snapshot.has(Flag.DEFINED) & ~_modules(snapshot)
    # A function that is all that its invocation makes is deleted with that.
    nodes = np.flatnonzero(made & ~snapshot.of_kind(NodeKind.CLOSURE))
    places = np.column_stack([snapshot.nodes[column][nodes] for column in ("text", "range")])
    _, group, counts = np.unique(places, axis=0, return_inverse=True, return_counts=True)
    is_alone = marked(nodes[counts[group.ravel()] == 1], snapshot.size) & with_text(snapshot, Part.ORIGIN)
    return made & ~(is_alone & snapshot.functions & ~snapshot.has(Flag.GENERATED))


@per_snapshot
def in_trait_impls(snapshot: Snapshot) -> Mask:
    return np.asarray(
        np.append(implemented_traits(snapshot) >= 0, False)[snapshot.nodes["parent"]] & snapshot.has(Flag.DEFINED)
    )


def same_source(snapshot: Snapshot, nodes: Mask) -> Mask:
    """The nodes, with their copies in other crates."""
    (source, target), found = _copies(snapshot), nodes.copy()
    for _ in range(2):  # to the first copy, and from there to the others
        found[target[found[source]]] = True
    return found


def _modules(snapshot: Snapshot) -> Mask:
    return snapshot.of_kind(NodeKind.MODULE, NodeKind.CRATE)


def _holders(snapshot: Snapshot, made: Ints) -> Ints:
    """What each of these made items stays or goes with."""
    nodes = snapshot.nodes
    derived = marked(snapshot.nodes_where(pc.starts_with(snapshot.strings("made_by"), "#[derive(")), snapshot.size)
    parents = nodes["parent"][made]
    holders = np.where(_modules(snapshot)[parents], -1, parents)
    types = np.flatnonzero(snapshot.of_kind(*TYPES) & snapshot.has(Flag.DEFINED) & ~derived)
    by_text = defaultdict(list)
    for node, unit, text, bounds in zip(types.tolist(), *(nodes[c][types].tolist() for c in _PLACE), strict=True):
        by_text[snapshot.units[unit].crate, text].append((bounds[:2], bounds[2:], node))
    for place in np.flatnonzero(derived[made] & ~derived[parents]).tolist():
        unit, text, bounds = (nodes[column][made[place]].tolist() for column in _PLACE)
        around = [node for start, end, node in by_text[snapshot.units[unit].crate, text] if start <= bounds[:2] < end]
        if (own := self_types(snapshot)[made[place]]) >= 0 or len(around) == 1:
            holders[place] = own if own >= 0 else around[0]
    return holders


@per_snapshot
def _copies(snapshot: Snapshot) -> Edges:
    """Where one piece of source is compiled into several crates, a use in one is a use of all."""
    written = np.flatnonzero(snapshot.has(Flag.DEFINED) & ~machine_made(snapshot) & ~_modules(snapshot))
    written = written[np.argsort(snapshot.has(Flag.TEST)[written], kind="stable")]
    rows = snapshot.nodes.take(written)
    places = rows["text"].astype(np.int64) << 46 | rows["name"][:, 0].astype(np.int64) << 22 | rows["name"][:, 1] << 6
    first, group = least_by_key(places | rows["kind"], np.zeros(len(rows), np.int32))
    others = np.flatnonzero(first[group] != np.arange(len(rows)))
    copies, originals = written[others], written[first[group[others]]]
    return np.append(copies, originals), np.append(originals, copies)


@per_snapshot
def _declared_types(snapshot: Snapshot) -> dict[tuple[int, str], int]:
    """The associated types of the workspace's traits and impls, by parent and name."""
    parents = snapshot.nodes["parent"]
    holders = np.append(snapshot.of_kind(NodeKind.TRAIT, NodeKind.IMPL), False)
    nodes = np.flatnonzero(
        (snapshot.kinds == KIND[NodeKind.TYPE_ALIAS]) & snapshot.has(Flag.DEFINED) & holders[parents]
    )
    return dict(
        zip(zip(parents[nodes].tolist(), snapshot.column("name", nodes), strict=True), nodes.tolist(), strict=True)
    )


def _associated_types(snapshot: Snapshot) -> list[Edges]:
    """A trait's is needed by whatever spells its name."""
    declared = [
        each for each in _declared_types(snapshot).items() if snapshot.kinds[each[0][0]] == KIND[NodeKind.TRAIT]
    ]
    users = [(spelling(snapshot, name), node) for (_, name), node in declared]
    return [(sources, np.full(len(sources), node)) for sources, node in users]


def _impls_of_associated_types(snapshot: Snapshot) -> tuple[Ints, Ints, Ints]:
    types, traits = _declared_types(snapshot), implemented_traits(snapshot)
    rows = [
        (impl, types.get((traits[impl], name), -1), node) for (impl, name), node in types.items() if traits[impl] >= 0
    ]
    impls, declared, nodes = np.array(rows, np.int64).reshape(-1, 3).T
    return impls, declared, nodes
