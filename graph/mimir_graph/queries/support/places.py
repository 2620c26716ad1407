"""What is at a position, and what in a file gets a lens."""

from collections import defaultdict

import numpy as np

from mimir_graph.facts import CALLERS, EDGE, HOW, KIND, UNKNOWN, VIAS, Flag, Rows
from mimir_graph.results import DynamicSite, FileLenses, Lensed, Position, Span, Symbol
from mimir_graph.room.index import Ints, Mask, distinct, marked, pairs
from mimir_graph.snapshot import Snapshot, per_snapshot
from mimir_wrapper.facts.kinds import FUNCTIONS, EdgeKind, NodeKind, Via

_NOTHING = np.empty(0, np.int32)
_BODIES = [KIND[kind] for kind in CALLERS]


def at(snapshot: Snapshot, position: Position) -> tuple[Symbol, ...]:
    """What is defined under the cursor, else what is used there, else what a macro or derive there generates."""
    defined = nodes_defined_at(snapshot, position)
    if len(written := defined[snapshot.flags[defined] & Flag.GENERATED.value == 0]):
        return _symbols(snapshot, written)
    sites = snapshot.sites.take(sites_in(snapshot, position.file, position.revision))
    sites = sites.compress(sites["named"] & (sites["target"] >= 0))
    used = sites["target"][covering(sites["range"], position)]
    used = used[snapshot.kinds[used] != UNKNOWN]
    return _symbols(snapshot, used if len(used) else defined)


def defined_at(snapshot: Snapshot, position: Position) -> tuple[Symbol, ...]:
    return _symbols(snapshot, nodes_defined_at(snapshot, position))


def on_line(snapshot: Snapshot, file: str, revision: str, line: int) -> tuple[Symbol, ...]:
    """The first function named on that line, else the first other definition, else the function around it."""
    places = _places_in(snapshot, file, revision)
    places = places[places["range"][:, 0] == line]
    if (bodies := np.isin(snapshot.kinds[places["source"]], _BODIES)).any():
        places = places[bodies]
    if len(places):
        return _symbols(snapshot, places["source"][places["range"][:, 1] == places["range"][:, 1].min()])
    nodes = _bodies_in(snapshot, file, revision)
    ranges = snapshot.nodes["range"][nodes]
    ranges[:, 1] = 0
    return _symbols(snapshot, nodes[covering(ranges, Position(file, revision, line, 0))])


def around(snapshot: Snapshot, position: Position) -> tuple[Symbol, ...]:
    nodes = _bodies_in(snapshot, position.file, position.revision)
    return _symbols(snapshot, nodes[covering(snapshot.nodes["range"][nodes], position)])


def lensed(snapshot: Snapshot, file: str) -> FileLenses:
    functions: dict[Span, list[Symbol]] = defaultdict(list)
    fields: dict[Span, list[Symbol]] = defaultdict(list)
    removed: dict[Span, list[Symbol]] = defaultdict(list)
    calls: dict[Span, DynamicSite] = {}
    for revision in snapshot.revisions(file):
        for node, _, text, bounds, _ in _places_in(snapshot, file, revision).tolist():
            symbol = snapshot.symbol(node)
            if symbol.kind in FUNCTIONS or symbol.kind == NodeKind.FIELD:
                (functions if symbol.kind in FUNCTIONS else fields)[snapshot.span(text, bounds.tolist())].append(symbol)
            elif symbol.unmet and snapshot.column("stands_for", np.array([node]))[0] in FUNCTIONS:
                removed[snapshot.span(text, bounds.tolist())].append(symbol)
        sites = sites_in(snapshot, file, revision)
        rows = snapshot.sites.take(sites[dynamic(snapshot, sites)])
        rows = rows[~rows["in_macro"] & (snapshot.flags[rows["source"]] & Flag.GENERATED.value == 0)]
        for source, text, bounds, how in rows[["source", "text", "range", "how"]].tolist():
            span = snapshot.span(text, bounds.tolist())
            calls.setdefault(span, DynamicSite(span, VIAS[how], bool(snapshot.flags[source] & Flag.TEST.value)))
    return FileLenses(_lensed(functions), _lensed(fields), tuple(sorted(calls.values())), _lensed(removed))


def nodes_defined_at(snapshot: Snapshot, position: Position) -> Ints:
    places = _places_in(snapshot, position.file, position.revision)
    return distinct(places["source"][covering(places["range"], position)])


def sites_in(snapshot: Snapshot, file: str, revision: str) -> Ints:
    text = snapshot.text(file, revision)
    return _NOTHING if text is None else snapshot.sites_by_text.rows(text)


def dynamic(snapshot: Snapshot, sites: Ints) -> Mask:
    """Which of the sites call through a trait object, a type parameter or a pointer."""
    kind, how = snapshot.sites["kind"][sites], snapshot.sites["how"][sites]
    late: Mask = (how == HOW[Via.DYN]) | (how == HOW[Via.GENERIC]) | (how == HOW[Via.FN_PTR])
    # Coercions are DISPATCH sites too, and have no targets.
    return late & np.where(kind == EDGE[EdgeKind.DISPATCH], _linked(snapshot)[sites], True)


def covering(ranges: Ints, position: Position) -> Ints:
    """The innermost ranges that hold the position. One that only ends there counts when no other starts there."""
    cursor = (position.line << 32) + position.col
    start, end = pairs(ranges[:, 0], ranges[:, 1]), pairs(ranges[:, 2], ranges[:, 3])
    rows = np.flatnonzero((start <= cursor) & (cursor <= end))
    if len(rows):
        rows = rows[start[rows] == start[rows].max()]
        rows = rows[end[rows] == end[rows].min()]
    return rows


@per_snapshot
def _linked(snapshot: Snapshot) -> Mask:
    return marked(snapshot.call_graph.site, len(snapshot.sites) + 1)


def _places_in(snapshot: Snapshot, file: str, revision: str) -> Rows:
    """What cfg removed from one unit and not from another is compiled."""
    text = snapshot.text(file, revision)
    places = snapshot.facts.places.take(_NOTHING if text is None else snapshot.places_by_text.rows(text))
    removed = snapshot.kinds[places["source"]] == KIND[NodeKind.CFG_GATED_OUT]
    if not removed.any():
        return places
    starts = pairs(places["range"][:, 0], places["range"][:, 1])
    return places.compress(~(removed & np.isin(starts, starts[~removed])))


def _bodies_in(snapshot: Snapshot, file: str, revision: str) -> Ints:
    places = _places_in(snapshot, file, revision)
    nodes = distinct(places["source"][places["text"] == snapshot.nodes["text"][places["source"]]])
    return nodes[np.isin(snapshot.kinds[nodes], _BODIES)]


def _symbols(snapshot: Snapshot, nodes: Ints) -> tuple[Symbol, ...]:
    nodes = distinct(nodes)
    return snapshot.symbols(nodes[snapshot.in_reading_order(nodes)])


def _lensed(places: dict[Span, list[Symbol]]) -> tuple[Lensed, ...]:
    return tuple(Lensed(span, tuple(sorted(set(symbols)))) for span, symbols in sorted(places.items()))
