"""Who reads and who writes a field."""

from collections.abc import Sequence

import numpy as np

from mimir_graph.facts import ACCESSES, BORROWS, EDGE, HOW, VIAS, Flag
from mimir_graph.results import MAX_ITEMS, Answer, FieldSite, FieldUse, Symbol
from mimir_graph.room.index import Ints, among, distinct
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts.kinds import Access, Borrow, EdgeKind, NodeKind

_FIELDS = frozenset({NodeKind.FIELD})


def field_access(snapshot: Snapshot, symbols: Sequence[Symbol], *, limit: int = MAX_ITEMS) -> Answer[FieldUse]:
    sites = snapshot.sites_by_target.gather(fields_of(snapshot, symbols))[1]
    sites = sites[snapshot.sites["how"][sites] >= len(VIAS)]
    return _uses(snapshot, np.append(sites, _through_accessors(snapshot, sites)), limit)


def writers(snapshot: Snapshot, symbols: Sequence[Symbol], *, limit: int = MAX_ITEMS) -> Answer[FieldUse]:
    return _uses(snapshot, sites_of_writers(snapshot, fields_of(snapshot, symbols)), limit)


def fields_of(snapshot: Snapshot, symbols: Sequence[Symbol]) -> Ints:
    return snapshot.subjects(symbols, _FIELDS, "a field")


def writing_sites(snapshot: Snapshot, fields: Ints) -> Ints:
    sites = snapshot.sites_by_target.gather(fields)[1]
    how = snapshot.sites["how"][sites]
    return np.asarray(sites[(how == HOW[Access.WRITE]) | (how == HOW[Access.INTERIOR])])


def sites_of_writers(snapshot: Snapshot, fields: Ints) -> Ints:
    sites = writing_sites(snapshot, fields)
    return np.append(sites, _through_accessors(snapshot, sites))


def _through_accessors(snapshot: Snapshot, sites: Ints) -> Ints:
    """The calls whose result is the `&mut` that one of these sites took, and is written through or returned again."""
    found, table = sites[:0], snapshot.sites
    while len(accessors := distinct(table["source"][sites[table["borrow"][sites] == BORROWS.index(Borrow.RETURNED)]])):
        methods = snapshot.nodes["implements"][accessors]
        # A generic call of a method such as `DerefMut::deref_mut` says nothing of the type.
        methods = methods[(methods >= 0) & (snapshot.flags[methods] & Flag.DEFINED.value > 0)]
        calls = snapshot.sites_by_target.gather(np.append(accessors, methods))[1]
        sites = np.setdiff1d(
            calls[(table["kind"][calls] == EDGE[EdgeKind.CALLS]) & (table["borrow"][calls] >= 0)], found
        )
        found = np.append(found, sites)
    return found


def _uses(snapshot: Snapshot, sites: Ints, limit: int) -> Answer[FieldUse]:
    rows = snapshot.sites.take(sites)
    owners = snapshot.owners[rows["source"]]
    found = distinct(owners)
    listed = found[snapshot.in_reading_order(found)][: min(limit, MAX_ITEMS)]
    shown = among(owners, np.sort(listed)) & (rows["text"] >= 0)
    uses: dict[int, set[FieldSite]] = {node: set() for node in listed.tolist()}
    columns = (column[shown].tolist() for column in (owners, rows["text"], rows["range"], rows["how"], rows["target"]))
    for node, text, bounds, how, target in zip(*columns, strict=True):
        span = snapshot.span(text, bounds)
        if how < len(VIAS):
            uses[node].add(FieldSite(span, Access.WRITE, snapshot.symbol(target).label))
        else:
            uses[node].add(FieldSite(span, ACCESSES[how - len(VIAS)]))
    return Answer(tuple(FieldUse(snapshot.symbol(node), tuple(sorted(own))) for node, own in uses.items()), len(found))
