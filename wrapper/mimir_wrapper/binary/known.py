"""What the index has of a built unit."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from mimir_wrapper.binary.units import BuiltUnit
from mimir_wrapper.facts import files, moniker
from mimir_wrapper.facts.cfg_predicate import holds, parse
from mimir_wrapper.facts.decls import Adt, Function
from mimir_wrapper.facts.kinds import FUNCTIONS, NodeKind
from mimir_wrapper.facts.stats import Stats
from mimir_wrapper.traits.catalog import SymbolTable

_TYPES = (NodeKind.STRUCT, NodeKind.ENUM, NodeKind.UNION, NodeKind.VARIANT)
_KINDS = (*FUNCTIONS, *_TYPES, NodeKind.CLOSURE, NodeKind.CONST, NodeKind.STATIC)


class Known:
    def __init__(self, dump: Path, units: Sequence[Stats], built: BuiltUnit) -> None:
        stems = [u.stem for u in units if moniker.root(u.package, u.version, u.kind, u.crate) == built.prefix]
        self._tables = [SymbolTable.read(dump, stem) for stem in stems]
        self._ids: set[str] = set()

        @cache
        def was_built(predicate: str | None) -> bool:
            """If not, the build has the item's namesake: the one for `not(debug_assertions)`, say."""
            return not predicate or holds(parse(predicate), built.cfg) is not False

        for stem in stems:
            nodes = files.read_table(dump, stem, "nodes").select(["id", "kind", "defined", "gate"])
            nodes = nodes.filter(pc.and_(nodes["defined"], pc.is_in(nodes["kind"], pa.array(map(str, _KINDS)))))
            rows = zip(nodes["id"].to_pylist(), nodes["gate"].to_pylist(), strict=True)
            self._ids.update(key for key, predicate in rows if was_built(predicate))

    def __contains__(self, key: str) -> bool:
        return key in self._ids

    def is_generic(self, key: str) -> bool:
        records = (table.get(key) for table in self._tables)
        return any(isinstance(record, Function | Adt) and record.params for record in records)
