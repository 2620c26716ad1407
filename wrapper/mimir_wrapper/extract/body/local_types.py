"""The types in one function and its closures, with what MIR leaves unclear settled by declared types.

Every `impl Trait` prints as its bounds, and two crates of one name print alike. So declared types are carried from
parameters, fields and the outputs of calls along the assignments, and a printed type is read in their light.
"""

from collections.abc import Sequence

from mimir_wrapper.compiler import statements as mir
from mimir_wrapper.compiler import type_syntax as syntax
from mimir_wrapper.compiler.mir import Body
from mimir_wrapper.compiler.statements import Operand, Place, Statement
from mimir_wrapper.extract.resolve.mir_types import CONSTRUCTOR, UNRESOLVED, Printed
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Adt, Field, Function
from mimir_wrapper.facts.types import ANY_TY, OUTSIDE_TY, Ty, substitute, ty
from mimir_wrapper.traits import lang_items
from mimir_wrapper.traits.matching import Match, compatible
from mimir_wrapper.traits.solver import Solver

UNCLEAR = frozenset({syntax.IMPL_TRAIT, t.EITHER})
_CONTEXTUAL = frozenset({t.PARAM, syntax.BODY, UNRESOLVED})
_IMPL_TRAIT = frozenset({syntax.IMPL_TRAIT})
_EITHER = frozenset({t.EITHER})
_STANDS_FOR_OTHERS = t.VARIABLES | {t.OUTSIDE}


class FunctionTypes:
    def __init__(self, solver: Solver, printed: Printed, key: str, closures: dict[str, list[str]]) -> None:
        self.solver, self.catalog, self.printed, self.key = solver, solver.catalog, printed, key
        self.function = self.catalog.get(key, Function) or Function()
        self.variables = {name: t.variable(key, name) for name in self.function.params}
        self.unresolved: dict[str, None] = {}
        self.seen: dict[Ty, Ty] = {}
        self.captures: dict[str, list[Ty]] = {}  # by closure
        self._closures = closures  # by the name of a BODY
        self._opaques: dict[Ty, None] = {}
        self.note_opaques(self.declared(self.function.output))

    def type(self, printed: Ty) -> Ty:
        return self.own(self.printed.type(printed))

    def own(self, term: Ty) -> Ty:
        """With this function's parameters and closures in it."""
        known = self.seen.get(term)
        if known is None:
            known = self.seen[term] = t.rewrite(term, _CONTEXTUAL, self._in_context)
        return known

    def declared(self, term: Ty) -> Ty:
        return self.solver.normalize(substitute(term, self.variables))

    def note_opaques(self, term: Ty) -> None:
        if t.OPAQUE in term.kinds or t.OUTSIDE in term.kinds:
            self._opaques.update((part, None) for part in t.walk(term) if part.kind in (t.OPAQUE, t.OUTSIDE))

    def settled(self, term: Ty) -> Ty:
        """With each `impl Trait` that is still unclear replaced by all that it could be."""
        if syntax.IMPL_TRAIT in term.kinds:
            term = t.rewrite(term, _IMPL_TRAIT, self._guess)
        if t.EITHER in term.kinds:
            term = t.rewrite(term, _EITHER, _parameter_first)
        return self.solver.normalize(term) if t.PROJ in term.kinds else term

    def _guess(self, term: Ty) -> Ty:
        params = [value for name, value in self.variables.items() if name.rpartition("#")[0] == term.name]
        opaques = [opaque for opaque in self._opaques if set(opaque.args) & set(term.args)]
        outside = [OUTSIDE_TY] if OUTSIDE_TY in self._opaques and not params else []
        return t.either(params + opaques + outside)

    def _in_context(self, term: Ty) -> Ty:
        if term.kind == t.PARAM:
            return self.variables.get(term.name, ANY_TY)
        if term.kind == UNRESOLVED:
            self.unresolved[term.name] = None
            return ANY_TY
        return t.either([ty(t.CLOSURE, key) for key in self._closures.get(term.name, ())])


def _parameter_first(term: Ty) -> Ty:
    """Unless a declared type has said otherwise, a parameter hides a type of the same name."""
    return term.args[0] if [option.kind for option in term.args] == [t.VAR, t.ADT] else term


def refine(printed: Ty, declared: Ty) -> Ty:
    if printed.kinds.isdisjoint(UNCLEAR):
        return printed
    if printed.kind == syntax.IMPL_TRAIT:
        return declared if declared.kind in _STANDS_FOR_OTHERS else printed
    if printed.kind == t.EITHER:
        same = [option for option in printed.args if (option.kind, option.name) == (declared.kind, declared.name)]
        return refine(same[0], declared) if same else printed
    if (printed.kind, printed.name, len(printed.args)) != (declared.kind, declared.name, len(declared.args)):
        return printed
    return printed.with_args(tuple(map(refine, printed.args, declared.args)))


