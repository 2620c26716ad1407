"""A summary of each generic function of one library crate.

A summary lists the calls, coercions and drops in the function's MIR that depend on its parameters, and no positions.
Dispatch fills the parameters in, and goes on to the summaries of the callees. So `sum` leads to `fold`, and that to
`next`. What a closure does counts for the function that makes it.

A function gets no summary if its MIR is not understood, or if it hides a value behind `impl Trait` that can later call
back. Dispatch then takes it to run all that its bounds allow.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import msgspec

from mimir_wrapper.compiler import mir, statements
from mimir_wrapper.compiler import type_syntax as syntax
from mimir_wrapper.compiler.mir import Body, Line
from mimir_wrapper.extract.body.closures import Closures, is_closure
from mimir_wrapper.extract.body.escapes import erased_pairs
from mimir_wrapper.extract.body.local_types import BodyTypes, FunctionTypes, refine
from mimir_wrapper.extract.collect.body_owners import Owners, split_name
from mimir_wrapper.extract.collect.declarations import Declarations
from mimir_wrapper.extract.resolve.mir_types import CONSTRUCTOR, Printed
from mimir_wrapper.facts import decls
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Function, Impl, Index, Record, Scope, Summary, Trait
from mimir_wrapper.facts.types import ANY_TY, OUTSIDE_TY, Ty, substitute, ty
from mimir_wrapper.traits import lang_items, obligation
from mimir_wrapper.traits.catalog import Symbols
from mimir_wrapper.traits.matching import hidden_types
from mimir_wrapper.traits.solver import MAX_STORED_SIZE, Solver

_UNNAMEABLE = frozenset({t.CLOSURE, t.OPAQUE, t.VAR})
_TELLING = frozenset({"struct", "closure", "cast", "drop"})
_NAMING = (statements.FUNCTION, statements.NAMED)
_DEEPEST = 6  # closures and opaque types inside each other


def summarize(declared: Declarations, dumps: Path, known: Symbols) -> dict[str, Record]:
    """`declared` has the items inside bodies too. The result adds those to `known`, the crate's usual declarations."""
    solver = Solver(declared.names.catalog)
    printed = cache(Printed(declared.names, solver, declared.crate).with_params)
    functions = {}
    for number, bodies in _generic_bodies(declared, dumps):
        key = declared.entries[number].definition.moniker
        params = tuple((solver.catalog.get(key, Function) or Function()).params)
        functions[number] = _Function(solver, printed(params), key, bodies)
    hidden = {name: value for function in functions.values() for name, value in function.hidden.items()}
    records = _inner_items(declared, known)
    for number, function in functions.items():
        exposed = (_as_declared(part, hidden) for part in t.walk(function.record.output) if part.kind == t.OPAQUE)
        if function.is_understood and all(value.kind == t.CLOSURE for value in exposed):
            terms = (_as_declared(term, hidden) for term in function.obligations)
            records[decls.summary_key(function.key)] = Summary(
                params=function.record.params,
                obligations=list(dict.fromkeys(term for term in terms if t.PARAM in term.kinds)),
                overridable="default" in declared.entries[number].item.qualifiers,
            )
    return records


