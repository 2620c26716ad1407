"""What a function can do to the world outside the program, and whether it can panic."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mimir_graph.call_graph import CallGraph
from mimir_graph.facts import CALLERS, EDGE, HOW, UNKNOWN, Flag
from mimir_graph.instances.graph import instance_graph
from mimir_graph.queries.support.effect_table import Effect, Effects, effects_outside
from mimir_graph.queries.support.entries import only_in_tests, product, product_instances
from mimir_graph.queries.support.forward import Forward
from mimir_graph.queries.support.routes import Hop, Witnessed
from mimir_graph.results import MAX_ITEMS, Answer, Symbol
from mimir_graph.room.index import Ints, Mask, marked
from mimir_graph.snapshot import Snapshot, per_snapshot
from mimir_wrapper.facts.kinds import FUNCTIONS, EdgeKind, NodeKind, Via

_BIT = {effect: 1 << place for place, effect in enumerate(Effect)}


class Cause(NamedTuple):
    """A function outside the workspace, a trait's method that callers fill in, or a function with run-time checks."""

    effect: Effect
    syscalls: tuple[str, ...]
    found: Witnessed


class Summary(NamedTuple):
    evidenced: tuple[Effect, ...]
    possible: tuple[Effect, ...]  # besides those


def effects(snapshot: Snapshot, symbols: Sequence[Symbol], *, limit: int = MAX_ITEMS) -> Answer[Cause]:
    """By effect, the nearest cause first. Under a limit, each effect keeps its nearest causes."""
    nodes = snapshot.subjects(symbols, CALLERS, "a function")
    ahead, causes = Forward(snapshot, nodes, _graph(snapshot, _in_tests(snapshot, nodes))), _causes(snapshot)
    routes = ahead.routes()

    own = marked(nodes, snapshot.size)
    found = np.flatnonzero((routes.reached | own) & (_bits(snapshot) > 0))
    found = found[snapshot.in_reading_order(found, np.where(own[found], 0, routes.costs[found]))]
    ranks = Counter[Effect]()
    rows = []
    for node in found.tolist():
        for effect, syscalls in causes[node]:
            ranks[effect] += 1
            rows.append((ranks[effect], _BIT[effect], effect, syscalls, node))

    def witnessed(node: int) -> Witnessed:
        symbol = snapshot.symbol(node)
        return Witnessed(symbol, 0, True, (Hop(symbol),)) if own[node] else routes.witnessed(node)

    shown = sorted(sorted(rows)[: min(limit, MAX_ITEMS)], key=lambda row: (row[1], row[0]))
    doubtful = sum(not ahead.evidenced[row[-1]] for row in rows)
    items = tuple(Cause(effect, calls, witnessed(node)) for *_, effect, calls, node in shown)
    return Answer(items, len(rows), doubtful, ahead.widened)


def effect_summary(snapshot: Snapshot, symbols: Sequence[Symbol]) -> Summary:
    """The kinds alone."""
    nodes = snapshot.subjects(symbols, CALLERS, "a function")
    ahead, bits = Forward(snapshot, nodes, _graph(snapshot, _in_tests(snapshot, nodes))), _bits(snapshot)
    called = ahead.routes().reached | marked(nodes, snapshot.size)
    sure, every = (int(np.bitwise_or.reduce(bits[seen])) for seen in (ahead.evidenced[: snapshot.size], called))
    return Summary(*(tuple(effect for effect in Effect if bits & _BIT[effect]) for bits in (sure, every & ~sure)))


def _in_tests(snapshot: Snapshot, nodes: Ints) -> bool:
    return bool((snapshot.flags[nodes] & Flag.TEST.value).any())


@per_snapshot
def _graph(snapshot: Snapshot, with_tests: bool) -> CallGraph:
    """A dyn or generic call that no evidence narrows can also run impls that the workspace has never seen."""
    graph, sites = snapshot.call_graph if with_tests else product(snapshot), snapshot.sites
    late = (sites["how"] == HOW[Via.DYN]) | (sites["how"] == HOW[Via.GENERIC])
    bodiless = snapshot.of_kind(NodeKind.TRAIT_METHOD) & (snapshot.nodes["blocks"] == 0)
    asking = np.flatnonzero(
        late & (sites["kind"] == EDGE[EdgeKind.CALLS]) & np.append(bodiless, False)[sites["target"]]
    )
    asking = asking[with_tests | ~only_in_tests(snapshot, asking)]
    # The workspace's links do not include std's own impls, so a call such as `dyn Write::write` always stays open.
    always = _bits(snapshot)[sites["target"][asking]] == _BIT[Effect.IO]
    unnarrowed = ~_answered(snapshot, graph.only(~graph.possible))[asking] | always
    # A dependency's generic code gets its types from its callers, so what a possible link explains is only possible.
    doubtful = snapshot.has(Flag.LIBRARY)[sites["source"][asking]] & _answered(snapshot, graph)[asking] & ~always
    rows, instances = asking[unnarrowed], instance_graph(snapshot).graph if with_tests else product_instances(snapshot)
    ends = sites["source"][rows], sites["target"][rows]
    return instances.plus(*ends, rows, sites["how"][rows], possible=doubtful[unnarrowed])


def _answered(snapshot: Snapshot, graph: CallGraph) -> Mask:
    """The sites whose obligation leads anywhere."""
    obligations = snapshot.sites["obligation"]
    return np.asarray((obligations >= 0) & marked(graph.source, graph.size)[graph.nodes + obligations])


@per_snapshot
def _causes(snapshot: Snapshot) -> dict[int, Effects]:
    """Of each function whose body is not in the index, and of each that has checks, assembly or a blind call."""
    read, foreign, sites = snapshot.has(Flag.READ), snapshot.has(Flag.FOREIGN), snapshot.sites
    nodes = np.flatnonzero(snapshot.of_kind(*FUNCTIONS) & (~read | foreign))
    columns = nodes.tolist(), snapshot.column("id", nodes), snapshot.column("path", nodes), foreign[nodes].tolist()
    causes = {node: effects_outside(*names) for node, *names in zip(*columns, strict=True)}
    bodiless = snapshot.of_kind(*FUNCTIONS) & (snapshot.nodes["blocks"] == 0) & ~foreign
    for node in np.flatnonzero(bodiless & (read | snapshot.of_kind(NodeKind.TRAIT_METHOD))).tolist():
        if read[node] or snapshot.symbol(node).name in ("call", "call_mut", "call_once", "poll"):
            causes[node] = ((Effect.UNKNOWN, ()),)
    calls = sites["kind"] == EDGE[EdgeKind.CALLS]
    unresolved = calls & (sites["target"] >= 0) & (snapshot.kinds[sites["target"]] == UNKNOWN)
    stray = (sites["how"] == HOW[Via.FN_PTR]) & ~_answered(snapshot, snapshot.call_graph)
    blind = marked(snapshot.owners[sites["source"][unresolved | stray]], snapshot.size)
    marks = {Effect.PANIC: snapshot.has(Flag.ASSERTS), Effect.FOREIGN: snapshot.has(Flag.ASM), Effect.UNKNOWN: blind}
    for effect, own in marks.items():
        for node in np.flatnonzero(own & read).tolist():
            causes[node] = (*causes.get(node, ()), (effect, ()))
    return causes


@per_snapshot
def _bits(snapshot: Snapshot) -> Ints:
    bits = np.zeros(snapshot.size, np.int32)
    causes = _causes(snapshot)
    bits[list(causes)] = [sum({_BIT[effect] for effect, _ in own}) for own in causes.values()]
    return bits
