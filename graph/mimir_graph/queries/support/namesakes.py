"""Tests in other packages that a filter by name would run too."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts.stats import Stats


def packages_also_run(snapshot: Snapshot, unit: Stats, names: Sequence[str]) -> list[str]:
    """Cargo selects a target by its kind and name in every package. With no `names`, all of a target runs."""
    nodes = snapshot.nodes_where(pc.is_in(snapshot.strings("test_name"), value_set=pa.array(names, pa.string())))
    others = [snapshot.units[each] for each in snapshot.nodes["unit"][nodes].tolist()] if names else snapshot.members
    return sorted({each.package for each in others if _selector(each) == _selector(unit)} - {unit.package})


def _selector(unit: Stats) -> tuple[str, ...]:
    return ("lib",) if unit.kind in ("lib", "proc-macro") else (unit.kind, unit.target)
