"""The names that answers print. Each is the plainest one that `lookup.find` takes back as that item alone.

    helper                                  its label
    app::store::helper                      its path
    Door.open                               a field that shares both with a method
    <app::db::Error as Display>::fmt        a method of a trait's impl
    app::<impl Wrap<u8>>::get               as rustc prints a definition
    run::{closure#1}
    app::run::inner#1                       the second of that name in one body
    app::main (bin of app)                  where two targets have one crate name

What none of these sets apart goes by its moniker.
"""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from mimir_graph.facts import CALLERS, UNKNOWN, key_of
from mimir_graph.queries.support.meanings import are_one, crowded, parse_path, preferred, spelled
from mimir_graph.results import Symbol
from mimir_graph.room.index import Ints, distinct
from mimir_graph.snapshot import Snapshot, per_snapshot
from mimir_wrapper.facts.kinds import FUNCTIONS, NodeKind

_NAMESAKE = re.compile(r"\$(\d+)`?(?:[]#./]|\(\)\.)$")  # the number that sets a moniker apart
_UNNAMED = (NodeKind.IMPL, NodeKind.TABLE, NodeKind.BAD_ATTRIBUTE)


class Names(NamedTuple):
    short: str  # for lists
    full: str  # for headings: its path, if that will do


def names_of(snapshot: Snapshot, symbol: Symbol) -> Names:
    is_plain = key_of(symbol.id) not in crowded(snapshot) or symbol.kind in _UNNAMED
    node = None if is_plain else snapshot.node(symbol.id)
    short, full = (symbol.label, symbol.path) if node is None else _names(snapshot, node)
    # Outside the workspace, a bare name such as `File` would give way to any variant of ours.
    return Names(full if symbol.outside and "::" not in short and symbol.kind not in _UNNAMED else short, full)


def qualified_as(snapshot: Snapshot, text: str) -> Ints:
    """The nodes that have `text` among their longer names."""
    last = (text.rpartition(" (")[0] if text.endswith(")") else text).rpartition("::")[2]
    nodes = snapshot.nodes_where(pc.equal(snapshot.strings("name"), re.sub(r"#\d+$", "", last)))
    return nodes[np.array([text in _qualified(snapshot, node) for node in nodes.tolist()], np.bool_)]


def closure_segment(symbol: Symbol) -> str:
    """`{closure#1}`, with the number in its moniker."""
    return f"{symbol.name.removesuffix('}')}#{symbol.id.rpartition('$')[2].removesuffix('`:')}}}"


@per_snapshot
def _names(snapshot: Snapshot, node: int) -> Names:
    symbol = snapshot.symbol(node)
    label, path = (
        next((text for text in _marked(symbol, plain) if _means(snapshot, text, node)), None)
        for plain in (symbol.label, symbol.path)
    )
    if symbol.kind == NodeKind.CLOSURE and (parent := _parent(snapshot, node)) is not None:
        short, full = (f"{name}::{closure_segment(symbol)}" for name in names_of(snapshot, snapshot.symbol(parent)))
        if not short.startswith(snapshot.symbol(parent).id):
            return Names(label or short, path or full)
    if either := label or path:
        return Names(either, path or either)
    others = distinct(np.append(spelled(snapshot, symbol.label), spelled(snapshot, symbol.path))).tolist()
    for text in _qualified(snapshot, node):
        if are_one(snapshot, np.array([other for other in others if text in _qualified(snapshot, other)])):
            return Names(text, text)
    return Names(symbol.id, symbol.id)


def _marked(symbol: Symbol, text: str) -> Iterator[str]:
    yield text
    if symbol.kind == NodeKind.FIELD:
        yield ".".join(text.rsplit("::", 1))


def _means(snapshot: Snapshot, text: str, node: int) -> bool:
    """A function's name need only do for a question about functions, so that a getter keeps its own."""
    return node in _meaning(snapshot, text, snapshot.symbol(node).kind in CALLERS)


@per_snapshot
def _meaning(snapshot: Snapshot, text: str, of_functions: bool) -> tuple[int, ...]:
    """Empty if it is ambiguous."""
    path, meant = parse_path(text)
    nodes = spelled(snapshot, path)
    nodes = nodes[np.array([symbol.kind in meant for symbol in snapshot.symbols(nodes)], np.bool_)]
    nodes = preferred(snapshot, nodes, path, FUNCTIONS if of_functions else frozenset())
    return tuple(nodes.tolist()) if len(nodes) and are_one(snapshot, nodes) else ()


@per_snapshot
def _qualified(snapshot: Snapshot, node: int) -> tuple[str, ...]:
    symbol, definition = snapshot.symbol(node), _definition_path(snapshot, node)
    trait = symbol.label.rpartition(" as ")[2] if symbol.label.startswith("<") else ""
    names = [f"<{symbol.path.rpartition('::')[0]} as {trait}"] if trait else []
    notes = [symbol.kind.replace("_", " ")]
    if symbol.span:
        stats = snapshot.units[snapshot.nodes["unit"][node]]
        notes.insert(0, f"{stats.kind} of {stats.package}")
    # Without a mark of its own, a name that is only the path again would be read as the path.
    plain = [definition] if definition != symbol.path else []
    return tuple(chain(names, plain, (f"{definition} ({note})" for note in notes)))


def _definition_path(snapshot: Snapshot, node: int) -> str:
    symbol, parent = snapshot.symbol(node), _parent(snapshot, node)
    if parent is None or symbol.span is None:
        return symbol.path
    segment = f"<{symbol.name}>" if symbol.kind == NodeKind.IMPL else symbol.name
    namesake = _NAMESAKE.search(symbol.id)
    return f"{_definition_path(snapshot, parent)}::{segment}{f'#{namesake[1]}' if namesake else ''}"


def _parent(snapshot: Snapshot, node: int) -> int | None:
    parent = int(snapshot.nodes["parent"][node])
    return parent if parent >= 0 and snapshot.kinds[parent] != UNKNOWN else None
