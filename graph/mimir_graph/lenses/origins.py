"""Under which cfg an item is compiled, and which macro made it."""

from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from mimir_graph.results import Symbol
from mimir_graph.snapshot import Snapshot, target_of


class Origins(NamedTuple):
    """Several of each where twin units have different items of one name, as for `cfg(test)` and `cfg(not(test))`."""

    gates: tuple[str, ...]
    macros: tuple[str, ...]


def origins(snapshot: Snapshot, symbol: Symbol) -> Origins:
    node = snapshot.node(symbol.id)
    if node is None or symbol.outside:
        return Origins((), ())
    target, key = target_of(snapshot.units[snapshot.nodes["unit"][node]]), pa.scalar(symbol.id, pa.string())
    twins = [unit.strings for unit in snapshot.facts.units if unit.stats and target_of(unit.stats) == target]
    rows = [(strings, row) for strings in twins if (row := pc.index(strings["id"], key).as_py()) >= 0]
    gates, macros = ([strings[name][row].as_py() for strings, row in rows] for name in ("gate", "made_by"))
    return Origins(*(tuple(dict.fromkeys(each)) if all(each) else () for each in (gates, macros)))
