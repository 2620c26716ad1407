"""Who reads and who writes a field."""

from collections.abc import Sequence

import numpy as np

from mimir_graph.facts import ACCESSES, HOW, VIAS
from mimir_graph.results import MAX_ITEMS, Answer, FieldSite, FieldUse, Symbol
from mimir_graph.room.index import Ints, among, distinct
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts.kinds import Access, NodeKind

_FIELDS = frozenset({NodeKind.FIELD})


def field_access(snapshot: Snapshot, symbols: Sequence[Symbol], *, limit: int = MAX_ITEMS) -> Answer[FieldUse]:
    sites = snapshot.sites_by_target.gather(fields_of(snapshot, symbols))[1]
    return _uses(snapshot, sites[snapshot.sites["how"][sites] >= len(VIAS)], limit)


def writers(snapshot: Snapshot, symbols: Sequence[Symbol], *, limit: int = MAX_ITEMS) -> Answer[FieldUse]:
    return _uses(snapshot, writing_sites(snapshot, fields_of(snapshot, symbols)), limit)


def fields_of(snapshot: Snapshot, symbols: Sequence[Symbol]) -> Ints:
    return snapshot.subjects(symbols, _FIELDS, "a field")


def writing_sites(snapshot: Snapshot, fields: Ints) -> Ints:
    sites = snapshot.sites_by_target.gather(fields)[1]
    how = snapshot.sites["how"][sites]
    return np.asarray(sites[(how == HOW[Access.WRITE]) | (how == HOW[Access.INTERIOR])])


def _uses(snapshot: Snapshot, sites: Ints, limit: int) -> Answer[FieldUse]:
    rows = snapshot.sites.take(sites)
    owners = snapshot.owners[rows["source"]]
    found = distinct(owners)
    listed = found[snapshot.in_reading_order(found)][: min(limit, MAX_ITEMS)]
    shown = among(owners, np.sort(listed)) & (rows["text"] >= 0)
    uses: dict[int, set[FieldSite]] = {node: set() for node in listed.tolist()}
    columns = (column[shown].tolist() for column in (owners, rows["text"], rows["range"], rows["how"]))
    for node, text, bounds, how in zip(*columns, strict=True):
        uses[node].add(FieldSite(snapshot.span(text, bounds), ACCESSES[how - len(VIAS)]))
    return Answer(tuple(FieldUse(snapshot.symbol(node), tuple(sorted(own))) for node, own in uses.items()), len(found))
