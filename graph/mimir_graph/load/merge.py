"""Several `Facts` as one: a node for each moniker, and every other row renumbered."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from mimir_graph.facts import UNKNOWN, Facts, Flag, Rows
from mimir_graph.room.index import Ints, least_by_key

_NODE_COLUMNS = ("source", "target", "handed", "parent", "implements")
_IN_ANY_UNIT = Flag.EXPORTED | Flag.ENTRY | Flag.ALLOW_DEAD


def merge(parts: Sequence[Facts]) -> Facts:
    """A definition beats a stub, and then an earlier part a later one. Nodes come out in the order of their keys."""
    keys, flags, kinds = (np.concatenate([part.nodes[name] for part in parts]) for name in ("key", "flags", "kind"))
    defined = flags & Flag.DEFINED > 0
    winners, numbers = least_by_key(keys, np.where(flags & Flag.READ, 0, np.where(kinds == UNKNOWN, 2, 1)))

    texts = sorted({text for part in parts for text in part.texts})
    text_numbers = {text: number for number, text in enumerate(texts)}
    obligations = pa.array(np.concatenate([part.obligations for part in parts])).dictionary_encode()
    node_maps = _split(numbers, [len(part.nodes) for part in parts])
    obligation_maps = _split(obligations.indices.to_numpy(), [len(part.obligations) for part in parts])
    unit_counts = [len(part.units) for part in parts]
    unit_maps = _split(np.arange(sum(unit_counts)), unit_counts)
    maps = [
        dict.fromkeys(_NODE_COLUMNS, nodes)
        | {"obligation": asked, "unit": units, "text": np.array([*(text_numbers[text] for text in part.texts), -1])}
        for part, nodes, asked, units in zip(parts, node_maps, obligation_maps, unit_maps, strict=True)
    ]

    nodes = _renumbered([part.nodes for part in parts], maps).take(winners)
    nodes["flags"][numbers[defined & (flags & Flag.TEST == 0)]] &= ~Flag.TEST.value
    for flag in _IN_ANY_UNIT:
        nodes["flags"][numbers[defined & (flags & flag > 0)]] |= flag.value
    return Facts(
        units=tuple(unit for part in parts for unit in part.units),
        texts=tuple(texts),
        obligations=obligations.dictionary.to_numpy(),
        nodes=nodes,
        sites=_renumbered([part.sites for part in parts], maps),
        handed=_renumbered([part.handed for part in parts], maps),
        places=_renumbered([part.places for part in parts], maps),
        relations=_renumbered([part.relations for part in parts], maps),
    )


def _split(numbers: Ints, sizes: Sequence[int]) -> list[Ints]:
    """A map for each part. Each ends in -1, so that -1 maps to itself."""
    return [np.append(piece, -1).astype(np.int32) for piece in np.split(numbers, np.cumsum(sizes)[:-1])]


def _renumbered(tables: Sequence[Rows], maps: Sequence[dict[str, Ints]]) -> Rows:
    dtype = tables[0].dtype
    merged: Rows = np.concatenate([table.view(np.uint8) for table in tables]).view(dtype)  # as bytes: far faster
    start = 0
    for table, columns in zip(tables, maps, strict=True):
        rows = merged[start : start + len(table)]
        for name in columns.keys() & set(dtype.names or ()):
            rows[name] = columns[name].take(rows[name])
        start += len(table)
    return merged
