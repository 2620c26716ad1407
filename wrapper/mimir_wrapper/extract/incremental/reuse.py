"""The Product of each function: kept from before, taken from the unit's twin, or made anew."""

from difflib import SequenceMatcher
from functools import cache, cached_property

import msgspec

from mimir_wrapper.compiler import mir
from mimir_wrapper.extract.body.function import Extractor
from mimir_wrapper.extract.collect.crate_graph import World, stored_symbols
from mimir_wrapper.extract.function_facts import Product, Where
from mimir_wrapper.extract.incremental.cache import Basis, Dumped, Group, Store
from mimir_wrapper.extract.incremental.declarations_pass import hashed, library_stamp
from mimir_wrapper.extract.incremental.grouping import Placed
from mimir_wrapper.extract.source_map.anchors import Anchor
from mimir_wrapper.extract.source_map.locate import Locator
from mimir_wrapper.facts import decls, files, moniker
from mimir_wrapper.traits.catalog import Catalog, SymbolTable


def basis_key(group: Group) -> str:
    return f"basis {hashed(group.dumped, group.mark, group.moniker, group.is_entry)}"


def visible_tables(world: World, own: SymbolTable) -> list[SymbolTable]:
    """The declarations of the unit, and of the workspace crates that it depends on."""
    tables = [own]
    for member in world.upstream:
        try:
            tables.append(stored_symbols(world.out, member.stem))
        except files.BadFactFile:
            world.failures.append(f"the declarations of {member.package} could not be read")
    return tables


def epoch(world: World, tables: list[SymbolTable]) -> str:
    return hashed(library_stamp(world), [table.digest for table in tables])


class Producer:
    """`twins` are the stores of other units of the same target, which have mostly the same bodies."""

    def __init__(self, world: World, symbols: SymbolTable, locator: Locator, store: Store, twins: list[Store]) -> None:
        self.world, self.symbols, self.locator, self.store, self.twins = world, symbols, locator, store, twins
        self.parsed = 0
        self.borrowed = False
        self._made: dict[str, Product] = {}
        self._tables = visible_tables(world, symbols)
        self.epoch = epoch(world, self._tables)
        self._digest_of = cache(self._record_digest)

    def update(self, number: int, placed: Placed) -> None:
        """Make sure that the group names a Product that is true now."""
        group, definition = placed.group, self.locator.defs[number]
        is_entry = definition.entry or definition.test_name is not None
        if placed.is_stale or (group.moniker, group.is_entry, group.epoch) == (
            definition.moniker,
            is_entry,
            self.epoch,
        ):
            return
        group.moniker, group.is_entry, group.epoch = definition.moniker, is_entry, self.epoch
        for store in (self.store, *self.twins):
            basis = store.get(basis_key(group), Basis)
            if basis and basis.digest == self._digest(basis.keys) and (data := store.raw(basis.product)):
                group.product = basis.product
                if store is not self.store:
                    self.borrowed = True
                    self.store.put(basis_key(group), basis)
                    self.store.put_raw(basis.product, data)
                return
        self._make(number, placed)

    def product(self, number: int, placed: Placed) -> Product:
        group = placed.group
        product = self._made.pop(group.product, None) or self.store.need(group.product, Product)
        if placed.is_stale and group.mark:
            return _moved(product, self.store.need(group.dumped, Dumped).source, self.locator.anchors[number])
        return product

    @property
    def catalog(self) -> Catalog:
        return self._extractor.names.catalog

    @cached_property
    def _extractor(self) -> Extractor:
        numbers = {definition.moniker: number for number, definition in enumerate(self.locator.defs)}
        names, anchors = self.world.names(self.symbols), self.locator.anchors
        return Extractor(names, self.symbols.crate, self.locator.sources, lambda key: anchors.get(numbers.get(key, -1)))

    def _make(self, number: int, placed: Placed) -> None:
        group, definition, anchor = placed.group, self.locator.defs[number], self.locator.anchors[number]
        dumped = placed.dumped or self.store.need(group.dumped, Dumped)
        bodies = {tail: mir.parse_body(text) for tail, text in dumped.texts.items()}
        shifts = {tail: anchor.file.line(anchor.first) - line for tail, line in dumped.lines.items()}
        product, keys = self._extractor.extract(definition.moniker, anchor, bodies, shifts, is_entry=group.is_entry)
        self.parsed += len(bodies)
        is_sure = not (product.tally.unresolved_callees or product.tally.unresolved_paths)
        digest = self._digest(sorted(keys))
        group.product = f"facts {hashed(basis_key(group), digest, is_sure or self.epoch)}"
        self.store.put(basis_key(group), Basis(group.product, sorted(keys), digest * is_sure))
        self.store.put(group.product, product)
        self._made[group.product] = product

    def _digest(self, keys: list[str]) -> str:
        return hashed([self._digest_of(key) for key in keys])

    def _record_digest(self, key: str) -> str:
        member = self.world.linked.get(moniker.prefix(key))
        if member and not member.in_workspace:
            return str(member.compiled_ns)
        impls = decls.digest_key(key)
        return hashed([text for table in self._tables for text in (table.text(key), table.text(impls)) if text])


def _moved(product: Product, old_source: str, anchor: Anchor) -> Product:
    """The last facts of a body that no longer compiles, on its new text. A site on a changed line goes to the name."""
    first, _, last, _ = anchor.file.range(anchor.first, anchor.last)
    matcher = SequenceMatcher(None, old_source.split("\n"), anchor.file.lines(first, last).split("\n"), autojunk=False)
    lines = {old + step: new + step for old, new, size in matcher.get_matching_blocks() for step in range(size)}
    name_line, column, _, end_column = anchor.file.range(anchor.name_at, anchor.name_at)

    def move(where: Where) -> Where:
        if where.file is None and where.line in lines and where.end_line in lines:
            return msgspec.structs.replace(where, line=lines[where.line], end_line=lines[where.end_line])
        return Where(name_line - first, column, name_line - first, end_column)

    sites = [msgspec.structs.replace(site, where=move(site.where)) for site in product.sites]
    closures = [msgspec.structs.replace(closure, where=move(closure.where)) for closure in product.closures]
    return msgspec.structs.replace(product, sites=sites, closures=closures)
