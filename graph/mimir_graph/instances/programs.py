"""Which code is linked with which.

Code falls into *parts*: the items of one cargo target, and apart from those, its items that exist only in tests. A
program links the parts of its own target, and the first part of each library that it depends on.
"""

from typing import NamedTuple

import numpy as np

from mimir_graph.facts import Flag
from mimir_graph.room.index import Ints
from mimir_graph.snapshot import Snapshot, target_of
from mimir_wrapper.traversal import reachable

_ONLY_TESTS = ("test", "bench")


class Parts(NamedTuple):
    total: int
    of_node: Ints  # -1 outside the workspace
    tests_of_unit: Ints  # the part that holds the test code of a unit's target
    own: list[tuple[int, int]]  # a part, and one that its own program links
    shared: list[tuple[int, int]]  # a part, and one that is linked by any program that links it


def parts_of(snapshot: Snapshot) -> Parts:
    targets = {target: 2 * number for number, target in enumerate(dict.fromkeys(map(target_of, snapshot.members)))}
    first = {stats.stem: targets[target_of(stats)] for stats in snapshot.members}
    needs = {stats.stem: [stem for stem in stats.dependencies if stem in first] for stats in snapshot.members}
    own, shared = set(), set()
    for stats in snapshot.members:
        top = first[stats.stem] + (stats.harness or stats.kind in _ONLY_TESTS)
        linked = {top, *(first[stem] for stem in reachable([stats.stem], needs.__getitem__))}
        own |= {(top, part) for part in linked}
        shared |= {(part, other) for part in linked for other in linked}
    of_unit = np.array([*(first.get(stats.stem, -1) for stats in snapshot.units), -1], np.int32)
    of_node = np.where(snapshot.has(Flag.DEFINED), of_unit[snapshot.nodes["unit"]] + snapshot.has(Flag.TEST), -1)
    return Parts(2 * len(targets), of_node, of_unit + 1, sorted(own), sorted(shared))
