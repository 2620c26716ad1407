"""The findings that a team has accepted for now.

One entry, such as `main`, can bypass a gate in many ways. So a baseline holds the calls on those ways too, and an old
entry is a finding again once it has a way with another call. It holds names and no lines, so it survives most edits.
"""

from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np

from mimir_graph.call_graph import CallGraph
from mimir_graph.config import MAX_BYTES
from mimir_graph.errors import BadQuestion
from mimir_graph.facts import HOW, HOWS, Flag
from mimir_graph.queries.gates.passes import Doubt, Note, span_of
from mimir_graph.queries.gates.paths import Paths
from mimir_graph.queries.support.routes import Routes, Witnessed, links_of_edges
from mimir_graph.room.index import Ints, Mask, marked
from mimir_wrapper.facts.kinds import NodeKind, Via

FORMAT = 1
_MAX_BYTES = 64 * MAX_BYTES


class Accepted(msgspec.Struct, frozen=True):
    entries: tuple[str, ...] = ()
    calls: tuple[str, ...] = ()  # `caller -> callee`


class _File(msgspec.Struct):
    format: int
    rules: dict[str, Accepted]


def read_baseline(path: Path) -> dict[str, Accepted]:
    """By the name of the rule."""
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise BadQuestion(f"{path} is larger than the limit of {_MAX_BYTES:,} bytes.")
        found = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=_File)
    except (OSError, UnicodeDecodeError, msgspec.DecodeError) as error:
        raise BadQuestion(
            f"{path} is not a usable baseline: {error}. `mimir check --write-baseline` makes one."
        ) from None
    if found.format != FORMAT:
        raise BadQuestion(f"{path} has format {found.format}, and this Mímir reads {FORMAT}; update Mímir.")
    return found.rules


def baseline_document(rules: Mapping[str, Accepted]) -> object:
    return msgspec.to_builtins(_File(FORMAT, dict(sorted(rules.items()))))


def accepted(bypasses: Paths, entries: Ints) -> Accepted:
    """`entries` are the findings."""
    snapshot = bypasses.snapshot
    names = snapshot.column("path", snapshot.owners[entries])
    return Accepted(tuple(sorted(set(names))), tuple(sorted(set(_calls(bypasses, entries)[1]))))


def with_new_calls(bypasses: Paths, old: Mask, known: Accepted) -> list[tuple[Witnessed, Note]]:
    """Those of the accepted entries that have a way with a call that is not accepted, each with that way."""
    snapshot, last, allowed = bypasses.snapshot, bypasses.last, set(known.calls)
    edges, names = _calls(bypasses, np.flatnonzero(old))
    edges = edges.only(np.array([name not in allowed for name in names], np.bool_))
    if not len(edges.site):
        return []
    before = bypasses.search(old, edges)
    onward = Routes(snapshot, bypasses.graph, links_of_edges(last, np.arange(len(last.site))), backward=True)
    ends = set(zip(last.target.tolist(), last.site.tolist(), strict=True))
    found = []
    for node in np.flatnonzero(old & before.reached).tolist():
        steps = before.steps(node)
        _, target, site, *_ = steps[-1]
        path = before.hops(steps if (target, site) in ends else steps + onward.steps(target))
        witnessed = Witnessed(snapshot.symbol(node), len(path) - 1, all(hop.evidenced for hop in path), path)
        found.append((witnessed, Note(Doubt.NEW_CALL, span_of(snapshot, site))))
    return found


def _calls(bypasses: Paths, entries: Ints) -> tuple[CallGraph, list[str]]:
    """The edges on the entries' ways that have a name, and those names.

    A closure has none, and neither has a library's function that calls back: these come and go with small edits.
    """
    snapshot, graph, last, sites = bypasses.snapshot, bypasses.graph, bypasses.last, bypasses.snapshot.sites
    reached = bypasses.reached(entries)
    inner = graph.only(reached[graph.source] & bypasses.leading[graph.target] & (graph.site >= 0))
    callees, is_static = sites["target"][inner.site], sites["how"][inner.site] == HOW[Via.STATIC]
    is_closure = np.append(snapshot.of_kind(NodeKind.CLOSURE), False)[callees]
    is_outside = np.append(~snapshot.has(Flag.DEFINED), False)[callees]
    nearly_last = marked(last.source[last.site < 0], graph.size)[inner.target]
    edges = inner.only(~is_closure & (~(is_static & is_outside) | nearly_last))
    edges = edges.joined(last.only(reached[last.source] & (last.site >= 0)))
    rows = sites.take(edges.site)
    callers = snapshot.column("path", snapshot.owners[rows["source"]])
    known = (rows["target"] >= 0) & (snapshot.kinds[rows["target"]] >= 0)
    columns = callers, rows["target"].tolist(), known.tolist(), rows["how"].tolist()
    return edges, [
        f"{caller} -> {snapshot.symbol(callee).path if is_known else f'({HOWS[how]})'}"
        for caller, callee, is_known, how in zip(*columns, strict=True)
    ]
