"""Which impl a trait bound selects, and what an associated type is.

It assumes that the program compiles, so a bound is checked only to tell candidates apart. By the orphan rules an
impl lives in the crate of its trait or of a type in its header, and no other crate is searched.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mimir_wrapper.facts import decls, moniker
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Function, Impl, Trait
from mimir_wrapper.facts.types import ANY_TY, Ty, substitute, ty
from mimir_wrapper.traits import lang_items
from mimir_wrapper.traits.catalog import LANG_PREFIXES, Catalog
from mimir_wrapper.traits.matching import Match

MAX_DEPTH = 24  # of nested bounds and associated types; past it a type is not followed
MAX_STEPS = 2_000  # selections that one question may need, since bounds can branch at each depth
MAX_SIZE = 5_000  # terms in one type; past it likewise
MAX_NESTING = 100  # of those terms; past it likewise
MAX_STORED_SIZE = 400  # of the arguments that an opaque type keeps, since every site that names it spells them out
_PROJECTIONS = frozenset({t.PROJ})
_OPAQUES = frozenset({t.OPAQUE})
_STR = ty(t.PRIM, "str")
_SHIPPED = [prefix for prefix, crate in LANG_PREFIXES.items() if crate in ("core", "alloc", "std")]


class Candidate(NamedTuple):
    key: str
    impl: Impl
    values: dict[str, Ty]


class Selection(NamedTuple):
    candidates: list[Candidate]
    certain: bool  # there is one candidate, whatever the unknown parts turn out to be
    blocker: Ty | None  # a variable whose value would narrow it


def is_too_large(term: Ty) -> bool:
    return term.size > MAX_SIZE or term.depth > MAX_NESTING


def returned_by(closure: str, arguments: tuple[Ty, ...] = ()) -> Ty:
    return t.opaque(f"{closure}->", (), arguments)


class Solver:
    stores_types = True

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self._selections: dict[Ty, Selection] = {}
        self._projections: dict[Ty, Ty] = {}
        self._implied: dict[Ty, list[Ty]] = {}
        self._impls: dict[tuple[str, ...], dict[str, Impl]] = {}
        self._depth = self._steps = 0

    def select(self, bound: Ty) -> Selection:
        known = self._selections.get(bound)
        if known is None:
            self._selections[bound] = known = Selection([], False, ANY_TY)  # what a cycle sees
            self._steps = self._steps + 1 if self._depth else 0
            if self._depth < MAX_DEPTH and self._steps < MAX_STEPS and not is_too_large(bound):
                self._depth += 1
                self._selections[bound] = known = self._select(bound)
                self._depth -= 1
        return known

    def holds(self, bound: Ty) -> bool | None:
        """None if it cannot be told."""
        subject, trait = bound.args[0], self.catalog.get(bound.name, Trait)
        if trait is None or trait.auto or subject.kind in t.UNKNOWN or subject.kind == t.OUTSIDE:
            return None
        if subject.kind == t.DYN and self.object_bound(subject, bound.name):
            return True
        if bound.name in lang_items.RUN_TRAITS and subject.kind in (t.CLOSURE, t.FN, t.FN_PTR):
            return None if subject.kind == t.CLOSURE else bound.name != lang_items.FUTURE
        selection = self.select(bound)
        if selection.certain:
            return self._clauses_hold(selection.candidates[0])
        if selection.candidates or selection.blocker:
            return None
        # The compiler has impls of its own for std's traits, and we know std only as of one release.
        is_lang = moniker.prefix(bound.name) in LANG_PREFIXES
        is_written = subject.kind == t.ADT and (trait.items or not bound.name.startswith(lang_items.MARKERS))
        return None if is_lang and not is_written else False

    def applicable(self, bound: Ty) -> list[tuple[Candidate, bool]]:
        """Every impl that may apply, and whether it surely does. Where std specialises, several apply at once."""
        verdicts = [(each, match.exact, self._clauses_hold(each)) for each, match in self._matches(bound)]
        return [(each, exact and bool(verdict)) for each, exact, verdict in verdicts if verdict is not False]

    def impls(self, asked: tuple[str, ...]) -> dict[str, Impl]:
        """Those that may fit a trait and the head of a self type, in the crates that follow these two."""
        found = self._impls.get(asked)
        if found is None:
            found = self._impls[asked] = self.catalog.indexed(decls.impls_key(asked[0]), asked[2:], (asked[1], ""))
        return found

    def implied(self, bound: Ty) -> list[Ty]:
        """A bound and those of its supertraits."""
        found = self._implied.get(bound)
        if found is None:
            found = self._implied[bound] = [bound]
            for known in found:
                for inherited in self.trait_bounds(known):
                    if inherited.args[0] is bound.args[0] and inherited not in found and len(found) < 64:
                        found.append(inherited)
        return found

    def trait_bounds(self, bound: Ty) -> list[Ty]:
        """What a trait requires of its implementors and of their associated types."""
        trait = self.catalog.get(bound.name, Trait)
        if trait is None:
            return []
        values = dict(zip(trait.params, bound.plain_args, strict=False))
        return [substitute(clause, values) for clause in trait.bounds]

    def object_bound(self, dyn: Ty, trait: str) -> Ty | None:
        """The bound by which a trait object has this trait's methods in its table, if it has."""
        principal = ty(t.BOUND, dyn.name, (dyn, *dyn.plain_args))
        return next((bound for bound in self.implied(principal) if bound.name == trait), None)

    def normalize(self, term: Ty) -> Ty:
        """Replace associated types by their values. One that depends on a variable stays."""
        return t.rewrite(term, _PROJECTIONS, self._project)

    def blocker(self, projection: Ty) -> Ty | None:
        """The variable that a normalized projection waits for."""
        bound = projection.args[0]
        return bound.args[0] if bound.args[0].kind in t.VARIABLES else self.select(bound).blocker

    def instantiate(self, terms: Iterable[Ty], values: dict[str, Ty]) -> list[Ty]:
        return [self.normalize(substitute(term, values)) for term in terms]

    def output(self, function: Function, args: Sequence[Ty]) -> Ty:
        return self.instantiated(function.output, function, args)

    def instantiated(self, term: Ty, function: Function, args: Sequence[Ty]) -> Ty:
        """A type of a function's signature. An opaque type forgets its arguments if they have grown too large."""
        term = substitute(term, dict(zip(function.params, args, strict=False)))
        if term.size > MAX_STORED_SIZE and self.stores_types:
            term = t.rewrite(
                term, _OPAQUES, lambda part: part.with_args(part.args[: -1 if part.size > MAX_STORED_SIZE else None])
            )
        return self.normalize(term)

    def _select(self, bound: Ty) -> Selection:
        if not t.head(bound.args[0]):
            return Selection([], False, bound.args[0] if bound.args[0].kind in t.VARIABLES else ANY_TY)
        matches = self._matches(bound)
        if len(matches) > 1:
            matches = self._narrow(matches)
        certain = len(matches) == 1 and matches[0][1].exact
        blocker = next((match.blocker for _, match in matches if match.blocker), None)
        if blocker is None and len(matches) > 1:
            blocker = next((part for part in t.walk(bound) if part.kind in t.VARIABLES), None)
        return Selection([candidate for candidate, _ in matches], certain, None if certain else blocker)

    def _matches(self, bound: Ty) -> list[tuple[Candidate, Match]]:
        subject = t.head(bound.args[0])
        crates = dict.fromkeys([*map(moniker.prefix, t.monikers(bound))])
        if moniker.prefix(bound.name) in LANG_PREFIXES:
            crates.update(dict.fromkeys(_SHIPPED))
        if not bound.kinds.isdisjoint(t.UNKNOWN):
            crates.update(dict.fromkeys(sorted(self.catalog.local)))
        matches: list[tuple[Candidate, Match]] = []
        for key, impl in self.impls((bound.name, subject, *crates)).items():
            match = Match()
            if impl.trait and match.unify(impl.trait, bound) and _fits_sized(impl, match.values):
                self._bind_by_clauses(impl, match.values)
                matches.append((Candidate(key, impl, match.values), match))
        return matches

    def _narrow(self, matches: list[tuple[Candidate, Match]]) -> list[tuple[Candidate, Match]]:
        verdicts = [(pair, self._clauses_hold(pair[0])) for pair in matches]
        viable = [pair for pair, verdict in verdicts if verdict is not False] or matches
        # Impls do not overlap, so one that surely applies is the only one. Where std specialises, take the specific.
        exact = sorted((pair for pair in viable if pair[1].exact), key=lambda pair: -_specificity(pair[0].impl))
        proven = [pair for pair, verdict in verdicts if verdict and pair[1].exact]
        if best := [pair for pair in exact if pair in proven]:
            return best[:1]
        if exact and not any(self.catalog.is_local(pair[0].key) for pair in viable):
            return exact[:1]
        return viable

    def _clauses_hold(self, candidate: Candidate) -> bool | None:
        if self._depth >= MAX_DEPTH:
            return None
        self._depth += 1
        verdict: bool | None = True
        for clause in self.instantiate(candidate.impl.bounds, candidate.values):
            holds = self.holds(clause.with_args(clause.plain_args))
            if holds is False:
                verdict = False
                break
            verdict = verdict and holds
        self._depth -= 1
        return verdict

    def _bind_by_clauses(self, impl: Impl, values: dict[str, Ty]) -> None:
        """`impl<I, T> .. for Copied<I> where I: Iterator<Item = &T>` fixes T only through its clause."""
        for clause in impl.bounds:
            if len(values) == len(impl.params):
                return
            for binding in clause.args[len(clause.plain_args) :]:
                if any(part.kind == t.PARAM and part.name not in values for part in t.walk(binding)):
                    bound = substitute(clause.with_args(clause.plain_args), values)
                    match = Match()
                    match.unify(binding.args[0], self.normalize(ty(t.PROJ, binding.name, (bound,))))
                    values.update({name: value for name, value in match.values.items() if name not in values})

    def _project(self, projection: Ty) -> Ty:
        known = self._projections.get(projection)
        if known is None:
            self._projections[projection] = known = ANY_TY
            self._steps = self._steps if self._depth else 0
            if self._depth < MAX_DEPTH and not is_too_large(projection):
                self._depth += 1
                self._projections[projection] = known = self._value_of(projection)
                self._depth -= 1
        return known

    def _value_of(self, projection: Ty) -> Ty:
        name = projection.name
        implied = (inherited for bound in projection.args for inherited in self.implied(self.normalize(bound)))
        bound = next((b for b in implied if (trait := self.catalog.get(b.name, Trait)) and name in trait.types), None)
        if bound is None:
            return ANY_TY
        bound = bound.with_args(bound.plain_args)
        subject = bound.args[0]
        if subject.kind in (t.ANY, t.OUTSIDE):
            return subject
        if name == "IntoFuture" and subject.kind == t.OPAQUE and ty(t.PRIM, "Future") in subject.args:
            return subject
        if subject.kind == t.DYN and (given := [b for b in subject.args if b.kind == t.BINDING and b.name == name]):
            return given[0].args[0]
        if bound.name in lang_items.RUN_TRAITS and subject.kind in (t.CLOSURE, t.FN, t.FN_PTR):
            return self._result_of(subject)
        selection = self.select(bound)
        if selection.blocker not in (None, ANY_TY):
            return ty(t.PROJ, name, (bound,))
        values = [self.instantiate([c.impl.types.get(name, ANY_TY)], c.values)[0] for c in selection.candidates]
        return t.either(values) if len(values) < 5 else ANY_TY

    def _result_of(self, callee: Ty) -> Ty:
        if callee.kind == t.CLOSURE:
            return returned_by(callee.name, callee.args) if callee.name else callee.args[0]
        if callee.kind == t.FN_PTR:
            return callee.args[-1]
        function = self.catalog.get(callee.name, Function)
        if function:
            return self.output(function, callee.args)
        return ty(t.ADT, callee.name, callee.args) if self.catalog.get(callee.name, decls.Adt) else ANY_TY


def _fits_sized(impl: Impl, values: dict[str, Ty]) -> bool:
    unsized = (name for name, value in values.items() if value.kind in (t.DYN, t.SLICE) or value is _STR)
    return all(name in impl.unsized for name in unsized)


def _specificity(impl: Impl) -> int:
    return sum(part.kind != t.PARAM for part in t.walk(impl.trait or impl.self_ty))
