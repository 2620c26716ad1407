"""One side of a comparison: a snapshot's bodies, calls and writes, by stable moniker."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mimir_graph.facts import CALLERS, HOWS, Flag
from mimir_graph.history.calls import all_calls
from mimir_graph.history.portable import unit_label
from mimir_graph.links import Links
from mimir_graph.load.unit import read_rows
from mimir_graph.queries.fields import writing_sites
from mimir_graph.queries.support.routes import links_of_sites
from mimir_graph.results import Span, Symbol
from mimir_graph.room.index import Mask, least_by_key, pairs
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts.kinds import NodeKind
from mimir_wrapper.facts.stats import Stats

Hashes = dict[str, set[str]]  # the exact hashes of one body, by unit


class Use(NamedTuple):
    """A call or a write, at its first site."""

    source: Symbol
    target: Symbol
    how: str  # a Via or an Access
    span: Span | None


class Side:
    def __init__(self, snapshot: Snapshot, compared: Callable[[Stats], bool]) -> None:
        """What the units that are not `compared` define is left out, as are calls and writes of it."""
        self.snapshot = snapshot
        self._units = [stats for stats in snapshot.members if compared(stats)]
        chosen = np.array([unit.stats is not None and compared(unit.stats) for unit in snapshot.facts.units])
        self.compared: Mask = snapshot.has(Flag.DEFINED) & chosen[snapshot.nodes["unit"]]
        self.bodies = snapshot.of_kind(*CALLERS - {NodeKind.CLOSURE}) & self.compared
        described = np.flatnonzero(snapshot.of_kind(*CALLERS, NodeKind.FIELD))
        self.keys = dict(zip(described.tolist(), map(moniker.stable, snapshot.column("id", described)), strict=True))
        self.nodes = {self.keys[node]: node for node in np.flatnonzero(self.bodies).tolist()}

    @cached_property
    def hashes(self) -> dict[str, Hashes]:
        found: dict[str, Hashes] = defaultdict(lambda: defaultdict(set))
        for stats in self._units:
            rows = read_rows(self.snapshot.dump, stats.stem, "nodes").select(["parent", "exact"]).drop_null()
            for parent, exact in zip(*rows.to_pydict().values(), strict=True):
                if (node := self.snapshot.node(parent)) is not None:  # a thread-local's initialiser is a closure
                    found[self._owner_key(node)][unit_label(stats)].add(exact)
        return {key: found[key] for key in self.nodes if key in found}

    @cached_property
    def calls(self) -> dict[tuple[str, str], tuple[int, ...]]:
        return self._by_ends(all_calls(self.snapshot, self.bodies))

    @cached_property
    def writes(self) -> dict[tuple[str, str], tuple[int, ...]]:
        sites = writing_sites(self.snapshot, np.flatnonzero(self.snapshot.of_kind(NodeKind.FIELD)))
        links = links_of_sites(self.snapshot, sites)
        return self._by_ends(links.only(self.bodies[self.snapshot.owners[links.body]]))

    def rename(self, keys: Mapping[str, str]) -> None:
        """Gives moved functions the keys that they have on the other side. Do it before asking for calls or writes."""
        for old, new in keys.items():
            node = self.nodes[new] = self.nodes.pop(old)
            self.keys[node] = new

    def key(self, symbol: Symbol) -> str | None:
        node = self.snapshot.node(symbol.id)
        return None if node is None else self.keys.get(node)

    def symbol(self, key: str) -> Symbol:
        return self.snapshot.symbol(self.nodes[key])

    def use(self, link: tuple[int, ...]) -> Use:
        (source, target, site, how), snapshot = link, self.snapshot
        text = snapshot.sites["text"].item(site)
        span = snapshot.span(text, snapshot.sites["range"][site].tolist()) if text >= 0 else None
        return Use(snapshot.symbol(source), snapshot.symbol(target), HOWS[how], span)

    def _owner_key(self, node: int) -> str:
        return moniker.stable(self.snapshot.symbol(self.snapshot.owners.item(node)).id)

    def _by_ends(self, links: Links) -> dict[tuple[str, str], tuple[int, ...]]:
        """Closures count as the functions around them, as their numbers change when one is added."""
        source, target = self.snapshot.owners[links.body], self.snapshot.owners[links.target]
        first = least_by_key(pairs(source, target), self.snapshot.sites["range"][links.site, 0])[0]
        rows = zip(*(column[first].tolist() for column in (source, target, links.site, links.via)), strict=True)
        return {(self.keys[row[0]], self.keys[row[1]]): row for row in rows if row[1] in self.keys}


def differs(before: Hashes, after: Hashes) -> bool:
    """A library is compared with the library, and its test harness with the harness."""
    if shared := before.keys() & after.keys():
        return any(before[unit] != after[unit] for unit in shared)
    return set().union(*before.values()) != set().union(*after.values())
