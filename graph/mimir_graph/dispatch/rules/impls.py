"""Calls on a type that is not known: each type that is coerced to an object, and each impl that fits a bound."""

from collections.abc import Iterator

from mimir_graph.dispatch import goals
from mimir_graph.dispatch.goals import COERCED, EVERY, HOLE, IMPLEMENTORS, Edge, Mode, instance, linked, widest
from mimir_graph.dispatch.rules.context import Context
from mimir_wrapper.facts import decls, moniker
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Function, Impl, Trait
from mimir_wrapper.facts.types import ANY_TY, Ty, substitute, ty
from mimir_wrapper.traits import lang_items, obligation
from mimir_wrapper.traits.catalog import LANG_PREFIXES
from mimir_wrapper.traits.matching import Match
from mimir_wrapper.traits.obligation import TraitCall
from mimir_wrapper.traits.solver import Candidate


def on_object(cx: Context, dyn: Ty, template: Ty, others: Mode) -> Iterator[Edge]:
    """The template for what is coerced to the object. A root that is handed one can also get any other implementor."""
    yield Edge(ty(COERCED, "", (obligation.behind(dyn), template)))
    yield Edge(implementors_of(dyn, template), others, ty(goals.HANDED_TRAIT, dyn.name))
    if not cx.catalog.is_local(dyn.name) and dyn.name not in lang_items.RUN_TRAITS:
        # A library can keep an object of its own trait, and give it back to whoever asks.
        yield Edge(goals.holds(dyn), Mode.POSSIBLE_REACH, goals.OPEN_ROOT)


def implementors_of(dyn: Ty, template: Ty) -> Ty:
    return ty(IMPLEMENTORS, "", (ty(t.BOUND, dyn.name, (ANY_TY, *map(widest, dyn.plain_args))), template))


def every_impl(call: TraitCall) -> Ty:
    return ty(EVERY, call.item, (widest(call.bound), *map(_outermost, call.own_args)))


def chosen_as(trait: str) -> Ty:
    """The types that libraries are given under this bound."""
    return ty(obligation.BEHIND, "", (ty(t.PRIM, trait),))


def chosen_among(cx: Context, trait: str, template: Ty) -> Iterator[Edge]:
    """A library can pass on, as a method's argument, a workspace type that it was given under the same bound.

    The root that gave it the type reaches the impl from there, so this adds only to a root that is handed the argument.
    """
    blankets = cx.catalog.indexed(decls.impls_key(trait), [moniker.prefix(trait)], [""])
    for each in (trait, *(clause.name for impl in blankets.values() for clause in impl.bounds)):
        yield Edge(ty(COERCED, "", (chosen_as(each), template)), Mode.EVIDENCED, goals.HANDED_ANYTHING)


def called_back(cx: Context, bound: Ty, candidate: Candidate) -> Iterator[tuple[Ty, bool]]:
    """Each method of a workspace impl, with generic arguments of a library's choice, and whether it is required."""
    trait = cx.catalog.get(bound.name, Trait)
    for name, item in trait.items.items() if trait else ():
        is_local = name in candidate.impl.items or cx.catalog.is_local(item)
        if is_local and (call := obligation.trait_call(cx.solver, item, bound.args)):
            own = (goals.CHOSEN_TY,) * (len(call.function.params) - len(bound.args))
            found = obligation.selected(cx.solver, call._replace(own_args=own), candidate)
            yield instance(found.target, found.args), not call.function.has_body


