"""Which of the nodes that a name matches it means. Both reading a name and choosing one to print rest on this."""

import re

import numpy as np
import pyarrow.compute as pc

from mimir_graph.facts import CALLERS, KIND, UNKNOWN, Flag, Unit, key_of, keys_of
from mimir_graph.room.index import Ints, Mask, distinct
from mimir_graph.snapshot import Snapshot, per_snapshot
from mimir_wrapper.facts.kinds import FUNCTIONS, NodeKind

Kinds = frozenset[NodeKind]
Keys = np.typing.NDArray[np.uint64]

_FIELD = re.compile(r"([^.]+)\.([\w*]+)")
_NAMED = frozenset(NodeKind) - {NodeKind.IMPL, NodeKind.TABLE}
_CONTAINERS = [KIND[kind] for kind in (NodeKind.CRATE, NodeKind.MODULE, NodeKind.MACRO)]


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
    kinds = kinds | CALLERS if kinds >= FUNCTIONS else kinds  # a question about functions takes any body
    rows = snapshot.nodes[["kind", "flags", "implements", "unit"]][nodes]
    removed = rows["kind"] == KIND[NodeKind.CFG_GATED_OUT]
    fitting = np.isin(rows["kind"], [KIND[kind] for kind in kinds])
    fitting[removed] = [kind in kinds for kind in snapshot.column("stands_for", nodes[removed])]
    labels, paths, _ = (keys[nodes] for keys in _keys(snapshot))
    labelled = labels == np.uint64(key_of(path))
    scripts = [unit for unit, stats in enumerate(snapshot.units) if stats.kind == "build-script"]
    wishes: list[Mask] = [
        fitting,
        np.isin(paths, np.array([key_of(each) for each in std_spellings(path)], np.uint64)),
        (rows["flags"] & Flag.DEFINED.value > 0) | removed,
        ~removed,
        ~np.isin(rows["kind"], _CONTAINERS),
        # As in Rust, a bare name is no method if a function has it, and `Door::open` is the inherent method.
        labelled,
        labelled & (rows["flags"] & Flag.TEST.value == 0) & ~np.isin(rows["unit"], scripts),
    ]
    kept = np.ones(len(nodes), np.bool_)
    for wish in wishes:
        kept = kept & wish if (kept & wish).any() else kept
    if "::" in path and len(set(paths[kept].tolist())) == 1 and (inherent := kept & (rows["implements"] < 0)).any():
        kept = inherent
    return nodes[kept]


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
    return frozenset(snapshot.nodes["key"][np.isin(labels, shared) | np.isin(paths, shared)].tolist())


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
    tables = [_unit_keys(unit) for unit in snapshot.facts.units]
    offsets = np.cumsum([0, *(table.shape[1] for table in tables)])
    rows = np.where(snapshot.kinds == UNKNOWN, -1, offsets[snapshot.nodes["unit"]] + snapshot.nodes["row"])
    labels, paths, tails = np.concatenate([*tables, np.zeros((3, 1), np.uint64)], axis=1)[:, rows]
    return labels, paths, tails


def _unit_keys(unit: Unit) -> Keys:
    if "name keys" not in unit.lazy:
        labels, paths = (unit.strings[name].fill_null("") for name in ("label", "path"))
        tails = pc.replace_substring_regex(paths, r"^.*::([^:]+::[^:]+)$", r"\1")
        unit.lazy["name keys"] = np.stack([keys_of(labels), keys_of(paths), keys_of(tails)])
    return np.asarray(unit.lazy["name keys"])
