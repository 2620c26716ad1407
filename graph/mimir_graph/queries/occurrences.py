"""Everything that the workspace defines, each place that uses an item, and what implements what."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mimir_graph.facts import ACCESSES, EDGE, HOW, Flag
from mimir_graph.results import Span, Symbol
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts.kinds import Access, EdgeKind, NodeKind

_USES = (EdgeKind.CALLS, EdgeKind.REFERS_FN, EdgeKind.READS_FIELD, EdgeKind.WRITES_FIELD)


class Reference(NamedTuple):
    source: Symbol
    target: Symbol  # at a dyn or generic call, the trait's method
    span: Span
    access: Access | None  # of a field
    in_macro: bool  # written in a macro's body, and shown at the invocation


def definitions(snapshot: Snapshot, *kinds: NodeKind) -> tuple[Symbol, ...]:
    return snapshot.symbols(np.flatnonzero(snapshot.has(Flag.DEFINED) & snapshot.of_kind(*kinds)))


def references(snapshot: Snapshot) -> Iterator[Reference]:
    """A use that does not spell its target's name, such as an operator, counts only if the target is ours."""
    sites, ours = snapshot.sites, snapshot.has(Flag.DEFINED)
    sites = sites[
        np.isin(sites["kind"], [EDGE[kind] for kind in _USES]) & (sites["target"] >= 0) & (sites["text"] >= 0)
    ]
    has_name = (snapshot.kinds >= 0) & ~snapshot.of_kind(NodeKind.CLOSURE)
    sites = sites[ours[sites["source"]] & has_name[sites["target"]] & (sites["named"] | ours[sites["target"]])]
    accesses = {HOW[access]: access for access in ACCESSES}
    rows = sites[["source", "target", "text", "range", "how", "in_macro"]].tolist()
    for source, target, text, bounds, how, in_macro in rows:
        if not (used := snapshot.symbol(target)).id.startswith(moniker.UNRESOLVED):
            span = snapshot.span(text, bounds.tolist())
            yield Reference(snapshot.symbol(source), used, span, accesses.get(how), in_macro)


def implementations(snapshot: Snapshot) -> dict[Symbol, set[Symbol]]:
    """For an item of an impl, the trait's item. For a type, the traits that the workspace implements for it."""
    found = defaultdict(set)
    known, implements = snapshot.kinds >= 0, snapshot.nodes["implements"]
    for node in np.flatnonzero(snapshot.has(Flag.DEFINED) & (implements >= 0) & known[implements]).tolist():
        found[snapshot.symbol(node)].add(snapshot.symbol(int(implements[node])))
    relations = snapshot.facts.relations
    relations = relations[snapshot.has(Flag.DEFINED)[relations["source"]] & known[relations["target"]]]
    traits, types = (
        relations[relations["kind"] == EDGE[kind]][["source", "target"]].tolist()
        for kind in (EdgeKind.IMPLEMENTS, EdgeKind.FOR_TYPE)
    )
    trait_of = dict(traits)
    for impl, adt in types:
        if impl in trait_of:
            found[snapshot.symbol(adt)].add(snapshot.symbol(trait_of[impl]))
    return found
