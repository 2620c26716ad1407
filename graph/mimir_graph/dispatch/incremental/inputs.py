"""The inputs of the dep graph: the workspace's declarations, and the types behind its opaque types."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from xxhash import xxh3_64_intdigest

from mimir_graph.dispatch.incremental.dep_graph import DepGraph
from mimir_graph.dispatch.incremental.query_cache import Inputs
from mimir_graph.dispatch.incremental.terms import Terms
from mimir_graph.facts import key_of
from mimir_wrapper.facts.decls import Impl, Index, Record
from mimir_wrapper.facts.types import Ty
from mimir_wrapper.traits.catalog import Catalog, Symbols, SymbolTable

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
                self.deps.read(_impls(key, entry))
        return super().indexed(key, prefixes, entries)

    def trait_impls_for(self, adt: str) -> list[Impl]:
        before, self.deps.reads = self.deps.reads, set()
        found = super().trait_impls_for(adt)
        self.deps.reads = before
        self.deps.read(_impls(_EVERY, adt))
        return found

    def without_dependencies(self) -> "TrackedCatalog":
        return TrackedCatalog(self.deps, self.own, self.tables)


def inputs_of(table: SymbolTable, version: str) -> Inputs:
    """Those that a `TrackedCatalog` can read in one unit."""
    keys, texts = (table.table[column].to_pylist() for column in ("key", "record"))
    records = dict(zip(keys, map(key_of, texts), strict=True))
    values: dict[str, list[int]] = defaultdict(list, {key: [text] for key, text in records.items()})
    for key in table.impl_indexes():
        for entry, names in index.impls.items() if isinstance(index := table.get(key), Index) else ():
            impls = [number for name in names for number in (key_of(name), records.get(name, 0))]
            for name in (_impls(key, entry), _impls(key, _EVERY), _impls(_EVERY, entry)):
                values[name] += impls
    return _inputs(values, version)


class Hidden:
    """By the name of an opaque type: the types behind it, as its function writes them."""

    def __init__(self, values: Mapping[int, Sequence[int]], terms: Terms, deps: DepGraph) -> None:
        self._values, self._terms, self._deps = values, terms, deps

    def behind(self, name: str) -> list[Ty]:
        self._deps.read(_hidden(name))
        return [*map(self._terms.term, self._values.get(self._terms.string(name), ()))]

    def inputs(self) -> Inputs:
        return _inputs({_hidden(self._terms.strings[name]): types for name, types in self._values.items()})


def _inputs(values: Mapping[str, Sequence[int]], version: str = "") -> Inputs:
    names = array("Q", map(key_of, values))
    pairs = zip(names, values.values(), strict=True)
    fingerprints = array("Q", [xxh3_64_intdigest(array("Q", value), name) for name, value in pairs])
    return Inputs(version, memoryview(names), memoryview(fingerprints))


def _impls(index: str, entry: str) -> str:
    return f"{index}\n{entry}"


def _hidden(name: str) -> str:
    return f"hidden {name}"
