"""The workspace's declarations, and where each is written."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.compute as pc

from mimir_wrapper.compiler.items import Item, parse_items
from mimir_wrapper.compiler.tokens import Tokens
from mimir_wrapper.facts import files
from mimir_wrapper.facts.kinds import FUNCTIONS, NodeKind
from mimir_wrapper.facts.stats import LIBRARY_DIR, Stats
from mimir_wrapper.traits.catalog import LANG_PREFIXES, Catalog, Symbols, SymbolTable, lang_table

_KINDS = [str(kind) for kind in (*FUNCTIONS, NodeKind.STRUCT, NodeKind.ENUM)]


class Source(NamedTuple):
    file: str
    text: str
    tokens: Tokens
    items: dict[tuple[int, int], Item]  # by the line and column of the name


class Declarations:
    def __init__(self, dump: Path, units: Sequence[Stats]) -> None:
        self._dump, self.units = dump, [unit for unit in units if unit.in_workspace]
        self._source = cache(self._read_source)
        self._tables: dict[str, list[Symbols]] = defaultdict(list)
        self.without_std: set[tuple[str, str]] = set()  # the package and the crate of each `no_std` target
        for unit in self.units:
            table = SymbolTable.read(dump, unit.stem)
            self._tables[table.crate.prefix].append(table)
            if "core" in table.crate.prelude and not unit.harness:
                self.without_std.add((unit.package, unit.crate))
        self.catalog = Catalog(list(self._tables), self._tables_of)

    def is_for_bare_metal(self, key: str) -> bool:
        """Whether its crate could be part of a program that must not link std."""
        crate = self.catalog.crate(key)
        programs = (unit for unit in self.units if unit.kind in ("bin", "example"))
        return bool(crate and "core" in crate.prelude) and any(
            (unit.package, unit.crate) in self.without_std for unit in programs
        )

    def label(self, key: str) -> str:
        return str(self._nodes[key]["label"])

    def written(self, key: str) -> tuple[Source, Item] | None:
        """None for a function, struct or enum that a macro makes, and for any other item."""
        node = self._nodes.get(key)
        if node is None or node["generated"] or node["template_file"] or not node["revision"]:
            return None
        source = self._source(node["file"], node["revision"])
        item = source.items.get((node["name_line"], node["name_col"]))
        return (source, item) if item else None

    @cached_property
    def _nodes(self) -> dict[str, dict[str, Any]]:
        columns = ["id", "label", "file", "name_line", "name_col", "generated", "template_file"]
        nodes = {}
        for unit in sorted(self.units, key=lambda unit: unit.compiled_ns):
            table = files.read_table(self._dump, unit.stem, "nodes")
            for node in table.filter(pc.field("defined") & pc.field("kind").isin(_KINDS)).select(columns).to_pylist():
                nodes[node["id"]] = node | {"revision": unit.sources.get(node["file"])}
        return nodes

    def _tables_of(self, prefix: str) -> list[Symbols]:
        if prefix in LANG_PREFIXES:
            return [lang_table(LANG_PREFIXES[prefix])]
        return self._tables.get(prefix) or [table for table in self._libraries if table.crate.prefix == prefix]

    @cached_property
    def _libraries(self) -> list[Symbols]:
        stems = sorted({stem for unit in self.units for stem in unit.libraries})
        return [SymbolTable.read(self._dump / LIBRARY_DIR, stem) for stem in stems]

    def _read_source(self, file: str, revision: str) -> Source:
        text = files.read_source(self._dump, revision)
        tokens = Tokens.of_source(text)
        items = {position(text, tokens.starts[item.name_at]): item for item in _all(parse_items(tokens))}
        return Source(file, text, tokens, items)


def position(text: str, offset: int) -> tuple[int, int]:
    return text.count("\n", 0, offset), offset - text.rfind("\n", 0, offset) - 1


def _all(items: list[Item]) -> Iterator[Item]:
    for item in items:
        if item.kind in ("fn", "struct", "enum"):
            yield item
        yield from _all(item.children)
