"""The declarations of a dump: those of its units, of their libraries and of std."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from mimir_wrapper.facts import moniker
from mimir_wrapper.facts.stats import LIBRARY_DIR, Stats
from mimir_wrapper.traits.catalog import (
    LANG_DIR,
    LANG_PREFIXES,
    SUMMARIES,
    SUMMARIZED_CRATES,
    Catalog,
    Symbols,
    SymbolTable,
)


class Declarations:
    """It reads a crate's tables when they are first asked for. None is shared, so all go when it does."""

    def __init__(self, dump: Path, units: Sequence[Stats]) -> None:
        self._dump, self._digests = dump, {unit.stem: unit.declarations for unit in units}
        self.stems: dict[str, list[str]] = defaultdict(list)  # by prefix
        for unit in sorted(units, key=lambda unit: (not unit.harness, unit.stem)):
            self.stems[_prefix(unit)].append(unit.stem)
        self._libraries: dict[str, list[str]] = defaultdict(list)  # by version
        for stem in sorted({stem for unit in units for stem in unit.libraries}):
            self._libraries[stem.partition("@")[2].rpartition("-")[0]].append(stem)
        self.own = {_prefix(unit) for unit in units if unit.in_workspace}
        self._tables: dict[str, SymbolTable] = {}  # by stem

    def catalog(self) -> Catalog:
        return Catalog(self.own, self.load, self.stems)

    def table(self, stem: str) -> SymbolTable:
        """Of a unit."""
        if stem not in self._tables:
            self._tables[stem] = SymbolTable.read(self._dump, stem)
        return self._tables[stem]

    def are_current(self) -> bool:
        """False if another process had replaced a unit's table by the time that it was read."""
        return all(table.digest == self._digests[stem] for stem, table in self._tables.items())

    def load(self, prefix: str) -> list[Symbols]:
        if crate := LANG_PREFIXES.get(prefix):
            stems = [crate, *([crate + SUMMARIES] if crate in SUMMARIZED_CRATES else [])]
            return [SymbolTable.read(LANG_DIR, stem) for stem in stems]
        if prefix in self.stems:
            return [*map(self.table, self.stems[prefix])]
        stems = self._libraries[moniker.split(prefix)[1]]
        tables = (SymbolTable.read(self._dump / LIBRARY_DIR, stem) for stem in stems)
        return [table for table in tables if table.crate.prefix == prefix]


def _prefix(unit: Stats) -> str:
    return moniker.root(unit.package, unit.version, unit.kind, unit.crate)
