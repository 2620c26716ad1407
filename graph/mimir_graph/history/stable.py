"""Rows that stay the same when a package's version changes, or when the code above them grows."""

import re
from collections.abc import Callable, Mapping

import pyarrow as pa
import pyarrow.compute as pc

from mimir_wrapper.facts.moniker import SCHEME

_VERSION = re.compile(rf"({SCHEME}([^ ]+) )([^ ]+)(?= )")
_LINES = ("start_line", "end_line", "name_line")
_PAYLOADS = "ty"  # their callees are stable already


def without_versions(table: pa.Table, versions: Mapping[str, str]) -> pa.Table:
    """A package's second version, which `versions` does not have, stays."""

    def starred(found: re.Match[str]) -> str:
        if versions.get(found[2]) == found[3]:
            return f"{found[1]}*"
        return f"{found[1]}*{found[3]}" if found[3].startswith("*") else found[1] + found[3]

    return _with_monikers(table, starred)


def with_versions(table: pa.Table, versions: Mapping[str, str]) -> pa.Table:
    def real(found: re.Match[str]) -> str:
        return found[1] + (versions[found[2]] if found[3] == "*" else found[3].removeprefix("*"))

    return _with_monikers(table, real)


def first_lines(nodes: pa.Table) -> pa.Table:
    """The line at which each item of a unit starts. A closure counts from the item around it, so it has none."""
    placed = nodes.filter(pc.and_(nodes["start_line"].is_valid(), pc.not_equal(nodes["kind"], "closure")))
    lines = placed.group_by("id", use_threads=False).aggregate([("start_line", "min")])
    return pa.table({"id": lines["id"], "line": lines["start_line_min"]})


def shifted(table: pa.Table, owner: str, lines: pa.Table, sign: int) -> pa.Table:
    """Adds to a table's lines, or takes from them, the first line of the item that its column `owner` names."""
    items = pc.replace_substring_regex(table[owner], r"(`\$[^`]*`:)+$", "")
    origins = lines["line"].take(pc.index_in(items, value_set=lines["id"].combine_chunks())).fill_null(0)
    shift = pc.multiply(origins, pa.scalar(sign, origins.type))
    for name in _LINES:
        if name in table.column_names:
            table = table.set_column(table.column_names.index(name), name, pc.add(table[name], shift))
    return table


def _with_monikers(table: pa.Table, replace: Callable[[re.Match[str]], str]) -> pa.Table:
    def rewritten(column: pa.Array) -> pa.Array:
        if pa.types.is_list(column.type):
            return pa.ListArray.from_arrays(column.offsets, rewritten(column.values), mask=column.is_null())
        if not pa.types.is_string(column.type):
            return column
        coded = column.dictionary_encode()
        texts = [_VERSION.sub(replace, text) if SCHEME in text else text for text in coded.dictionary.to_pylist()]
        return pa.array(texts, pa.string()).take(coded.indices)

    columns = zip(table.column_names, table.columns, strict=True)
    return pa.table({name: each if name == _PAYLOADS else rewritten(each.combine_chunks()) for name, each in columns})
