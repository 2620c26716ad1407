"""Facts as numbers. One shape serves a unit, a folded target and the whole workspace.

A column that names a node, a text, an obligation or a unit holds its place in the same `Facts`, or -1.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntFlag
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from mimir_wrapper.facts.kinds import FUNCTIONS, Access, Borrow, EdgeKind, NodeKind, Via
from mimir_wrapper.facts.stats import Stats

Rows = NDArray[Any]

NODE_KINDS, EDGE_KINDS = tuple(NodeKind), tuple(EdgeKind)
VIAS, ACCESSES, BORROWS = tuple(Via), tuple(Access), tuple(Borrow)
HOWS = (*VIAS, *ACCESSES)
KIND = {kind: code for code, kind in enumerate(NODE_KINDS)}
EDGE = {kind: code for code, kind in enumerate(EDGE_KINDS)}
HOW = {how: code for code, how in enumerate(HOWS)}
UNKNOWN = -1  # the kind of a node that some row names and none describes

CALLERS = FUNCTIONS | {NodeKind.CLOSURE, NodeKind.CONST, NodeKind.STATIC}
TYPES = frozenset({NodeKind.STRUCT, NodeKind.ENUM, NodeKind.UNION})


class Flag(IntFlag):
    DEFINED = 1
    GENERATED = 2
    TEST = 4
    PUBLIC = 8
    EXPORTED = 16
    ENTRY = 32
    ALLOW_DEAD = 64
    FOREIGN = 128
    REQUIRED = 256
    TEST_CASE = 512  # has a name to the test harness
    ASYNC_BODY = 1024
    ASSERTS = 2048  # its MIR checks a bound, an overflow or a divisor
    MARKER = 4096  # a field that is there only for its type
    IGNORED = 1 << 19  # a test under #[ignore]
    ASM = 1 << 20  # its MIR has inline assembly
    LIBRARY = 1 << 21  # defined in a dependency that was dumped; DEFINED is for the workspace
    READ = DEFINED | LIBRARY
    WRITTEN = 1 << 22  # has a place and no definition: cfg removed it, or it is a bad attribute
    PLACED = READ | WRITTEN
    UNREACHED = 1 << 23  # of a dependency: its body is not read, as the workspace cannot reach it


_INT, _RANGE = np.int32, (np.int32, (4,))
NODE = np.dtype(
    [
        ("key", np.uint64),  # a hash of the moniker
        ("shape", np.uint64),  # a hash of its body's fingerprint
        ("code", np.uint64),  # and of its exact hash
        ("blocks", _INT),
        ("parent", _INT),
        ("implements", _INT),
        ("unit", _INT),
        ("row", _INT),  # in that unit's strings
        ("text", _INT),
        ("range", *_RANGE),
        ("name", *_RANGE),
        ("flags", _INT),
        ("kind", np.int16),
    ]
)
_SITE = [("source", _INT), ("target", _INT), ("unit", _INT), ("text", _INT), ("range", *_RANGE)]
SITE = np.dtype(
    [
        *_SITE,
        ("obligation", _INT),
        ("kind", np.int8),
        ("how", np.int8),
        ("named", np.bool_),
        ("in_macro", np.bool_),
        ("generated", np.bool_),
        ("borrow", np.int8),
    ]
)
HANDED = np.dtype([*_SITE, ("handed", _INT)])  # a call, and one closure or function among its arguments
PLACE = np.dtype([("source", _INT), ("unit", _INT), ("text", _INT), ("range", *_RANGE), ("template", _INT)])
RELATION = np.dtype([("source", _INT), ("target", _INT), ("unit", _INT), ("kind", _INT)])
STRINGS = ("id", "name", "path", "label", "test_name", "gate", "unmet", "stands_for", "made_by", "inputs")


class Obligations(NamedTuple):
    """Those of one unit. Their texts are long, alike and seldom needed, so they stay compressed."""

    keys: NDArray[np.uint64]  # a hash of each text
    compressed: bytes  # an Arrow stream

    @classmethod
    def of(cls, texts: pa.StringArray) -> "Obligations":
        sink, batch = pa.BufferOutputStream(), pa.record_batch({"text": texts})
        options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
        with pa.ipc.new_stream(sink, batch.schema, options=options) as stream:
            stream.write_batch(batch)
        return cls(keys_of(texts), sink.getvalue().to_pybytes())

    def texts(self) -> pa.StringArray:
        options = pa.ipc.IpcReadOptions(use_threads=False)
        return pa.ipc.open_stream(self.compressed, options=options).read_next_batch()[0]

    def among(self, keys: NDArray[np.uint64]) -> Iterable[tuple[int, str]]:
        rows = np.flatnonzero(np.isin(self.keys, keys))
        return zip(self.keys[rows].tolist(), self.texts().take(rows).to_pylist(), strict=True) if len(rows) else ()


@dataclass(frozen=True, eq=False)
class Unit:
    stats: Stats | None  # None for the outside functions that only dispatch names
    strings: dict[str, pa.StringArray]
    name_keys: NDArray[np.uint64]  # three rows: hashes of each label, each path, and each path's last two names
    obligations: Obligations
    unknown_edges: dict[str, int] = field(default_factory=dict)
    lazy: dict[str, Any] = field(default_factory=dict)  # what is read on demand, and outlives a snapshot


@dataclass(frozen=True, eq=False)
class Facts:
    units: tuple[Unit, ...]
    texts: tuple[tuple[str, str], ...]  # file and revision
    obligations: NDArray[np.uint64]  # hashes; the units have the texts
    nodes: Rows
    sites: Rows
    handed: Rows
    places: Rows  # the names of definitions, and their templates
    relations: Rows  # the edges that have no site


def key_of(moniker: str) -> int:
    return xxh3_64_intdigest(moniker.encode(errors="replace"))


def keys_of(monikers: pa.StringArray) -> NDArray[np.uint64]:
    return np.fromiter(map(xxh3_64_intdigest, monikers.cast(pa.binary()).to_pylist()), np.uint64, len(monikers))
