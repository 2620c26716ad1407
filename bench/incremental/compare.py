"""All that an index says, in a form that can be compared."""

from collections import Counter

import msgspec
import numpy as np

from mimir_graph.queries import counts
from mimir_graph.queries.calls import callees
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts import files
from mimir_wrapper.facts.schema import TABLES

_OF_THE_RUN = ("compiled_ns", "content", "parsed_bodies", "declarations_pass", "seconds")


def differences(live: Snapshot, clean: Snapshot) -> list[str]:
    got, expected = _contents(live), _contents(clean)
    return [f"extra: {line}" for line in got - expected] + [f"lacking: {line}" for line in expected - got]


def _contents(snapshot: Snapshot) -> Counter[str]:
    """Each unit's stats and rows, and each function's links, reach and tests."""
    lines = []
    for stats in snapshot.units:
        fields = msgspec.structs.asdict(stats).items()
        lines += [f"{stats.stem} {name} {value}" for name, value in fields if name not in _OF_THE_RUN]
        for table in TABLES:
            columns = files.read_table(snapshot.dump, stats.stem, table).to_pydict().values()
            lines += [f"{stats.stem} {row}" for row in zip(*columns, strict=True)]
    for symbol in snapshot.symbols(np.flatnonzero(snapshot.functions)):
        lines.append(f"{symbol} {counts.reach_count(snapshot, [symbol])} {counts.test_count(snapshot, [symbol])}")
        for call in callees(snapshot, [symbol], possible=True).items:
            lines += [f"{symbol.id} {call.symbol.id} {site}" for site in call.sites]
    return Counter(lines)
