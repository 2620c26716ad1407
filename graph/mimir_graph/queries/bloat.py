"""What each function takes up in a linked artifact, and which side knows of it: the source, the binary, or both.

A function's size is that of its own symbols, its closures and its shims. Code that was inlined counts for the function
that it was inlined into.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow.compute as pc

from mimir_graph.errors import BadQuestion
from mimir_graph.facts import Flag
from mimir_graph.queries.support.lookup import by_moniker
from mimir_graph.results import Symbol
from mimir_graph.snapshot import Snapshot, per_snapshot
from mimir_wrapper.facts.binary import Role, read_table
from mimir_wrapper.facts.build import BUILD_DIR, PRODUCTS, Artifact
from mimir_wrapper.facts.files import BadFactFile
from mimir_wrapper.facts.kinds import NodeKind


class Provenance(StrEnum):
    BOTH = "both"
    SOURCE_ONLY = "source_only"
    BINARY_ONLY = "binary_only"


class Code(msgspec.Struct, frozen=True):
    """A row of an artifact's symbols table."""

    id: str
    kind: NodeKind
    symbol: str
    name: str
    origin: str | None
    address: int | None
    size: int
    targets: list[str]
    function: str | None
    role: Role | None
    generic: bool | None


class Cost(NamedTuple):
    symbol: Symbol
    provenance: Provenance
    code: tuple[Code, ...] = ()  # the largest first

    @property
    def size(self) -> int:
        return size_of(self.code)

    @property
    def instances(self) -> int:
        """Where all of its bodies were inlined, as those of an async function are, its closures tell."""
        closures = Counter(code.targets[0] for code in self.code if code.role == Role.CLOSURE)
        bodies = sum(code.role in (Role.BODY, Role.DROP, None) for code in self.code)
        return bodies or max(closures.values(), default=0)

    @property
    def generic(self) -> bool:
        return any(code.generic for code in self.code)


def size_of(codes: Iterable[Code]) -> int:
    """Symbols with one address are one piece of code."""
    return sum({code.address: code.size for code in codes}.values())


def cost(snapshot: Snapshot, artifact: Artifact, symbols: tuple[Symbol, ...]) -> Cost:
    """Of all `symbols` together, which share one place."""
    owned = _by_function(snapshot, artifact)
    codes = sorted((code for symbol in symbols for code in owned.get(symbol.id, ())), key=_largest)
    return Cost(symbols[0], Provenance.BOTH if codes else Provenance.SOURCE_ONLY, tuple(codes))


def linked(snapshot: Snapshot, artifact: Artifact) -> list[Cost]:
    """The workspace's functions, and its types that have drop glue, the largest first."""
    symbols = filter(None, (by_moniker(snapshot, key) for key in _by_function(snapshot, artifact)))
    costs = (cost(snapshot, artifact, (symbol,)) for symbol in symbols if not _is_foreign(snapshot, symbol))
    return sorted(costs, key=lambda each: (-each.size, each.symbol.id))


def source_only(snapshot: Snapshot, artifact: Artifact) -> list[Cost]:
    """The functions with a body that have no code of their own there."""
    wanted = snapshot.functions & (snapshot.nodes["blocks"] > 0)
    nodes = np.flatnonzero(wanted & ~snapshot.has(Flag.TEST) if artifact.kind in PRODUCTS else wanted)
    symbols, owned = snapshot.symbols(nodes[snapshot.in_reading_order(nodes)]), _by_function(snapshot, artifact)
    return [Cost(symbol, Provenance.SOURCE_ONLY) for symbol in symbols if symbol.id not in owned]


def binary_only(snapshot: Snapshot, artifact: Artifact) -> list[Cost]:
    """The code that no node accounts for: the workspace's first, and then the largest."""
    codes = sorted(_codes(snapshot, artifact, NodeKind.UNMATCHED), key=lambda c: (c.origin != "local", *_largest(c)))
    return [_nameless(code) for code in codes]


def imports(snapshot: Snapshot, artifact: Artifact) -> list[Cost]:
    """Those that the workspace declares come first, as their declarations."""
    costs = []
    for code in _codes(snapshot, artifact, NodeKind.FFI_IMPORT):
        declared = filter(None, (by_moniker(snapshot, key) for key in code.targets))
        costs += [Cost(symbol, Provenance.BOTH, (code,)) for symbol in declared] or [_nameless(code)]
    return sorted(costs, key=lambda each: each.symbol.outside)


@per_snapshot
def _by_function(snapshot: Snapshot, artifact: Artifact) -> dict[str, list[Code]]:
    owned = defaultdict(list)
    for code in _codes(snapshot, artifact, NodeKind.MONO_INSTANCE) + _codes(snapshot, artifact, NodeKind.FFI_IMPORT):
        for key in [code.function] if code.function else code.targets:
            owned[key].append(code)
    return dict(owned)


def _codes(snapshot: Snapshot, artifact: Artifact, kind: NodeKind) -> list[Code]:
    try:
        table = read_table(snapshot.dump / BUILD_DIR, artifact)
    except BadFactFile as error:
        raise BadQuestion(f"{error}; `mimir index --build` writes it again.") from error
    return msgspec.convert(table.filter(pc.equal(table["kind"], kind.value)).to_pylist(), list[Code])


def _nameless(code: Code) -> Cost:
    symbol = Symbol(code.id, code.kind, code.symbol, code.name, code.name, None, None, False, False)
    return Cost(symbol, Provenance.BINARY_ONLY, (code,))


def _is_foreign(snapshot: Snapshot, symbol: Symbol) -> bool:
    return bool(snapshot.flags[snapshot.node(symbol.id)] & Flag.FOREIGN.value)


def _largest(code: Code) -> tuple[int, str]:
    return -code.size, code.name
