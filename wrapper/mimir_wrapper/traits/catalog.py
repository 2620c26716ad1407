"""The declarations of many crates, looked up by moniker and decoded on first use."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Protocol, TypeVar

import pyarrow as pa
import xxhash

from mimir_wrapper.facts import decls, files, moniker
from mimir_wrapper.facts.decls import Crate, Impl, Index, Record
from mimir_wrapper.facts.schema import SYMBOLS
from mimir_wrapper.facts.types import ADT, BOUND, CLOSURE, DYN, FN, FN_PTR, VARIABLES, Ty

LANG_DIR = Path(__file__).parent / "lang"
LANG_CRATES = ("core", "alloc", "std", "proc_macro", "test")
SUMMARIES = "+summaries"  # ends the stem of the table that holds a library's summaries
SUMMARIZED_CRATES = ("core", "alloc", "std")
R = TypeVar("R", bound=Record)


class Symbols(Protocol):
    crate: Crate

    def get(self, key: str) -> Record | None: ...

    def impl_indexes(self) -> Iterable[str]:
        """The key of the index of each trait that the crate implements."""


class SymbolTable:
    """The stored declarations of one unit or library crate. The first is that of the crate itself."""

    def __init__(self, table: pa.Table) -> None:
        self.table, self._texts = table, table["record"]
        self._records: dict[str, Record] = {}
        crate = decls.decode(self._texts[0].as_py())
        assert isinstance(crate, Crate)
        self.crate = crate

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.table["key"].to_pylist())}

    @cached_property
    def _impl_indexes(self) -> list[str]:
        return impl_indexes_among(self._rows)

    @classmethod
    def read(cls, folder: Path, stem: str) -> "SymbolTable":
        return cls(files.read_table(folder, stem, "symbols"))

    @classmethod
    def of(cls, batch: pa.RecordBatch) -> "SymbolTable":
        return cls(pa.Table.from_batches([batch]))

    @classmethod
    def from_bytes(cls, data: bytes) -> "SymbolTable":
        return cls.of(pa.ipc.read_record_batch(pa.py_buffer(data), SYMBOLS))

    def to_bytes(self) -> bytes:
        return bytes(self.table.to_batches()[0].serialize())

    @cached_property
    def digest(self) -> str:
        return xxhash.xxh3_64_hexdigest(self.to_bytes())

    def impl_indexes(self) -> Iterable[str]:
        return self._impl_indexes

    def text(self, key: str) -> str:
        row = self._rows.get(key)
        return "" if row is None else str(self._texts[row].as_py())

    def get(self, key: str) -> Record | None:
        record = self._records.get(key)
        if record is None and key in self._rows:
            record = self._records[key] = decls.decode(self.text(key))
        return record


def impl_indexes_among(keys: Iterable[str]) -> list[str]:
    start = decls.impls_key("")
    return [key for key in keys if key.startswith(start)]


def symbols_batch(records: Mapping[str, Record]) -> pa.RecordBatch:
    return pa.record_batch([list(records), [decls.encode(record) for record in records.values()]], schema=SYMBOLS)


def lang_prefix(crate: str) -> str:
    return moniker.root(crate, moniker.LANG_VERSION, "lib", crate)


LANG_PREFIXES = {lang_prefix(crate): crate for crate in LANG_CRATES}


@cache
def lang_table(crate: str) -> SymbolTable:
    return SymbolTable.read(LANG_DIR, crate)


class Catalog:
    """`load` gives the tables of the crate with a prefix, and is called once for each prefix that is asked about.

    The *local* crates are those whose bodies are read: the workspace's `own`, and the `dependencies` that are dumped.
    """

    def __init__(
        self, own: Iterable[str], load: Callable[[str], list[Symbols]], dependencies: Iterable[str] = ()
    ) -> None:
        self.own = frozenset(own)
        self.local = self.own.union(dependencies)
        self._load = load
        self._tables: dict[str, list[Symbols]] = {}
        self._records: dict[str, Record] = {}
        self._involved: dict[Ty, bool] = {}

    def tables(self, prefix: str) -> list[Symbols]:
        if prefix not in self._tables:
            self._tables[prefix] = self._load(prefix) if prefix else []
        return self._tables[prefix]

    def crate(self, key: str) -> Crate | None:
        return next((table.crate for table in self.tables(moniker.prefix(key))), None)

    def record(self, key: str) -> Record | None:
        record = self._records.get(key)
        if record is None:
            for table in self.tables(moniker.prefix(key)):
                if (record := table.get(key)) is not None:
                    self._records[key] = record
                    break
        return record

    def get(self, key: str, kind: type[R]) -> R | None:
        record = self.record(key)
        return record if isinstance(record, kind) else None

    def indexed(self, key: str, prefixes: Iterable[str], entries: Iterable[str] | None = None) -> dict[str, Impl]:
        """The impls under these entries of an index, or under all, in these crates."""
        found: dict[str, Impl] = {}
        for prefix in prefixes:
            for table in self.tables(prefix):
                if isinstance(index := table.get(key), Index):
                    for entry in index.impls if entries is None else entries:
                        for name in index.impls.get(entry, ()):
                            if name not in found and isinstance(impl := table.get(name), Impl):
                                found[name] = impl
        return found

    def trait_impls_for(self, adt: str) -> list[Impl]:
        """Those in its own crate, of all traits."""
        home = moniker.prefix(adt)
        keys = {key for table in self.tables(home) for key in table.impl_indexes()}
        return [impl for key in sorted(keys) for impl in self.indexed(key, [home], [adt]).values()]

    def is_local(self, key: str) -> bool:
        return moniker.prefix(key) in self.local

    def is_own(self, key: str) -> bool:
        return moniker.prefix(key) in self.own

    def without_dependencies(self) -> "Catalog":
        """The same declarations, as if no dependency had been dumped."""
        return Catalog(self.own, self.tables)

    def involves_workspace(self, term: Ty) -> bool:
        """Whether code that is handed this term could run local code through it."""
        known = self._involved.get(term)
        if known is None:
            known = self._involved[term] = (
                term.kind in (DYN, FN_PTR, CLOSURE)
                or term.kind in VARIABLES
                or (term.kind in (ADT, FN, BOUND) and self.is_local(term.name))
                or any(map(self.involves_workspace, term.args))
            )
        return known
