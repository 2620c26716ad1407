"""Every impl that fits: the possible targets of a site, and the evidenced ones of a site with no evidence."""

from collections.abc import Iterator

from mimir_graph.dispatch.callbacks import called_back
from mimir_graph.dispatch.goals import EVERY, Derivation, widest
from mimir_wrapper.facts import decls, moniker
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Function, Impl
from mimir_wrapper.facts.types import ANY_TY, OUTSIDE_TY, Ty, substitute, ty
from mimir_wrapper.traits import obligation
from mimir_wrapper.traits.catalog import LANG_PREFIXES
from mimir_wrapper.traits.matching import Match
from mimir_wrapper.traits.solver import Candidate, Solver


def every(solver: Solver, goal: Ty, derived: Derivation) -> None:
    bound, own_args = goal.args[0], goal.args[1:]
    call = obligation.trait_call(solver, goal.name, bound.args + own_args) if goal.name else None
    impls = _workspace_impls(solver, bound.name)
    for key, impl in impls.items():
        match = Match()
        if impl.trait and match.unify(impl.trait, bound):
            # The impl's own parameters get no type from here, so they still count as having no evidence.
            candidate, inner = Candidate(key, impl, match.values), Derivation()
            if call:
                inner.add(obligation.selected(solver, call, candidate))
            else:
                called_back(solver, bound, candidate, inner)
            derived.targets += [target for target in inner.targets if solver.catalog.is_local(target)]
            derived.flows += [flow for flow in inner.flows if flow.args[1] is not ANY_TY and call]
            if inner.goals:
                derived.goals.append(ty(EVERY, "", (bound,)))
    if call and call.function.has_body and not impls and solver.catalog.is_local(call.item):
        derived.targets.append(call.item)
    if not call or not solver.catalog.is_local(bound.name):
        derived.possible += [
            ty(EVERY, "", (clause.with_args(clause.plain_args),)) for clause in _blanket_clauses(solver, bound)
        ]


def each_object(solver: Solver, goal: Ty, derived: Derivation) -> None:
    dyn, inner = goal.args
    header = ty(t.BOUND, dyn.name, (ANY_TY, *map(widest, dyn.plain_args)))
    impls = _workspace_impls(solver, dyn.name)
    for impl in impls.values():
        match = Match()
        if impl.trait and impl.self_ty.kind != t.DYN and match.unify(impl.trait, header):
            values = {name: value for name, value in match.values.items() if value is not ANY_TY}
            subject = substitute(impl.self_ty, values, OUTSIDE_TY)
            if subject is not OUTSIDE_TY:
                derived.goals.append(t.replace(inner, dyn, subject))
            elif inner.kind == obligation.METHOD and (call := obligation.trait_call(solver, inner.name, inner.args)):
                derived.goals.append(
                    ty(
                        EVERY,
                        call.item,
                        (t.replace(widest(call.bound), widest(dyn), ANY_TY), *call.own_args),
                    )
                )
            else:
                derived.goals.append(t.replace(inner, dyn, ANY_TY))
    function = solver.catalog.get(inner.name, Function) if inner.kind == obligation.METHOD and not impls else None
    if function and function.has_body and solver.catalog.is_local(inner.name):
        derived.targets.append(inner.name)


def _blanket_clauses(solver: Solver, bound: Ty) -> Iterator[Ty]:
    """`T: ToString` is met by each impl of Display."""
    crates = [moniker.prefix(bound.name), *(LANG_PREFIXES if moniker.prefix(bound.name) in LANG_PREFIXES else ())]
    for key, impl in solver.catalog.indexed(decls.impls_key(bound.name), crates, [""]).items():
        match = Match()
        if impl.trait and not solver.catalog.is_local(key) and match.unify(impl.trait, bound):
            yield from (widest(substitute(clause, match.values)) for clause in impl.bounds)


def _workspace_impls(solver: Solver, trait: str) -> dict[str, Impl]:
    return solver.catalog.indexed(decls.impls_key(trait), sorted(solver.catalog.local))
