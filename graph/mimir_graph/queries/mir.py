"""The MIR of a function. Blocks are not in the snapshot: they are read from the unit's files when asked for."""

from collections import defaultdict
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from mimir_graph.facts import CALLERS, Flag, key_of
from mimir_graph.results import MAX_ITEMS, Mir, MirBlock, Span, Symbol
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts import moniker, payload
from mimir_wrapper.facts.files import read_table
from mimir_wrapper.facts.kinds import EdgeKind, NodeKind

_RANGE = ("start_line", "start_col", "end_line", "end_col")
_LABELS = ("branches", "variable", "constants")


class StoredBody(NamedTuple):
    """The rows of one function and its closures."""

    fingerprint: str
    exact: str
    total: int  # blocks, before the limit
    blocks: list[tuple[payload.BlockEntry, dict[str, Any]]]  # each with its payload `ty`, and its labels
    sites: pa.Table


def mir(snapshot: Snapshot, symbol: Symbol, *, limit: int = MAX_ITEMS) -> Mir | None:
    """None if it has no body in the workspace, or if its files already hold another body than the snapshot's."""
    nodes = snapshot.owners[snapshot.subjects([symbol], CALLERS, "a function")]
    stored = stored_body(snapshot, int(nodes[0]), min(limit, MAX_ITEMS)) if len(nodes) else None
    if stored is None or (symbol := snapshot.symbol(int(nodes[0]))).span is None:
        return None
    shown = pa.array([entry.name for entry, _ in stored.blocks], pa.string())
    calls = _calls(snapshot, stored.sites.filter(pc.is_in(stored.sites["block"], shown)), int(nodes[0]))
    # Two calls of one function at one place, as in a macro, are one site.
    labels = {moniker.stable(callee.id): callee.label for each in calls.values() for callee, _ in each}
    blocks = (_block(entry, row, symbol.span, calls[entry.name], labels) for entry, row in stored.blocks)
    return Mir(symbol, stored.fingerprint, stored.exact, tuple(blocks), stored.total)


def stored_body(snapshot: Snapshot, function: int, limit: int | None = None) -> StoredBody | None:
    """The one way to a function's blocks. None as for `mir`."""
    symbol, record = snapshot.symbol(function), snapshot.nodes[function]
    if not record["blocks"] or record["flags"] & Flag.LIBRARY.value:
        return None
    stem = snapshot.units[record["unit"]].stem
    tables = None
    with snapshot.reading():
        tables = [read_table(snapshot.dump, stem, table) for table in ("nodes", "spans")]
    if tables is None:
        return None
    rows, sites = tables
    rows = _where(rows.select(["id", "kind", "parent", "ty", "fingerprint", "exact", *_LABELS]), "parent", symbol.id)
    bodies = _where(rows, "kind", NodeKind.MIR_BODY).to_pylist()
    if not bodies or key_of(bodies[0]["fingerprint"]) != record["shape"]:
        return None

    entries = payload.decode_body(bodies[0]["ty"])
    shown = entries[:limit]
    ids = pa.array([moniker.mir_block(symbol.id, entry.name) for entry in shown], pa.string())
    details = rows.select(["ty", *_LABELS]).take(pc.index_in(ids, value_set=rows["id"])).to_pylist()
    sites = sites.select(["source", "target", "kind", "how", "block", "other_blocks", "file", *_RANGE])
    sites = sites.filter(pc.starts_with(sites["source"], symbol.id))
    blocks = list(zip(shown, details, strict=True))
    return StoredBody(bodies[0]["fingerprint"], bodies[0]["exact"], len(entries), blocks, sites)


def _block(
    entry: payload.BlockEntry,
    row: dict[str, str | None],
    whole: Span,
    calls: list[tuple[Symbol, Span]],
    labels: dict[str, str],
) -> MirBlock:
    if (text := row["ty"]) is None:
        return MirBlock(*entry, None, (), ())
    block = payload.decode_block(text)
    lines = (*block.statements, block.terminator)
    starts = [
        (whole.start_line + line.line, line.column - 1) for line in lines if line.line is not None and line.column
    ]
    spans = [Span(whole.file, whole.revision, *start, *start) for start in starts]
    texts, callee = [line.text for line in lines], block.callee
    if callee:
        label = labels.get(callee) or callee.rpartition(" * ")[2]
        texts[-1], callee = texts[-1].replace(callee, label, 1), label
    places = tuple(dict.fromkeys([*spans, *(span for _, span in calls)]))
    branches = payload.decode_branches(row["branches"] or "")
    return MirBlock(*entry, callee, tuple(texts), places, branches, block.destination, row["variable"])


def _calls(snapshot: Snapshot, sites: pa.Table, function: int) -> dict[str, list[tuple[Symbol, Span]]]:
    """For each block, its callee and the site. The files give the block, and the snapshot the place."""
    calls = defaultdict(list)
    for site in _where(sites, "kind", EdgeKind.CALLS).to_pylist():
        source, target = snapshot.node(site["source"]), snapshot.node(site["target"] or "")
        if source is not None and target is not None and snapshot.owners[source] == function:
            bounds = (site[name] for name in _RANGE)
            revision = snapshot.units[snapshot.nodes["unit"][function]].sources.get(site["file"], "")
            calls[site["block"]].append((snapshot.symbol(target), Span(site["file"], revision, *bounds)))
    return calls


def _where(rows: pa.Table, column: str, value: str) -> pa.Table:
    return rows.filter(pc.equal(rows[column], pa.scalar(str(value), pa.string())))  # inferring the type is slow
