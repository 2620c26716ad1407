"""Who reads and who writes each table, directly and through calls.

It knows only what `mimir::table` attributes say. One on a trait's method that has no body speaks for every impl.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mimir_graph.facts import CALLERS, EDGE, HOW, KIND, Flag
from mimir_graph.instances.graph import instance_graph
from mimir_graph.links import Links, joined, open_links, with_closures
from mimir_graph.queries.support.backward import Backward
from mimir_graph.queries.support.entries import only_in_tests, product_instances
from mimir_graph.queries.support.forward import Forward
from mimir_graph.queries.support.routes import Witnessed, edges_of_links, links_of_sites
from mimir_graph.results import MAX_ITEMS, Answer, Symbol
from mimir_graph.room.index import Ints, distinct, marked
from mimir_graph.snapshot import Snapshot, per_snapshot
from mimir_wrapper.facts.kinds import Access, EdgeKind, NodeKind

TABLE_ACCESSES = (Access.WRITE, Access.READ)


class Users(NamedTuple):
    table: Symbol
    access: Access
    direct: int
    found: Answer[Witnessed]  # the direct ones first; each path ends at the table


class Touched(NamedTuple):
    table: str
    access: Access
    direct: bool


def users(
    snapshot: Snapshot, chosen: Sequence[Symbol], *, possible: bool, tests: bool, limit: int = MAX_ITEMS
) -> list[Users]:
    """Of the chosen tables, or of all."""
    nodes = snapshot.subjects(chosen, frozenset({NodeKind.TABLE}), "a table") if chosen else all_tables(snapshot)
    graph = instance_graph(snapshot).graph if tests else product_instances(snapshot)
    listed = snapshot.of_kind(*CALLERS - {NodeKind.CLOSURE}) & snapshot.has(Flag.DEFINED)
    listed &= tests | ~snapshot.has(Flag.TEST)
    found = []
    for table in sorted(nodes.tolist(), key=lambda node: snapshot.symbol(node).name):
        for access in TABLE_ACCESSES:
            last = touching(snapshot, np.array([table]), access)
            last = last.only(tests | ~only_in_tests(snapshot, last.site))
            routes = Backward(snapshot, graph, edges_of_links(graph, last), listed)
            answer = routes.answer(listed & (possible | routes.evidenced), limit)
            doubtful = int(np.count_nonzero(listed & routes.reached & ~routes.evidenced))
            direct = int(np.count_nonzero(listed & routes.evidenced & (routes.depths == 1)))
            found.append(Users(snapshot.symbol(table), access, direct, replace(answer, possible=doubtful)))
    return found


def touched(snapshot: Snapshot, symbols: Sequence[Symbol]) -> list[Touched]:
    """The tables that these functions get to by evidenced links."""
    links = _links(snapshot)
    if not len(links.site):
        return []
    nodes = snapshot.subjects(symbols, CALLERS, "a function")
    links = links.only(Forward(snapshot, nodes).evidenced[links.body])
    own = marked(with_closures(snapshot, nodes)[1], snapshot.size)[links.body]
    return [
        Touched(snapshot.symbol(table).name, access, bool(own[rows].any()))
        for table in sorted(distinct(links.target).tolist(), key=lambda node: snapshot.symbol(node).name)
        for access in TABLE_ACCESSES
        if (rows := (links.target == table) & (links.via == HOW[access])).any()
    ]


def touching(snapshot: Snapshot, tables: Ints, access: Access | None = None) -> Links:
    """From each function that says it uses one of the tables. Other nodes among `tables` are ignored."""
    links = _links(snapshot)
    return links.only(np.isin(links.target, tables) & (access is None or links.via == HOW[access]))


def all_tables(snapshot: Snapshot) -> Ints:
    return np.flatnonzero(snapshot.of_kind(NodeKind.TABLE))


@per_snapshot
def _links(snapshot: Snapshot) -> Links:
    links = links_of_sites(snapshot, np.flatnonzero(snapshot.sites["kind"] == EDGE[EdgeKind.TOUCHES_TABLE]))
    is_promise = (snapshot.kinds[links.body] == KIND[NodeKind.TRAIT_METHOD]) & (
        snapshot.nodes["blocks"][links.body] == 0
    )
    promised = links.only(is_promise)
    which, impls = snapshot.implementers.gather(promised.body)
    # With no impl to stand for it, a call of the method is itself the access.
    alone = promised.only(~marked(which, len(promised.body)))
    calls = open_links(snapshot, *snapshot.sites_by_target.gather(alone.body))
    by_callers = alone.only(calls.which)._replace(body=calls.body, site=calls.site)
    return joined(joined(links, promised.only(which)._replace(body=impls)), by_callers)
