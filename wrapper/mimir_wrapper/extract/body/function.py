"""The facts of one function, from the MIR of its body and of the closures in it."""

from collections.abc import Callable
from functools import cache, partial

from msgspec.structs import replace

from mimir_wrapper.compiler import statements as mir
from mimir_wrapper.compiler.mir import Body, Line
from mimir_wrapper.compiler.type_syntax import LIMIT
from mimir_wrapper.extract.body.accesses.fields import Fields
from mimir_wrapper.extract.body.accesses.interior_mutability import Interior, Trail
from mimir_wrapper.extract.body.accesses.mutable_borrows import MutableBorrows
from mimir_wrapper.extract.body.callees import Resolved
from mimir_wrapper.extract.body.calls import Calls
from mimir_wrapper.extract.body.closures import Closures, is_closure
from mimir_wrapper.extract.body.disambiguate import choose
from mimir_wrapper.extract.body.drops import record_drops
from mimir_wrapper.extract.body.local_types import BodyTypes, FunctionTypes, refine
from mimir_wrapper.extract.body.opaque_types import revealed
from mimir_wrapper.extract.body.panics import panic_handler, record_panics
from mimir_wrapper.extract.body.patterns import Patterns
from mimir_wrapper.extract.body.payloads.blocks import Blocks, Renderer
from mimir_wrapper.extract.body.payloads.branches import record_block_labels
from mimir_wrapper.extract.body.recorder import Recorder
from mimir_wrapper.extract.body.sites import marked_generated, merged
from mimir_wrapper.extract.collect.body_owners import split_name
from mimir_wrapper.extract.function_facts import Closure, FunctionFacts, Site
from mimir_wrapper.extract.resolve.mir_types import CONSTRUCTOR, Printed
from mimir_wrapper.extract.resolve.names import Names
from mimir_wrapper.extract.resolve.pretty import Speller
from mimir_wrapper.extract.source_map.anchors import Anchor
from mimir_wrapper.extract.source_map.locate import Locator
from mimir_wrapper.extract.source_map.spans import Placer
from mimir_wrapper.facts import moniker, payload
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import PANIC_HANDLER_KEY, Crate, Function
from mimir_wrapper.facts.kinds import Borrow, EdgeKind, Via
from mimir_wrapper.facts.types import Ty, ty
from mimir_wrapper.traits import lang_items, obligation
from mimir_wrapper.traits.solver import Solver, returned_by

ASYNC_BODY = "{async body}"
_ONLY_CONTROL = frozenset({"goto", "false_edge", "false_unwind", "return", "unreachable", "drop"})
_LARGEST_INPUT = 12  # terms, in the type of a closure's parameter that is recorded


class Extractor:
    """What all functions of a unit share. `nameable_in` gives the crates that the code in a file can name."""

    def __init__(
        self, names: Names, crate: Crate, locator: Locator, nameable_in: Callable[[str | None], frozenset[str]]
    ) -> None:
        self.names, self.locator, self.sources, self.nameable_in = names, locator, locator.sources, cache(nameable_in)
        self._numbers = {definition.moniker: number for number, definition in enumerate(locator.defs)}
        self.panic_handler = panic_handler(names.catalog)
        self.solver = Solver(names.catalog)
        self.resolved: dict[Ty, Resolved] = {}
        self.encoded: dict[Ty, str] = {}
        speller, printed = Speller(names.catalog), Printed(names, self.solver, crate)
        self.renderer = cache(lambda params: Renderer(printed.with_params(params), speller))
        self.monikers = cache(t.monikers)

    def anchor_of(self, key: str) -> Anchor | None:
        return self.locator.anchors.get(self._numbers.get(key, -1))

    def extract(
        self, key: str, anchor: Anchor, bodies: dict[str, Body], shifts: dict[str, int], *, is_entry: bool
    ) -> tuple[FunctionFacts, set[str]]:
        """`bodies` are keyed by what follows the function in their dump names. Each has moved down by `shifts`.

        Also returns the keys of the declarations that the result rests on.
        """
        function = _Function(self, key, anchor, bodies, shifts)
        function.read(is_entry)
        return function.facts, function.keys


