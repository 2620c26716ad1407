"""Who calls a function, what it calls, and what one site can run."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mimir_graph.facts import CALLERS, EDGE, HOW, KIND, VIAS, Flag
from mimir_graph.links import Links, joined, links_from_bodies, links_into, links_out_of, open_links, with_closures
from mimir_graph.queries.support.places import covering, dynamic, nodes_defined_at, sites_in
from mimir_graph.results import MAX_ITEMS, Answer, Call, CallSite, Position, Span, Symbol
from mimir_graph.room.index import Ints, among, distinct
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts.kinds import EdgeKind, NodeKind, Via

_FIELD_SITES = [EDGE[EdgeKind.READS_FIELD], EDGE[EdgeKind.WRITES_FIELD]]


def callers(
    snapshot: Snapshot, symbols: Sequence[Symbol], *, possible: bool = False, limit: int = MAX_ITEMS
) -> Answer[Call]:
    links = links_into(snapshot, snapshot.subjects(symbols, CALLERS, "a function"))
    return _calls(snapshot, snapshot.owners[links.body], links, possible, limit)


def callees(
    snapshot: Snapshot,
    symbols: Sequence[Symbol],
    *,
    possible: bool = False,
    generated: bool = False,
    limit: int = MAX_ITEMS,
) -> Answer[Call]:
    """A dyn or generic site with no evidenced target lists the trait's method.

    Unless `generated`, the calls that an attribute macro wrote are folded, but for those of the workspace's functions.
    """
    nodes = snapshot.subjects(symbols, CALLERS, "a function")
    bodies = with_closures(snapshot, nodes)[1]
    answered = distinct(links_from_bodies(snapshot, bodies, possible=False).site)
    unanswered = open_links(snapshot, *snapshot.sites_by_source.gather(bodies))
    links = joined(links_out_of(snapshot, nodes), unanswered.only(~among(unanswered.site, answered)))
    is_own = (snapshot.flags[links.target] & Flag.DEFINED.value > 0) & (
        snapshot.owners[snapshot.nodes["parent"][links.target]] != snapshot.owners[links.body]
    )
    kept = links.only(generated | is_own | ~snapshot.sites["generated"][links.site])
    before, after = (len(distinct(each.target[possible | ~each.possible])) for each in (links, kept))
    return replace(_calls(snapshot, kept.target, kept, possible, limit), folded=before - after)


def targets(snapshot: Snapshot, position: Position, *, possible: bool = False) -> Answer[Call]:
    """What the call under the cursor can run; on the declaration of a trait's method, its impls."""
    if len(methods := _trait_methods_at(snapshot, position)):
        impls = snapshot.implementers.gather(methods)[1]
        impls = impls[snapshot.functions[impls]]
        listed = snapshot.symbols(impls[snapshot.in_reading_order(impls)][:MAX_ITEMS])
        return Answer(tuple(Call(symbol, ()) for symbol in listed), len(impls))
    return _site_targets(snapshot, _sites_at(snapshot, position), possible)


def is_dynamic_at(snapshot: Snapshot, position: Position) -> bool:
    """Whether code elsewhere can add to the `targets` of this position."""
    return bool(len(_trait_methods_at(snapshot, position)) or dynamic(snapshot, _sites_at(snapshot, position)).any())


def site_targets(snapshot: Snapshot, span: Span, *, possible: bool = False) -> Answer[Call]:
    sites = sites_in(snapshot, span.file, span.revision)
    sites = sites[snapshot.sites["range"][sites, 0] == span.start_line]
    sites = sites[(snapshot.sites["range"][sites] == span[2:]).all(axis=1)]
    return _site_targets(snapshot, sites[dynamic(snapshot, sites)], possible)


def call_sites(snapshot: Snapshot, links: Links) -> list[CallSite]:
    rows = snapshot.sites.take(links.site)
    columns = rows["text"].tolist(), rows["range"].tolist(), links.via.tolist(), links.possible.tolist()
    return [
        CallSite(snapshot.span(text, bounds), VIAS[via], not doubt)
        for text, bounds, via, doubt in zip(*columns, strict=True)
    ]


def _trait_methods_at(snapshot: Snapshot, position: Position) -> Ints:
    declared = nodes_defined_at(snapshot, position)
    methods: Ints = declared[snapshot.kinds[declared] == KIND[NodeKind.TRAIT_METHOD]]
    return methods


def _sites_at(snapshot: Snapshot, position: Position) -> Ints:
    sites = sites_in(snapshot, position.file, position.revision)
    rows = snapshot.sites.take(sites)
    named = rows["named"] & ~np.isin(rows["kind"], _FIELD_SITES)
    sites = sites[named | dynamic(snapshot, sites)]
    innermost: Ints = sites[covering(snapshot.sites["range"][sites], position)]
    return innermost


def _site_targets(snapshot: Snapshot, sites: Ints, possible: bool) -> Answer[Call]:
    links = links_from_bodies(snapshot, distinct(snapshot.sites["source"][sites]))
    links = links.only(among(links.site, distinct(sites)))
    if (own := links.via != HOW[Via.LIBRARY]).any():  # what the callee itself calls back is not a target of the site
        links = links.only(own)
    return _calls(snapshot, links.target, links, possible, MAX_ITEMS)


def _calls(snapshot: Snapshot, items: Ints, links: Links, possible: bool, limit: int) -> Answer[Call]:
    """Groups the links under their `items`."""
    everyone, evidenced = distinct(items), distinct(items[~links.possible])
    found = everyone if possible else evidenced
    listed = found[snapshot.in_reading_order(found, ~among(found, evidenced))][: min(limit, MAX_ITEMS)]
    shown = among(items, np.sort(listed)) & (possible | ~links.possible) & (snapshot.sites["text"][links.site] >= 0)
    rows = np.flatnonzero(shown)
    rows = rows[np.lexsort((links.via[rows], links.possible[rows]))]

    sites: dict[int, dict[Span, CallSite]] = {node: {} for node in listed.tolist()}
    for node, site in zip(items[rows].tolist(), call_sites(snapshot, links.only(rows)), strict=True):
        sites[node].setdefault(site.span, site)  # the surest and most direct link of each place
    calls = tuple(Call(snapshot.symbol(node), tuple(sorted(places.values()))) for node, places in sites.items())
    return Answer(calls, len(found), len(everyone) - len(evidenced))
