"""What a function can do to the world outside the program, and whether it can panic."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mimir_graph.call_graph import CallGraph
from mimir_graph.config import BadConfig, Mistake
from mimir_graph.facts import CALLERS, EDGE, HOW, UNKNOWN, Flag
from mimir_graph.instances.graph import instance_graph
from mimir_graph.queries.dataflow.bodies import checks_in
from mimir_graph.queries.support.declared import obligation_at
from mimir_graph.queries.support.effect_table import Effect, Effects, blocks_thread, effects_outside
from mimir_graph.queries.support.entries import only_in_tests, product, product_instances
from mimir_graph.queries.support.forward import Forward
from mimir_graph.queries.support.library_effects import known_effects
from mimir_graph.queries.support.patterns import matching
from mimir_graph.queries.support.routes import Hop, Witnessed
from mimir_graph.queries.support.rules import Declared
from mimir_graph.results import MAX_ITEMS, Answer, Span, Symbol
from mimir_graph.room.index import Ints, Mask, marked
from mimir_graph.snapshot import Snapshot, per_snapshot
from mimir_wrapper.facts.kinds import FUNCTIONS, EdgeKind, NodeKind, Via
from mimir_wrapper.traits import lang_items, obligation

BLOCKING = "blocking"  # for rules and declarations: a way of having an effect, and not one more
Declarations = tuple[Declared, ...]
_POLL = f"{lang_items.FUTURE}poll()."
_BIT = {effect: 1 << place for place, effect in enumerate(Effect)}


class Cause(NamedTuple):
    """A function outside the workspace, a trait's method that callers fill in, or a function with run-time checks."""

    effect: Effect
    syscalls: tuple[str, ...]
    found: Witnessed
    checks: tuple[Span, ...] = ()  # where its run-time checks stand


class Summary(NamedTuple):
    evidenced: tuple[Effect, ...]
    possible: tuple[Effect, ...]  # besides those


def effects(
    snapshot: Snapshot, symbols: Sequence[Symbol], declared: Declarations = (), *, limit: int = MAX_ITEMS
) -> Answer[Cause]:
    """By effect, the nearest cause first. Under a limit, each effect keeps its nearest causes."""
    nodes = snapshot.subjects(symbols, CALLERS, "a function")
    ahead, causes = Forward(snapshot, nodes, _graph(snapshot, _in_tests(snapshot, nodes))), _causes(snapshot, declared)
    routes = ahead.routes()

    own = marked(nodes, snapshot.size)
    found = np.flatnonzero((routes.reached | own) & (_bits(snapshot, declared) > 0))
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
    items = tuple(
        Cause(effect, calls, witnessed(node), _checks(snapshot, node) if effect == Effect.PANIC else ())
        for *_, effect, calls, node in shown
    )
    return Answer(items, len(rows), doubtful, ahead.widened)


def effect_summary(snapshot: Snapshot, symbols: Sequence[Symbol], declared: Declarations = ()) -> Summary:
    """The kinds alone."""
    nodes = snapshot.subjects(symbols, CALLERS, "a function")
    ahead, bits = Forward(snapshot, nodes, _graph(snapshot, _in_tests(snapshot, nodes))), _bits(snapshot, declared)
    called = ahead.routes().reached | marked(nodes, snapshot.size)
    sure, every = (int(np.bitwise_or.reduce(bits[seen])) for seen in (ahead.evidenced[: snapshot.size], called))
    return Summary(*(tuple(effect for effect in Effect if bits & _BIT[effect]) for bits in (sure, every & ~sure)))


def functions_with(snapshot: Snapshot, effect: str, declared: Declarations) -> Mask:
    """Those that have an effect of their own, or that are `blocking`."""
    if effect != BLOCKING:
        return _bits(snapshot, declared) & _BIT[Effect(effect)] > 0
    said, found = _declared(snapshot, declared), np.zeros(snapshot.size, np.bool_)
    for node, own in _causes(snapshot, declared).items():
        if node in said or (own and not snapshot.flags[node] & Flag.DEFINED.value):
            symbol = snapshot.symbol(node)
            found[node] = BLOCKING in said[node] if node in said else blocks_thread(symbol.id, symbol.path, own)
    return found


def unknown_functions(snapshot: Snapshot, declared: Declarations) -> Mask:
    """Without `poll`: the call that makes a future answers for it."""
    found = functions_with(snapshot, Effect.UNKNOWN, declared)
    if (poll := snapshot.node(_POLL)) is not None:
        found[poll] = False
    return found


def waiting_libraries(snapshot: Snapshot, declared: Declarations) -> Mask:
    """The indexed dependencies' functions that are known to have an effect without blocking.

    The body of `tokio::fs::read` does call `std::fs::read`, but on another thread.
    """
    causes = np.array([node for node, own in _causes(snapshot, declared).items() if own], np.int64)
    nodes = causes[snapshot.has(Flag.LIBRARY)[causes]]
    said, paths = _declared(snapshot, declared), snapshot.column("path", nodes)
    known = np.array(
        [node in said or bool(known_effects(path)) for node, path in zip(nodes.tolist(), paths, strict=True)], np.bool_
    )
    return marked(nodes[known], snapshot.size) & ~functions_with(snapshot, BLOCKING, declared)


