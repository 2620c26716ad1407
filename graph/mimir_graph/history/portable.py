"""A dump as a few tables that hold all its units, and back. Columns go by name, whatever they are.

| Table | Rows |
|---|---|
| `nodes`, `edges`, `spans`, `symbols` | Those of the fact files, with stable monikers and relative lines. |
| `blocks`, `successors` | The `mir_block` nodes and the CFG_SUCC edges, which few questions need. |
| `lines` | `id`, `line`: what the lines of an item, its closures and their sites count from. |
| `units` | `field`, `entry`, `value`: the stats as JSON, with a row for each entry of a map. |

Each row's `unit` names a unit without its version or cargo's hash.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from mimir_graph.history.stable import first_lines, shifted, with_versions, without_versions
from mimir_wrapper.atomic import replacing
from mimir_wrapper.facts import files, moniker
from mimir_wrapper.facts.decls import CRATE_KEY
from mimir_wrapper.facts.kinds import EdgeKind, NodeKind
from mimir_wrapper.facts.left_out import LEFT_OUT_FILE, LeftOut
from mimir_wrapper.facts.members import MEMBERS_FILE, Member
from mimir_wrapper.facts.schema import TABLES
from mimir_wrapper.facts.stats import LIBRARY_DIR, Stats
from mimir_wrapper.traits.catalog import LANG_CRATES, SymbolTable

BODIES = {"blocks": ("nodes", NodeKind.MIR_BLOCK.value), "successors": ("edges", EdgeKind.CFG_SUCC.value)}
_OWNERS = {"nodes": "id", "spans": "source"}
_LINES = pa.schema([("id", pa.string()), ("line", pa.int32())])
_UNITS = pa.schema([(name, pa.string()) for name in ("field", "entry", "value")])
_SCHEMAS = {**TABLES, **{part: TABLES[whole] for part, (whole, _) in BODIES.items()}, "lines": _LINES, "units": _UNITS}
OF_ONE_RUN = ("format", "compiled_ns", "content", "parsed_bodies", "declarations_pass", "seconds")
_ORDER = ("file", "start_line", "start_col", "id", "source", "target", "kind", "how", "demand", "key")
_LISTS = {"left_out": (LEFT_OUT_FILE, list[LeftOut]), "members": (MEMBERS_FILE, list[Member])}
_FILE_NAME = re.compile(r"[\w@+-][\w@.+-]*")


class Portable(NamedTuple):
    tables: dict[str, pa.Table]
    versions: dict[str, str]  # what `*` stands for, by package


def pack(dump: Path, units: Sequence[Stats], *, bodies: bool = True) -> Portable:
    libraries = sorted({stem for stats in units for stem in stats.libraries})
    declared = {stem: SymbolTable.read(dump / LIBRARY_DIR, stem) for stem in libraries}
    versions = dict(moniker.split(table.crate.prefix)[:2] for table in declared.values())
    versions |= dict.fromkeys(LANG_CRATES, moniker.LANG_VERSION) | {stats.package: stats.version for stats in units}

    parts, seen = defaultdict(list), Counter[str]()

    def add(unit: str, tables: Mapping[str, pa.Table]) -> None:
        seen[unit] += 1
        if seen[unit] > 1:
            unit += f" #{seen[unit]}"
        for name, table in tables.items():
            if bodies or name not in BODIES:
                parts[name].append(table.add_column(0, "unit", pa.repeat(pa.scalar(unit, pa.string()), len(table))))

    # When a unit was compiled matters only where a failure has left two texts of one file.
    texts = {text for stats in units for text in stats.sources.items()}
    kept = ("compiled_ns",) if len(texts) > len(dict(texts)) else ()
    for stats in sorted(units, key=lambda stats: (stats.version, stats.cfg, stats.stem)):
        fields = {name: v for name, v in msgspec.to_builtins(stats).items() if name in kept or name not in OF_ONE_RUN}
        add(unit_label(stats), _unit_tables(dump, stats.stem) | {"units": _fields(fields)})
    for stem, table in declared.items():
        add(f"{stem.partition('@')[0]} declarations", {"symbols": table.table, "units": _fields({"library": stem})})
    if members := files.read_members(dump):
        add("members", {"units": _fields({"members": members})})
    if left_out := files.read_left_out(dump):
        # Of their words, only those that name an item matter, and a package must hold no other text of the source.
        items = {name for table in parts["nodes"] for name in table["name"].unique().to_pylist()}
        cut = [msgspec.structs.replace(each, names=tuple(sorted(items.intersection(each.names)))) for each in left_out]
        add("left out", {"units": _fields({"left_out": cut})})
    tables = {name: pa.concat_tables(each, promote_options="default") for name, each in parts.items()}
    return Portable({name: without_versions(table, versions) for name, table in tables.items()}, versions)


def unpack(portable: Portable, dump: Path) -> list[Stats]:
    """Writes a dump in today's format, but for its sources. Tables that are not ours raise ValueError or KeyError."""
    rows = {
        name: dict(_by_unit(with_versions(table, portable.versions)))
        for name, table in portable.tables.items()
        if name in _SCHEMAS and len(table)
    }
    units = []
    for unit in rows["units"]:
        tables = {name: conformed(rows.get(name, {}).get(unit), schema) for name, schema in _SCHEMAS.items()}
        fields = _stats(tables["units"])
        symbols = tables["symbols"].take(pc.sort_indices(pc.not_equal(tables["symbols"]["key"], CRATE_KEY)))
        if "library" in fields:
            files.write_batches(dump / LIBRARY_DIR, file_name(fields["library"]), "symbols", _batches(symbols))
            continue
        if listed := next((field for field in _LISTS if field in fields), None):
            name, kind = _LISTS[listed]
            with replacing(dump / name) as path:
                path.write_bytes(msgspec.json.encode(msgspec.convert(fields[listed], kind)))
            continue
        stats = msgspec.convert({"sources": {}, "compiled_ns": 0} | fields, Stats)
        for name in (stats.stem, *stats.libraries, *stats.sources.values()):
            file_name(name)
        for name, owner in _OWNERS.items():
            tables[name] = shifted(tables[name], owner, tables["lines"], 1)
        batches = {name: _batches(_in_order(tables[name])) for name in TABLES} | {"symbols": _batches(symbols)}
        for part, (whole, _) in BODIES.items():
            batches[whole] += _batches(tables[part])
        for name, each in batches.items():
            files.write_batches(dump, stats.stem, name, each)
        files.write_stats(dump, stats)
        units.append(stats)
    return sorted(units, key=lambda stats: stats.stem)


