"""The declarations as dispatch reads them. Those of the workspace are inputs of the dep graph, and edits renew them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from pathlib import Path

from mimir_graph.dispatch.dep_graph import DepGraph
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts.decls import Impl, Index, Record
from mimir_wrapper.facts.stats import LIBRARY_DIR, Stats
from mimir_wrapper.traits.catalog import (
    LANG_PREFIXES,
    SUMMARIES,
    SUMMARIZED_CRATES,
    Catalog,
    Symbols,
    SymbolTable,
    lang_table,
)

_EVERY = "*"  # trait, or head of a self type


class TrackedCatalog(Catalog):
    """A record is read by its key, and impls by a pair of their trait's index and their entry in it."""

    def __init__(
        self, deps: DepGraph, own: Iterable[str], load: Callable[[str], list[Symbols]], dependencies: Iterable[str] = ()
    ) -> None:
        super().__init__(own, load, dependencies)
        self.deps = deps

    def record(self, key: str) -> Record | None:
        if self.is_own(key):
            self.deps.read(key)
        return super().record(key)

    def indexed(self, key: str, prefixes: Iterable[str], entries: Iterable[str] | None = None) -> dict[str, Impl]:
        prefixes, entries = list(prefixes), entries and list(entries)
        if not self.own.isdisjoint(prefixes):
            for entry in (_EVERY,) if entries is None else entries:
                self.deps.read((key, entry))
        return super().indexed(key, prefixes, entries)

    def trait_impls_for(self, adt: str) -> list[Impl]:
        before, found = self.deps.reads, super().trait_impls_for(adt)
        self.deps.reads = before
        self.deps.read((_EVERY, adt))
        return found

    def without_dependencies(self) -> "TrackedCatalog":
        return TrackedCatalog(self.deps, self.own, self.tables)

    def forget_records(self) -> None:
        self._records.clear()


class Declarations:
    """Those of a dump, for as long as it has the same units and libraries."""

    def __init__(self, dump: Path, units: Sequence[Stats]) -> None:
        self._dump, self._digests = dump, {unit.stem: unit.declarations for unit in units}
        self._stems: dict[str, list[str]] = defaultdict(list)  # by prefix
        for unit in sorted(units, key=lambda unit: (not unit.harness, unit.stem)):
            self._stems[_prefix(unit)].append(unit.stem)
        self._libraries: dict[str, list[str]] = defaultdict(list)  # by version
        for stem in sorted({stem for unit in units for stem in unit.libraries}):
            self._libraries[stem.partition("@")[2].rpartition("-")[0]].append(stem)
        self._own = {_prefix(unit) for unit in units if unit.in_workspace}
        self._tables: dict[str, list[Symbols]] = {}  # of the units that were asked about, by prefix

    def catalog(self) -> TrackedCatalog:
        return TrackedCatalog(DepGraph(), self._own, self._load, self._stems)

    def renew(self, units: Sequence[Stats]) -> list[Hashable]:
        """Takes the units' new declarations, and gives the inputs that have changed."""
        changed: list[Hashable] = []
        for unit in units:
            if unit.declarations != self._digests[unit.stem] and (tables := self._tables.get(_prefix(unit))):
                place = self._stems[_prefix(unit)].index(unit.stem)
                old, new = tables[place], SymbolTable.read(self._dump, unit.stem)
                assert isinstance(old, SymbolTable)
                changed += _changes(old, new)
                tables[place] = new
            self._digests[unit.stem] = unit.declarations
        return changed

    def _load(self, prefix: str) -> list[Symbols]:
        if crate := LANG_PREFIXES.get(prefix):
            return [lang_table(crate), *([lang_table(crate + SUMMARIES)] if crate in SUMMARIZED_CRATES else [])]
        if prefix in self._stems:
            self._tables[prefix] = [SymbolTable.read(self._dump, stem) for stem in self._stems[prefix]]
            return self._tables[prefix]
        stems = self._libraries[moniker.split(prefix)[1]]
        tables = (SymbolTable.read(self._dump / LIBRARY_DIR, stem) for stem in stems)
        return [table for table in tables if table.crate.prefix == prefix]


def _prefix(unit: Stats) -> str:
    return moniker.root(unit.package, unit.version, unit.kind, unit.crate)


def _changes(old: SymbolTable, new: SymbolTable) -> Iterator[Hashable]:
    before, after = (
        zip(*each.table.select(["key", "record"]).to_pydict().values(), strict=True) for each in (old, new)
    )
    keys = {key for key, _ in set(before) ^ set(after)}
    yield from keys
    for index in {*old.impl_indexes(), *new.impl_indexes()}:
        was, now = (found.impls if isinstance(found := each.get(index), Index) else {} for each in (old, new))
        for entry in was.keys() | now.keys():
            if was.get(entry) != now.get(entry) or not keys.isdisjoint(now[entry]):
                yield from ((index, entry), (index, _EVERY), (_EVERY, entry))
