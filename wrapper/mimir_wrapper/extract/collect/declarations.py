"""The declaration records of one crate, from its expansion.

Records are made on demand, since a header can name any other item, and an alias or a default must be known to read it.
"""

from collections.abc import Iterable

from mimir_wrapper.compiler.discriminants import discriminant
from mimir_wrapper.compiler.items import parse_items
from mimir_wrapper.compiler.signatures import SELF
from mimir_wrapper.compiler.tokens import Tokens
from mimir_wrapper.compiler.type_syntax import literal_value
from mimir_wrapper.extract.collect.definitions import BODY_KEYWORDS, Definitions, Entry
from mimir_wrapper.extract.resolve.names import Names
from mimir_wrapper.extract.resolve.source_types import Context, Written
from mimir_wrapper.facts import decls
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Adt, Alias, Crate, Field, Function, Generic, Impl, Index, Record, Trait, Variant
from mimir_wrapper.facts.types import ANY_TY, OUTSIDE_TY, Ty, ty
from mimir_wrapper.traits.catalog import impl_indexes_among
from mimir_wrapper.traits.solver import Solver

ASYNC = "#async"  # ends the name of the opaque type that an async function returns


class Declarations:
    """Set `names` to a resolver whose catalog holds this object, and then call `finish`."""

    names: Names

    def __init__(self, expansion: str, crate: Crate, skipped: frozenset[str] = frozenset()) -> None:
        self.crate = crate
        self.tokens = Tokens.of_expansion(expansion)
        items = parse_items(self.tokens, inside_functions=crate.local)
        self.definitions = Definitions(self.tokens, items, crate, skipped)
        self.entries = self.definitions.entries
        self.records: dict[str, Record] = {decls.CRATE_KEY: crate, **self.definitions.scopes}
        self.unresolved: list[str] = []
        self.mentions: dict[str, list[Ty]] = {}  # by moniker: the types and bounds in its header
        self.children: list[list[Entry]] = [[] for _ in self.entries]
        self._numbers = {entry.definition.moniker: number for number, entry in enumerate(self.entries)}
        self._contexts: dict[str, Context] = {}
        self._unfinished: list[tuple[int, Written]] = []
        for entry in self.entries[1:]:
            self.children[entry.definition.parent].append(entry)

    def get(self, key: str) -> Record | None:
        if key not in self.records and key in self._numbers and self._is_recorded(self.entries[self._numbers[key]]):
            self._begin(self._numbers[key])
        return self.records.get(key)

    def impl_indexes(self) -> Iterable[str]:
        return impl_indexes_among(self.records)

    def finish(self) -> None:
        for entry in self.entries[1:]:
            self.get(entry.definition.moniker)
            while self._unfinished:
                self._complete(*self._unfinished.pop())
        if self.definitions.panic_handler:
            self.records[decls.PANIC_HANDLER_KEY] = decls.LangItem(item=self.definitions.panic_handler)
        # `impl Tr for <A as B>::C` is an impl for whatever that type is.
        solver = Solver(self.names.catalog)
        for impl in self.records.values():
            if isinstance(impl, Impl) and impl.trait and t.PROJ in impl.trait.kinds and not impl.params:
                impl.trait = solver.normalize(impl.trait)
                impl.self_ty = impl.trait.args[0]

    def _is_recorded(self, entry: Entry) -> bool:
        kind, owner = entry.item.kind, self.entries[entry.definition.parent]
        if kind in ("mod", "macro", "field", "variant") or entry.definition.hidden or entry.signature.negative:
            return False
        if kind == "type":
            return owner.item.kind not in ("impl", "trait")
        # A library's impl of a trait is described by the trait.
        return self.crate.local or kind not in BODY_KEYWORDS or not owner.signature.trait

    def _begin(self, number: int) -> None:
        """Make the part of a record that other headers need, and leave the rest for later."""
        entry = self.entries[number]
        definition, item, signature = entry.definition, entry.item, entry.signature
        owner = self.entries[definition.parent]
        context = Context(list(signature.params), list(signature.clauses))
        if owner.item.kind in ("impl", "trait") and self.get(owner.definition.moniker):
            outer = self._contexts[owner.definition.moniker]
            context = Context(
                outer.params + context.params, outer.clauses + context.clauses, outer.self_ty, outer.self_bound
            )
        kinds: dict[str, type[Generic]] = {"type": Alias, "trait": Trait, "impl": Impl}
        record = kinds.get(item.kind, Function if item.kind in BODY_KEYWORDS else Adt)(path=definition.path)
        self.records[definition.moniker], self._contexts[definition.moniker] = record, context
        record.params = context.params
        written = Written(self.names, entry.scope, context, self.unresolved)
        if isinstance(record, Trait):
            context.params.insert(0, "Self")
            record.auto = "auto" in item.qualifiers
        own = context.arguments
        if isinstance(record, Trait):
            context.self_ty, context.self_bound = own[0], ty(t.BOUND, definition.moniker, own)
        elif isinstance(record, Adt):
            context.self_ty = ty(t.ADT, definition.moniker, own)
            record.variants = [Variant(child.item.name, []) for child in self.children[number] if item.kind == "enum"]
        record.defaults = {name: written.type(value) for name, value in signature.defaults.items()}
        if isinstance(record, Alias):
            written.opaque_owner = ""
            record.target = written.type(signature.ty)
        elif isinstance(record, Impl):
            record.unsized = signature.unsized
            record.self_ty = context.self_ty = written.type(signature.ty)
            traits = written.bounds(record.self_ty, signature.trait) if signature.trait else []
            record.trait = context.self_bound = next(iter(traits), None)
        elif isinstance(record, Function) and item.kind == "const" and item.body:
            value = [word for word in self.tokens.words[item.body + 1 : item.end] if word not in "()"]
            is_literal = len(value) == 1 and (value[0][0].isdigit() or value[0] in ("true", "false"))
            record.literal = literal_value(value[0]) if is_literal else ""
        self._unfinished.append((number, written))

    def _complete(self, number: int, written: Written) -> None:
        entry = self.entries[number]
        key, record = entry.definition.moniker, self.records[entry.definition.moniker]
        assert isinstance(record, Generic)
        record.bounds = written.clauses(entry.signature.clauses)
        if isinstance(record, Adt):
            mentioned = self._adt(number, record, written)
        elif isinstance(record, Trait):
            mentioned = self._trait(number, record, written)
        elif isinstance(record, Impl):
            mentioned = self._impl(number, record, written)
        elif isinstance(record, Function):
            mentioned = self._function(entry, record, written)
        else:
            mentioned = [record.target]
        record.bounds += written.implied
        self.mentions[key] = mentioned + record.bounds + written.mentioned

    def _adt(self, number: int, record: Adt, written: Written) -> list[Ty]:
        entry = self.entries[number]
        record.is_union, record.borrows = entry.item.kind == "union", entry.signature.borrows
        variants = self.children[number] if entry.item.kind == "enum" else [entry]
        record.variants, record.discriminants = [], {}
        for variant in variants:
            fields = []
            for field in self.children[self._numbers[variant.definition.moniker]]:
                fields.append(Field(field.item.name, written.type(field.signature.ty)))
                self.mentions[field.definition.moniker] = [fields[-1].ty]
            record.variants.append(Variant("" if variant is entry else variant.item.name, fields))
            after = self.tokens.partner[variant.item.body] if variant.item.body else variant.item.name_at
            if variant is not entry and self.tokens.words[after + 1] == "=":
                record.numbered = True
                record.discriminants[variant.item.name] = discriminant(self.tokens.words, after + 2)
        return []

    def _trait(self, number: int, record: Trait, written: Written) -> list[Ty]:
        record.bounds += written.clauses([(SELF, path) for path in self.entries[number].signature.own_bounds])
        for child in self.children[number]:
            if child.item.kind == "type":
                record.types.append(child.item.name)
                subject = ty(t.PROJ, child.item.name, (written.context.self_bound or ANY_TY,))
                inner = self._associated_type(child, written)
                record.bounds += [bound for path in child.signature.own_bounds for bound in inner.bounds(subject, path)]
            elif child.item.kind in BODY_KEYWORDS:
                record.items[child.item.name] = child.definition.moniker
        return []

    def _impl(self, number: int, record: Impl, written: Written) -> list[Ty]:
        entry = self.entries[number]
        key, record.base = entry.definition.moniker, entry.base
        for child in self.children[number]:
            if child.item.kind == "type":
                record.types[child.item.name] = self._associated_type(child, written).type(child.signature.ty)
            elif child.item.kind in BODY_KEYWORDS:
                record.items[child.item.name] = child.definition.moniker.removeprefix(entry.base)
        if record.trait:
            self._index(decls.impls_key(record.trait.name), t.head(record.self_ty), key)
        elif not entry.signature.trait:
            for name in record.items:
                self._index(decls.inherent_key(t.head(record.self_ty)), name, key)
        return [record.trait or record.self_ty, *record.types.values()]

    def _associated_type(self, entry: Entry, written: Written) -> Written:
        outer = written.context
        params, clauses = outer.params + entry.signature.params, outer.clauses + entry.signature.clauses
        inner = Written(
            self.names, entry.scope, Context(params, clauses, outer.self_ty, outer.self_bound), self.unresolved
        )
        inner.opaque_owner = ""
        return inner

    def _function(self, entry: Entry, record: Function, written: Written) -> list[Ty]:
        key, item, owner = entry.definition.moniker, entry.item, self.entries[entry.definition.parent]
        record.name, record.has_body, record.is_value = item.name, item.body is not None, item.kind != "fn"
        record.owner = owner.definition.moniker if owner.item.kind in ("impl", "trait") else ""
        record.foreign = entry.definition.foreign
        record.inputs = [written.type(parameter.ty) for parameter in entry.signature.inputs]
        written.opaque_owner = key
        declared = record.output = written.type(entry.signature.ty)
        if "async" in item.qualifiers:
            record.awaited = declared
            future = t.opaque(key + ASYNC, (ty(t.PRIM, "Future"),), written.context.arguments)
            record.output = future if self.crate.local else OUTSIDE_TY
        record.nested = self.definitions.nested.get(key, {})
        if self.crate.local:
            record.scope = self.definitions.body_scopes.get(key, entry.scope)
        elif item.kind == "fn":
            record.drops = self._drops(entry, set())
        return [*record.inputs, declared]

    def _drops(self, entry: Entry, seen: set[str]) -> bool:
        """Whether a body drops in place, or calls a method of its own impl that does."""
        words = self.tokens.words[entry.item.name_at : entry.item.end]
        seen.add(entry.item.name)
        if "drop_in_place" in words:
            return True
        if self.entries[entry.definition.parent].item.kind != "impl":
            return False
        called = {words[at + 2] for at in range(len(words) - 3) if words[at] == "self" and words[at + 3] == "("}
        siblings = (other for other in self.children[entry.definition.parent] if other.item.name in called)
        return any(other.item.name not in seen and self._drops(other, seen) for other in siblings)

    def _index(self, key: str, entry: str, impl: str) -> None:
        index = self.records.setdefault(key, Index())
        assert isinstance(index, Index)
        index.impls.setdefault(entry, []).append(impl)
