"""The FunctionFacts of each function: kept from before, taken from the unit's sibling, or made anew."""

from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

import msgspec

from mimir_wrapper.compiler import mir
from mimir_wrapper.extract.body.function import Extractor
from mimir_wrapper.extract.collect.crate_graph import CrateGraph
from mimir_wrapper.extract.function_facts import FunctionFacts, Where
from mimir_wrapper.extract.incremental.cache import Basis, Dumped, Group, UnitCache
from mimir_wrapper.extract.incremental.consulted import Consulted
from mimir_wrapper.extract.incremental.declarations_pass import hashed
from mimir_wrapper.extract.incremental.forking import in_shares
from mimir_wrapper.extract.incremental.grouping import Placed
from mimir_wrapper.extract.source_map.anchors import Anchor
from mimir_wrapper.extract.source_map.locate import Locator
from mimir_wrapper.traits.catalog import Catalog, SymbolTable


class _Wanted(NamedTuple):
    number: int
    group: Group
    dumped: Dumped


class _Share(NamedTuple):
    """Facts, each with the keys of the declarations that it rests on, and what was learnt on the way."""

    made: list[tuple[int, FunctionFacts, list[str]]]
    libraries: dict[str, None]
    errors: list[str]


def basis_key(group: Group) -> str:
    return f"basis {hashed(group.dumped, group.mark, group.moniker, group.is_entry)}"


class FactsProvider:
    """`siblings` are the stores of other units of the same target, which have mostly the same bodies."""

    def __init__(
        self, crates: CrateGraph, symbols: SymbolTable, locator: Locator, store: UnitCache, siblings: list[UnitCache]
    ) -> None:
        self.crates, self.symbols, self.locator, self.store, self.siblings = crates, symbols, locator, store, siblings
        self.parsed = 0
        self.borrowed = False
        self._made: dict[str, FunctionFacts] = {}
        self.consulted = Consulted(crates, symbols)
        self.epoch = self.consulted.epoch

    def update(self, placed: dict[int, Placed]) -> None:
        """Make sure that each group names a FunctionFacts that is true now."""
        wanted = [
            _Wanted(number, each.group, each.dumped or self.store.need(each.group.dumped, Dumped))
            for number, each in placed.items()
            if not self._reuse(number, each)
        ]
        for share in in_shares(self._make, wanted, lambda each: sum(map(len, each.dumped.texts.values()))):
            self.crates.libraries |= share.libraries
            self.crates.errors += [error for error in share.errors if error not in self.crates.errors]
            for number, facts, keys in share.made:
                self._keep(placed[number].group, facts, keys)
        self.parsed += sum(len(each.dumped.texts) for each in wanted)

    def _reuse(self, number: int, placed: Placed) -> bool:
        group, definition = placed.group, self.locator.defs[number]
        is_entry = definition.entry or definition.test_name is not None
        if placed.is_stale or (group.moniker, group.is_entry, group.epoch) == (
            definition.moniker,
            is_entry,
            self.epoch,
        ):
            return True
        group.moniker, group.is_entry, group.epoch = definition.moniker, is_entry, self.epoch
        for store in (self.store, *self.siblings):
            basis = store.get(basis_key(group), Basis)
            if basis and basis.digest == self.consulted.digest(basis.keys) and (data := store.raw(basis.facts)):
                group.facts = basis.facts
                if store is not self.store:
                    self.borrowed = True
                    self.store.put(basis_key(group), basis)
                    self.store.put_raw(basis.facts, data)
                return True
        return False

    def facts(self, number: int, placed: Placed) -> FunctionFacts:
        group = placed.group
        facts = self._made.pop(group.facts, None) or self.store.need(group.facts, FunctionFacts)
        if placed.is_stale and group.mark:
            return _moved(facts, self.store.need(group.dumped, Dumped).source, self.locator.anchors[number])
        return facts

    @property
    def catalog(self) -> Catalog:
        return self._extractor.names.catalog

    @cached_property
    def _extractor(self) -> Extractor:
        return Extractor(self.crates.names(self.symbols), self.symbols.crate, self.locator, self.crates.nameable_in)

    def _make(self, wanted: list[_Wanted]) -> _Share:
        made = []
        for number, group, dumped in wanted:
            anchor = self.locator.anchors[number]
            bodies = {tail: mir.parse_body(text) for tail, text in dumped.texts.items()}
            shifts = {tail: anchor.file.line(anchor.first) - line for tail, line in dumped.lines.items()}
            facts, keys = self._extractor.extract(group.moniker, anchor, bodies, shifts, is_entry=group.is_entry)
            made.append((number, facts, sorted(keys)))
        return _Share(made, self.crates.libraries, self.crates.errors)

    def _keep(self, group: Group, facts: FunctionFacts, keys: list[str]) -> None:
        is_sure = not (facts.tally.unresolved_callees or facts.tally.unresolved_paths)
        digest = self.consulted.digest(keys)
        group.facts = f"facts {hashed(basis_key(group), digest, is_sure or self.epoch)}"
        self.store.put(basis_key(group), Basis(group.facts, keys, digest if is_sure else ""))
        self.store.put(group.facts, facts)
        self._made[group.facts] = facts


def _moved(facts: FunctionFacts, old_source: str, anchor: Anchor) -> FunctionFacts:
    """The last facts of a body that no longer compiles, on its new text. A site on a changed line goes to the name."""
    first, _, last, _ = anchor.file.range(anchor.first, anchor.last)
    matcher = SequenceMatcher(None, old_source.split("\n"), anchor.file.lines(first, last).split("\n"), autojunk=False)
    lines = {old + step: new + step for old, new, size in matcher.get_matching_blocks() for step in range(size)}
    name_line, column, _, end_column = anchor.file.range(anchor.name_at, anchor.name_at)

    def move(where: Where) -> Where:
        if where.file is None and where.line in lines and where.end_line in lines:
            return msgspec.structs.replace(where, line=lines[where.line], end_line=lines[where.end_line])
        return Where(name_line - first, column, name_line - first, end_column)

    sites = [msgspec.structs.replace(site, where=move(site.where)) for site in facts.sites]
    closures = [msgspec.structs.replace(closure, where=move(closure.where)) for closure in facts.closures]
    return msgspec.structs.replace(facts, sites=sites, closures=closures)
