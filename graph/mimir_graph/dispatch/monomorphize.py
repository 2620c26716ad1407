"""From the types in a generic body to those of one instance: parameters filled in, and opaque types revealed."""

import re
from collections.abc import Sequence
from functools import lru_cache

from mimir_graph.dispatch.goals import FREE, FREE_TY, LOST_TY, placeholder
from mimir_graph.dispatch.incremental.dep_graph import Memo
from mimir_graph.dispatch.incremental.inputs import Hidden, TrackedCatalog
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Function, Generic, Impl, Trait
from mimir_wrapper.facts.types import ANY_TY, OUTSIDE_TY, UNIT, Ty, ty
from mimir_wrapper.traits import obligation
from mimir_wrapper.traits.matching import hidden_types
from mimir_wrapper.traits.solver import MAX_DEPTH, Candidate, Selection, Solver, is_too_large

_INSIDE_FUNCTION = re.compile(r"(?:`\$[^`]*`:)*(?:#\d+|#async|->|captures|boxed)?$")
_OF_AN_INSTANCE = frozenset({t.VAR, t.CLOSURE, t.OPAQUE})
_NOT_NORMAL = frozenset({t.PROJ, t.OPAQUE})


@lru_cache(maxsize=1 << 16)
def function_of(name: str) -> str:
    """The function that a closure or an opaque type belongs to."""
    found = _INSIDE_FUNCTION.search(name, max(name.rfind("."), 0) if "`$c" not in name else 0)
    return name[: found.start()] if found else name


def is_of_closure(opaque: Ty) -> bool:
    """What a closure returns or captures. Only the function around the closure can name it without arguments."""
    return opaque.name.endswith(("->", "captures")) and not opaque.args


