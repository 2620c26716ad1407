"""Which of the nodes that a name matches it means. Both reading a name and choosing one to print rest on this."""

import re

import numpy as np

from mimir_graph.facts import CALLERS, UNKNOWN, Flag, key_of
from mimir_graph.room.index import Ints, among, distinct
from mimir_graph.snapshot import Snapshot, per_snapshot
from mimir_wrapper.facts.kinds import FUNCTIONS, NodeKind

Kinds = frozenset[NodeKind]
Keys = np.typing.NDArray[np.uint64]

_FIELD = re.compile(r"([^.]+)\.([\w*]+)")
_NAMED = frozenset(NodeKind) - {NodeKind.IMPL, NodeKind.TABLE}
_CONTAINERS = (NodeKind.CRATE, NodeKind.MODULE, NodeKind.MACRO)


def parse_path(text: str) -> tuple[str, Kinds]:
    """The path, and what it can be. Where a field and a method share one, `Door.open` and `Door::open()` choose."""
    path = text.replace("r#", "").removeprefix("::").removeprefix("crate::")
    if path.endswith("()"):
        return path.removesuffix("()"), FUNCTIONS
    if field := _FIELD.fullmatch(path):
        return f"{field[1]}::{field[2]}", frozenset({NodeKind.FIELD})
    return path, _NAMED


def preferred(snapshot: Snapshot, nodes: Ints, path: str, kinds: Kinds) -> Ints:
    """One of `kinds`, then a whole path, the workspace's own, one that is compiled, and one with just that label.

    Of several with that label, test code and build scripts give way, so that `main` is the program's.
    """
    if len(nodes) < 2:
        return nodes
    kinds = kinds | CALLERS if kinds >= FUNCTIONS else kinds  # a question about functions takes any body
    wholes = std_spellings(path)

    def rank(node: int) -> tuple[bool, ...]:
        symbol = snapshot.symbol(node)
        is_removed, is_labelled = symbol.kind == NodeKind.CFG_GATED_OUT, symbol.label == path
        kind = snapshot.column("stands_for", np.array([node]))[0] if is_removed else symbol.kind
        is_own = bool(snapshot.flags.item(node) & Flag.DEFINED.value)
        is_aside = symbol.test or (is_own and snapshot.units[snapshot.nodes["unit"][node]].kind == "build-script")
        return (
            kind in kinds,
            symbol.path in wholes,
            is_own or is_removed,
            not is_removed,
            symbol.kind not in _CONTAINERS,
            is_labelled,  # as in Rust, a bare name is no method if a function has it
            is_labelled and not is_aside,
        )

    ranks = list(map(rank, nodes.tolist()))
    best = max(ranks)
    nodes = nodes[[each == best for each in ranks]]
    # As in Rust, `Door::open` is the inherent method when a trait's impl has one too.
    inherent = nodes[snapshot.nodes["implements"][nodes] < 0]
    is_one_path = "::" in path and len({symbol.path for symbol in snapshot.symbols(nodes)}) == 1
    return inherent if is_one_path and len(inherent) else nodes


def are_one(snapshot: Snapshot, nodes: Ints) -> bool:
    """Whether they are one piece of source that several crates compile, or have one name outside the workspace."""
    if len(nodes) == 1:
        return True
    symbols = snapshot.symbols(nodes)
    units = snapshot.nodes["unit"][nodes].tolist()
    is_apart = symbols[0].name_span is None or symbols[0].unmet or len(set(units)) == len(units)
    return bool(is_apart) and len({(symbol.name_span or symbol.path, symbol.label) for symbol in symbols}) == 1


def std_spellings(path: str) -> list[str]:
    root, separator, rest = path.partition("::")
    roots = ("std", "core", "alloc")
    return [f"{each}::{rest}" for each in roots] if separator and root in roots else [path]


def label_keys(snapshot: Snapshot) -> Keys:
    return _keys(snapshot)[0]


def spelled(snapshot: Snapshot, path: str) -> Ints:
    """The nodes with that label or path, and the workspace's whose path ends in those two names."""
    keys, nodes = _index(snapshot)
    key = np.uint64(key_of(path))
    return distinct(nodes[keys.searchsorted(key) : keys.searchsorted(key, "right")])


@per_snapshot
def crowded(snapshot: Snapshot) -> frozenset[int]:
    """The keys of the monikers whose label or path is some other node's too."""
    keys, nodes = _index(snapshot)
    shared = keys[1:][(keys[1:] == keys[:-1]) & (nodes[1:] != nodes[:-1])]
    labels, paths, _ = _keys(snapshot)
    return frozenset(snapshot.nodes["key"][among(labels, shared) | among(paths, shared)].tolist())


@per_snapshot
def _index(snapshot: Snapshot) -> tuple[Keys, Ints]:
    labels, paths, tails = _keys(snapshot)
    named = np.flatnonzero(snapshot.of_kind(*_NAMED))
    own = named[snapshot.has(Flag.DEFINED)[named]]
    keys, nodes = np.concatenate([labels[named], paths[named], tails[own]]), np.concatenate([named, named, own])
    order = np.argsort(keys)
    return keys[order], nodes[order]


@per_snapshot
def _keys(snapshot: Snapshot) -> tuple[Keys, Keys, Keys]:
    """For each node, hashes of its label, its path, and the last two names of its path."""
    tables = [unit.name_keys for unit in snapshot.facts.units]
    offsets = np.cumsum([0, *(table.shape[1] for table in tables)])
    rows = np.where(snapshot.kinds == UNKNOWN, -1, offsets[snapshot.nodes["unit"]] + snapshot.nodes["row"])
    labels, paths, tails = np.concatenate([*tables, np.zeros((3, 1), np.uint64)], axis=1)[:, rows]
    return labels, paths, tails
