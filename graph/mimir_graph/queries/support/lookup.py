"""From what a user types to symbols."""

import difflib
import re
from collections import Counter

import numpy as np
import pyarrow.compute as pc

from mimir_graph.errors import AmbiguousSymbol, UnknownSymbol
from mimir_graph.facts import CALLERS, Flag
from mimir_graph.queries.support.meanings import are_one, parse_path, preferred, std_spellings
from mimir_graph.queries.support.naming import closure_segment, names_of, qualified_as
from mimir_graph.results import Symbol
from mimir_graph.room.index import Ints, distinct
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts.kinds import FUNCTIONS, NodeKind

MAX_CANDIDATES = 50
TABLE = re.compile(r"table(?:-(read|write))?:(?!:)")  # and then its name
_NEAR = 5
_LONGEST = 4096
_CLOSURES = re.compile(r"::(\{[a-z ]+#[\w.]+\})")


def find(snapshot: Snapshot, text: str, kinds: frozenset[NodeKind] = frozenset()) -> tuple[Symbol, ...]:
    """The symbol with that moniker, printed name, path or end of a path. Symbols that share one place count as one."""
    text = text.strip().encode(errors="replace").decode()
    if symbol := by_moniker(snapshot, text):
        return (symbol,)
    if len(text) > _LONGEST or text.startswith(moniker.SCHEME):
        raise UnknownSymbol(text[:200], ())
    if TABLE.match(text):
        return (_table(snapshot, text),)
    if _CLOSURES.search(text) and text.endswith("}"):
        return _closure(snapshot, text)
    path, meant = parse_path(text)
    nodes = _matches(snapshot, path)
    nodes = nodes if len(nodes) else _reexported(snapshot, path)
    nodes = preferred(snapshot, nodes[snapshot.of_kind(*meant, NodeKind.CFG_GATED_OUT)[nodes]], path, kinds)
    if not len(nodes) and not len(nodes := qualified_as(snapshot, text)):
        raise UnknownSymbol(text, near_paths(snapshot, path))
    nodes = nodes[snapshot.in_reading_order(nodes)]
    if not are_one(snapshot, nodes[:MAX_CANDIDATES]):
        raise AmbiguousSymbol(text, _spellings(snapshot, snapshot.symbols(nodes[:MAX_CANDIDATES])), len(nodes))
    return snapshot.symbols(nodes)


def by_moniker(snapshot: Snapshot, text: str) -> Symbol | None:
    node = snapshot.node(text)
    return None if node is None else snapshot.symbol(node)


def _table(snapshot: Snapshot, text: str) -> Symbol:
    if symbol := by_moniker(snapshot, moniker.table(text.removeprefix("table:"))):
        return symbol
    raise UnknownSymbol(text[:200], near_tables(snapshot, text))


def near_tables(snapshot: Snapshot, text: str) -> tuple[str, ...]:
    names = snapshot.column("name", np.flatnonzero(snapshot.of_kind(NodeKind.TABLE)))
    return tuple(f"table:{name}" for name in difflib.get_close_matches(text.partition(":")[2], names, _NEAR))


def _closure(snapshot: Snapshot, text: str) -> tuple[Symbol, ...]:
    """`run::{closure#1}::{closure#0}`"""
    around, *segments = filter(None, _CLOSURES.split(text))
    found = find(snapshot, around, FUNCTIONS)
    for segment in segments:
        inside = snapshot.symbols(snapshot.children.gather(snapshot.subjects(found, CALLERS, "a function"))[1])
        found = tuple(each for each in inside if each.kind == NodeKind.CLOSURE and closure_segment(each) == segment)
    if not found:
        raise UnknownSymbol(text, ())
    return found


def _matches(snapshot: Snapshot, text: str) -> Ints:
    """The nodes with that whole path, and those that it ends or labels."""
    paths = snapshot.strings("path")
    whole = [snapshot.nodes_where(pc.equal(paths, spelling)) for spelling in std_spellings(text)]
    ending = pc.or_kleene(pc.ends_with(paths, f"::{text}"), pc.equal(snapshot.strings("label"), text))
    return distinct(np.concatenate([*whole, snapshot.nodes_where(ending)]))


def _reexported(snapshot: Snapshot, text: str) -> Ints:
    """Users write `globset::Glob` for `globset::glob::Glob`, and nodes have only the path of their definition."""
    crate, _, rest = text.partition("::")
    paths = snapshot.strings("path")
    nodes = snapshot.nodes_where(pc.and_(pc.starts_with(paths, f"{crate}::"), pc.ends_with(paths, f"::{rest}")))
    return nodes[snapshot.has(Flag.DEFINED)[nodes] & snapshot.has(Flag.EXPORTED)[nodes]]


def _spellings(snapshot: Snapshot, symbols: tuple[Symbol, ...]) -> dict[str, Symbol]:
    """Their full names. A function that shares its path with something else is marked as one."""
    others = Counter(symbol.path for symbol in symbols if symbol.kind not in FUNCTIONS)
    names = ((names_of(snapshot, symbol).full, symbol) for symbol in symbols)
    return {f"{name}()" if symbol.kind in FUNCTIONS and others[name] else name: symbol for name, symbol in names}


def near_paths(snapshot: Snapshot, text: str) -> tuple[str, ...]:
    name = text.rpartition("::")[2].lower()
    names = pc.utf8_lower(snapshot.strings("name"))
    lengths = pc.utf8_length(names)
    alike = names.filter(pc.less_equal(pc.abs(pc.subtract(lengths, len(name))), 2 + len(name) // 4)).unique()
    close = difflib.get_close_matches(name, alike.to_pylist(), _NEAR, cutoff=0.7)
    wanted = snapshot.has(Flag.DEFINED) & ~snapshot.of_kind(NodeKind.IMPL, NodeKind.CLOSURE)
    near: list[str] = []
    for other in close:
        nodes = snapshot.nodes_where(pc.equal(names, other))
        paths = sorted({symbol.path for symbol in snapshot.symbols(nodes[wanted[nodes]][: MAX_CANDIDATES * 10])})
        near += sorted(paths, key=lambda path: -len(set(path.split("::")) & set(text.split("::"))))
    return tuple(near[:_NEAR])
