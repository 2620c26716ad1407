"""What one goal leads to. A goal is a demand, or a step on the way from a demand to the functions that it runs.

A rule looks only at declarations, so its result stands until they change. Where it needs to know the type behind a
variable, it names the variable, and the analysis asks again for each type that flows there.

Assumed: library code calls only what its bounds and the trait objects in its signature allow, and drops only what it
owns. Not followed: a type that `transmute` or `Any` passes off as another.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from mimir_graph.dispatch.result import Outside
from mimir_wrapper.facts import decls, demand, lang_items, moniker
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.catalog import LANG_PREFIXES
from mimir_wrapper.facts.decls import Adt, Function, Impl, Trait
from mimir_wrapper.facts.demand import Instance, TraitCall
from mimir_wrapper.facts.matching import Match
from mimir_wrapper.facts.solver import MAX_SIZE, Candidate, Solver
from mimir_wrapper.facts.types import ANY_TY, OUTSIDE_TY, Ty, substitute, ty

EVERY = "every"  # [trait item, or nothing for all of them; BOUND, own arguments]: each workspace impl that fits
CALLED = "called"  # [; RUN or METHOD]: run by library code
CHOSEN = "chosen"  # [trait]: a variable, for the workspace types that libraries have been given under this bound
SEEN = "seen"  # [; DYN or FN_PTR]: a variable, for the types behind each object or pointer that could be this one
OBJECT = "object"  # [; DYN, METHOD, USE or DROP]: that goal, for the self type of each impl of the object's trait
_ALL_DROPS = ty(EVERY, "", (ty(t.BOUND, lang_items.DROP, (ANY_TY,)),))


def seen_in(erased: Ty) -> Ty:
    return ty(SEEN, "", demand.behind(erased).args)


@dataclass(slots=True)
class Step:
    targets: list[str] = field(default_factory=list)
    goals: list[Ty] = field(default_factory=list)
    possible: list[Ty] = field(default_factory=list)
    flows: list[Ty] = field(default_factory=list)
    variable: Ty | None = None  # whose types to try
    stands_for: Ty | None = None  # the term in the goal that each of them replaces
    fallback: list[Ty] = field(default_factory=list)  # evidenced if the variable has no type, or one that was lost

    def take(self, parts: list[Ty]) -> None:
        for part in parts:
            if part.kind == demand.FLOW:
                self.flows.append(part)
            elif part.kind == demand.MAYBE:
                self.possible.append(part.args[0])
            else:
                self.goals.append(part)

    def split(self, term: Ty) -> None:
        self.stands_for, self.variable = term, seen_in(term) if term.kind in (t.DYN, t.FN_PTR) else term


class Rules:
    def __init__(self, solver: Solver) -> None:
        self.solver, self.catalog = solver, solver.catalog
        self.outside: dict[str, Outside] = {}
        self._steps: dict[Ty, Step] = {}
        self._impls: dict[str, dict[str, Impl]] = {}
        self._by_kind = {
            demand.ALL: lambda goal, step: step.take(list(goal.args)),
            demand.METHOD: self._method,
            demand.RUN: self._run,
            demand.USE: self._use,
            demand.DROP: self._drop,
            demand.EXPOSE: self._expose,
            CALLED: lambda goal, step: step.goals.append(goal.args[0]),
            EVERY: self._every,
            OBJECT: self._object,
        }

    def step(self, goal: Ty) -> Step:
        step = self._steps.get(goal)
        if step is None:
            step = self._steps[goal] = Step()
            self._by_kind[goal.kind](goal, step)
        return step

    def widest(self, goal: Ty) -> Ty:
        """The goal with none of its variables followed."""
        return t.rewrite(goal, t.VARIABLES, lambda _: ANY_TY)

    def _method(self, goal: Ty, step: Step) -> None:
        call = demand.trait_call(self.solver, goal.name, goal.args)
        if call is None:
            return
        subject, runs = call.bound.args[0], call.bound.name in lang_items.RUN_TRAITS
        every = ty(EVERY, call.item, (self.widest(call.bound), *call.own_args))
        if runs and subject.kind in (t.CLOSURE, t.FN, t.FN_PTR):
            step.goals.append(ty(demand.RUN, "", (subject,)))
        elif subject.kind == t.DYN and self.solver.object_bound(subject, call.bound.name):
            step.split(subject)
            step.fallback = step.possible = [ty(OBJECT, "", (subject, goal))]
        elif subject.kind in t.UNKNOWN or subject.kind == t.OUTSIDE:
            if not self.catalog.is_local(call.item):
                step.take(demand.library_parts(self.solver, demand.own_bounds(self.solver, call), t.UNIT))
            self._unknown(subject, every, step, widens=True)
        else:
            self._select(call, every, step)

    def _select(self, call: TraitCall, every: Ty, step: Step) -> None:
        selection = self.solver.select(call.bound)
        if selection.blocker and selection.blocker is not ANY_TY:
            step.split(selection.blocker)
            step.fallback = step.possible = [
                self.widest(call.term).with_args(self.widest(call.bound).args + call.own_args)
            ]
            return
        for candidate in selection.candidates:
            self._enter(call, candidate, step)
        if not selection.candidates and not self.catalog.is_local(call.item):
            step.take(demand.library_parts(self.solver, [call.bound, *demand.own_bounds(self.solver, call)], t.UNIT))
        elif selection.blocker:
            step.goals.append(every)

    def _enter(self, call: TraitCall, candidate: Candidate, step: Step) -> None:
        if inner := demand.forwarded(self.solver, call, candidate):
            step.goals.append(inner.term)
            return
        found = demand.selected(self.solver, call, candidate)
        if found.function.is_value and not self.catalog.is_local(found.target):
            return
        self._add(found, step)
        if not self.catalog.is_local(found.target):
            trait = self.catalog.record(call.bound.name)
            path = found.function.path if found.target == call.item else f"{candidate.impl.path}::{found.function.name}"
            label = f"<{_last(candidate.impl.path)} as {_last(trait.path if trait else '')}>::{found.function.name}"
            self.outside[found.target] = Outside(
                found.function.name, path, label if found.target != call.item else "::".join(path.split("::")[-2:])
            )

    def _add(self, found: Instance, step: Step) -> None:
        step.targets.append(found.target)
        step.take(found.parts)

    def _unknown(self, subject: Ty, every: Ty, step: Step, *, widens: bool) -> None:
        if subject.kind in t.VARIABLES:
            step.split(subject)
            step.fallback = [every] * widens
        elif subject.kind == t.ANY and widens:
            step.goals.append(every)
        # What an `impl Trait` hides is known, but a parameter can be given any type.
        if subject.kind != t.OPAQUE:
            step.possible = [*step.possible, every]

    def _run(self, goal: Ty, step: Step) -> None:
        callee = goal.args[0]
        if callee.kind == t.CLOSURE:
            step.targets.append(callee.name)
        elif callee.kind == t.FN_PTR or callee.kind in t.VARIABLES:
            step.split(callee)
        elif callee.kind == t.FN and (function := self.catalog.get(callee.name, Function)):
            if call := demand.trait_call(self.solver, callee.name, callee.args):
                step.goals.append(call.term)
            else:
                self._add(demand.instance(self.solver, callee.name, function, callee.args), step)
                if not self.catalog.is_local(callee.name):
                    self.outside[callee.name] = Outside(
                        function.name, function.path, "::".join(function.path.split("::")[-2:])
                    )

    def _use(self, goal: Ty, step: Step) -> None:
        bound = goal.args[0]
        subject, trait = bound.args[0], self.catalog.get(bound.name, Trait)
        if trait is None or trait.auto or bound.name in (lang_items.COPY, lang_items.SIZED):
            return
        if bound.name in lang_items.RUN_TRAITS and subject.kind in (t.CLOSURE, t.FN, t.FN_PTR):
            step.goals.append(ty(CALLED, "", (ty(demand.RUN, "", (subject,)),)))
            return
        if subject.kind == t.DYN and self.solver.object_bound(subject, bound.name):
            step.split(subject)
            step.possible.append(ty(OBJECT, "", (subject, goal)))
        elif subject.kind in t.UNKNOWN or subject.kind == t.OUTSIDE:
            if subject.kind != t.OUTSIDE:
                self._unknown(subject, ty(EVERY, "", (self.widest(bound),)), step, widens=False)
            if subject.kind != t.ANY:
                return
        else:
            self._use_impl(bound, step)
        inherited = [self.solver.normalize(clause) for clause in self.solver.trait_bounds(bound)]
        step.take(
            demand.library_parts(
                self.solver, [c for c in inherited if c.size < MAX_SIZE // 8 or c.args[0] is subject], t.UNIT
            )
        )

    def _use_impl(self, bound: Ty, step: Step) -> None:
        subject, selection = bound.args[0], self.solver.select(bound)
        if selection.blocker and selection.blocker is not ANY_TY:
            step.split(selection.blocker)
            step.possible.append(self.widest(demand.use(bound)))
        elif len(selection.candidates) > 1 and t.ANY in bound.kinds:
            step.possible.append(ty(EVERY, "", (bound,)))
        else:
            for candidate in selection.candidates:
                if self.catalog.is_local(candidate.key):
                    self._called_back(bound, candidate, step)
                else:
                    clauses = self.solver.instantiate(candidate.impl.bounds, candidate.values)
                    step.take(demand.library_parts(self.solver, clauses, subject))
            if not selection.candidates and bound.name == lang_items.CLONE:  # the compiler's own impls
                inside = (demand.captured_by(subject.name),) if subject.kind == t.CLOSURE else subject.args
                clauses = [bound.with_args((part,)) for part in inside if subject.kind in (t.CLOSURE, t.TUPLE)]
                step.take(demand.library_parts(self.solver, clauses, t.UNIT))

    def _called_back(self, bound: Ty, candidate: Candidate, step: Step) -> None:
        """Library code runs each method of a workspace impl, with generic arguments of its own choice."""
        impl, trait = candidate.impl, self.catalog.get(bound.name, Trait)
        step.flows.append(demand.flow(ty(CHOSEN, bound.name), bound.args[0]))
        for name, item in trait.items.items() if trait else ():
            if (name in impl.items or self.catalog.is_local(item)) and (
                call := demand.trait_call(self.solver, item, bound.args)
            ):
                found = demand.selected(
                    self.solver, call._replace(own_args=(OUTSIDE_TY,) * len(call.function.params)), candidate
                )
                self._add(found, step)
                step.flows += self._library_choices(found, len(impl.params))

    def _library_choices(self, found: Instance, first: int) -> Iterator[Ty]:
        """A library can pass on, as a method's argument, a workspace type that it was given under the same bound."""
        own = found.function.params[first:]
        for bound in found.function.bounds:
            if bound.args[0].kind == t.PARAM and bound.args[0].name in own:
                blankets = self.catalog.indexed(decls.impls_key(bound.name), [moniker.prefix(bound.name)], [""])
                for trait in [bound.name, *(clause.name for impl in blankets.values() for clause in impl.bounds)]:
                    yield demand.flow(t.variable(found.target, bound.args[0].name), ty(CHOSEN, trait))

    def _drop(self, goal: Ty, step: Step) -> None:
        value = goal.args[0]
        if value.kind in (t.TUPLE, t.ARRAY, t.SLICE):
            self._drop_all(value.args, step.goals)
        elif value.kind == t.CLOSURE:
            step.goals.append(demand.drop(demand.captured_by(value.name)))
        elif value.kind == t.DYN:
            step.split(value)
            step.possible.append(ty(OBJECT, "", (value, goal)) if self.catalog.is_local(value.name) else _ALL_DROPS)
        elif value.kind in t.UNKNOWN:
            self._unknown(value, _ALL_DROPS, step, widens=False)
        elif value.kind == t.ADT and value.name not in lang_items.NOT_OWNING and value.size < MAX_SIZE // 4:
            self._drop_adt(value, step)

    def _drop_adt(self, value: Ty, step: Step) -> None:
        record, is_local = self.catalog.get(value.name, Adt), self.catalog.is_local(value.name)
        bound = ty(t.BOUND, lang_items.DROP, (value,))
        impls = self.solver.select(bound).candidates
        if record is None:
            self._drop_all(value.args, step.goals)
            return
        values = dict(zip(record.params, value.args, strict=False))
        fields = self.solver.instantiate([field.ty for variant in record.variants for field in variant.fields], values)
        if is_local:
            for candidate in impls:
                self._called_back(bound, candidate, step)
        elif impls or any(t.ANY in part.kinds for part in fields):
            # A container drops what it holds, a guard or a drain perhaps. `BufWriter<W>` also writes to it.
            self._drop_all(value.args, step.possible if record.borrows else step.goals)
            for candidate in impls:
                step.take(
                    demand.library_parts(
                        self.solver, self.solver.instantiate(candidate.impl.bounds, candidate.values), t.UNIT
                    )
                )
            if not record.borrows:
                return
        self._drop_all(() if record.is_union else fields, step.goals)

    def _drop_all(self, values: tuple[Ty, ...] | list[Ty], goals: list[Ty]) -> None:
        goals += [demand.drop(v) for v in values if v.kind not in (t.REF, t.PTR) and self.catalog.involves_workspace(v)]

    def _expose(self, goal: Ty, step: Step) -> None:
        for part in t.walk(goal.args[0]):
            if part.kind in (t.CLOSURE, t.FN):
                step.goals.append(ty(CALLED, "", (ty(demand.RUN, "", (part,)),)))
            elif part.kind == t.ADT and self.catalog.is_local(part.name):
                step.goals.append(demand.drop(part))
                for impl in self.catalog.trait_impls_for(part.name):
                    if impl.trait and not self.catalog.is_local(impl.trait.name):
                        step.goals.append(demand.use(substitute(impl.trait, {})))

    def _every(self, goal: Ty, step: Step) -> None:
        bound, own_args = goal.args[0], goal.args[1:]
        call = demand.trait_call(self.solver, goal.name, bound.args + own_args) if goal.name else None
        impls = self._workspace_impls(bound.name)
        for key, impl in impls.items():
            match = Match()
            if impl.trait and match.unify(impl.trait, bound):
                # The impl's own parameters get no type from here, so they still count as having no evidence.
                candidate, inner = Candidate(key, impl, match.values), Step()
                if call:
                    self._add(demand.selected(self.solver, call, candidate), inner)
                else:
                    self._called_back(bound, candidate, inner)
                step.targets += [target for target in inner.targets if self.catalog.is_local(target)]
                step.flows += [flow for flow in inner.flows if flow.args[1] is not ANY_TY and call]
                step.goals += [ty(EVERY, "", (bound,))] * bool(inner.goals)
        if call and call.function.has_body and not impls and self.catalog.is_local(call.item):
            step.targets.append(call.item)
        if not call or not self.catalog.is_local(bound.name):
            step.possible += [
                ty(EVERY, "", (clause.with_args(clause.plain_args),)) for clause in self._blanket_clauses(bound)
            ]

    def _blanket_clauses(self, bound: Ty) -> Iterator[Ty]:
        """`T: ToString` is met by each impl of Display."""
        crates = [moniker.prefix(bound.name), *(LANG_PREFIXES if moniker.prefix(bound.name) in LANG_PREFIXES else ())]
        for key, impl in self.catalog.indexed(decls.impls_key(bound.name), crates, [""]).items():
            match = Match()
            if impl.trait and not self.catalog.is_local(key) and match.unify(impl.trait, bound):
                yield from (self.widest(substitute(clause, match.values)) for clause in impl.bounds)

    def _object(self, goal: Ty, step: Step) -> None:
        dyn, inner = goal.args
        header = ty(t.BOUND, dyn.name, (ANY_TY, *map(self.widest, dyn.plain_args)))
        impls = self._workspace_impls(dyn.name)
        for impl in impls.values():
            match = Match()
            if impl.trait and impl.self_ty.kind != t.DYN and match.unify(impl.trait, header):
                values = {name: value for name, value in match.values.items() if value is not ANY_TY}
                subject = substitute(impl.self_ty, values, OUTSIDE_TY)
                if subject is not OUTSIDE_TY:
                    step.goals.append(t.replace(inner, dyn, subject))
                elif inner.kind == demand.METHOD and (call := demand.trait_call(self.solver, inner.name, inner.args)):
                    step.goals.append(
                        ty(
                            EVERY,
                            call.item,
                            (t.replace(self.widest(call.bound), self.widest(dyn), ANY_TY), *call.own_args),
                        )
                    )
                else:
                    step.goals.append(t.replace(inner, dyn, ANY_TY))
        function = self.catalog.get(inner.name, Function) if inner.kind == demand.METHOD and not impls else None
        if function and function.has_body and self.catalog.is_local(inner.name):
            step.targets.append(inner.name)

    def _workspace_impls(self, trait: str) -> dict[str, Impl]:
        if trait not in self._impls:
            self._impls[trait] = self.catalog.indexed(decls.impls_key(trait), sorted(self.catalog.local))
        return self._impls[trait]


def _last(path: str) -> str:
    return path.rpartition("::")[2]
