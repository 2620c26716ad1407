"""Tables as multisets. A row's `change` says how many times it was added, or if negative, removed."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

CHANGE = "change"


def difference(old: pa.Table | None, new: pa.Table | None) -> pa.Table:
    """One of the two may be absent. Columns that are all null are left out."""
    signed = [
        table.append_column(CHANGE, pa.array(np.full(len(table), sign, np.int32)))
        for table, sign in ((new, 1), (old, -1))
        if table is not None
    ]
    rows = _summed(signed)
    return rows.select([name for name in rows.column_names if rows[name].null_count < len(rows)])


def folded(changes: Sequence[pa.Table]) -> pa.Table:
    """The rows that are left. Raises ValueError if one is removed more often than it is added."""
    rows = _summed(changes) if len(changes) > 1 else changes[0]
    times = rows[CHANGE].to_numpy()
    return rows.drop_columns(CHANGE).take(np.repeat(np.arange(len(rows)), times))


def _summed(tables: Sequence[pa.Table]) -> pa.Table:
    rows = pa.concat_tables(tables, promote_options="permissive").combine_chunks()
    keys = {name: _codes(rows[name].combine_chunks()) for name in rows.column_names if name != CHANGE}
    numbered = pa.table(keys | {CHANGE: rows[CHANGE], "_row": np.arange(len(rows))})
    sums = numbered.group_by(list(keys)).aggregate([(CHANGE, "sum"), ("_row", "min")])
    sums = sums.filter(pc.not_equal(sums[f"{CHANGE}_sum"], 0)).sort_by("_row_min")
    return rows.drop_columns(CHANGE).take(sums["_row_min"]).append_column(CHANGE, sums[f"{CHANGE}_sum"].cast("int32"))


def _codes(column: pa.Array) -> NDArray[np.int32]:
    """Equal values have equal numbers. Arrow cannot group by a list, and would copy each long text."""
    if pa.types.is_list(column.type):
        items = pc.binary_join(column.cast(pa.list_(pa.string())), "\0")
        column = pc.binary_join_element_wise(pc.list_value_length(column).cast(pa.string()), items, "\0")
    return np.asarray(column.dictionary_encode().indices.fill_null(-1))
