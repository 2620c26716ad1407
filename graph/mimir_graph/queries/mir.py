"""The MIR of a function. Blocks are not in the snapshot: they are read from the unit's files when asked for."""

from collections import defaultdict

import pyarrow as pa
import pyarrow.compute as pc

from mimir_graph.facts import CALLERS, Flag, key_of
from mimir_graph.results import MAX_ITEMS, Mir, MirBlock, Span, Symbol
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts import moniker, payload
from mimir_wrapper.facts.files import read_table
from mimir_wrapper.facts.kinds import EdgeKind, NodeKind

_RANGE = ("start_line", "start_col", "end_line", "end_col")
_LABELS = ("branches", "variable")


def mir(snapshot: Snapshot, symbol: Symbol, *, limit: int = MAX_ITEMS) -> Mir | None:
    """None if it has no body in the workspace, or if its files already hold another body than the snapshot's."""
    nodes = snapshot.owners[snapshot.subjects([symbol], CALLERS, "a function")]
    if not len(nodes) or not snapshot.nodes["blocks"][nodes[0]] or snapshot.has(Flag.LIBRARY)[nodes[0]]:
        return None
    symbol, record = snapshot.symbol(int(nodes[0])), snapshot.nodes[nodes[0]]
    stem = snapshot.units[record["unit"]].stem
    tables = None
    with snapshot.reading():
        tables = [read_table(snapshot.dump, stem, table) for table in ("nodes", "spans")]
    if tables is None:
        return None
    rows, sites = tables
    rows = _where(rows.select(["id", "kind", "parent", "ty", "fingerprint", "exact", *_LABELS]), "parent", symbol.id)
    bodies = _where(rows, "kind", NodeKind.MIR_BODY).to_pylist()
    if not bodies or key_of(bodies[0]["fingerprint"]) != record["shape"] or symbol.span is None:
        return None

    entries = payload.decode_body(bodies[0]["ty"])
    shown = entries[: min(limit, MAX_ITEMS)]
    ids = pa.array([moniker.mir_block(symbol.id, entry.name) for entry in shown], pa.string())
    details = rows.select(["ty", *_LABELS]).take(pc.index_in(ids, value_set=rows["id"])).to_pylist()
    sites = sites.select(["source", "target", "kind", "block", "file", *_RANGE])
    sites = sites.filter(pc.starts_with(sites["source"], symbol.id))
    sites = sites.filter(pc.is_in(sites["block"], pa.array([entry.name for entry in shown], pa.string())))
    calls = _calls(snapshot, sites, int(nodes[0]))
    # Two calls of one function at one place, as in a macro, are one site.
    labels = {moniker.stable(callee.id): callee.label for each in calls.values() for callee, _ in each}
    pairs = zip(shown, details, strict=True)
    blocks = (_block(entry, row, symbol.span, calls[entry.name], labels) for entry, row in pairs)
    return Mir(symbol, bodies[0]["fingerprint"], bodies[0]["exact"], tuple(blocks), len(entries))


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
