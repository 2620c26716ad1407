"""Functions made of the same blocks.

Two functions are as similar as the share of their blocks that both have, counting repeats. A block's fingerprint covers
its operations, types and callee, and not names or constant values.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from mimir_graph.facts import CALLERS, Flag, key_of
from mimir_graph.load.unit import read_rows
from mimir_graph.queries.support.copies import representatives
from mimir_graph.results import MAX_ITEMS, Answer, Symbol
from mimir_graph.room.index import Ints, Mask, marked, run_starts
from mimir_graph.snapshot import Snapshot, per_snapshot
from mimir_wrapper.facts.kinds import NodeKind
from mimir_wrapper.facts.payload import decode_body

SIMILAR = 0.8
MIN_BLOCKS, MIN_LINES = 8, 5  # anything smaller is trivial
_NO_BLOCKS = np.empty(0, np.int64)


class Clone(NamedTuple):
    symbol: Symbol
    similarity: float  # to the first of its group
    blocks: int


def clones(snapshot: Snapshot, *, limit: int = MAX_ITEMS) -> Answer[tuple[Clone, ...]]:
    """Groups of a function and those like it, the largest functions first. Tests are left out."""
    nodes = np.flatnonzero(_substantial(snapshot) & ~snapshot.has(Flag.TEST))
    nodes = nodes[snapshot.in_reading_order(nodes, -snapshot.nodes["blocks"][nodes])]
    grouped, groups = set(), []
    for head, alike in sorted(_similar(snapshot, nodes, np.ones(len(nodes), np.bool_)).items()):
        if head not in grouped and (others := {other: share for other, share in alike.items() if other not in grouped}):
            grouped |= {head, *others}
            groups.append((head, others))
    shown = groups[: min(limit, MAX_ITEMS)]
    return Answer(tuple(_group(snapshot, nodes, head, others) for head, others in shown), len(groups))


def clones_of(snapshot: Snapshot, symbols: Sequence[Symbol]) -> Answer[tuple[Clone, ...]]:
    """At most one group, which starts with the function itself."""
    subject = snapshot.subjects(symbols, CALLERS, "a function")[:1]
    if not _substantial(snapshot)[subject := representatives(snapshot)[subject]].any():
        return Answer((), 0)
    blocks, size = snapshot.nodes["blocks"], snapshot.nodes["blocks"][subject[0]]
    close = _substantial(snapshot) & (blocks >= size * SIMILAR) & (blocks * SIMILAR <= size)
    nodes = np.flatnonzero(close)
    nodes = nodes[snapshot.in_reading_order(nodes)]
    similar = _similar(snapshot, nodes, nodes == subject[0])
    return Answer(tuple(_group(snapshot, nodes, head, others) for head, others in similar.items()), len(similar))


def same_shape(snapshot: Snapshot, symbol: Symbol) -> tuple[Symbol, ...]:
    """The other functions with its body's fingerprint. This reads no file, so it suits a hover."""
    if (node := snapshot.node(symbol.id)) is None or not _substantial(snapshot)[
        node := representatives(snapshot)[node]
    ]:
        return ()
    same = _substantial(snapshot) & (snapshot.nodes["shape"] == snapshot.nodes["shape"][node])
    nodes = np.flatnonzero(same & ~marked(np.array([node]), snapshot.size))
    return snapshot.symbols(nodes[snapshot.in_reading_order(nodes)][:MAX_ITEMS])


def _similar(snapshot: Snapshot, nodes: Ints, asked: Mask) -> dict[int, dict[int, float]]:
    """For each asked place in `nodes`, the places that are similar to it."""
    # GraphBLAS takes a third of a second to load, which a hover should not wait for.
    from mimir_graph.room.blas import pattern
    from mimir_graph.room.kernels import overlaps

    blocks = _blocks(snapshot, nodes)
    sizes = np.array([len(own) for own in blocks], np.int64)
    row = np.arange(len(nodes)).repeat(sizes)
    _, column, uses = np.unique(np.concatenate([_NO_BLOCKS, *blocks]), return_inverse=True, return_counts=True)
    # Similar functions must share one of their rarest blocks, which spares comparing all pairs that hold a `return`.
    column = column[np.lexsort((column, uses[column], row))]
    rare = np.arange(len(row)) - (sizes.cumsum() - sizes)[row] <= (sizes * (1 - SIMILAR) + 1e-9)[row]
    height, width = len(nodes) + 1, len(uses) + 1
    whole, rarest, chosen = (pattern(row[k], column[k], height, width) for k in (slice(None), rare, rare & asked[row]))
    left, right, shared = overlaps(whole, whole, pattern(*overlaps(chosen, rarest)[:2], height, height))
    shares = shared / (sizes[left] + sizes[right] - shared)
    kept = (shares >= SIMILAR) & (left != right)
    similar: dict[int, dict[int, float]] = defaultdict(dict)
    for one, other, share in zip(left[kept].tolist(), right[kept].tolist(), shares[kept].tolist(), strict=True):
        similar[one][other] = share
    return similar


def _group(snapshot: Snapshot, nodes: Ints, head: int, others: dict[int, float]) -> tuple[Clone, ...]:
    members = [(head, 1.0), *sorted(others.items(), key=lambda item: (-item[1], item[0]))][:MAX_ITEMS]
    return tuple(
        Clone(snapshot.symbol(nodes.item(place)), share, snapshot.nodes["blocks"].item(nodes[place]))
        for place, share in members
    )


def _blocks(snapshot: Snapshot, nodes: Ints) -> list[Ints]:
    """For each function, a number for each block. A repeat has a number of its own."""
    found = []
    payloads: dict[int, dict[int, str]] = {}
    for shape, unit in snapshot.nodes[["shape", "unit"]][nodes].tolist():
        known = snapshot.facts.units[unit].lazy.setdefault("blocks", {})
        if shape not in known:
            if unit not in payloads:
                payloads[unit] = _payloads(snapshot, unit)
            entries = decode_body(payloads[unit].get(shape, ""))
            numbers = np.sort(np.array([int(entry.fingerprint[:15], 16) for entry in entries], np.int64))
            places = np.arange(len(numbers))
            known = known if shape in payloads[unit] else {}  # what could not be read must not outlive the snapshot
            known[shape] = numbers + places - np.maximum.accumulate(places * run_starts(numbers))
        found.append(known[shape])
    return found


def _payloads(snapshot: Snapshot, unit: int) -> dict[int, str]:
    """By shape, so that a file that is newer than the snapshot gives no wrong body."""
    with snapshot.reading():
        rows = read_rows(snapshot.dump, snapshot.units[unit].stem, "nodes")
        rows = rows.filter(pc.equal(rows["kind"], NodeKind.MIR_BODY.value))
        return dict(zip(map(key_of, rows["fingerprint"].to_pylist()), rows["ty"].to_pylist(), strict=True))
    return {}


@per_snapshot
def _substantial(snapshot: Snapshot) -> Mask:
    ranges = snapshot.nodes["range"]
    large = (snapshot.nodes["blocks"] >= MIN_BLOCKS) & (ranges[:, 2] - ranges[:, 0] + 1 >= MIN_LINES)
    first = representatives(snapshot) == np.arange(snapshot.size)
    return np.asarray(snapshot.functions & ~snapshot.has(Flag.GENERATED) & large & first)
