"""The `source_text` rows of a snapshot. Few questions need them, so they are read on demand."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mimir_graph.facts import Flag, keys_of
from mimir_graph.room.index import Ints, Mask, distinct, marked
from mimir_graph.snapshot import Snapshot, per_snapshot
from mimir_wrapper.facts.files import read_batches
from mimir_wrapper.facts.kinds import NodeKind
from mimir_wrapper.facts.source_text import Part

_COLUMNS = {"parent": "owner", "name": "part", "fingerprint": "digest", "ty": "names"}
_NO_ROWS = pa.schema([(name, pa.string()) for name in _COLUMNS.values()]).empty_table()


class Spelled(NamedTuple):
    """A row for each name in each item."""

    node: Ints
    word: Ints  # its place in `words`
    words: list[str]  # `LIMIT`, `Mode::Fast`, `log!`


class Import(NamedTuple):
    module: int
    name: str  # or `*`
    path: list[str]
    public: bool

    @classmethod
    def of(cls, module: int, text: str) -> "Import":
        name, _, path = text.removeprefix("pub:").partition("=")
        return cls(module, name, path.split("::"), text.startswith("pub:"))


@per_snapshot
def texts(snapshot: Snapshot) -> pa.Table:
    """The fields of a `SourceText`, with the `node` of its owner and its `unit`."""
    tables = [_NO_ROWS.append_column("unit", pa.array([], pa.int64()))]
    for unit, stats in enumerate(snapshot.units):
        if stats.in_workspace:
            rows = _of_unit(snapshot, unit)
            tables.append(rows.append_column("unit", pa.array(np.full(len(rows), unit))))
    rows = pa.concat_tables(tables).combine_chunks()
    nodes = snapshot.nodes_by_key(keys_of(rows["owner"].combine_chunks()))
    return rows.append_column("node", pa.array(nodes, pa.int64())).filter(nodes >= 0)


def lacks_texts(snapshot: Snapshot) -> bool:
    """Whether it was stored by a version that did not record them."""
    return bool(snapshot.members) and not len(texts(snapshot))


def with_text(snapshot: Snapshot, part: Part) -> Mask:
    rows = texts(snapshot)
    return marked(rows["node"].filter(pc.equal(rows["part"], part.value)).to_numpy(), snapshot.size)


@per_snapshot
def made_by_macros(snapshot: Snapshot) -> Mask:
    """What an invocation made or was given. A derive's impls belong to their type."""
    made = snapshot.strings("made_by")
    invoked, derived = (snapshot.nodes_where(pc.ends_with(made, end)) for end in ("!", ")]"))
    generated = snapshot.has(Flag.GENERATED) & ~snapshot.of_kind(NodeKind.CRATE) & ~marked(derived, snapshot.size)
    at_invocation = with_text(snapshot, Part.ORIGIN) & ~snapshot.has(Flag.GENERATED)
    return generated | marked(invoked, snapshot.size) | at_invocation


@per_snapshot
def spelled(snapshot: Snapshot) -> Spelled:
    rows = texts(snapshot)
    rows = rows.filter(pc.not_equal(rows["part"], Part.IMPORTS.value)).group_by(["node", "names"]).aggregate([])
    lists = pc.split_pattern(rows["names"].combine_chunks(), " ")
    coded = lists.flatten().dictionary_encode()
    nodes = rows["node"].to_numpy()[pc.list_parent_indices(lists).to_numpy()]
    return Spelled(nodes, coded.indices.to_numpy(), coded.dictionary.to_pylist())


@per_snapshot
def imports(snapshot: Snapshot) -> list[Import]:
    rows = texts(snapshot)
    rows = rows.filter(pc.equal(rows["part"], Part.IMPORTS.value)).select(["node", "names"]).to_pydict().values()
    found = dict.fromkeys((module, text) for module, names in zip(*rows, strict=True) for text in names.split())
    return [Import.of(*each) for each in found]


def spelling(snapshot: Snapshot, *names: str) -> Ints:
    """The items that have one of these names in their tokens, or in a macro that they invoke."""
    found, places = spelled(snapshot), _places_by_name(snapshot)
    macros, wanted = snapshot.of_kind(NodeKind.MACRO), set(names)
    while True:
        words = marked(np.array([at for name in wanted for at in places.get(name, ())], np.int64), len(found.words))
        nodes = distinct(found.node[words[found.word]])
        invoked = {f"{name}!" for name in snapshot.column("name", nodes[macros[nodes]])}
        if invoked <= wanted:
            return nodes
        wanted |= invoked


def names_in(snapshot: Snapshot, nodes: Ints) -> Iterator[str]:
    """As bare identifiers."""
    found = spelled(snapshot)
    for word in distinct(found.word[marked(nodes, snapshot.size)[found.node]]).tolist():
        yield from found.words[word].strip(".!").split("::")


def with_names(snapshot: Snapshot, names: Iterable[str]) -> Mask:
    """The workspace's items that are called one of these."""
    nodes = snapshot.nodes_where(pc.is_in(snapshot.strings("name"), pa.array(set(names), pa.string())))
    return marked(nodes, snapshot.size) & snapshot.has(Flag.DEFINED)


@per_snapshot
def _places_by_name(snapshot: Snapshot) -> dict[str, list[int]]:
    places = defaultdict(list)
    for place, word in enumerate(spelled(snapshot).words):
        for name in word.split("::"):
            places[name].append(place)
    return places


def _of_unit(snapshot: Snapshot, unit: int) -> pa.Table:
    lazy = snapshot.facts.units[unit].lazy
    with snapshot.reading():
        if "texts" not in lazy:
            found = [
                batch.select(list(_COLUMNS)).filter(pc.equal(batch["kind"], NodeKind.SOURCE_TEXT.value))
                for batch in read_batches(snapshot.dump, snapshot.units[unit].stem, "nodes")
                if len(batch) and batch["kind"][0].as_py() != NodeKind.MIR_BLOCK
            ]
            lazy["texts"] = pa.Table.from_batches(found).rename_columns(_COLUMNS) if found else _NO_ROWS
    return lazy.get("texts", _NO_ROWS)
