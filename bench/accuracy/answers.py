"""Mímir's side of the comparison, read from a snapshot of the graph."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench.accuracy.identify import Node
from mimir_graph.facts import EDGE, HOW, VIAS, Flag
from mimir_graph.links import links_from_bodies
from mimir_graph.load.loader import Loader
from mimir_graph.queries.reach import reach
from mimir_graph.results import Direction, Span, Symbol
from mimir_wrapper.facts.kinds import EdgeKind, Via
from mimir_wrapper.facts.stats import Stats


class Link(NamedTuple):
    site: Span
    target: Symbol
    via: Via
    evidenced: bool


class Breadth(NamedTuple):
    """The workspace's methods that one dyn or generic site is said to run, and those that implement its method."""

    evidenced: int
    with_possible: int
    every_impl: int


class Answers:
    def __init__(self, dump: Path, units: Sequence[Stats]) -> None:
        self._snapshot = Loader().load(dump, [unit.stem for unit in units])
        self._links_of = cache(self._read_links)

    def links(self, bodies: Iterable[Node]) -> list[Link]:
        """From these bodies themselves, not from the closures in them."""
        return [link for body in bodies for link in self._links_of(body.id)]

    def reached(self, entries: Sequence[Node], *, possible: bool) -> set[str]:
        starts = [self._snapshot.symbol(self._node(entry.id)) for entry in entries]
        answer = reach(self._snapshot, starts, Direction.FORWARD, possible=possible)
        assert answer.total == len(answer.items)
        return {entry.id for entry in entries} | {item.symbol.id for item in answer.items}

    def breadths(self) -> list[Breadth]:
        """Of each dyn or generic call of a method that has an impl or a default body in the workspace."""
        snapshot, sites = self._snapshot, self._snapshot.sites
        dynamic = np.isin(sites["how"], (HOW[Via.DYN], HOW[Via.GENERIC])) & (sites["kind"] == EDGE[EdgeKind.CALLS])
        dynamic &= sites["target"] >= 0
        links = links_from_bodies(snapshot, np.unique(sites["source"][dynamic]))
        links = links.only(dynamic[links.site])
        defined = snapshot.has(Flag.DEFINED)
        found = []
        for site in np.flatnonzero(dynamic):
            method = sites["target"][site]
            impls = defined & (snapshot.nodes["implements"] == method)
            impls[method] = defined[method] and snapshot.nodes["blocks"][method] > 0
            if impls.any():
                here = links.only((links.site == site) & impls[links.target])
                counts = (len(np.unique(targets)) for targets in (here.target[~here.possible], here.target))
                found.append(Breadth(next(counts), next(counts), int(impls.sum())))
        return found

    def _read_links(self, body: str) -> list[Link]:
        snapshot = self._snapshot
        links = links_from_bodies(snapshot, np.array([self._node(body)]))
        return [
            Link(snapshot.span(site["text"], site["range"].tolist()), snapshot.symbol(target), VIAS[via], not possible)
            for site, target, via, possible in zip(
                snapshot.sites[links.site], links.target.tolist(), links.via, links.possible, strict=True
            )
        ]

    def _node(self, moniker: str) -> int:
        node = self._snapshot.node(moniker)
        if node is None:
            raise RuntimeError(f"{moniker} is in the fact files, but not in the graph")
        return node