def _checks(snapshot: Snapshot, node: int) -> tuple[Span, ...]:
    if not snapshot.flags[node] & Flag.ASSERTS.value:
        return ()
    spans = checks_in(snapshot, node)
    return tuple({span.start_line: span for span in sorted(spans, reverse=True)}.values())[::-1]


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
    asking = asking[(with_tests | ~only_in_tests(snapshot, asking)) & ~_awaits_result(snapshot, asking)]
    # The workspace's links do not include std's own impls, so a call such as `dyn Write::write` always stays open.
    always = _bits(snapshot, ())[sites["target"][asking]] == _BIT[Effect.IO]
    unnarrowed = ~_answered(snapshot, graph.only(~graph.possible))[asking] | always
    # A dependency's generic code gets its types from its callers, so what a possible link explains is only possible.
    doubtful = snapshot.has(Flag.LIBRARY)[sites["source"][asking]] & _answered(snapshot, graph)[asking] & ~always
    rows, instances = asking[unnarrowed], instance_graph(snapshot).graph if with_tests else product_instances(snapshot)
    # To await a library's `async fn` adds nothing to its call.
    if (poll := snapshot.node(_POLL)) is not None:
        instances = instances.only((instances.target != poll) | (instances.via != HOW[Via.STATIC]))
    ends = sites["source"][rows], sites["target"][rows]
    return instances.plus(*ends, rows, sites["how"][rows], possible=doubtful[unnarrowed])


def _awaits_result(snapshot: Snapshot, sites: Ints) -> Mask:
    """The polls of a boxed future that a call has just returned. That call leads to its body."""
    found = np.zeros(len(sites), np.bool_)
    rows = snapshot.sites.take(sites)
    for place in np.flatnonzero((rows["target"] == snapshot.node(_POLL)) & (rows["obligation"] >= 0)).tolist():
        parts = obligation_at(snapshot, sites.item(place)).args
        found[place] = all(part.kind == obligation.RETURNED for part in parts)
    return found


def _answered(snapshot: Snapshot, graph: CallGraph) -> Mask:
    """The sites whose obligation leads anywhere."""
    obligations = snapshot.sites["obligation"]
    return np.asarray((obligations >= 0) & marked(graph.source, graph.size)[graph.nodes + obligations])


@per_snapshot
def _causes(snapshot: Snapshot, declared: Declarations) -> dict[int, Effects]:
    """Of each function whose body is not in the index, and of each that has checks, assembly or a blind call."""
    read, foreign, sites = snapshot.has(Flag.READ), snapshot.has(Flag.FOREIGN), snapshot.sites
    nodes = np.flatnonzero(snapshot.of_kind(*FUNCTIONS) & (~read | foreign))
    columns = nodes.tolist(), snapshot.column("id", nodes), snapshot.column("path", nodes), foreign[nodes].tolist()
    causes = {node: effects_outside(*names) for node, *names in zip(*columns, strict=True)}
    bodiless = snapshot.of_kind(*FUNCTIONS) & (snapshot.nodes["blocks"] == 0) & ~foreign
    for node in np.flatnonzero(bodiless & (read | snapshot.of_kind(NodeKind.TRAIT_METHOD))).tolist():
        if read[node] or snapshot.symbol(node).name in ("call", "call_mut", "call_once", "poll"):
            causes[node] = ((Effect.UNKNOWN, ()),)
    indexed = np.flatnonzero(snapshot.of_kind(*FUNCTIONS) & snapshot.has(Flag.LIBRARY) & ~foreign)
    known = zip(indexed.tolist(), map(known_effects, snapshot.column("path", indexed)), strict=True)
    named = {node: each.effects for node, each in known if each and each.effects} | _declared(snapshot, declared)
    causes |= {node: tuple((Effect(name), ()) for name in own if name != BLOCKING) for node, own in named.items()}
    calls = sites["kind"] == EDGE[EdgeKind.CALLS]
    unresolved = calls & (sites["target"] >= 0) & (snapshot.kinds[sites["target"]] == UNKNOWN)
    stray = (sites["how"] == HOW[Via.FN_PTR]) & ~_answered(snapshot, snapshot.call_graph)
    blind = marked(snapshot.owners[sites["source"][unresolved | stray]], snapshot.size)
    marks = {Effect.PANIC: snapshot.has(Flag.ASSERTS), Effect.FOREIGN: snapshot.has(Flag.ASM), Effect.UNKNOWN: blind}
    for effect, own in marks.items():
        for node in np.flatnonzero(own & read).tolist():
            causes[node] = tuple(dict.fromkeys((*causes.get(node, ()), (effect, ()))))
    return causes


@per_snapshot
def _declared(snapshot: Snapshot, declared: Declarations) -> dict[int, tuple[str, ...]]:
    """The first section that names a function decides. Raises BadConfig."""
    found: dict[int, tuple[str, ...]] = {}
    mistakes, known = [], (*Effect, BLOCKING)
    for functions, effects in reversed(declared):
        for name, line in effects:
            if name not in known:
                mistakes.append(Mistake(line, f"There is no effect `{name}`. There are {', '.join(known)}."))
        for pattern in functions:
            nodes = matching(snapshot, pattern, snapshot.of_kind(*FUNCTIONS), "function", outside=True)
            if isinstance(nodes, Mistake):
                mistakes.append(nodes)
            else:
                found |= dict.fromkeys(nodes.tolist(), tuple(dict.fromkeys(each.text for each in effects)))
    if mistakes:
        raise BadConfig(*sorted(mistakes))
    return found


@per_snapshot
def _bits(snapshot: Snapshot, declared: Declarations) -> Ints:
    bits = np.zeros(snapshot.size, np.int32)
    causes = _causes(snapshot, declared)
    bits[list(causes)] = [sum({_BIT[effect] for effect, _ in own}) for own in causes.values()]
    return bits
