"""A boxed future or closure that a call has just returned is one that this callee makes, and no other of its type."""

from collections.abc import Iterator

from mimir_graph.dispatch import goals
from mimir_graph.dispatch.goals import COERCED, RESULT_OF, Edge, Mode
from mimir_graph.dispatch.rules.context import Context
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.types import Ty, ty
from mimir_wrapper.traits import lang_items, obligation

_CALLS = (obligation.METHOD, obligation.RUN, obligation.INSTANCE, goals.EVERY, goals.IMPLEMENTORS)


def returned(cx: Context, goal: Ty) -> Iterator[Edge]:
    part, dyn, *callees = goal.args
    yield Edge(part, Mode.POSSIBLE_LINK)
    yield from (Edge(ty(RESULT_OF, "", (part, dyn, goals.run(callee)))) for callee in callees)


def result_of(cx: Context, goal: Ty) -> Iterator[Edge]:
    part, dyn, call = goal.args
    if call.kind == obligation.INSTANCE:
        is_local = cx.catalog.is_local(call.name)
        yield from _each(
            part, dyn, cx.solver.hidden(obligation.boxed_by(call.name).name, call.args) if is_local else []
        )
        return
    edges = cx.derive(call)
    if boxed := [value for edge in edges for value in _boxed_by_library(edge.goal, dyn)]:
        yield from _each(part, dyn, boxed)
        return
    for after, mode, guard in edges:
        if after.kind == COERCED:
            yield Edge(after.with_args((after.args[0], goal.with_args((part, dyn, after.args[1])))), mode, guard)
        elif after.kind in _CALLS:
            yield Edge(goal.with_args((part, dyn, after)), mode, guard)
    if t.VAR in call.kinds or t.OUTSIDE in call.kinds or not edges:  # code that we do not see may be the callee
        yield Edge(part, Mode.POSSIBLE if edges else Mode.EVIDENCED)


def _each(part: Ty, dyn: Ty, values: list[Ty]) -> Iterator[Edge]:
    if not values:
        yield Edge(part)
    for value in values:
        if value.kind == obligation.RESULT:
            yield Edge(ty(RESULT_OF, "", (part, dyn, goals.run(value.args[0]))))
        # As with an async function, it is the call that leads to an async block, and not the `.await`.
        elif not (value.kind == t.CLOSURE and dyn.name == lang_items.FUTURE and part.kind == obligation.METHOD):
            yield Edge(t.replace(part, dyn, value))


def _boxed_by_library(goal: Ty, dyn: Ty) -> list[Ty]:
    """`future.boxed()` gives back the future that it took."""
    if goal.kind != obligation.LIBRARY_CALL or t.DYN in goal.args[0].kinds:
        return []
    return [
        each.args[1] for each in goal.args if each.kind == obligation.FLOW and each.args[0] is obligation.behind(dyn)
    ]