class _Function:
    def __init__(
        self, unit: Extractor, key: str, anchor: Anchor, bodies: dict[str, Body], shifts: dict[str, int]
    ) -> None:
        self.unit, self.key, self.anchor, self.bodies, self.shifts = unit, key, anchor, bodies, shifts
        self.record = unit.names.catalog.get(key, Function) or Function()
        self.facts, self.keys = FunctionFacts(), {key, self.record.owner, PANIC_HANDLER_KEY}
        self.render = unit.renderer(tuple(self.record.params))
        self.closures = Closures(key, bodies)
        self.types = FunctionTypes(unit.solver, self.render.printed, key, self.closures.by_type)
        self.fields, self.blocks = Fields(), Blocks(self.render)
        self.trails: dict[str, list[Trail | None]] = {}

    def read(self, is_entry: bool) -> None:
        closures, outs = 0, []
        for tail in self.closures.tails:
            body = self.bodies[tail]
            closures += bool(tail)
            types = BodyTypes(self.types, body, self.closures.moniker(tail))
            placer = Placer(self.unit.sources, self.anchor, body, self.shifts[tail])
            out = Recorder(self.facts, types, placer, self.keys, self.unit.encoded)
            outs.append(out)
            _Reader(self, out, tail, f"c{closures}." if tail else "").read()
            if not tail:
                out.block, entry = "0", [self._termination()] if is_entry else []
                out.dispatch(Via.LIBRARY, placer.at_name(), [part for part in entry if part])
            if tail in self.closures.unmade:
                parent, where = self.closures.moniker(tail.rpartition("-")[0]), placer.at_name()
                self.facts.closures.append(Closure(out.source, parent, "{closure}", where))
                self.facts.sites.append(Site(parent, out.source, EdgeKind.REFERS_FN, Via.FN_REF, where, "0"))
            self.facts.tally.bodies += 1
            self.facts.tally.unparsed_lines += body.unparsed
        for use, kind, access in self.fields.sites():
            site = Site(use.source, use.field, kind.value, access.value, use.where, use.block)
            self.facts.sites.append(
                replace(site, borrow=Borrow.RETURNED.value) if use in self.fields.returned else site
            )
        if any(body.nests_too_deep() for body in self.bodies.values()):
            self.facts.tally.unparsed_lines.append(f"{self.record.path}: {LIMIT}")
        Patterns(outs, self.unit.locator.is_off).record()
        self.facts.sites = merged(self.facts.sites)
        if self.anchor.has_attribute_macro():
            self.facts.sites = marked_generated(self.facts.sites, self.anchor)
        self.facts.tally.unresolved_paths = list(self.types.unresolved)
        self.facts.body, self.facts.exact = payload.encode_body(self.blocks.entries), self.blocks.exact
        self.facts.blocks = self.blocks.payloads
        self.keys.update(key for term in self.types.seen.values() for key in self.unit.monikers(term))

    def _termination(self) -> Ty | None:
        """The runtime reports what `main` or a test returns."""
        output = self.types.declared(self.record.output)
        return (
            obligation.use(ty(t.BOUND, lang_items.TERMINATION, (output,)))
            if self.types.catalog.involves_workspace(output)
            else None
        )


