"""Obligations: what a site asks of dispatch, as terms. Extraction writes them, and dispatch derives more."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Function, Impl, Trait
from mimir_wrapper.facts.types import ANY_TY, Ty, ty
from mimir_wrapper.traits import lang_items
from mimir_wrapper.traits.solver import Candidate, Solver

ALL = "all"  # [via of its direct targets; parts]: the obligation of one site
METHOD = "method"  # [trait item; self type, trait arguments, own arguments]: run whichever impl this selects
RUN = "run"  # [; a function, closure or pointer type]: call it
INSTANCE = "instance"  # [function; generic arguments]: the site names this instance
LIBRARY_CALL = "library_call"  # [; INSTANCE, parts]: a library's function, and all that its bounds let it do
RETURNED = "returned"  # [; part, DYN, FNs]: that part, for the object that one of these calls has just returned
RESULT = "result"  # [; FN]: among the objects that a function returns, those that it has from this call
USE = "use"  # [; BOUND]: library code may run any method of this bound
DROP = "drop"  # [; type]
EXPOSE = "expose"  # [; type]: code that we know nothing of has it, and may run any method of a library trait
FLOW = "flow"  # [; BEHIND or OPAQUE, type]: the type is coerced to that object, or hidden by that opaque type
MAYBE = "maybe"  # [; part]: what the part leads to is possible, not evidenced
HANDED = "handed"  # [; part]: what the part runs in the workspace, going by dependencies' bounds and not their bodies
BEHIND = "behind"  # [; DYN or FN_PTR]: the types that are coerced to it


def encode(obligation: Ty) -> str:
    return msgspec.json.encode(t.to_json(obligation)).decode()


def decode(text: str) -> Ty:
    return t.from_json(msgspec.json.decode(text))


def flow(variable: Ty, value: Ty) -> Ty:
    return ty(FLOW, "", (variable, value))


def use(bound: Ty) -> Ty:
    return ty(USE, "", (bound.with_args(bound.plain_args),))


def drop(value: Ty) -> Ty:
    return ty(DROP, "", (value,))


def maybe(part: Ty) -> Ty:
    return ty(MAYBE, "", (part,))


def handed(part: Ty) -> Ty:
    if part.kind == MAYBE:
        return maybe(handed(part.args[0]))
    return part if part.kind in (HANDED, FLOW) else ty(HANDED, "", (part,))


def behind(erased: Ty) -> Ty:
    return ty(BEHIND, "", (erased.with_args(tuple(arg for arg in erased.args if arg.kind != t.MARKER)),))


def captured_by(closure: str, arguments: tuple[Ty, ...] = ()) -> Ty:
    return t.opaque(f"{closure}captures", (), arguments)


def boxed_by(body: str) -> Ty:
    """The types behind the boxed future or closure that a body returns, if it is known to return no others."""
    return ty(t.OPAQUE, f"{body}boxed")


class TraitCall(NamedTuple):
    item: str
    function: Function
    bound: Ty
    own_args: tuple[Ty, ...]

    @property
    def term(self) -> Ty:
        return ty(METHOD, self.item, self.bound.args + self.own_args)


class Instance(NamedTuple):
    """One function with its generic arguments, and what running it asks of dispatch."""

    target: str
    function: Function  # for a method of a library's impl, that of the trait
    args: tuple[Ty, ...]
    parts: list[Ty]


def trait_call(solver: Solver, item: str, args: Sequence[Ty]) -> TraitCall | None:
    function = solver.catalog.get(item, Function)
    trait = solver.catalog.get(function.owner, Trait) if function else None
    if function is None or trait is None:
        return None
    count = len(trait.params)
    return TraitCall(item, function, ty(t.BOUND, function.owner, tuple(args[:count])), tuple(args[count:]))


def instance(solver: Solver, target: str, function: Function, args: Sequence[Ty]) -> Instance:
    """A function whose own body runs: a workspace function takes in its arguments, a library's uses its bounds."""
    values = dict(zip(function.params, args, strict=False))
    if solver.catalog.is_local(target):
        named = ty(INSTANCE, target, tuple(values.get(name, ANY_TY) for name in function.params))
        return Instance(target, function, named.args, [named] if named.args else [])
    bounds = list(function.bounds)
    owner = solver.catalog.record(function.owner) if function.owner else None
    if isinstance(owner, Impl):
        bounds += owner.bounds
    elif isinstance(owner, Trait):
        bounds.append(ty(t.BOUND, function.owner, tuple(ty(t.PARAM, name) for name in owner.params)))
    made = solver.output(function, args)
    parts = library_parts(solver, solver.instantiate(bounds, values), made)
    return Instance(target, function, tuple(args), _library_call(target, args, parts))


def selected(solver: Solver, call: TraitCall, candidate: Candidate) -> Instance:
    """What a trait call runs when it selects this impl: the impl's own item, or the trait's default."""
    impl, args = candidate.impl, call.bound.args + call.own_args
    suffix = impl.items.get(call.function.name)
    if suffix is None:
        return instance(solver, call.item, call.function, args)
    target = impl.base + suffix
    impl_args = [*(candidate.values.get(name, ANY_TY) for name in impl.params), *call.own_args]
    if function := solver.catalog.get(target, Function):
        return instance(solver, target, function, impl_args)
    bounds = solver.instantiate(impl.bounds, candidate.values) + own_bounds(solver, call)
    parts = library_parts(solver, bounds, solver.output(call.function, args))
    return Instance(target, call.function, args, _library_call(target, impl_args, parts))


def own_bounds(solver: Solver, call: TraitCall) -> list[Ty]:
    values = dict(zip(call.function.params, call.bound.args + call.own_args, strict=False))
    return solver.instantiate(call.function.bounds, values)


def forwarded(solver: Solver, call: TraitCall, candidate: Candidate) -> TraitCall | None:
    """The same call on the pointee, if the impl is a library's that passes a required method through a pointer."""
    pointer = candidate.impl.self_ty
    if call.function.has_body or solver.catalog.is_local(candidate.key):
        return None
    if pointer.kind != t.REF and pointer.name not in lang_items.POINTERS:
        return None
    family = lang_items.FN_TRAITS if call.bound.name in lang_items.FN_TRAITS else {call.bound.name}
    inner = [bound for bound in candidate.impl.bounds if bound.name in family]
    if len(inner) != 1:
        return None
    args = solver.instantiate(inner, candidate.values)[0].plain_args
    return call._replace(bound=call.bound.with_args(args))


def library_parts(solver: Solver, bounds: Sequence[Ty], made: Ty) -> list[Ty]:
    """A USE of each bound that can lead to workspace code.

    Code that demands `E: Error` and gives back a `Box<dyn Error>` is taken to have put the E behind that object.
    """
    involves = solver.catalog.involves_workspace
    parts = [use(bound) for bound in bounds if any(map(involves, bound.plain_args))]
    if t.DYN in made.kinds:
        for dyn in (part for part in t.walk(made) if part.kind == t.DYN):
            inside = [b.args[0] for b in bounds if any(each.name == dyn.name for each in solver.implied(b))]
            parts += [flow(behind(dyn), value) for value in inside if dyn not in t.walk(value)]
    return parts


def _library_call(target: str, args: Sequence[Ty], parts: list[Ty]) -> list[Ty]:
    return [ty(LIBRARY_CALL, "", (ty(INSTANCE, target, tuple(args)), *parts))] if parts else []
