"""Under which cfg an item is compiled, which macro made it, and which of our attributes are wrong."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mimir_graph.results import Symbol
from mimir_graph.snapshot import Snapshot, target_of
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts.kinds import NodeKind


class Origins(NamedTuple):
    """Several of each where sibling units have different items of one name, as for `cfg(test)` and `cfg(not(test))`."""

    predicates: tuple[str, ...]
    macros: tuple[str, ...]


def origins(snapshot: Snapshot, symbols: Sequence[Symbol]) -> list[Origins]:
    """One for each symbol."""
    keys = pa.array([symbol.id for symbol in symbols], pa.string())
    nodes = [snapshot.node(symbol.id) for symbol in symbols if not symbol.outside]
    targets = {target_of(snapshot.units[snapshot.nodes["unit"][node]]) for node in nodes if node is not None}
    predicates, macros = defaultdict(list), defaultdict(list)
    for unit in snapshot.facts.units:
        if unit.stats and target_of(unit.stats) in targets:
            rows = pc.is_in(unit.strings["id"], value_set=keys)
            columns = (unit.strings[name].filter(rows).to_pylist() for name in ("id", "gate", "made_by"))
            for key, predicate, macro in zip(*columns, strict=True):
                if moniker.prefix(key) == moniker.root(*target_of(unit.stats)):  # and not a stub for another crate's
                    predicates[key].append(predicate)
                    macros[key].append(macro)
    return [Origins(_of_all(predicates[symbol.id]), _of_all(macros[symbol.id])) for symbol in symbols]


def bad_attributes(snapshot: Snapshot) -> tuple[Symbol, ...]:
    """Our attributes that are not understood; the label says why. One in a file of two crates stands once."""
    nodes = np.flatnonzero(snapshot.of_kind(NodeKind.BAD_ATTRIBUTE))
    symbols = snapshot.symbols(nodes[snapshot.in_reading_order(nodes)])
    return tuple({symbol.span: symbol for symbol in symbols}.values())


def _of_all(values: list[str]) -> tuple[str, ...]:
    """Nothing, unless every sibling that has the item gives one."""
    return tuple(dict.fromkeys(values)) if all(values) else ()