class Monomorphizer(Solver):
    """A solver for which no type is opaque. What it cannot tell becomes a placeholder, never a projection."""

    stores_types = False

    def __init__(self, catalog: TrackedCatalog, hidden: Hidden) -> None:
        super().__init__(catalog)
        self.deps, self._hidden = catalog.deps, hidden
        self._normal = Memo[Ty, Ty](self.deps)
        self._placeholders = Memo[tuple[str, str], tuple[Ty, ...]](self.deps)
        self._applicable = Memo[Ty, list[tuple[Candidate, bool]]](self.deps)
        self._tracked_selections = Memo(self.deps, self._selections)
        self._tracked_implied = Memo(self.deps, self._implied)
        self._tracked_impls = Memo(self.deps, self._impls)

    def select(self, bound: Ty) -> Selection:
        return self._tracked_selections.get(bound, super().select)

    def applicable(self, bound: Ty) -> list[tuple[Candidate, bool]]:
        return self._applicable.get(bound, super().applicable)

    def implied(self, bound: Ty) -> list[Ty]:
        return self._tracked_implied.get(bound, super().implied)

    def impls(self, asked: tuple[str, ...]) -> dict[str, Impl]:
        return self._tracked_impls.get(asked, super().impls)

    def hidden(self, name: str, args: tuple[Ty, ...]) -> list[Ty]:
        """The types behind an opaque type, in one instance of its function."""
        values, function = self._hidden.behind(name), function_of(name)
        if values and not args:
            args = self.placeholders(function, LOST_TY.name) if any(t.VAR in v.kinds for v in values) else ()
        return self.monomorphize(values, function, args)

    def monomorphize(self, terms: Sequence[Ty], function: str, args: tuple[Ty, ...]) -> list[Ty]:
        record = self.catalog.get(function, Function) if args else None
        known = (
            {t.variable(function, name): arg for name, arg in zip(record.params, args, strict=False)} if record else {}
        )
        return [self.normalize(_filled(term, known, args)) for term in terms]

    def placeholders(self, item: str, name: str = FREE) -> tuple[Ty, ...]:
        """One for each parameter of a function or impl, with the traits of the workspace that bound it."""
        return self._placeholders.get((item, name), self._new_placeholders)

    def normalize(self, term: Ty) -> Ty:
        if term.kinds.isdisjoint(_NOT_NORMAL):
            return term
        if known := self._normal.known(term):
            return known
        if term.kind in _NOT_NORMAL and self._depth >= MAX_DEPTH * 2:
            return LOST_TY
        return self._normal.compute(term, self._normalized)

    def _new_placeholders(self, key: tuple[str, str]) -> tuple[Ty, ...]:
        item, name = key
        record = self.catalog.record(item)
        params, bounds = (record.params, list(record.bounds)) if isinstance(record, Generic) else ([], [])
        owner = self.catalog.record(record.owner) if isinstance(record, Function) and record.owner else None
        if isinstance(owner, Impl):
            bounds += owner.bounds
        elif isinstance(owner, Trait) and isinstance(record, Function):
            bounds.append(ty(t.BOUND, record.owner, (ty(t.PARAM, "Self"),)))
        own = [(bound.args[0], bound.name) for bound in bounds if self.catalog.is_own(bound.name)]
        return tuple(
            placeholder(name, sorted({trait for subject, trait in own if subject is ty(t.PARAM, param)}))
            for param in params
        )

    def _normalized(self, term: Ty) -> Ty:
        if term.kind not in _NOT_NORMAL:
            return ty(term.kind, term.name, tuple([self.normalize(arg) for arg in term.args]))
        self._normal.put(term, LOST_TY)  # what a cycle sees
        self._steps = self._steps if self._depth else 0
        self._depth += 1
        value = self._revealed(term) if term.kind == t.OPAQUE else self._projected(term)
        self._depth -= 1
        return value

    def _projected(self, projection: Ty) -> Ty:
        projection = projection.with_args(tuple(map(self.normalize, projection.args)))
        subject = projection.args[0].args[0] if projection.args else ANY_TY
        if subject.kind == t.VAR:
            return placeholder(subject.name)
        if is_too_large(projection):
            return LOST_TY
        value = self._value_of(projection)
        if value.kind == t.PROJ:
            blocker = self.blocker(value) or ANY_TY
            if blocker.kind == t.EITHER:
                return t.either([self.normalize(t.replace(value, blocker, option)) for option in blocker.args])
            return placeholder(blocker.name) if blocker.kind == t.VAR else LOST_TY
        if value is ANY_TY and subject is not ANY_TY:
            return next((placeholder(part.name) for part in t.walk(projection) if part.kind == t.VAR), LOST_TY)
        return self.normalize(value)

    def _revealed(self, opaque: Ty) -> Ty:
        args = tuple(map(self.normalize, t.arguments_of(opaque)))
        if opaque.name.endswith("captures"):
            return ty(t.TUPLE, "", tuple(self.hidden(opaque.name, args)))
        call = obligation.trait_call(self, function_of(opaque.name), args) if args and "`$" not in opaque.name else None
        if call is None:
            return t.either(self.hidden(opaque.name, args))
        subject = args[0]
        if subject.kind == t.EITHER:
            return t.either([self.normalize(t.opaque(opaque.name, (), (each, *args[1:]))) for each in subject.args])
        if subject.kind in (t.VAR, t.ANY, t.OUTSIDE):
            return placeholder(subject.name) if subject.kind == t.VAR else subject
        found = [obligation.selected(self, call, candidate) for candidate in self.select(call.bound).candidates]
        return t.either([self._in_impl(opaque.name, call, each) for each in found]) if found else LOST_TY

    def _in_impl(self, name: str, call: obligation.TraitCall, found: obligation.Instance) -> Ty:
        """Behind the `impl Trait` of a trait's method lies what the impl's method returns in its place."""
        if found.target == call.item:
            return t.either(self.hidden(name, found.args))
        if not self.catalog.is_local(found.target):
            return OUTSIDE_TY
        declared, own = call.function, found.function
        for theirs, ours in ((declared.output, own.output), (declared.awaited or UNIT, own.awaited or ANY_TY)):
            for opaque, value in hidden_types(theirs, ours):
                if opaque.name == name:
                    return self.instantiated(value, own, found.args)
        return ANY_TY


def _filled(term: Ty, known: dict[Ty, Ty], args: tuple[Ty, ...]) -> Ty:
    """`known` starts with the value of each parameter, and remembers the rest."""
    if term.kinds.isdisjoint(_OF_AN_INSTANCE):
        return term
    found = known.get(term)
    if found is None:
        if term.kind == t.VAR:
            found = FREE_TY
        elif term.kind == t.CLOSURE:
            found = term.with_args(args)
        elif term.kind == t.OPAQUE and is_of_closure(term):
            found = t.opaque(term.name, (), args)
        else:
            found = ty(term.kind, term.name, tuple([_filled(arg, known, args) for arg in term.args]))
        known[term] = found
    return found