class _Reader:
    def __init__(self, function: _Function, out: Recorder, tail: str, prefix: str) -> None:
        self.function, self.out, self.tail, self.prefix = function, out, tail, prefix
        self.types, self.body, self.fields = out.types, out.types.body, function.fields
        unit = function.unit
        self._choose = partial(choose, unit.names, function.key, out.placer, unit.anchor_of, unit.nameable_in, out.keys)
        self.calls = Calls(out, self._choose, unit.anchor_of, unit.resolved)
        self.interior = Interior(self.fields, self.types, function.trails)
        self.borrows = MutableBorrows(self.types, is_closure=bool(tail))
        self.callees: dict[int, str] = {}
        self.returned: list[Ty] = []
        self.generic_arguments: set[Ty] = set()
        self.discriminants: dict[mir.Place | None, mir.Place] = {}  # the value that each is read from

    def read(self) -> None:
        reachable, self.out.entry = self.body.reachable(), f"{self.prefix}0"
        # Code that cannot run still names its callees, and they cannot be deleted while it does.
        for number in [*reachable, *sorted(self.body.blocks.keys() - set(reachable))]:
            self.out.block = f"{self.prefix}{number}"
            for line in self.body.blocks[number].lines:
                if line.statement.kind not in _ONLY_CONTROL:
                    self._line(number, line)
        self.calls.finish()
        self._note_borrows()
        if handler := self.function.unit.panic_handler:
            record_panics(self.out, handler, self.prefix, self.callees)
        record_block_labels(self.out, reachable, self.prefix, self.function.closures)
        record_drops(self.out, self.body, reachable, self.prefix)
        self.function.blocks.add(self.body, reachable, self.prefix, self.out.placer, self.callees)
        self._returns()
        monikers = self.function.unit.monikers
        used = {key for value in set(self.types.locals.values()) for key in monikers(value) if key.endswith("#")}
        given = {key for value in self.generic_arguments for key in monikers(value) if key.endswith("#")}
        used.update(filter(self.out.catalog.is_local, given))
        for key in sorted(used):
            self.out.refer(key)
            self.out.facts.uses.append((self.out.source, key))

    def _line(self, number: int, line: Line) -> None:
        statement = line.statement
        kind, dest, made = statement.kind, statement.dest, None
        if uses := self.fields.statement(self.out, line):
            self.borrows.field(statement, uses)
        is_call = kind in ("call", "tailcall")
        for operand in statement.operands[is_call and statement.operands[0].kind == mir.FUNCTION :]:
            if operand.place:
                continue
            if operand.kind in (mir.FUNCTION, mir.NAMED):
                self._named(line, operand.term)
            elif operand.kind == mir.ALLOCATION and operand.text in self.body.statics:
                self._named(line, self.body.statics[operand.text])
        if is_call:
            callee, resolved = self.calls.call(line)
            self.interior.call(line, callee, resolved)
            self.generic_arguments.update(callee.args if callee else ())
            made = resolved.output if resolved else t.ANY_TY
            if resolved and resolved.target:
                self.callees[number] = resolved.target
                if self.out.catalog.is_own(resolved.target):
                    self.borrows.call(number, statement)
        elif kind == "closure":
            made = self._closure(line)
        else:
            self.interior.assignment(line, uses)
            if kind == "cast":
                self.calls.cast(line)
                self._cast_of_enum(statement)
            elif statement.name == "discriminant" and statement.place:
                self.discriminants[dest] = statement.place
            elif kind == "struct" or (kind == "op" and statement.term.args):
                self._aggregate(line)
        if dest and not dest.projection and (dest.local == 0 or dest.local in self.types.unclear):
            made = made or self.types.rvalue(statement)
            self.types.assign(dest, made)
            if dest.local == 0:
                self.returned.append(made)

    def _note_borrows(self) -> None:
        returned, results = self.borrows.outcomes()
        self.fields.returned |= returned
        outcomes, sites = {f"{self.prefix}{block}": each for block, each in results.items()}, self.out.facts.sites
        for place, site in enumerate(sites if outcomes else ()):
            if site.kind == EdgeKind.CALLS and site.block in outcomes:
                sites[place] = replace(site, borrow=outcomes[site.block].value)

    def _cast_of_enum(self, statement: mir.Statement) -> None:
        if place := self.discriminants.get(statement.operands[0].place):
            enum = self.types.place(place)
            if enum.kind == t.ADT and self.out.catalog.is_local(enum.name):
                self.out.facts.casts.append((self.out.source, enum.name))

    def _aggregate(self, line: Line) -> None:
        statement = line.statement
        constructors = self._construct(line, self.types.aggregates(statement))
        if len(constructors) == 1 and statement.dest:
            self.types.assign(statement.dest, constructors[0].args[0])
        elif not constructors and statement.kind == "struct":
            self._named(line, statement.term)

    def _named(self, line: Line, path: Ty) -> None:
        if not self._construct(line, [value for value in self.types.values(path) if value.kind == CONSTRUCTOR]):
            self.calls.value(line, path)

    def _construct(self, line: Line, options: list[Ty]) -> list[Ty]:
        constructors = self._choose(line.span, options) if len(options) > 1 else options
        for constructor in constructors:
            self.fields.literal(self.out, line, constructor)
            if constructor.name and self.out.catalog.is_local(adt := constructor.args[0].name):
                self.out.facts.uses.append((self.out.source, moniker.variant(adt, constructor.name)))
        return constructors

    def _closure(self, line: Line) -> Ty:
        function, tail = self.function, split_name(line.closure)[1]
        key, where = function.closures.moniker(tail), self.out.where(line)
        is_async = line.statement.term.name.startswith("@")
        is_own_body = is_async and not self.tail and function.record.awaited is not None
        name = ASYNC_BODY if is_own_body else "{async block}" if is_async else "{closure}"
        self.out.facts.closures.append(Closure(key, self.out.source, name, where))
        if tail not in function.bodies:
            self.out.facts.tally.missing_bodies.append(line.closure)
        captures = function.types.captures[key] = [self.types.operand(operand) for operand in line.statement.operands]
        self.interior.closure(line, key)
        held = tuple(dict.fromkeys(filter(self.out.catalog.involves_workspace, map(function.types.settled, captures))))
        parts = [obligation.flow(obligation.captured_by(key), ty(t.TUPLE, "", held))] if held else []
        self.out.site(EdgeKind.REFERS_FN, Via.FN_REF, key, where, parts)
        return ty(t.CLOSURE, key)

    def _returns(self) -> None:
        """Say what lies behind each `impl Trait` that the function returns, and what a closure gives."""
        types, record = self.function.types, self.function.record
        parts: list[Ty] = []
        if is_closure(self.tail):
            inputs = [self.types.locals.get(local, t.ANY_TY) for local in range(2, self.body.arguments + 1)]
            if inputs := [each for each in inputs if t.ADT in each.kinds and each.size <= _LARGEST_INPUT]:
                self.out.facts.inputs[self.out.source] = obligation.encode(ty(t.TUPLE, "", tuple(inputs)))
            result = self.types.locals.get(0, t.ANY_TY)
            for made in self.returned:
                result = refine(result, made)
            result = types.settled(result)
            parts.append(obligation.flow(returned_by(self.out.source), result))
            if self.tail == "{closure#0}" and record.awaited:
                parts += revealed(record.awaited, [result])
        elif not self.tail:
            parts += revealed(record.output, [types.settled(made) for made in self.returned])
        parts += [obligation.flow(obligation.boxed_by(self.out.source), each) for each in self.out.boxes.returned()]
        self.out.block = self.out.entry
        self.out.dispatch(Via.GENERIC, self.out.placer.at_name(), parts)
