"""Calls that workspace code makes itself: of a trait's method, a closure or a pointer."""

from mimir_graph.dispatch.goals import EVERY, OBJECT, Derivation, unknown, widest
from mimir_graph.dispatch.result import Outside
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Function
from mimir_wrapper.facts.types import ANY_TY, Ty, ty
from mimir_wrapper.traits import lang_items, obligation
from mimir_wrapper.traits.obligation import TraitCall
from mimir_wrapper.traits.solver import Candidate, Solver


def method(solver: Solver, goal: Ty, derived: Derivation) -> None:
    call = obligation.trait_call(solver, goal.name, goal.args)
    if call is None:
        return
    subject, runs = call.bound.args[0], call.bound.name in lang_items.RUN_TRAITS
    every = ty(EVERY, call.item, (widest(call.bound), *call.own_args))
    if runs and subject.kind in (t.CLOSURE, t.FN, t.FN_PTR):
        derived.goals.append(ty(obligation.RUN, "", (subject,)))
    elif subject.kind == t.DYN and solver.object_bound(subject, call.bound.name):
        derived.split(subject)
        derived.fallback = derived.possible = [ty(OBJECT, "", (subject, goal))]
    elif subject.kind in t.UNKNOWN or subject.kind == t.OUTSIDE:
        if not solver.catalog.is_local(call.item):
            derived.take(obligation.library_parts(solver, obligation.own_bounds(solver, call), t.UNIT))
        unknown(subject, every, derived, widens=True)
    else:
        _select(solver, call, every, derived)


def resume(solver: Solver, goal: Ty, derived: Derivation) -> None:
    subject = goal.args[0].args[0]
    if subject.kind == t.DYN or subject.kind in t.VARIABLES:
        derived.split(subject)
    elif subject.kind != t.CLOSURE:
        derived.goals.append(goal.args[0])


def run(solver: Solver, goal: Ty, derived: Derivation) -> None:
    callee = goal.args[0]
    if callee.kind == t.CLOSURE:
        derived.targets.append(callee.name)
    elif callee.kind == t.FN_PTR or callee.kind in t.VARIABLES:
        derived.split(callee)
    elif callee.kind == t.FN and (function := solver.catalog.get(callee.name, Function)):
        if call := obligation.trait_call(solver, callee.name, callee.args):
            derived.goals.append(call.term)
        else:
            derived.add(obligation.instance(solver, callee.name, function, callee.args))
            if not solver.catalog.is_local(callee.name):
                derived.outside[callee.name] = Outside(
                    function.name, function.path, "::".join(function.path.split("::")[-2:])
                )


def _select(solver: Solver, call: TraitCall, every: Ty, derived: Derivation) -> None:
    selection = solver.select(call.bound)
    if selection.blocker and selection.blocker is not ANY_TY:
        derived.split(selection.blocker)
        derived.fallback = derived.possible = [widest(call.term).with_args(widest(call.bound).args + call.own_args)]
        return
    for candidate in selection.candidates:
        _enter(solver, call, candidate, derived)
    if not selection.candidates and not solver.catalog.is_local(call.item):
        derived.take(obligation.library_parts(solver, [call.bound, *obligation.own_bounds(solver, call)], t.UNIT))
    elif selection.blocker:
        derived.goals.append(every)


def _enter(solver: Solver, call: TraitCall, candidate: Candidate, derived: Derivation) -> None:
    if inner := obligation.forwarded(solver, call, candidate):
        derived.goals.append(inner.term)
        return
    found = obligation.selected(solver, call, candidate)
    if found.function.is_value and not solver.catalog.is_local(found.target):
        return
    derived.add(found)
    if not solver.catalog.is_local(found.target):
        trait = solver.catalog.record(call.bound.name)
        path = found.function.path if found.target == call.item else f"{candidate.impl.path}::{found.function.name}"
        label = f"<{_last(candidate.impl.path)} as {_last(trait.path if trait else '')}>::{found.function.name}"
        derived.outside[found.target] = Outside(
            found.function.name, path, label if found.target != call.item else "::".join(path.split("::")[-2:])
        )


def _last(path: str) -> str:
    return path.rpartition("::")[2]