class _Function:
    def __init__(self, solver: Solver, printed: Printed, key: str, bodies: dict[str, Body]) -> None:
        self.solver, self.catalog, self.key, self.closures = solver, solver.catalog, key, Closures(key, bodies)
        self.types = FunctionTypes(solver, printed, key, self.closures.by_type)
        self.record = self.types.function
        self.obligations: list[Ty] = []
        self.hidden: dict[str, tuple[list[str], Ty]] = {}  # by opaque type or closure: parameters, and a type in them
        self.is_understood = "" in bodies and not any(body.unparsed for body in bodies.values())
        for tail in self.closures.tails:
            self._read(tail, BodyTypes(self.types, bodies[tail], self.closures.moniker(tail)), set(bodies))
        del self.types

    def _read(self, tail: str, types: BodyTypes, tails: set[str]) -> None:
        result = types.locals.get(0, ANY_TY)
        for line in (line for number in types.body.reachable() for line in types.body.blocks[number].lines):
            statement, made = line.statement, self._line(line, types, tails)
            dest = statement.dest
            if dest and not dest.projection and (dest.local == 0 or dest.local in types.unclear):
                made = made or types.rvalue(statement)
                types.assign(dest, made)
                if dest.local == 0:
                    result = refine(result, made)
                    for opaque, value in hidden_types(self.record.output, made) if not tail else ():
                        self.hidden[opaque.name] = self.record.params, self.types.settled(value)
        if is_closure(tail):
            captures = map(self.types.settled, self.types.captures.get(types.key, ()))
            held = ty(t.TUPLE, "", tuple(dict.fromkeys(each for each in captures if t.VAR in each.kinds)))
            self.hidden[types.key] = self.record.params, ty(t.TUPLE, "", (self.types.settled(result), held))

    def _line(self, line: Line, types: BodyTypes, tails: set[str]) -> Ty | None:
        """The type of what a call or a closure expression gives."""
        statement, settled = line.statement, self.types.settled
        if statement.kind not in _TELLING and all(each.kind not in _NAMING for each in statement.operands):
            return None
        operands = list(statement.operands)
        is_named_call = statement.kind in ("call", "tailcall") and operands[0].kind == statements.FUNCTION
        callee = operands.pop(0).term if is_named_call else None
        named = [each.term for each in operands if each.kind in _NAMING]
        for path in (
            (*named, statement.term) if statement.kind == "struct" and not types.aggregates(statement) else named
        ):
            for value in self._meanings(path, types):
                self._run(settled(value))
        if callee:
            arguments, options = [types.operand(each) for each in operands], self._meanings(callee, types)
            fitting = [fitted for option in options if (fitted := types.fit(option, arguments))]
            outputs = [self._run(each) for each in fitting or map(settled, options)]
            return t.either(outputs)
        if statement.kind == "closure":
            tail = split_name(line.closure)[1]
            self.is_understood &= tail in tails
            self.types.captures[self.closures.moniker(tail)] = [types.operand(each) for each in operands]
            return ty(t.CLOSURE, self.closures.moniker(tail))
        if statement.kind == "cast" and statement.name == "Unsize":
            for value, dyn in erased_pairs(settled(types.operand(operands[0])), settled(types.rvalue(statement))):
                self._coerce(value, dyn)
        elif statement.kind == "drop" and statement.place:
            self._drop(settled(types.place(statement.place)))
        return None

    def _meanings(self, path: Ty, types: BodyTypes) -> list[Ty]:
        values = types.values(path)
        if not values and not path.args[-1].name.startswith("{") and path.args[-1].name not in self.record.params:
            generic = (part.name in self.record.params or part.kind == syntax.IMPL_TRAIT for part in t.walk(path))
            self.is_understood &= not any(generic)
        return [value for value in values if value.kind != CONSTRUCTOR]

    def _run(self, callee: Ty) -> Ty:
        function = self.catalog.get(callee.name, Function) or Function()
        owner = self.catalog.record(function.owner) if function.owner else None
        if function.bounds or isinstance(owner, Trait) or (isinstance(owner, Impl) and owner.bounds):
            self.obligations.append(ty(obligation.RUN, "", (callee,)))
        output = self.solver.output(function, callee.args)
        self.types.note_opaques(output)
        return output

    def _coerce(self, value: Ty, dyn: Ty) -> None:
        """Code that is not generic gets the object, and has no summary: it may call all of the vtable."""
        self.obligations.append(obligation.flow(obligation.behind(dyn), value))
        self.obligations.append(obligation.maybe(obligation.drop(value)))
        for bound in self.solver.implied(ty(t.BOUND, dyn.name, (value, *dyn.plain_args))):
            trait = self.catalog.get(bound.name, Trait) or Trait()
            for item in trait.items.values():
                method = self.catalog.get(item, Function) or Function()
                if method.params == trait.params and all(each.name != lang_items.SIZED for each in method.bounds):
                    self.obligations.append(ty(obligation.METHOD, item, bound.plain_args))

    def _drop(self, value: Ty) -> None:
        """MIR as built drops what has moved too. So only a guard's own `Drop`, which can use its bounds, is sure."""
        if value.kind not in (t.REF, t.PTR):
            self.obligations.append(obligation.maybe(obligation.drop(value)))
        impls = self.solver.select(ty(t.BOUND, lang_items.DROP, (value,))).candidates if value.kind == t.ADT else []
        if any(candidate.impl.bounds for candidate in impls):
            self.obligations.append(ty(obligation.METHOD, lang_items.DROP_METHOD, (value,)))


