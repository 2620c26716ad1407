"""All that a library's bounds let it call in the workspace: every method of each trait, and of its supertraits."""

from collections.abc import Iterator

from mimir_graph.dispatch import goals
from mimir_graph.dispatch.goals import CALLED, EVERY, HOLE, Edge, Mode, alternatives, edges_to, widest
from mimir_graph.dispatch.rules.context import Context
from mimir_graph.dispatch.rules.impls import called_back, chosen_among, chosen_as, on_object
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Trait
from mimir_wrapper.facts.types import Ty, substitute, ty
from mimir_wrapper.traits import lang_items, obligation

_MAX_ASSOCIATED_SIZE = 50  # terms of a bound on an associated type, which can have a larger one of its own without end


def use(cx: Context, goal: Ty) -> Iterator[Edge]:
    bound = goal.args[0]
    subject, trait = bound.args[0], cx.catalog.get(bound.name, Trait)
    if trait is None or trait.auto or bound.name in (lang_items.COPY, lang_items.SIZED):
        return
    if subject.kind == t.EITHER:
        yield from alternatives(goal, subject)
        return
    if bound.name in lang_items.RUN_TRAITS and subject.kind in (t.CLOSURE, t.FN, t.FN_PTR, t.VAR):
        yield Edge(ty(CALLED, "", (goals.run(subject),)))
    if subject.kind == t.DYN and cx.solver.object_bound(subject, bound.name):
        yield from on_object(cx, subject, _for_any(bound), Mode.POSSIBLE)
    elif subject.kind in (t.VAR, t.ANY):
        yield Edge(ty(EVERY, "", (widest(bound),)), Mode.POSSIBLE)
    elif subject is goals.CHOSEN_TY:
        yield from chosen_among(cx, bound.name, _for_any(bound))
        return
    elif subject.kind == t.OUTSIDE or (bound.name in lang_items.RUN_TRAITS and subject.kind in (t.CLOSURE, t.FN)):
        return
    else:
        yield from _use_impl(cx, bound)
    inherited = [cx.solver.normalize(clause) for clause in cx.solver.trait_bounds(bound)]
    small = [clause for clause in inherited if clause.size < _MAX_ASSOCIATED_SIZE or clause.args[0] is subject]
    yield from edges_to(obligation.library_parts(cx.solver, small, t.UNIT))


def expose(cx: Context, goal: Ty) -> Iterator[Edge]:
    for part in t.walk(goal.args[0]):
        if part.kind in (t.CLOSURE, t.FN):
            yield Edge(ty(CALLED, "", (goals.run(part),)))
        elif part.kind == t.ADT and cx.catalog.is_local(part.name):
            yield Edge(obligation.drop(part))
            for impl in cx.catalog.trait_impls_for(part.name):
                if impl.trait and not cx.catalog.is_local(impl.trait.name):
                    yield Edge(obligation.use(cx.solver.normalize(substitute(impl.trait, {}, goals.LOST_TY))))


def _for_any(bound: Ty) -> Ty:
    return obligation.use(bound.with_args((HOLE, *bound.args[1:])))


def _use_impl(cx: Context, bound: Ty) -> Iterator[Edge]:
    subject, selection = bound.args[0], cx.solver.select(bound)
    if selection.blocker and selection.blocker.kind == t.EITHER:
        yield from alternatives(obligation.use(bound), selection.blocker)
    elif selection.blocker or (len(selection.candidates) > 1 and t.ANY in bound.kinds):
        yield Edge(ty(EVERY, "", (widest(bound),)), Mode.POSSIBLE)
        for candidate in (each for each in selection.candidates if not cx.catalog.is_local(each.key)):
            clauses = [widest(clause) for clause in cx.solver.instantiate(candidate.impl.bounds, candidate.values)]
            yield from edges_to(obligation.library_parts(cx.solver, clauses, t.UNIT), Mode.POSSIBLE)
    else:
        for candidate in selection.candidates:
            if cx.catalog.is_local(candidate.key):
                yield Edge(obligation.flow(chosen_as(bound.name), subject), Mode.LINK)
                yield from (Edge(target) for target, _ in called_back(cx, bound, candidate))
                yield from cx.by_bounds(obligation.use(bound), candidate.key)
            else:
                clauses = cx.solver.instantiate(candidate.impl.bounds, candidate.values)
                yield from edges_to(obligation.library_parts(cx.solver, clauses, subject))
        if not selection.candidates and bound.name == lang_items.CLONE:  # the compiler's own impls
            inside = (captures(cx, subject),) if subject.kind == t.CLOSURE else subject.args
            clauses = [bound.with_args((part,)) for part in inside if subject.kind in (t.CLOSURE, t.TUPLE)]
            yield from edges_to(obligation.library_parts(cx.solver, clauses, t.UNIT))


def captures(cx: Context, closure: Ty) -> Ty:
    return cx.solver.normalize(obligation.captured_by(closure.name, closure.args)) if closure.name else closure.args[1]
