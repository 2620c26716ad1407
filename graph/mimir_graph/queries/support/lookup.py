"""From what a user types to symbols."""

import difflib
import re
from collections import Counter

import numpy as np
import pyarrow.compute as pc

from mimir_graph.errors import AmbiguousSymbol, UnknownSymbol
from mimir_graph.facts import Flag
from mimir_graph.results import Symbol
from mimir_graph.room.index import Ints, Mask, distinct, marked
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts.kinds import FUNCTIONS, NodeKind

MAX_CANDIDATES = 50
TABLE = re.compile(r"table(?:-(read|write))?:(?!:)")  # and then its name
_NEAR = 5
_LONGEST = 4096
_FIELD = re.compile(r"([^.]+)\.([\w*]+)")
_STD = re.compile(r"^(?:std|core|alloc)::")


def find(snapshot: Snapshot, text: str, kinds: frozenset[NodeKind] = frozenset()) -> tuple[Symbol, ...]:
    """The symbol with that moniker, path, label or end of a path. Symbols that share one place count as one.

    Where several match, one of `kinds` is preferred, then a whole path, then the workspace's own, and then
    one that is compiled.
    """
    text = text.strip().encode(errors="replace").decode()
    if symbol := by_moniker(snapshot, text):
        return (symbol,)
    if len(text) > _LONGEST or text.startswith(moniker.SCHEME):
        raise UnknownSymbol(text[:200], ())
    if TABLE.match(text):
        return (_table(snapshot, text),)
    path, meant = parse_path(text)
    whole, ending = _matches(snapshot, path)
    nodes = distinct(np.concatenate([whole, ending]))
    nodes = nodes if len(nodes) else _reexported(snapshot, path)
    nodes = nodes[snapshot.of_kind(*meant, NodeKind.CFG_GATED_OUT)[nodes]]
    if not len(nodes):
        raise UnknownSymbol(text, near_paths(snapshot, path))
    fitting, removed = snapshot.of_kind(*kinds), snapshot.of_kind(NodeKind.CFG_GATED_OUT)
    stubs = nodes[removed[nodes]]
    fitting[stubs] = [kind in kinds for kind in snapshot.column("stands_for", stubs)]
    for preferred in (fitting, marked(whole, snapshot.size), snapshot.has(Flag.DEFINED) | removed, ~removed):
        nodes = _prefer(nodes, preferred)
    if "::" in path and len(set(snapshot.column("path", nodes[:MAX_CANDIDATES]))) == 1:
        # As in Rust, `Door::open` is the inherent method when a trait's impl has one too.
        nodes = _prefer(nodes, snapshot.nodes["implements"] < 0)
    nodes = nodes[snapshot.in_reading_order(nodes)]
    symbols = snapshot.symbols(nodes[:MAX_CANDIDATES])
    if len({(symbol.name_span or symbol.path, symbol.label) for symbol in symbols}) > 1:
        raise AmbiguousSymbol(text, _spellings(snapshot, symbols), len(nodes))
    return snapshot.symbols(nodes)


def parse_path(text: str) -> tuple[str, frozenset[NodeKind]]:
    """The path, and what it can be. Where a field and a method share one, `Door.open` and `Door::open()` choose."""
    path = text.replace("r#", "").removeprefix("::").removeprefix("crate::")
    if path.endswith("()"):
        return path.removesuffix("()"), FUNCTIONS
    if field := _FIELD.fullmatch(path):
        return f"{field[1]}::{field[2]}", frozenset({NodeKind.FIELD})
    return path, frozenset(NodeKind) - {NodeKind.IMPL, NodeKind.TABLE}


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


def _prefer(nodes: Ints, preferred: Mask) -> Ints:
    return nodes[preferred[nodes]] if preferred[nodes].any() else nodes


def _matches(snapshot: Snapshot, text: str) -> tuple[Ints, Ints]:
    """The nodes with that whole path, and those that it ends or labels."""
    paths = snapshot.strings("path")
    spellings = [_STD.sub(f"{root}::", text) for root in ("std", "core", "alloc")] if _STD.match(text) else [text]
    whole = np.concatenate([snapshot.nodes_where(pc.equal(paths, spelling)) for spelling in spellings])
    ending = pc.or_kleene(pc.ends_with(paths, f"::{text}"), pc.equal(snapshot.strings("label"), text))
    return whole, snapshot.nodes_where(ending)


def _reexported(snapshot: Snapshot, text: str) -> Ints:
    """Users write `globset::Glob` for `globset::glob::Glob`, and nodes have only the path of their definition."""
    crate, _, rest = text.partition("::")
    paths = snapshot.strings("path")
    nodes = snapshot.nodes_where(pc.and_(pc.starts_with(paths, f"{crate}::"), pc.ends_with(paths, f"::{rest}")))
    return nodes[snapshot.has(Flag.DEFINED)[nodes] & snapshot.has(Flag.EXPORTED)[nodes]]


def _spellings(snapshot: Snapshot, symbols: tuple[Symbol, ...]) -> dict[str, Symbol]:
    """For each, its path, or else its label, or else its moniker: the first that means nothing else."""
    paths = Counter(symbol.path for symbol in symbols)
    functions = Counter(symbol.path for symbol in symbols if symbol.kind in FUNCTIONS)

    def spelling(symbol: Symbol) -> str:
        if paths[symbol.path] == 1:
            return symbol.path
        if symbol.kind == NodeKind.FIELD:
            return ".".join(symbol.path.rsplit("::", 1))
        if symbol.kind in FUNCTIONS and functions[symbol.path] == 1:
            return f"{symbol.path}()"
        return symbol.label if len(distinct(np.concatenate(_matches(snapshot, symbol.label)))) == 1 else symbol.id

    return {spelling(symbol): symbol for symbol in symbols}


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
