"""Calls that library code makes back into the workspace.

Assumed: it calls only what its bounds and the trait objects in its signature allow, and may call all of that.
"""

from collections.abc import Iterator

from mimir_graph.dispatch.goals import CALLED, CHOSEN, EVERY, OBJECT, Derivation, unknown, widest
from mimir_wrapper.facts import decls, moniker
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Trait
from mimir_wrapper.facts.types import ANY_TY, OUTSIDE_TY, Ty, substitute, ty
from mimir_wrapper.traits import lang_items, obligation
from mimir_wrapper.traits.obligation import Instance
from mimir_wrapper.traits.solver import MAX_SIZE, Candidate, Solver


def use(solver: Solver, goal: Ty, derived: Derivation) -> None:
    bound = goal.args[0]
    subject, trait = bound.args[0], solver.catalog.get(bound.name, Trait)
    if trait is None or trait.auto or bound.name in (lang_items.COPY, lang_items.SIZED):
        return
    if bound.name in lang_items.RUN_TRAITS and subject.kind in (t.CLOSURE, t.FN, t.FN_PTR):
        derived.goals.append(ty(CALLED, "", (ty(obligation.RUN, "", (subject,)),)))
        return
    if subject.kind == t.DYN and solver.object_bound(subject, bound.name):
        derived.split(subject)
        derived.possible.append(ty(OBJECT, "", (subject, goal)))
    elif subject.kind in t.UNKNOWN or subject.kind == t.OUTSIDE:
        if subject.kind != t.OUTSIDE:
            unknown(subject, ty(EVERY, "", (widest(bound),)), derived, widens=False)
        if subject.kind != t.ANY:
            return
    else:
        _use_impl(solver, bound, derived)
    inherited = [solver.normalize(clause) for clause in solver.trait_bounds(bound)]
    derived.take(
        obligation.library_parts(
            solver, [c for c in inherited if c.size < MAX_SIZE // 8 or c.args[0] is subject], t.UNIT
        )
    )


def expose(solver: Solver, goal: Ty, derived: Derivation) -> None:
    for part in t.walk(goal.args[0]):
        if part.kind in (t.CLOSURE, t.FN):
            derived.goals.append(ty(CALLED, "", (ty(obligation.RUN, "", (part,)),)))
        elif part.kind == t.ADT and solver.catalog.is_local(part.name):
            derived.goals.append(obligation.drop(part))
            for impl in solver.catalog.trait_impls_for(part.name):
                if impl.trait and not solver.catalog.is_local(impl.trait.name):
                    derived.goals.append(obligation.use(substitute(impl.trait, {})))


def called_back(solver: Solver, bound: Ty, candidate: Candidate, derived: Derivation) -> None:
    """Library code runs each method of a workspace impl, with generic arguments of its own choice."""
    impl, trait = candidate.impl, solver.catalog.get(bound.name, Trait)
    derived.flows.append(obligation.flow(ty(CHOSEN, bound.name), bound.args[0]))
    for name, item in trait.items.items() if trait else ():
        if (name in impl.items or solver.catalog.is_local(item)) and (
            call := obligation.trait_call(solver, item, bound.args)
        ):
            found = obligation.selected(
                solver, call._replace(own_args=(OUTSIDE_TY,) * len(call.function.params)), candidate
            )
            derived.add(found)
            derived.flows += _library_choices(solver, found, len(impl.params))


def _use_impl(solver: Solver, bound: Ty, derived: Derivation) -> None:
    subject, selection = bound.args[0], solver.select(bound)
    if selection.blocker and selection.blocker is not ANY_TY:
        derived.split(selection.blocker)
        derived.possible.append(widest(obligation.use(bound)))
    elif len(selection.candidates) > 1 and t.ANY in bound.kinds:
        derived.possible.append(ty(EVERY, "", (bound,)))
    else:
        for candidate in selection.candidates:
            if solver.catalog.is_local(candidate.key):
                called_back(solver, bound, candidate, derived)
            else:
                clauses = solver.instantiate(candidate.impl.bounds, candidate.values)
                derived.take(obligation.library_parts(solver, clauses, subject))
        if not selection.candidates and bound.name == lang_items.CLONE:  # the compiler's own impls
            inside = (obligation.captured_by(subject.name),) if subject.kind == t.CLOSURE else subject.args
            clauses = [bound.with_args((part,)) for part in inside if subject.kind in (t.CLOSURE, t.TUPLE)]
            derived.take(obligation.library_parts(solver, clauses, t.UNIT))


def _library_choices(solver: Solver, found: Instance, first: int) -> Iterator[Ty]:
    """A library can pass on, as a method's argument, a workspace type that it was given under the same bound."""
    own = found.function.params[first:]
    for bound in found.function.bounds:
        if bound.args[0].kind == t.PARAM and bound.args[0].name in own:
            blankets = solver.catalog.indexed(decls.impls_key(bound.name), [moniker.prefix(bound.name)], [""])
            for trait in [bound.name, *(clause.name for impl in blankets.values() for clause in impl.bounds)]:
                yield obligation.flow(t.variable(found.target, bound.args[0].name), ty(CHOSEN, trait))
