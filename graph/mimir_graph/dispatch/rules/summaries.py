"""What a library's function really calls, where we have read its MIR.

A dependency's summaries are of the version in use, and replace its bounds. Those of std are of one release. So a site's
links go by std's bounds, and `sort` is a caller of `Ord::cmp` whichever way it compares. Reach follows the summary, and
keeps the rest of the bounds as possible.
"""

from collections.abc import Iterator
from functools import partial

from mimir_graph.dispatch.goals import CALLED, COERCED, Edge, Mode, edges_to
from mimir_graph.dispatch.rules import direct
from mimir_graph.dispatch.rules.context import Context
from mimir_wrapper.facts import decls, moniker
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Summary
from mimir_wrapper.facts.types import Ty, ty
from mimir_wrapper.traits import obligation
from mimir_wrapper.traits.catalog import LANG_PREFIXES
from mimir_wrapper.traits.solver import is_too_large

_CALLS = (obligation.RUN, obligation.METHOD)


def library_call(cx: Context, goal: Ty) -> Iterator[Edge]:
    named, *parts = goal.args
    summary = _summary(cx, goal)
    if summary is None:
        yield from edges_to(parts)
        return
    is_std = moniker.prefix(named.name) in LANG_PREFIXES
    yield from (Edge(part) for part in parts if part.kind == obligation.FLOW)
    yield from (Edge(part, Mode.BY_BOUNDS) for part in parts if part.kind != obligation.FLOW and is_std)
    yield from edges_to(_body(cx, summary, named), Mode.REACH if is_std else Mode.EVIDENCED)


def called(cx: Context, goal: Ty) -> Iterator[Edge]:
    """As the same call from the workspace, but that the library's own functions on the way are not shown."""
    inner = goal.args[0]
    for after, mode, guard in (direct.run if inner.kind == obligation.RUN else direct.method)(cx, inner):
        mode = Mode.POSSIBLE if mode in (Mode.ASSUMED, Mode.UNNARROWED) else mode
        if after.kind == obligation.LIBRARY_CALL and mode == Mode.EVIDENCED and (summary := _summary(cx, after)):
            yield from edges_to(part for part in after.args if part.kind == obligation.FLOW)
            yield from edges_to(_body(cx, summary, after.args[0]))
        elif after.kind == COERCED:
            yield Edge(after.with_args((after.args[0], _by_library(after.args[1]))), mode, guard)
        elif after.kind != obligation.INSTANCE or cx.catalog.is_local(after.name):
            yield Edge(_by_library(after), mode, guard)


def _by_library(goal: Ty) -> Ty:
    return ty(CALLED, "", (goal,)) if goal.kind in _CALLS else goal


def _body(cx: Context, summary: Summary, named: Ty) -> Iterator[Ty]:
    for part in cx.solver.instantiate(summary.obligations, dict(zip(summary.params, named.args, strict=False))):
        subject = part.args[0].args[0] if part.kind == obligation.MAYBE else part
        if part.kind == obligation.FLOW or any(map(cx.catalog.involves_workspace, (subject, *subject.args))):
            yield _by_library(part)


def _summary(cx: Context, call: Ty) -> Summary | None:
    """Only if it can say more than the bounds do: a closure counts as run by the function that makes it in any case."""
    named = call.args[0]
    if is_too_large(named) or not any(_runs_impls(cx, part) for part in call.args if part.kind == obligation.USE):
        return None
    return cx.catalog.get(decls.summary_key(named.name), Summary)


def _runs_impls(cx: Context, use: Ty) -> bool:
    known = cx.runs_impls.known(use)
    return cx.runs_impls.compute(use, partial(_leads_to_impl, cx)) if known is None else known


def _leads_to_impl(cx: Context, use: Ty) -> bool:
    seen = [use]
    for goal in seen:
        for after in (edge.goal for edge in cx.derive(goal) if edge.mode == Mode.EVIDENCED):
            known = cx.runs_impls.known(after)
            if known or after.kind == obligation.INSTANCE or (after.kind == COERCED and _is_object(after)):
                return True
            if after.kind == obligation.USE and known is None and after not in seen:
                seen.append(after)
    for goal in seen:
        cx.runs_impls.put(goal, False)
    return False


def _is_object(coerced: Ty) -> bool:
    return coerced.args[0].args[0].kind == t.DYN
