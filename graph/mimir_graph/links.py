"""The links into and out of a few nodes, multiplied out as lists show them."""

from typing import NamedTuple

import numpy as np

from mimir_graph.call_graph import CallGraph
from mimir_graph.facts import EDGE, HOW, KIND, Flag, Rows
from mimir_graph.room.index import Index, Ints, Mask, among, pairs
from mimir_graph.snapshot import Snapshot, per_snapshot
from mimir_wrapper.facts.kinds import EdgeKind, NodeKind, Via


class Links(NamedTuple):
    which: Ints  # the place, among the nodes asked about, of the one that this link answers for
    body: Ints  # the function, closure, static or const that holds the site
    target: Ints
    site: Ints
    via: Ints
    possible: Mask

    def only(self, rows: Mask | Ints) -> "Links":
        return Links._make(column[rows] for column in self)


def links_into(snapshot: Snapshot, nodes: Ints, *, possible: bool = True) -> Links:
    """For a trait's method, these are also the sites that name it and the links to its impls."""
    return _listed(snapshot, all_links_into(snapshot, nodes, possible=possible))


def links_out_of(snapshot: Snapshot, nodes: Ints, *, possible: bool = True) -> Links:
    """From the nodes' bodies and the closures inside them, but not to those closures."""
    which, bodies = with_closures(snapshot, nodes)
    links = links_from_bodies(snapshot, bodies, possible=possible)
    owners = snapshot.owners
    own = (owners[links.target] == owners[links.body]) & (owners[links.target] != links.target)
    return _listed(snapshot, links._replace(which=which[links.which]).only(~own))


def all_links_into(snapshot: Snapshot, nodes: Ints, *, possible: bool = True) -> Links:
    """`links_into`, with those that only repeat another link."""
    graph = snapshot.call_graph
    which, impls = snapshot.implementers.gather(nodes)
    which, targets = np.append(np.arange(len(nodes)), which), np.append(nodes, impls)
    start, bodies, site, via, doubt = _follow(graph, graph.entering, graph.source, targets, possible)
    links = Links(which[start], bodies, targets[start], site, via, doubt)
    if not (snapshot.kinds[nodes] == KIND[NodeKind.TRAIT_METHOD]).any():
        return links
    return joined(links, open_links(snapshot, *snapshot.sites_by_target.gather(nodes)))


def links_from_bodies(snapshot: Snapshot, bodies: Ints, *, possible: bool = True) -> Links:
    graph = snapshot.call_graph
    start, targets, site, via, doubt = _follow(graph, graph.leaving, graph.target, bodies, possible)
    return Links(start, bodies[start], targets, site, via, doubt)


def open_links(snapshot: Snapshot, which: Ints, sites: Ints) -> Links:
    """From those of `sites` that are dyn or generic, to the trait's method that each names."""
    rows = snapshot.sites.take(sites)
    links = Links(which, rows["source"], rows["target"], sites, rows["how"], np.zeros(len(sites), np.bool_))
    named = (links.target >= 0) & (rows["kind"] != EDGE[EdgeKind.DISPATCH])
    links = links.only(named & ((links.via == HOW[Via.DYN]) | (links.via == HOW[Via.GENERIC])))
    return links.only(snapshot.kinds[links.target] == KIND[NodeKind.TRAIT_METHOD])


def joined(first: Links, second: Links) -> Links:
    return Links._make(np.concatenate(columns) for columns in zip(first, second, strict=True))


def with_closures(snapshot: Snapshot, nodes: Ints) -> tuple[Ints, Ints]:
    """The nodes and the closures inside them, each after the place in `nodes` that it belongs to."""
    which, bodies = [np.arange(len(nodes))], [nodes]
    while len(bodies[-1]):
        parents, children = snapshot.children.gather(bodies[-1])
        closures = snapshot.kinds[children] == KIND[NodeKind.CLOSURE]
        which.append(which[-1][parents[closures]])
        bodies.append(children[closures])
    return np.concatenate(which), np.concatenate(bodies)


def _follow(
    graph: CallGraph, index: Index, ends: Ints, starts: Ints, possible: bool
) -> tuple[Ints, Ints, Ints, Ints, Mask]:
    """From nodes to the next nodes, through obligations and pools: start, end, site, via and whether only possible."""
    start, edges = index.gather(starts)
    rows: list[Rows] = [start, ends[edges], graph.site[edges], graph.via[edges], graph.possible[edges]]
    arrived = []
    while True:
        hubs = rows[1] >= graph.nodes
        wanted = possible | ~rows[4]
        done = np.flatnonzero(~hubs & wanted & (rows[2] >= 0))  # with no site, it leads to a closure inside
        arrived.append([column[done] for column in rows])
        if not len(going := np.flatnonzero(hubs & wanted)):
            start, end, site, via, doubt = (np.concatenate(columns) for columns in zip(*arrived, strict=True))
            return start, end, site, via, doubt
        which, edges = index.gather(rows[1][going])
        going = going[which]
        site, via = np.maximum(rows[2][going], graph.site[edges]), np.maximum(rows[3][going], graph.via[edges])
        rows = [rows[0][going], ends[edges], site, via, rows[4][going] | graph.possible[edges]]


def _listed(snapshot: Snapshot, links: Links) -> Links:
    """Without the links that repeat another: `.map(helper)` shows once, at `helper`, and `f().await` once, at `f`."""
    repeated = np.zeros(len(links.site), np.bool_)
    owners = snapshot.owners[links.body]
    handed_on = (links.via == HOW[Via.LIBRARY]) | (links.via == HOW[Via.GENERIC])
    if handed_on.any():
        static = snapshot.sites["how"][links.site] == HOW[Via.STATIC]
        in_library = (links.via == HOW[Via.LIBRARY]) | (handed_on & static)
        repeated = in_library & among(pairs(owners, links.target), _references(snapshot))
    if (awaited := snapshot.flags[links.target] & Flag.ASYNC_BODY.value > 0).any():
        repeated |= awaited & among(pairs(owners, snapshot.owners[links.target]), _async_calls(snapshot))
    return links.only(~repeated) if repeated.any() else links


@per_snapshot
def _references(snapshot: Snapshot) -> Ints:
    graph = snapshot.call_graph
    edges = np.flatnonzero((graph.via == HOW[Via.FN_REF]) & (graph.site >= 0))
    return np.sort(pairs(snapshot.owners[graph.source[edges]], graph.target[edges]))


@per_snapshot
def _async_calls(snapshot: Snapshot) -> Ints:
    functions = snapshot.owners[snapshot.has(Flag.ASYNC_BODY)]
    graph = snapshot.call_graph
    start, bodies, *_ = _follow(graph, graph.entering, graph.source, functions, False)
    return np.sort(pairs(snapshot.owners[bodies], functions[start]))