def every(cx: Context, goal: Ty) -> Iterator[Edge]:
    bound, own_args = goal.args[0], goal.args[1:]
    call = obligation.trait_call(cx.solver, goal.name, bound.args + own_args) if goal.name else None
    for candidate in _fitting(cx, bound):
        # For want of evidence each impl of the workspace counts, but not each impl of a dependency.
        mode, guard = Mode.EVIDENCED if cx.catalog.is_own(candidate.key) else Mode.POSSIBLE, linked(candidate.key)
        header = cx.solver.instantiate([candidate.impl.trait or bound], candidate.values)[0]
        if call is None:
            for target, is_required in called_back(cx, header, candidate):
                yield Edge(target, mode if is_required or mode == Mode.POSSIBLE else Mode.BY_BOUNDS, guard)
        elif call.function.name in candidate.impl.items or cx.catalog.is_local(call.item):
            found = obligation.selected(cx.solver, call._replace(bound=header.with_args(header.plain_args)), candidate)
            yield Edge(instance(found.target, _unbounded(cx, found)), mode, guard)
        else:  # the default of a library's trait
            yield Edge(ty(EVERY, "", (bound,)))
    if call and call.function.has_body and cx.catalog.is_local(call.item) and not _local_impls(cx, bound.name):
        yield Edge(instance(call.item, cx.solver.placeholders(call.item)))
    if not call or not cx.catalog.is_local(bound.name):
        for clause in _blanket_clauses(cx, bound):
            yield Edge(ty(EVERY, "", (clause.with_args(clause.plain_args),)), Mode.POSSIBLE)


def implementors(cx: Context, goal: Ty) -> Iterator[Edge]:
    bound, template = goal.args
    for candidate in _fitting(cx, bound):
        impl, guard = candidate.impl, linked(candidate.key)
        mode = Mode.EVIDENCED if cx.catalog.is_own(candidate.key) else Mode.POSSIBLE
        subject = cx.solver.instantiate([impl.self_ty], candidate.values)[0]
        call = obligation.trait_call(cx.solver, template.name, (subject, *template.args[1:]))
        if impl.self_ty.kind == t.PARAM and call and call.bound.name == bound.name:
            found = obligation.selected(cx.solver, call, candidate)
            yield Edge(instance(found.target, found.args if cx.catalog.is_local(found.target) else ()), mode, guard)
        elif impl.self_ty.kind != t.DYN:
            yield Edge(t.replace(template, HOLE, subject), mode, guard)
    function = cx.catalog.get(template.name, Function) if template.kind == obligation.METHOD else None
    if function and function.has_body and cx.catalog.is_local(template.name) and not _local_impls(cx, bound.name):
        yield Edge(instance(template.name, cx.solver.placeholders(template.name)))


def _fitting(cx: Context, bound: Ty) -> Iterator[Candidate]:
    """With a placeholder for each parameter that the bound leaves open."""
    for key, impl in _local_impls(cx, bound.name).items():
        match = Match()
        if impl.trait and not impl.unreached and match.unify(impl.trait, bound):
            known = {name: value for name, value in match.values.items() if t.ANY not in value.kinds}
            yield Candidate(key, impl, dict(zip(impl.params, cx.solver.placeholders(key), strict=True)) | known)


def _unbounded(cx: Context, found: obligation.Instance) -> Iterator[Ty]:
    """Its arguments, with its function's own placeholders for bare ones, so that equal instances are one."""
    own = cx.solver.placeholders(found.target)
    return (ours if arg.kind == t.VAR else arg for arg, ours in zip(found.args, own, strict=False))


def _outermost(value: Ty) -> Ty:
    """What is passed on to every impl keeps only its outermost type, or each impl would wrap it for every other."""
    if t.VAR not in value.kinds:
        return value
    if value.kind == t.REF:
        return value.with_args((_outermost(value.args[0]),))
    if value.kind in (t.ADT, t.CLOSURE, t.FN):
        return value.with_args((goals.FREE_TY,) * len(value.args))
    return goals.FREE_TY


def _blanket_clauses(cx: Context, bound: Ty) -> Iterator[Ty]:
    """`T: ToString` is met by each impl of Display."""
    crates = [moniker.prefix(bound.name), *(LANG_PREFIXES if moniker.prefix(bound.name) in LANG_PREFIXES else ())]
    for key, impl in cx.catalog.indexed(decls.impls_key(bound.name), crates, [""]).items():
        match = Match()
        if impl.trait and not cx.catalog.is_local(key) and match.unify(impl.trait, bound):
            yield from (widest(substitute(clause, match.values)) for clause in impl.bounds)


def _local_impls(cx: Context, trait: str) -> dict[str, Impl]:
    return cx.catalog.indexed(decls.impls_key(trait), sorted(cx.catalog.local))
