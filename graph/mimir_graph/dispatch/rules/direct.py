"""Calls of a trait's method, a closure or a pointer."""

from collections.abc import Iterator

from mimir_graph.dispatch import goals
from mimir_graph.dispatch.goals import COERCED, HOLE, Edge, Mode, alternatives, edges_to, instance, mode_for
from mimir_graph.dispatch.result import Outside
from mimir_graph.dispatch.rules.context import Context
from mimir_graph.dispatch.rules.impls import chosen_among, every_impl, on_object
from mimir_wrapper.facts import decls, moniker
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Function, Summary
from mimir_wrapper.facts.types import ANY_TY, Ty, ty
from mimir_wrapper.traits import lang_items, obligation
from mimir_wrapper.traits.catalog import LANG_PREFIXES
from mimir_wrapper.traits.obligation import TraitCall
from mimir_wrapper.traits.solver import Candidate


def method(cx: Context, goal: Ty) -> Iterator[Edge]:
    call = obligation.trait_call(cx.solver, goal.name, goal.args)
    if call is None:
        return
    subject, runs = goal.args[0], call.bound.name in lang_items.RUN_TRAITS
    if subject.kind == t.EITHER:
        yield from alternatives(goal, subject)
    elif runs and subject.kind in (t.CLOSURE, t.FN, t.FN_PTR):
        yield from run(cx, goals.run(subject))
    elif subject.kind == t.DYN and cx.solver.object_bound(subject, call.bound.name):
        yield from on_object(cx, subject, goal.with_args((HOLE, *goal.args[1:])), Mode.UNNARROWED)
    elif subject.kind in (t.VAR, t.ANY) or (subject.kind == t.OUTSIDE and not cx.catalog.is_local(call.item)):
        yield from _on_unknown(cx, call, subject)
    else:
        yield from _select(cx, call)


def run(cx: Context, goal: Ty) -> Iterator[Edge]:
    callee = goal.args[0]
    if callee.kind == t.CLOSURE and callee.name:
        yield Edge(instance(callee.name, callee.args))
    elif callee.kind == t.FN_PTR:
        yield Edge(ty(COERCED, "", (obligation.behind(callee), goals.run(HOLE))))
    elif callee.kind == t.EITHER:
        yield from alternatives(goal, callee)
    elif callee.kind == t.VAR:
        yield Edge(ty(COERCED, "", (goals.LOST_CALLABLES, goals.run(HOLE))), Mode.POSSIBLE_LINK)
    elif callee.kind == t.FN and (function := cx.catalog.get(callee.name, Function)):
        if call := obligation.trait_call(cx.solver, callee.name, callee.args):
            yield from method(cx, call.term)
            return
        if not cx.catalog.is_local(callee.name):
            cx.outside[callee.name] = Outside(function.name, function.path, _last(function.path, 2))
        yield from _entered(cx, goal, obligation.instance(cx.solver, callee.name, function, callee.args))


def _on_unknown(cx: Context, call: TraitCall, subject: Ty) -> Iterator[Edge]:
    if not cx.catalog.is_local(call.item):
        yield from edges_to(obligation.library_parts(cx.solver, obligation.own_bounds(cx.solver, call), t.UNIT))
    if subject is goals.CHOSEN_TY:
        yield from chosen_among(cx, call.bound.name, call.term.with_args((HOLE, *call.term.args[1:])))
    elif subject.kind != t.OUTSIDE:
        yield Edge(every_impl(call), mode_for(subject))
        if call.bound.name in lang_items.RUN_TRAITS:
            yield from run(cx, goals.run(subject))


def _select(cx: Context, call: TraitCall) -> Iterator[Edge]:
    selection = cx.solver.select(call.bound)
    blocker = selection.blocker
    if blocker and blocker.kind == t.EITHER:
        yield from alternatives(call.term, blocker)
        return
    for candidate in _specializations(cx, call) or selection.candidates:
        if blocker is None:
            yield from _enter(cx, call, candidate)
            continue
        if candidate.impl.unreached:
            continue
        unknown = cx.solver.placeholders(candidate.key, blocker.name or goals.LOST)
        values = dict(zip(candidate.impl.params, unknown, strict=True)) | candidate.values
        guard = goals.linked(candidate.key) if cx.catalog.is_local(candidate.key) else None
        for edge in _enter(cx, call, candidate._replace(values=values)):
            yield Edge(edge.goal, mode_for(blocker), guard)
    if not selection.candidates and not cx.catalog.is_local(call.item):  # an impl that the compiler provides
        bounds = [call.bound, *obligation.own_bounds(cx.solver, call)]
        yield from edges_to(obligation.library_parts(cx.solver, bounds, t.UNIT))
    if blocker is ANY_TY:  # the solver gave up
        yield Edge(every_impl(call), Mode.POSSIBLE)


def _specializations(cx: Context, call: TraitCall) -> list[Candidate]:
    """Where std has a `default fn`: the impl that surely replaces it, or else each that may apply."""

    def is_default(impl: decls.Impl) -> bool:
        summary = cx.catalog.get(decls.summary_key(impl.base + impl.items.get(call.function.name, "?")), Summary)
        return bool(summary and summary.overridable)

    if call.item not in cx.specialized:
        is_lang = moniker.prefix(call.item) in LANG_PREFIXES
        blankets = cx.catalog.indexed(decls.impls_key(call.bound.name), LANG_PREFIXES) if is_lang else {}
        cx.specialized[call.item] = any(map(is_default, blankets.values()))
    if not cx.specialized[call.item]:
        return []
    having = [pair for pair in cx.solver.applicable(call.bound) if call.function.name in pair[0].impl.items]
    if not any(is_default(candidate.impl) for candidate, _ in having):
        return []
    final = [candidate for candidate, is_sure in having if is_sure and not is_default(candidate.impl)]
    return final[:1] or [candidate for candidate, _ in having]


def _enter(cx: Context, call: TraitCall, candidate: Candidate) -> Iterator[Edge]:
    if inner := obligation.forwarded(cx.solver, call, candidate):
        yield Edge(inner.term)
        return
    found = obligation.selected(cx.solver, call, candidate)
    if not cx.catalog.is_local(found.target):
        if found.function.is_value:
            yield from edges_to(found.parts, Mode.REACH)
            return
        if found.target not in cx.outside:
            name, trait = found.function.name, cx.catalog.record(call.bound.name)
            label = f"<{_last(candidate.impl.path)} as {_last(trait.path if trait else '')}>::{name}"
            path = found.function.path if found.target == call.item else f"{candidate.impl.path}::{name}"
            cx.outside[found.target] = Outside(name, path, _last(path, 2) if found.target == call.item else label)
    yield from _entered(cx, call.term, found)


def _entered(cx: Context, goal: Ty, found: obligation.Instance) -> Iterator[Edge]:
    if cx.catalog.is_local(found.target):
        yield Edge(instance(found.target, found.args))
        yield from cx.by_bounds(goal, found.target)
    else:
        yield Edge(instance(found.target))
        yield from edges_to(found.parts)


def _last(path: str, segments: int = 1) -> str:
    return "::".join(path.split("::")[-segments:])
