"""What questions need from declarations and manifests, and not from nodes."""

from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mimir_graph.dispatch.declarations import Declarations
from mimir_graph.snapshot import Snapshot, per_snapshot
from mimir_wrapper.facts import decls, moniker
from mimir_wrapper.facts.files import read_members, read_table
from mimir_wrapper.facts.members import Member
from mimir_wrapper.facts.stats import LIBRARY_DIR
from mimir_wrapper.facts.types import Ty
from mimir_wrapper.traits import obligation
from mimir_wrapper.traits.catalog import LANG_CRATES, LANG_DIR, Catalog

Record = TypeVar("Record", bound=decls.Record)


def declaration(snapshot: Snapshot, key: str, kind: type[Record]) -> Record | None:
    with snapshot.reading():
        return _catalog(snapshot).get(key, kind)
    return None


def impls_for(snapshot: Snapshot, trait: str, adt: str) -> list[decls.Impl]:
    """Those in the type's own crate."""
    with snapshot.reading():
        return list(_catalog(snapshot).indexed(decls.impls_key(trait), [moniker.prefix(adt)], [adt]).values())
    return []


def obligation_at(snapshot: Snapshot, site: int) -> Ty:
    """Of a site that has one."""
    unit, key = snapshot.sites["unit"].item(site), snapshot.facts.obligations[snapshot.sites["obligation"][site]]
    row = np.argmax(snapshot.facts.units[unit].obligations.keys == key)
    return obligation.decode(_obligations(snapshot, unit)[row].as_py())


def members_of(snapshot: Snapshot) -> tuple[Member, ...]:
    """Empty for facts that were stored without them."""
    with snapshot.reading():
        return read_members(snapshot.dump)
    return ()


def exists_outside(snapshot: Snapshot, expression: str) -> bool:
    """Whether std or a dependency declares a function with such a path. If nothing calls it, it has no node."""
    libraries = {(snapshot.dump / LIBRARY_DIR, stem) for stats in snapshot.units for stem in stats.libraries}
    tables = [*((LANG_DIR, crate) for crate in reversed(LANG_CRATES)), *sorted(libraries)]
    with snapshot.reading():
        return any(pc.any(pc.match_substring_regex(_function_paths(*table), expression)).as_py() for table in tables)
    return True  # it may, and the answer says that a file could not be read


def reexported_packages(snapshot: Snapshot, unit: int) -> frozenset[str]:
    """The packages from which a unit has a `pub use` or a `pub extern crate`."""
    with snapshot.reading():
        return _reexported_packages(snapshot, unit)
    return frozenset(stats.package for stats in snapshot.members)  # the most that it could have


def _reexported_packages(snapshot: Snapshot, unit: int) -> frozenset[str]:
    lazy = snapshot.facts.units[unit].lazy
    if "reexports" not in lazy:
        texts = _records(snapshot.dump, snapshot.units[unit].stem, "Crate|Scope")
        records = [decls.decode(text) for text in texts.to_pylist()]
        externs = next((record.externs for record in records if isinstance(record, decls.Crate)), {})
        public = [
            name
            for scope in records
            if isinstance(scope, decls.Scope)
            for names in (scope.globs, *scope.names.values())
            for name in names
            if not name.within
        ]
        roots = {name.item or externs.get(next(filter(None, name.imported), ""), "") for name in public}
        lazy["reexports"] = frozenset(moniker.split(root)[0] for root in roots if root.startswith(moniker.SCHEME))
    return frozenset(lazy["reexports"])


@per_snapshot
def _catalog(snapshot: Snapshot) -> Catalog:
    return Declarations(snapshot.dump, snapshot.units).catalog()


@per_snapshot
def _obligations(snapshot: Snapshot, unit: int) -> pa.StringArray:
    return snapshot.facts.units[unit].obligations.texts()


@lru_cache(maxsize=1024)
def _function_paths(folder: Path, stem: str) -> pa.ChunkedArray:
    return pc.struct_field(pc.extract_regex(_records(folder, stem, "Function"), '"path":"(?P<path>[^"]*)"'), "path")


def _records(folder: Path, stem: str, tags: str) -> pa.ChunkedArray:
    records = read_table(folder, stem, "symbols")["record"]
    return records.filter(pc.match_substring_regex(records, f'^{{"type":"(?:{tags})"'))
