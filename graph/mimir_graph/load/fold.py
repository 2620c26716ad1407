"""The units of one target, such as a library and its test harness, as one set of facts.

After a save one of these siblings is fresh before the other. The other is then *behind*: it still speaks for what
only it defines, such as the tests, and for nothing that a fresher sibling defines too.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mimir_graph.facts import KIND, UNKNOWN, Facts, Flag, Rows
from mimir_graph.load.merge import merge
from mimir_graph.room.index import Ints, Mask, distinct, least_by_key
from mimir_wrapper.facts.kinds import FUNCTIONS, NodeKind
from mimir_wrapper.facts.stats import Stats

_MIX = np.uint64(0x9E3779B97F4A7C15)
_DELETABLE = [KIND[kind] for kind in (*FUNCTIONS, NodeKind.CONST, NodeKind.STATIC)]


def fold(siblings: Sequence[tuple[Stats, Facts]]) -> Facts:
    everyone = [stats for stats, _ in siblings]
    siblings = sorted(siblings, key=lambda sibling: (_age(sibling[0], everyone), sibling[0].harness, sibling[0].stem))
    ordered = [stats for stats, _ in siblings]
    ages = np.array([_age(stats, ordered) for stats in ordered])
    merged = merge([facts for _, facts in siblings])

    nodes = merged.nodes
    deleted = _deleted(merged, ordered, ages)
    nodes["kind"][deleted], nodes["flags"][deleted], nodes["text"][deleted] = UNKNOWN, 0, -1
    node_ages = np.where(deleted, -1, ages[nodes["unit"]])

    def current(rows: Rows) -> Rows:
        rows = rows.compress(ages[rows["unit"]] == node_ages[rows["source"]])
        return rows.take(_first_of_each(rows))

    sites = current(merged.sites)
    asked = distinct(sites["obligation"][sites["obligation"] >= 0])
    sites["obligation"] = np.where(sites["obligation"] >= 0, asked.searchsorted(sites["obligation"]), -1)
    return replace(
        merged,
        obligations=merged.obligations.take(asked),
        sites=sites,
        handed=current(merged.handed),
        places=current(merged.places),
        relations=current(merged.relations),
    )


def _age(stats: Stats, siblings: Sequence[Stats]) -> int:
    """How many siblings were compiled later, from a different text of some file."""
    return sum(
        other.compiled_ns > stats.compiled_ns
        and any(other.sources.get(file, revision) != revision for file, revision in stats.sources.items())
        for other in siblings
    )


def _deleted(merged: Facts, siblings: Sequence[Stats], ages: Ints) -> Mask:
    """What only a unit that is behind defines, in a file where the freshest sibling has not even seen the name.

    Its stubs and bad attributes in such a file go too: the freshest sibling has those that are still true.
    A unit that is behind because it failed keeps its functions.
    """
    nodes, fresh = merged.nodes, siblings[0]
    deleted = np.zeros(len(nodes) + 1, np.bool_)
    rewritten = np.array([*(fresh.sources.get(file, old) != old for file, old in merged.texts), False])
    written = nodes["flags"] & (Flag.DEFINED | Flag.GENERATED) == Flag.DEFINED
    suspect = written & rewritten[nodes["text"]] & np.isin(nodes["kind"], _DELETABLE)
    deleted[:-1] = (nodes["flags"] & Flag.WRITTEN > 0) & rewritten[nodes["text"]] & (ages[nodes["unit"]] > 0)
    for unit in (unit for unit in np.flatnonzero(ages).tolist() if not siblings[unit].failed):
        suspects = np.flatnonzero(suspect & (nodes["unit"] == unit))
        names = merged.units[unit].strings["name"].take(nodes["row"][suspects])
        disabled = pc.is_in(names, value_set=pa.array(" ".join(fresh.disabled.values()).split(), pa.string()))
        deleted[suspects] = ~disabled.to_numpy(zero_copy_only=False)
    while (orphans := deleted[nodes["parent"]] & ~deleted[:-1]).any():
        deleted[:-1] |= orphans
    return deleted[:-1]


def _first_of_each(rows: Rows) -> Ints:
    """The rows that no earlier one repeats, whatever its unit."""
    hashes = np.zeros(len(rows), np.uint64)
    for name in rows.dtype.names or ():
        if name != "unit":
            for column in np.atleast_2d(rows[name].T):
                hashes = (hashes ^ column.astype(np.uint64)) * _MIX
                hashes ^= hashes >> np.uint64(29)
    return np.sort(least_by_key(hashes, np.zeros(len(rows), np.int32))[0])
