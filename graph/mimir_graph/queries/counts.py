"""The numbers on lenses. An editor asks for a file's lenses one by one, so they are counted a file at a time."""

from collections.abc import Callable, Sequence

import numpy as np

from mimir_graph.facts import CALLERS, VIAS, Flag
from mimir_graph.instances.graph import instance_graph
from mimir_graph.instances.labels import Labels
from mimir_graph.instances.roots import arrivals, starts_program
from mimir_graph.links import links_into
from mimir_graph.queries.fields import fields_of, sites_of_writers
from mimir_graph.queries.support.copies import representatives
from mimir_graph.results import CallerCount, Symbol
from mimir_graph.room.index import Ints, Mask, distinct, pairs, run_starts
from mimir_graph.snapshot import Snapshot, per_snapshot

_BATCH = 512  # the most functions of one file that are counted together
# Takes how many groups there are, each node's group and the nodes, and gives a row for each group.
Counter = Callable[[Snapshot, int, Ints, Ints], Ints]


def caller_count(snapshot: Snapshot, symbols: Sequence[Symbol]) -> CallerCount:
    *by_via, possible, in_tests = _counted(snapshot, symbols, _callers).tolist()
    counts = {via: count for via, count in zip(VIAS, by_via, strict=True) if count}
    return CallerCount(sum(by_via), counts, in_tests, possible)


def writer_count(snapshot: Snapshot, symbols: Sequence[Symbol]) -> int:
    sites = sites_of_writers(snapshot, fields_of(snapshot, symbols))
    return len(distinct(representatives(snapshot)[snapshot.owners[snapshot.sites["source"][sites]]]))


def count_once(snapshot: Snapshot, symbols: Sequence[Symbol]) -> int:
    """How many functions these are, if the copies of one count once."""
    nodes = (snapshot.node(symbol.id) for symbol in symbols)
    return len({representatives(snapshot).item(node) for node in nodes if node is not None})


def reach_count(snapshot: Snapshot, symbols: Sequence[Symbol]) -> int:
    """How many functions of the workspace these reach by evidenced links."""
    return int(_counted(snapshot, symbols, _reached))


def test_count(snapshot: Snapshot, symbols: Sequence[Symbol]) -> int:
    """How many tests reach these by evidenced links."""
    return int(_counted(snapshot, symbols, _tests))


def warm(snapshot: Snapshot) -> None:
    """Builds what every count of reach needs."""
    _test_labels(snapshot)


@per_snapshot
def test_cases(snapshot: Snapshot) -> Mask:
    """#[test] and #[bench] functions, and the `main` of a test target that has no harness."""
    return starts_program(snapshot) & snapshot.has(Flag.TEST | Flag.TEST_CASE)


def _counted(snapshot: Snapshot, symbols: Sequence[Symbol], count: Counter) -> Ints:
    nodes = snapshot.subjects(symbols, CALLERS, "a function")
    if len(nodes) == 1 and snapshot.functions[nodes[0]] and (text := int(snapshot.nodes["text"][nodes[0]])) >= 0:
        batch, place = divmod(int(_functions_in(snapshot, text).searchsorted(nodes[0])), _BATCH)
        return np.asarray(_batch_counts(snapshot, text, batch, count)[place])
    return np.asarray(count(snapshot, 1, np.zeros(len(nodes), np.int64), nodes)[0])


@per_snapshot
def _functions_in(snapshot: Snapshot, text: int) -> Ints:
    return np.flatnonzero(snapshot.functions & (snapshot.nodes["text"] == text))


@per_snapshot
def _batch_counts(snapshot: Snapshot, text: int, batch: int, count: Counter) -> Ints:
    nodes = _functions_in(snapshot, text)[batch * _BATCH : (batch + 1) * _BATCH]
    return count(snapshot, len(nodes), np.arange(len(nodes)), nodes)


def _callers(snapshot: Snapshot, groups: int, group: Ints, nodes: Ints) -> Ints:
    """A column for each via, then one for callers that are only possible, and one for those in tests."""
    links = links_into(snapshot, nodes)
    linked = group[links.which] * snapshot.size + representatives(snapshot)[snapshot.owners[links.body]]
    ranked = np.sort(linked << 4 | np.where(links.possible, len(VIAS), links.via))
    best = ranked[run_starts(ranked >> 4)]
    (rows, callers), columns = np.divmod(best >> 4, snapshot.size), best & 15
    in_tests = (columns < len(VIAS)) & (snapshot.flags[callers] & Flag.TEST.value > 0)
    width = len(VIAS) + 2
    cells = np.append(rows * width + columns, rows[in_tests] * width + width - 1)
    return np.bincount(cells, minlength=groups * width).reshape(groups, width)


def _reached(snapshot: Snapshot, groups: int, group: Ints, nodes: Ints) -> Ints:
    """A root is reached from the start, but counts only if something that it reaches calls it."""
    graph, functions = instance_graph(snapshot).graph, np.flatnonzero(snapshot.functions)
    labels = Labels(snapshot, graph, nodes, group, possible=False)
    which, edges = arrivals(snapshot, graph, nodes, as_callers=False)
    calling = labels.along(edges.only(~edges.possible), which[~edges.possible], len(nodes))
    called = np.array([bits >> own & 1 for bits, own in zip(calling, group.tolist(), strict=True)], np.bool_)
    roots = pairs(group, representatives(snapshot)[nodes])
    uncalled = np.setdiff1d(roots[snapshot.functions[nodes]], roots[called]) >> 32
    reached = labels.counts(groups, functions, representatives(snapshot)[functions])
    return reached - np.bincount(uncalled, minlength=groups)


def _tests(snapshot: Snapshot, groups: int, group: Ints, nodes: Ints) -> Ints:
    which, edges = arrivals(snapshot, instance_graph(snapshot).graph, nodes)
    calling = _test_labels(snapshot).along(edges.only(~edges.possible), group[which[~edges.possible]], groups)
    return np.array([bits.bit_count() for bits in calling], np.int64)


@per_snapshot
def _test_labels(snapshot: Snapshot) -> Labels:
    tests = np.flatnonzero(test_cases(snapshot))
    group = np.unique(representatives(snapshot)[tests], return_inverse=True)[1]
    return Labels(snapshot, instance_graph(snapshot).graph, tests, group, possible=False)
