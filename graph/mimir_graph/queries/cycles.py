"""Recursion, as the strongly connected components of the call graph."""

from typing import NamedTuple

import numpy as np

from mimir_graph.facts import Flag
from mimir_graph.links import all_links_into
from mimir_graph.queries.support.routes import Path, Routes
from mimir_graph.results import MAX_ITEMS, Answer, Symbol
from mimir_graph.room.index import Index, among, distinct, marked, run_starts
from mimir_graph.room.kernels import components
from mimir_graph.snapshot import Snapshot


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
    nodes = np.flatnonzero(snapshot.functions & (component[: snapshot.size] >= 0))
    sizes = np.bincount(component[nodes], minlength=graph.size)
    nodes = nodes[snapshot.in_reading_order(nodes)]
    members = Index(component[nodes], graph.size)
    heads = nodes[members.order[run_starts(component[nodes[members.order]])]]
    written = marked(component[nodes[~snapshot.has(Flag.GENERATED)[nodes]]], graph.size)
    order = snapshot.in_reading_order(heads, ~written[component[heads]], -sizes[component[heads]])
    total, heads = len(heads), heads[order][:limit]

    inner = graph.only((component[graph.source] == component[graph.target]) & (component[graph.source] >= 0))
    last = all_links_into(snapshot, heads, possible=possible)
    closing = (last.target == heads[last.which]) & (component[last.body] == component[last.target])
    routes = Routes(snapshot, inner, last.only(closing & among(last.site, distinct(inner.site))), backward=True)
    found = (
        Cycle(snapshot.symbols(own[:limit]), len(own), routes.evidenced.item(head), routes.path(head))
        for head in heads.tolist()
        for own in [nodes[members.rows(component[head])]]
    )
    return Answer(tuple(found), total)
