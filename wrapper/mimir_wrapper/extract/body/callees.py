"""Which function a call runs, or else how it is dispatched."""

from typing import NamedTuple

from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Function, Impl
from mimir_wrapper.facts.kinds import Via
from mimir_wrapper.facts.types import Ty
from mimir_wrapper.traits import lang_items, obligation
from mimir_wrapper.traits.solver import Solver


class Resolved(NamedTuple):
    via: Via
    target: str | None
    function: Function
    parts: list[Ty]
    output: Ty
    impl: Impl | None = None
    args: tuple[Ty, ...] = ()  # of `function`, if they are not the callee's


def resolve(solver: Solver, callee: Ty) -> Resolved:
    """What a call of a FN term runs, as far as can be told without knowing the caller's own generic arguments."""
    function = solver.catalog.get(callee.name, Function) or Function()
    call = obligation.trait_call(solver, callee.name, callee.args)
    output = solver.output(function, callee.args)
    if call is None:
        return Resolved(
            Via.STATIC,
            callee.name,
            function,
            obligation.instance(solver, callee.name, function, callee.args).parts,
            output,
        )
    inner: obligation.TraitCall | None = call
    direct: Resolved | None = None
    while inner:
        if open_call := _open(solver, inner, output):
            return open_call
        selection = solver.select(inner.bound)
        if not selection.certain:
            break
        candidate = selection.candidates[0]
        if direct is None:
            found = obligation.selected(solver, call, candidate)
            impl = candidate.impl if found.target != callee.name else None
            made = solver.output(found.function, found.args)
            direct = Resolved(Via.STATIC, found.target, found.function, found.parts, made, impl, found.args)
        inner = obligation.forwarded(solver, inner, candidate)
    if direct:
        return direct
    if solver.select(call.bound).candidates or not call.bound.kinds.isdisjoint(t.UNKNOWN):
        return Resolved(Via.GENERIC, callee.name, function, [call.term], output)
    # An impl that the compiler provides, or one in a part of std that our table lacks.
    parts = obligation.library_parts(solver, [call.bound, *obligation.own_bounds(solver, call)], output)
    return Resolved(Via.STATIC, callee.name, function, parts, output)


def _open(solver: Solver, call: obligation.TraitCall, output: Ty) -> Resolved | None:
    """For a receiver that no impl is written for: an object, a parameter, a closure or a function."""
    subject, runs = call.bound.args[0], call.bound.name in lang_items.RUN_TRAITS
    if runs and subject.kind == t.CLOSURE:
        return Resolved(Via.STATIC, subject.name, call.function, [], output)
    if runs and subject.kind == t.FN_PTR:
        return Resolved(Via.FN_PTR, None, call.function, [call.term], output)
    if subject.kind == t.DYN and solver.object_bound(subject, call.bound.name):
        return Resolved(Via.DYN, call.item, call.function, [call.term], output)
    if subject.kind == t.OUTSIDE and not solver.catalog.is_local(call.item):  # or a blanket impl gives it our trait
        parts = obligation.library_parts(solver, obligation.own_bounds(solver, call), output)
        return Resolved(Via.STATIC, call.item, call.function, parts, output)
    if subject.kind in t.UNKNOWN or (runs and subject.kind == t.FN):
        return Resolved(Via.GENERIC, call.item, call.function, [call.term], output)
    return None