def _as_declared(term: Ty, hidden: dict[str, tuple[list[str], Ty]], depth: int = 0) -> Ty:
    """With PARAMs for variables, and nothing that only this crate's bodies explain.

    A closure has no name then, and its two arguments are what it returns and what it holds.
    """

    def explained(part: Ty) -> Ty:
        if part.kind == t.VAR:
            return ty(t.PARAM, t.parameter_of(part)[1])
        name = part.name.removesuffix("->")
        if name not in hidden or depth > _DEEPEST:
            return ANY_TY
        params, value = hidden[name]
        value = _as_declared(value, hidden, depth + 1)
        if part.kind == t.CLOSURE:
            return ty(t.CLOSURE, "", value.args if value.size < MAX_STORED_SIZE // 4 else (OUTSIDE_TY, t.UNIT))
        if name != part.name:  # what a closure returns
            return value.args[0]
        given = [_as_declared(each, hidden, depth + 1) for each in t.arguments_of(part)]
        return substitute(value, dict(zip(params, given, strict=False)))

    return t.rewrite(term, _UNNAMEABLE, explained)


def _generic_bodies(declared: Declarations, dumps: Path) -> Iterator[tuple[int, dict[str, Body]]]:
    paths: dict[str, dict[str, Path]] = defaultdict(dict)
    for entry in sorted(os.scandir(dumps), key=lambda entry: entry.name):
        if (name := mir.dump_name(entry.name)) and entry.is_file() and entry.stat().st_size <= mir.MAX_BODY_BYTES:
            root, tail = split_name(name)
            paths[root][tail] = Path(entry.path)
    owners = Owners([entry.definition for entry in declared.entries], paths)
    for root, files in paths.items():
        number = owners.of(root, has_own_body="" in files)
        record = declared.records.get(declared.entries[number].definition.moniker) if number else None
        if number and isinstance(record, Function) and record.params:
            texts = {tail: mir.slim(path.read_bytes().decode(errors="replace")) for tail, path in files.items()}
            yield number, {tail: mir.parse_body(mir.with_empty_spans(text)) for tail, text in texts.items()}


def _inner_items(declared: Declarations, known: Symbols) -> dict[str, Record]:
    """The declarations that `known` lacks. A library's impl of a trait is described by the trait, here too."""
    records: dict[str, Record] = {decls.CRATE_KEY: known.crate}
    for key, record in declared.records.items():
        if isinstance(record, Index):
            old = index.impls if isinstance(index := known.get(key), Index) else {}
            new = {head: sorted(set(impls) - set(old.get(head, ()))) for head, impls in record.impls.items()}
            if any(new.values()):
                records[key] = Index(impls={head: impls for head, impls in new.items() if impls})
        elif isinstance(record, Function):
            owner = declared.records.get(record.owner)
            if not (isinstance(owner, Impl) and owner.trait) and known.get(key) is None:
                output = t.rewrite(record.output, frozenset({t.OPAQUE}), lambda _: OUTSIDE_TY)
                records[key] = msgspec.structs.replace(record, output=output, scope="", nested={})
        elif not isinstance(record, Scope) and known.get(key) is None:
            records[key] = record
    return records
