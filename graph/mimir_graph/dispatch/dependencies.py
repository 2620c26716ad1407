"""Which bodies of dependencies the workspace gets to. Only those are evidence of what types flow where."""

from collections.abc import Iterable

import numpy as np

from mimir_graph.facts import EDGE, HOW, Facts, Flag, key_of
from mimir_graph.room.index import Index, Ints, distinct, marked
from mimir_wrapper.facts.kinds import EdgeKind, Via


class Bodies:
    """It remembers which it has entered, so each analysis needs a new one."""

    def __init__(self, facts: Facts) -> None:
        sites = facts.sites
        self._keys, self._obligations = facts.nodes["key"], sites["obligation"]
        calls = (sites["kind"] == EDGE[EdgeKind.CALLS]) | (sites["kind"] == EDGE[EdgeKind.REFERS_FN])
        late = (sites["how"] == HOW[Via.DYN]) | (sites["how"] == HOW[Via.GENERIC])
        self._targets = np.where(calls & ~late, sites["target"], -1)
        self._sites = Index(sites["source"], len(facts.nodes))
        self._entered = np.append(np.zeros(len(facts.nodes), np.bool_), True)
        own = facts.nodes["flags"] & Flag.DEFINED.value > 0
        self.own = marked(self._obligations[own[sites["source"]]], len(facts.obligations) + 1)[
            :-1
        ]  # the workspace's obligations
        self.first = self._walk(np.flatnonzero(own))  # those, and the obligations of what it names

    def enter(self, monikers: Iterable[str]) -> list[int]:
        """The obligations in these bodies and in all that they name, but for the bodies that were entered before."""
        keys = np.fromiter(map(key_of, monikers), np.uint64)
        nodes = self._keys.searchsorted(keys)
        return self._walk(nodes[self._keys.take(nodes, mode="clip") == keys])

    def _walk(self, nodes: Ints) -> list[int]:
        found = [np.empty(0, np.int32)]
        while len(nodes := distinct(nodes[~self._entered[nodes]])):
            self._entered[nodes] = True
            sites = self._sites.gather(nodes)[1]
            found.append(self._obligations[sites])
            nodes = self._targets[sites]
        obligations = distinct(np.concatenate(found))
        return list(obligations[obligations >= 0].tolist())
