"""The numbers on lenses. An editor asks for a file's lenses one by one, so reach is counted a file at a time."""

from collections.abc import Sequence

import numpy as np

from mimir_graph.lenses.fields import fields_of, writing_sites
from mimir_graph.links import links_into, links_out_of
from mimir_graph.load.facts import CALLERS, VIAS, Flag
from mimir_graph.results import CallerCount, Direction, Symbol
from mimir_graph.room.index import Ints, Mask, distinct, pairs, run_starts
from mimir_graph.room.many import Spreader
from mimir_graph.snapshot import Snapshot, per_snapshot

_BATCH = 512  # the most functions of one file that are counted together


def caller_count(snapshot: Snapshot, symbols: Sequence[Symbol]) -> CallerCount:
    links = links_into(snapshot, snapshot.subjects(symbols, CALLERS, "a function"))
    ranked = np.sort(pairs(snapshot.owners[links.body], np.where(links.possible, len(VIAS), links.via)))
    best = ranked[run_starts(ranked >> 32)]
    callers, vias = best >> 32, best & 0xFF
    *by_via, possible = np.bincount(vias, minlength=len(VIAS) + 1).tolist()
    in_tests = np.count_nonzero(snapshot.flags[callers[vias < len(VIAS)]] & Flag.TEST.value)
    counts = {via: count for via, count in zip(VIAS, by_via, strict=True) if count}
    return CallerCount(sum(by_via), counts, int(in_tests), possible)


def writer_count(snapshot: Snapshot, symbols: Sequence[Symbol]) -> int:
    sites = writing_sites(snapshot, fields_of(snapshot, symbols))
    return len(distinct(snapshot.owners[snapshot.sites["source"][sites]]))


def reach_count(snapshot: Snapshot, symbols: Sequence[Symbol]) -> int:
    """How many functions of the workspace these reach by evidenced links."""
    return _count(snapshot, symbols, Direction.FORWARD)


def test_count(snapshot: Snapshot, symbols: Sequence[Symbol]) -> int:
    """How many tests reach these by evidenced links."""
    return _count(snapshot, symbols, Direction.BACKWARD)


@per_snapshot
def test_cases(snapshot: Snapshot) -> Mask:
    """#[test] and #[bench] functions, and the `main` of a test target that has no harness."""
    own_main = snapshot.has(Flag.TEST) & snapshot.has(Flag.ENTRY) & snapshot.functions
    for node in np.flatnonzero(own_main).tolist():
        own_main[node] = snapshot.symbol(node).name == "main"
    return (snapshot.has(Flag.TEST_CASE) & snapshot.functions) | own_main


def _count(snapshot: Snapshot, symbols: Sequence[Symbol], direction: Direction) -> int:
    nodes = snapshot.subjects(symbols, CALLERS, "a function")
    if len(nodes) == 1 and snapshot.functions[nodes[0]] and (text := int(snapshot.nodes["text"][nodes[0]])) >= 0:
        batch, place = divmod(int(_functions_in(snapshot, text).searchsorted(nodes[0])), _BATCH)
        return int(_batch_counts(snapshot, text, batch, direction)[place])
    return int(_counts(snapshot, 1, np.zeros(len(nodes), np.int64), nodes, direction)[0])


@per_snapshot
def _functions_in(snapshot: Snapshot, text: int) -> Ints:
    return np.flatnonzero(snapshot.functions & (snapshot.nodes["text"] == text))


@per_snapshot
def _batch_counts(snapshot: Snapshot, text: int, batch: int, direction: Direction) -> Ints:
    nodes = _functions_in(snapshot, text)[batch * _BATCH : (batch + 1) * _BATCH]
    return _counts(snapshot, len(nodes), np.arange(len(nodes)), nodes, direction)


def _counts(snapshot: Snapshot, groups: int, group: Ints, nodes: Ints, direction: Direction) -> Ints:
    if direction == Direction.FORWARD:
        links = links_out_of(snapshot, nodes, possible=False)
        return _spreader(snapshot).counts(groups, group[links.which], links.target, snapshot.functions)
    links = links_into(snapshot, nodes, possible=False)
    return _spreader(snapshot).counts(groups, group[links.which], links.body, test_cases(snapshot), backward=True)


@per_snapshot
def _spreader(snapshot: Snapshot) -> Spreader:
    web = snapshot.web
    inside = np.append(snapshot.has(Flag.DEFINED), np.ones(web.size - web.nodes, np.bool_))
    kept = ~web.possible & inside[web.target]
    edges = distinct(pairs(web.source[kept], web.target[kept]))
    return Spreader((edges >> 32).astype(np.int32), edges.astype(np.int32), web.size)