class BodyTypes:
    """Give it each statement, in an order in which values are made before they are used."""

    def __init__(self, types: FunctionTypes, body: Body, key: str) -> None:
        self.types, self.body, self.key, self.catalog = types, body, key, types.catalog
        resolved = {printed: types.type(printed) for printed in dict.fromkeys(body.locals.values())}
        self.locals = {number: resolved[printed] for number, printed in body.locals.items()}
        self.unclear = {number for number, value in self.locals.items() if not value.kinds.isdisjoint(UNCLEAR)}
        if key == types.key:
            for number, declared in enumerate(types.function.inputs, 1):
                self.assign(Place(number), types.declared(declared))

    def assign(self, place: Place, value: Ty) -> None:
        if place.local and place.local in self.unclear and not place.projection:
            refined = self.locals[place.local] = refine(self.locals[place.local], value)
            if refined.kinds.isdisjoint(UNCLEAR):
                self.unclear.remove(place.local)

    def along(self, place: Place) -> list[Ty]:
        """The type of the local, and then after each step."""
        found, variant = [self.locals.get(place.local, ANY_TY)], ""
        for elem in place.projection:
            base = found[-1]
            if elem.ty is not None:
                found.append(self.types.type(elem.ty))
                if elem.kind == mir.FIELD and not found[-1].kinds.isdisjoint(UNCLEAR):
                    found[-1] = refine(found[-1], self._declared_field(base, variant, int(elem.name)))
            elif elem.kind in (mir.DEREF, mir.INDEX):
                is_container = base.kind in (t.REF, t.PTR, t.SLICE, t.ARRAY) or base.name == lang_items.BOX
                found.append(base.args[0] if is_container else ANY_TY)
            else:
                found.append(base)
            variant = elem.name if elem.kind == mir.VARIANT else ""
        return found

    def place(self, place: Place) -> Ty:
        return self.along(place)[-1] if place.projection else self.locals.get(place.local, ANY_TY)

    def fields(self, adt: Ty, variant: str) -> list[Field]:
        record = self.catalog.get(adt.name, Adt) if adt.kind == t.ADT else None
        return next((each.fields for each in record.variants if each.name == variant), []) if record else []

    def field_types(self, base: Ty, variant: str) -> Sequence[Ty]:
        if base.kind == t.CLOSURE:
            return self.types.captures.get(base.name, ())
        record = self.catalog.get(base.name, Adt) if base.kind == t.ADT else None
        if record is None:
            return base.args if base.kind == t.TUPLE else ()
        values = dict(zip(record.params, base.args, strict=False))
        return self.types.solver.instantiate([field.ty for field in self.fields(base, variant)], values)

    def values(self, path: Ty) -> list[Ty]:
        return [self.types.own(value) for value in self.types.printed.values(path)]

    def aggregates(self, statement: Statement) -> list[Ty]:
        """The structs or variants that a statement can be building. None if it is an operator or names a function."""
        found = [self.types.own(value) for value in self.types.printed.aggregates(statement.term)]
        if not (found and statement.dest):
            return []
        made = self.place(statement.dest)
        options = made.args if made.kind == t.EITHER else (made,)
        names = {option.name for option in options if option.kind == t.ADT}
        fitting = [value for value in found if value.args[0].name in names]
        return fitting or ([] if statement.kind == "op" or options[0].kind == t.FN else found)

    def operand(self, operand: Operand) -> Ty:
        if operand.place is not None:
            return self.place(operand.place)
        if operand.kind in (mir.LITERAL, mir.ALLOCATION):
            return self.types.type(operand.term)
        return t.either([self.type_of_value(value) for value in self.values(operand.term)])

    def type_of_value(self, value: Ty) -> Ty:
        if value.kind == CONSTRUCTOR:
            adt = value.args[0]
            return ty(t.FN, adt.name, adt.args) if self.fields(adt, value.name) else adt
        function = self.catalog.get(value.name, Function)
        return self.types.solver.output(function, value.args) if function and function.is_value else value

    def rvalue(self, statement: Statement) -> Ty:
        """The type of what is assigned, for all but calls and closures."""
        kind, operands = statement.kind, [self.operand(operand) for operand in statement.operands]
        if kind == "use":
            return operands[0]
        if kind == "ref" and statement.place:
            name = statement.name.removeprefix("raw ")
            return ty(t.REF if name == statement.name else t.PTR, name, (self.place(statement.place),))
        if kind == "tuple":
            return ty(t.TUPLE, "", tuple(operands))
        if kind == "array":
            return ty(t.ARRAY, "", (operands[0] if operands else ANY_TY, ANY_TY))
        if kind == "cast":
            return self.types.type(statement.term)
        if kind != "struct":
            return operands[0] if kind == "op" and operands else ANY_TY
        built = [self._built(value, operands) for value in self.aggregates(statement)]
        return t.either(built or [self.type_of_value(value) for value in self.values(statement.term)])

    def fit(self, callee: Ty, arguments: Sequence[Ty]) -> Ty | None:
        """A callee with its generic arguments settled by those of the call. None if it cannot take them."""
        function = self.catalog.get(callee.name, Function)
        if function is None or callee.kind != t.FN:
            return callee
        given = [self.types.settled(argument) for argument in arguments]
        match = Match()
        for declared, argument in zip(function.inputs, given, strict=False):
            match.unify(declared, argument)
        args = [
            refine(arg, match.values.get(name, ANY_TY)) for name, arg in zip(function.params, callee.args, strict=False)
        ]
        args = [self.types.settled(arg) for arg in args]
        wanted = self.types.solver.instantiate(function.inputs, dict(zip(function.params, args, strict=False)))
        return callee.with_args(tuple(args)) if all(map(compatible, wanted, given)) else None

    def _built(self, constructor: Ty, operands: list[Ty]) -> Ty:
        adt, match = constructor.args[0], Match()
        record = self.catalog.get(adt.name, Adt)
        for field, operand in zip(self.fields(adt, constructor.name), operands, strict=False):
            match.unify(field.ty, operand)
        params = record.params if record else []
        return refine(adt, adt.with_args(tuple(match.values.get(name, ANY_TY) for name in params)))

    def _declared_field(self, base: Ty, variant: str, number: int) -> Ty:
        types = self.field_types(base, variant)
        return types[number] if number < len(types) else ANY_TY
