"""Recursion, as the strongly connected components of the call graph.

In `impl<T: Job> Job for Box<T>`, the call of `T::work` links to every impl, this one too. But it *forwards*: it is a
call on a part of its own type, and a type has only so many parts. So a cycle needs some other call.
"""

from typing import NamedTuple

import numpy as np

from mimir_graph.call_graph import CallGraph
from mimir_graph.facts import Flag
from mimir_graph.instances.graph import instance_graph
from mimir_graph.links import all_links_into
from mimir_graph.queries.support.declared import declaration, obligation_at
from mimir_graph.queries.support.routes import Path, Routes
from mimir_graph.results import MAX_ITEMS, Answer, Symbol
from mimir_graph.room.index import Index, Ints, Mask, among, distinct, marked, run_starts
from mimir_graph.room.kernels import components
from mimir_graph.snapshot import Snapshot, per_snapshot
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Function, Impl
from mimir_wrapper.facts.types import Ty
from mimir_wrapper.traits import lang_items, obligation
from mimir_wrapper.traits.catalog import LANG_PREFIXES


class Cycle(NamedTuple):
    members: tuple[Symbol, ...]  # up to the limit
    size: int
    evidenced: bool  # of the path
    path: Path  # from the first member round to itself


def cycles(snapshot: Snapshot, *, possible: bool = False, limit: int = MAX_ITEMS) -> Answer[Cycle]:
    """Groups of functions that can all lead to each other, the largest first and those of derived code last."""
    limit = min(limit, MAX_ITEMS)
    graph = snapshot.call_graph if possible else snapshot.call_graph.only(~snapshot.call_graph.possible)
    component = components(graph.source, graph.target, graph.size)
    inner = graph.only((component[graph.source] == component[graph.target]) & (component[graph.source] >= 0))
    recursive = _recursive(snapshot, inner, component, possible)
    component = np.where(marked(component[np.flatnonzero(recursive)], graph.size + 1)[component], component, -1)
    nodes = np.flatnonzero(snapshot.functions & (component[: snapshot.size] >= 0))
    sizes = np.bincount(component[nodes], minlength=graph.size)
    nodes = nodes[snapshot.in_reading_order(nodes, ~recursive[nodes])]
    members = Index(component[nodes], graph.size)
    heads = nodes[members.order[run_starts(component[nodes[members.order]])]]
    written = marked(component[nodes[~snapshot.has(Flag.GENERATED)[nodes]]], graph.size)
    order = snapshot.in_reading_order(heads, ~written[component[heads]], -sizes[component[heads]])
    total, heads = len(heads), heads[order][:limit]

    last = all_links_into(snapshot, heads, possible=possible)
    closing = (last.target == heads[last.which]) & (component[last.body] == component[last.target])
    routes = Routes(snapshot, inner, last.only(closing & among(last.site, distinct(inner.site))), backward=True)
    found = (
        Cycle(snapshot.symbols(own[:limit]), len(own), routes.evidenced.item(head), routes.path(head))
        for head in heads.tolist()
        for own in [nodes[members.rows(component[head])]]
    )
    return Answer(tuple(found), total)


def _recursive(snapshot: Snapshot, inner: CallGraph, component: Ints, possible: bool) -> Mask:
    """The functions with a call that does not forward, among the edges `inner` of the components."""
    owners = snapshot.owners
    calls = inner.only(inner.site >= 0)
    target = np.minimum(calls.target, snapshot.size - 1)
    is_direct = calls.target < snapshot.size
    calls = calls.only(~(is_direct & (owners[target] != target) & (owners[target] == owners[calls.source])))
    forwards = (calls.target >= snapshot.size) & (snapshot.nodes["implements"][owners[calls.source]] >= 0)
    forwards[forwards] = [_forwards(snapshot, site) for site in calls.site[forwards].tolist()]
    bodies = calls.source[~forwards]
    if (doubtful := marked(component[calls.source[forwards]], inner.size)[component[bodies]]).any():
        # `A::work` calls `<Box<B>>::work`. That leads back to A for the site, but not for this instance.
        graph = instance_graph(snapshot).graph
        graph = graph.only(possible | ~graph.possible)
        cyclic = graph.node_of[components(graph.source, graph.target, graph.size) >= 0]
        bodies = bodies[~doubtful | marked(cyclic, snapshot.size + 1)[bodies]]
    return marked(owners[bodies][component[owners[bodies]] >= 0], snapshot.size)


@per_snapshot
def _forwards(snapshot: Snapshot, site: int) -> bool:
    row = snapshot.sites[site]
    function = declaration(snapshot, snapshot.symbol(snapshot.owners.item(row["source"])).id, Function)
    impl = declaration(snapshot, function.owner, Impl) if function else None
    if impl is None or not impl.self_ty.args:
        return False
    own = impl.self_ty
    parameters = {part.name for part in t.walk(own) if part.kind == t.PARAM}
    is_pointer = own.kind == t.REF or own.name in lang_items.POINTERS

    def is_part(subject: Ty) -> bool:
        if subject.kind == t.VAR:
            return t.parameter_of(subject)[1] in parameters
        if subject.kind == t.DYN:
            return is_pointer and own.args[0].kind == t.DYN and own.args[0].name == subject.name
        is_of_std = subject.kind == t.ADT and subject.name.startswith(tuple(LANG_PREFIXES))
        is_plain = is_of_std or subject.kind in (t.REF, t.SLICE, t.TUPLE, t.PRIM)
        return is_plain and t.head(subject) != t.head(own) and all(map(is_part, subject.args))

    asked = t.walk(obligation_at(snapshot, site))
    subjects = [part.args[0] for part in asked if part.kind in (obligation.METHOD, t.BOUND) and part.args]
    return bool(subjects) and all(map(is_part, subjects))
