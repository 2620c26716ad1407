"""What dispatch answers. Obligations are numbered as in `obligations`, and monikers by their place in `targets`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mimir_graph.room.index import Ints, Mask
from mimir_wrapper.facts.build import stamps_of
from mimir_wrapper.facts.kinds import Via
from mimir_wrapper.facts.stats import LIBRARY_DIR, Stats

VIAS = tuple(Via)  # a `via` array holds indices into this
OPEN_ROOT, HANDED_ANYTHING = range(2)  # the first two goals
NO_ROOT, POSSIBLE_ROOT, EVIDENCED_ROOT = range(3)
_NONE = np.empty(0, np.int32)


class Cancelled(Exception):
    """The facts that dispatch was working on are out of date."""


class Links(NamedTuple):
    obligation: Ints = _NONE
    to: Ints = _NONE
    via: Ints = _NONE


class Outside(NamedTuple):
    """A target that is not in the workspace, and may have no stub."""

    name: str
    path: str
    label: str


class Goals(NamedTuple):
    """What lies between sites and the instances that they run. Each column has -1 where it does not apply."""

    runs: Ints = np.full(2, -1, np.int32)  # the target that the goal is
    instance: Ints = np.full(2, -1, np.int32)  # ... and in which instance
    linked: Ints = np.full(2, -1, np.int32)  # the item that a root must link, for a guard of that kind
    widened: Ints = np.full(2, -1, np.int32)  # the function whose arguments were lost on the way here


class GoalEdges(NamedTuple):
    source: Ints = _NONE
    target: Ints = _NONE
    via: Ints = _NONE  # `library` or `drop`, where the edge begins that
    possible: Mask = np.empty(0, np.bool_)
    guard: Ints = _NONE  # a goal that the root must reach too


class Uses(NamedTuple):
    """The goals of each obligation: in each instance of its function, or with instance -1 in all."""

    obligation: Ints = _NONE
    instance: Ints = _NONE
    goal: Ints = _NONE
    via: Ints = _NONE
    possible: Mask = np.empty(0, np.bool_)


class Instances(NamedTuple):
    function: Ints = _NONE
    as_root: Ints = _NONE  # how it counts when its function is the root
    handed: Ints = _NONE  # the goal for what it is handed then


class Handed(NamedTuple):
    """The goal for what a function that is not generic is handed, or for what a static holds."""

    item: Ints = _NONE
    goal: Ints = _NONE
    is_thread_local: Mask = np.empty(0, np.bool_)


@dataclass(frozen=True, eq=False)
class Dispatched:
    obligations: NDArray[np.uint64] = field(default_factory=lambda: np.empty(0, np.uint64))  # hashes of their texts
    targets: list[str] = field(default_factory=list)
    outside: dict[str, Outside] = field(default_factory=dict)
    evidenced: Links = field(default_factory=Links)  # `to` is a target; each (obligation, target) pair stands once
    # Thousands of sites share "every impl of Debug", so possible links go through shared pools of targets.
    # A pool may hold targets that are evidenced too: the evidenced link wins.
    possible: Links = field(default_factory=Links)  # `to` is a pool
    pools: Links = field(default_factory=Links)  # `obligation` is a pool here, and `to` a target
    goals: Goals = field(default_factory=Goals)
    edges: GoalEdges = field(default_factory=GoalEdges)
    uses: Uses = field(default_factory=Uses)
    instances: Instances = field(default_factory=Instances)
    handed: Handed = field(default_factory=Handed)
    arguments: list[str] = field(default_factory=list)  # of each instance, as they are shown: `Disk, u8`
    widened: list[str] = field(default_factory=list)  # a line for each function that passed a limit

    def renumbered(self, obligations: NDArray[np.uint64]) -> "Dispatched":
        """For other obligations. Those that it has not seen lead nowhere."""
        if np.array_equal(obligations, self.obligations):
            return self
        _, old, new = np.intersect1d(self.obligations, obligations, return_indices=True)
        numbers = np.full(len(self.obligations), -1, np.int32)
        numbers[old] = new

        def moved(columns: Sequence[Any]) -> list[Any]:
            kept = numbers[columns[0]] >= 0
            return [numbers[columns[0][kept]], *(column[kept] for column in columns[1:])]

        links = Links(*moved(self.evidenced)), Links(*moved(self.possible))
        return replace(
            self, obligations=obligations, evidenced=links[0], possible=links[1], uses=Uses(*moved(self.uses))
        )


def declarations_of(dump: Path, units: Sequence[Stats]) -> list[object]:
    """All that dispatch takes from a dump, besides the obligations. Of a dumped dependency, that is its bodies too."""
    # An edited path dependency keeps its stem.
    libraries = stamps_of(sorted((dump / LIBRARY_DIR).glob("*.arrow")))
    return [libraries, *((u.stem, u.declarations, u.libraries, u.in_workspace or u.content) for u in units)]
