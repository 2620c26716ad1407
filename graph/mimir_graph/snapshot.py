"""The whole workspace at one moment. Nothing in it changes; indexes are built when first needed.

Nodes are numbers inside the graph, and valid in one snapshot only. They leave it as a `Symbol`.
"""

import copy
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mimir_graph.call_graph import CallGraph, build_call_graph
from mimir_graph.derived import Derived, kept
from mimir_graph.dispatch.result import Dispatched
from mimir_graph.errors import BadQuestion
from mimir_graph.facts import KIND, NODE_KINDS, UNKNOWN, Facts, Flag, key_of
from mimir_graph.results import Span, Symbol
from mimir_graph.room.index import Index, Ints, Mask
from mimir_graph.unmet_cfg import not_compiled
from mimir_wrapper.facts.build import Build
from mimir_wrapper.facts.files import BadFactFile
from mimir_wrapper.facts.kinds import FUNCTIONS, NodeKind
from mimir_wrapper.facts.left_out import LeftOut
from mimir_wrapper.facts.stats import Stats

per_snapshot = kept


class Snapshot:
    def __init__(
        self,
        generation: int,
        dump: Path,
        facts: Facts,
        dispatched: Dispatched,
        target_keys: NDArray[np.uint64],
        bad: Mapping[str, BadFactFile],
        left_out: tuple[LeftOut, ...],
        *,
        is_dispatched: bool = True,
    ) -> None:
        self.generation, self.dump, self.facts, self.bad = generation, dump, facts, bad
        self.left_out = left_out
        self.unread: dict[Path, BadFactFile] = {}  # the files that a question needed later, and could not read
        self.units = tuple(unit.stats for unit in facts.units if unit.stats)  # a node's `unit` is its place here
        self.members = tuple(stats for stats in self.units if stats.in_workspace)
        self.unknown_edges = dict(sum((Counter(unit.unknown_edges) for unit in facts.units), Counter[str]()))
        self.nodes, self.sites, self.size = facts.nodes, facts.sites, len(facts.nodes)
        self.kinds: Ints = facts.nodes["kind"].copy()
        self.flags: Ints = facts.nodes["flags"].copy()
        self.derived = Derived()
        self._keys = facts.nodes["key"].copy()
        self.dispatched, self._target_keys = dispatched, target_keys
        self.is_dispatched = is_dispatched  # or else `dispatched` is an earlier result, as far as that still applies
        self._symbols: dict[int, Symbol] = {}
        self.build: Build | None = None  # of exactly these units

    def built(self, build: Build | None) -> "Snapshot":
        """The same facts, with the artifacts that were linked from them."""
        sibling = copy.copy(self)
        sibling.build = build
        return sibling

    @contextmanager
    def reading(self) -> Iterator[None]:
        """For a file that is read on demand. A failure ends the block, and every answer then tells of it."""
        try:
            yield
        except BadFactFile as error:
            self.unread[error.path] = BadFactFile(error.path, error.reason)  # without the traceback, which holds us

    def revisions(self, file: str) -> tuple[str, ...]:
        """The texts of `file` that facts refer to, newest first."""
        return tuple(self._revisions.get(file, ()))

    def warm(self) -> None:
        """Builds what the common queries need, so that none of them waits."""
        _ = self.call_graph.leaving, self.call_graph.entering, self.owners, self.children, self.implementers
        _ = self.sites_by_target, self.sites_by_text, self.places_by_text

    def symbol(self, node: int) -> Symbol:
        if (symbol := self._symbols.get(node)) is None:
            record = self.nodes[node]
            *_, unit, row, text, whole, name, flags, kind = record.item()
            strings = self.facts.units[unit].strings
            placed = flags & Flag.PLACED.value and text >= 0
            symbol = self._symbols[node] = Symbol(
                strings["id"][row].as_py(),
                NODE_KINDS[kind],
                strings["name"][row].as_py() or "",
                strings["path"][row].as_py() or "",
                strings["label"][row].as_py() or "",
                self.span(text, whole.tolist()) if placed else None,
                self.span(text, name.tolist()) if placed else None,
                bool(placed and flags & Flag.TEST.value),
                bool(flags & Flag.GENERATED.value),
                bool(flags & Flag.LIBRARY.value),
                (flags & Flag.WRITTEN.value and strings["unmet"][row].as_py()) or "",
                bool(flags & Flag.IGNORED.value),
            )
        return symbol

    def symbols(self, nodes: Ints) -> tuple[Symbol, ...]:
        return tuple(map(self.symbol, nodes.tolist()))

    def span(self, text: int, bounds: Iterable[int]) -> Span:
        return Span._make((*self.facts.texts[text], *bounds))

    def node(self, moniker: str) -> int | None:
        key = np.uint64(key_of(moniker))
        node = int(self._keys.searchsorted(key))
        return node if node < self.size and self._keys[node] == key and self.kinds[node] != UNKNOWN else None

    def nodes_by_key(self, keys: NDArray[np.uint64]) -> Ints:
        """-1 for a key that no node has."""
        if not self.size:
            return np.full(len(keys), -1)
        nodes = np.minimum(self._keys.searchsorted(keys), self.size - 1)
        return np.where((self._keys[nodes] == keys) & (self.kinds[nodes] != UNKNOWN), nodes, -1)

    def subjects(self, symbols: Iterable[Symbol], kinds: frozenset[NodeKind], wanted: str) -> Ints:
        """The nodes of those symbols that are of `kinds`. If all are of others, the question was wrong."""
        symbols = list(symbols)
        fitting = [symbol for symbol in symbols if symbol.kind in kinds]
        if symbols and not fitting:
            if symbols[0].unmet:
                raise BadQuestion(f"{symbols[0].path} is {not_compiled(symbols[0].unmet)}.")
            kind = symbols[0].kind.replace("_", " ")
            raise BadQuestion(f"This question is about {wanted}, not the {kind} {symbols[0].path}.")
        nodes = {self.node(symbol.id) for symbol in fitting}
        return np.array(sorted(node for node in nodes if node is not None), np.int64)

    def has(self, flags: Flag) -> Mask:
        """The nodes with any of `flags`."""
        return self.flags & flags.value > 0

    def of_kind(self, *kinds: NodeKind) -> Mask:
        table = np.zeros(len(NODE_KINDS) + 1, np.bool_)
        table[[KIND[kind] for kind in kinds]] = True
        return table[self.kinds]

    def in_reading_order(self, nodes: Ints, *first: NDArray[Any]) -> Ints:
        """The order of `nodes` by the keys `first`, then the workspace's code, its tests and the outside, by place."""
        rows = self.nodes.take(nodes)
        tier = np.where(rows["flags"] & Flag.DEFINED.value, rows["flags"] & Flag.TEST.value > 0, 2)
        return np.lexsort((nodes, rows["name"][:, 1], rows["name"][:, 0], rows["text"], tier, *reversed(first)))

    def strings(self, column: str) -> pa.ChunkedArray:
        """A column of every unit's rows, for searching. `nodes_where` turns a mask over it into nodes."""
        return pa.chunked_array([unit.strings[column] for unit in self.facts.units], pa.string())

    def column(self, name: str, nodes: Ints) -> list[str]:
        """One string of many nodes, without making their symbols."""
        rows = self.nodes[["unit", "row"]][nodes].tolist()
        return [self.facts.units[unit].strings[name][row].as_py() or "" for unit, row in rows]

    def nodes_where(self, found: pa.ChunkedArray) -> Ints:
        return np.flatnonzero(self.of_nodes(found, False))

    def of_nodes(self, values: pa.ChunkedArray, missing: int) -> NDArray[Any]:
        """From a value for each row of `strings`, one for each node."""
        return np.append(values.fill_null(missing).to_numpy(), missing).take(self._string_rows)

    def text(self, file: str, revision: str) -> int | None:
        return self._text_numbers.get((file, revision))

    @cached_property
    def call_graph(self) -> CallGraph:
        return build_call_graph(self.facts, self.dispatched, self.dispatch_targets)

    @cached_property
    def dispatch_targets(self) -> Ints:
        """The node of each, or -1."""
        return self.nodes_by_key(self._target_keys)

    @cached_property
    def functions(self) -> Mask:
        """The named functions of the workspace."""
        return self.of_kind(*FUNCTIONS) & self.has(Flag.DEFINED)

    @cached_property
    def owners(self) -> Ints:
        """For a closure, the named item around it; for anything else, itself."""
        inside = self.of_kind(NodeKind.CLOSURE) & self.has(Flag.READ) & (self.nodes["parent"] >= 0)
        owners = np.where(inside, self.nodes["parent"], np.arange(self.size, dtype=np.int32))
        for _ in range(self.size.bit_length()):
            if not inside[owners].any():
                break
            owners = owners[owners]
        return owners

    @cached_property
    def children(self) -> Index:
        return Index(np.where(self.kinds == UNKNOWN, -1, self.nodes["parent"]), self.size)

    @cached_property
    def implementers(self) -> Index:
        return Index(np.where(self.kinds == UNKNOWN, -1, self.nodes["implements"]), self.size)

    @cached_property
    def sites_by_target(self) -> Index:
        return Index(self.sites["target"], self.size)

    @cached_property
    def sites_by_source(self) -> Index:
        return Index(self.sites["source"], self.size)

    @cached_property
    def sites_by_text(self) -> Index:
        return Index(self.sites["text"], len(self.facts.texts))

    @cached_property
    def places_by_text(self) -> Index:
        return Index(self.facts.places["text"], len(self.facts.texts))

    @cached_property
    def _text_numbers(self) -> dict[tuple[str, str], int]:
        return {text: number for number, text in enumerate(self.facts.texts)}

    @cached_property
    def _revisions(self) -> dict[str, dict[str, None]]:
        revisions: dict[str, dict[str, None]] = {}
        for stats in sorted(self.members, key=lambda stats: -stats.compiled_ns):
            for file, revision in stats.sources.items():
                revisions.setdefault(file, {})[revision] = None
        return revisions

    @cached_property
    def _string_rows(self) -> Ints:
        offsets = np.cumsum([0, *(len(unit.strings["id"]) for unit in self.facts.units)])
        return np.where(self.kinds == UNKNOWN, -1, offsets[self.nodes["unit"]] + self.nodes["row"])


def target_of(stats: Stats) -> tuple[str, str, str, str]:
    """What sibling units have in common."""
    return stats.package, stats.version, stats.kind, stats.crate


def features_of(stats: Stats) -> list[str]:
    return sorted(cfg.split('"')[1] for cfg in stats.cfg if cfg.startswith('feature="'))