def unit_label(stats: Stats) -> str:
    return f"{stats.package} {stats.kind} {stats.target}{' harness' if stats.harness else ''}"


def moved(portable: Portable, folder: str) -> Portable:
    """With the files below `folder` named as if it were the file system's root."""

    def column(table: pa.Table, name: str) -> pa.ChunkedArray:
        is_path = name.endswith("file") or (name == "entry" and table is portable.tables["units"])
        return pc.replace_substring_regex(table[name], f"^{re.escape(folder)}/", "/") if is_path else table[name]

    tables = {
        key: pa.table({n: column(table, n) for n in table.column_names}) for key, table in portable.tables.items()
    }
    return portable._replace(tables=tables)


def conformed(table: pa.Table | None, schema: pa.Schema) -> pa.Table:
    """With exactly these columns. One that the table lacks is null."""
    if table is None:
        return schema.empty_table()
    columns = [table[f.name] if f.name in table.column_names else pa.nulls(len(table), f.type) for f in schema]
    return pa.table(columns, schema=schema)


def file_name(name: str) -> str:
    """A name from a stored file, which must not lead out of the folder that it is written in."""
    if not _FILE_NAME.fullmatch(name):
        raise ValueError(f"{name!r} is not the name of a fact file")
    return name


def _unit_tables(dump: Path, stem: str) -> dict[str, pa.Table]:
    tables = {name: files.read_table(dump, stem, name) for name in TABLES}
    for part, (whole, kind) in BODIES.items():
        apart = pc.equal(tables[whole]["kind"], kind)
        tables[part], tables[whole] = tables[whole].filter(apart), tables[whole].filter(pc.invert(apart))
    lines = tables["lines"] = first_lines(tables["nodes"])
    return tables | {name: shifted(tables[name], owner, lines, -1) for name, owner in _OWNERS.items()}


def _fields(stats: Mapping[str, Any]) -> pa.Table:
    rows = [
        {"field": field, "entry": entry, "value": msgspec.json.encode(each).decode()}
        for field, value in stats.items()
        for entry, each in (value.items() if isinstance(value, dict) else [(None, value)])
    ]
    return pa.Table.from_pylist(rows, _UNITS)


def _stats(rows: pa.Table) -> dict[str, Any]:
    stats: dict[str, Any] = {}
    for row in rows.to_pylist():
        holder, key = (
            (stats, row["field"]) if row["entry"] is None else (stats.setdefault(row["field"], {}), row["entry"])
        )
        holder[key] = msgspec.json.decode(row["value"])
    return stats


def _by_unit(table: pa.Table) -> Iterator[tuple[str, pa.Table]]:
    table, start = table.sort_by("unit"), 0
    for unit in pc.value_counts(table["unit"]).to_pylist():
        yield unit["values"], table.slice(start, unit["counts"])
        start += unit["counts"]


def _in_order(table: pa.Table) -> pa.Table:
    """An order that does not depend on the commits that the rows came from, so that neither do ties in answers."""
    return table.sort_by([(name, "ascending") for name in _ORDER if name in table.column_names])


def _batches(table: pa.Table) -> list[pa.RecordBatch]:
    return list(table.combine_chunks().to_batches())
