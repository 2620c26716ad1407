"""Names in code that was not compiled or not understood, and that could therefore be using an item."""

import re
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

import numpy as np

from mimir_graph.room.index import Ints, Mask
from mimir_graph.snapshot import Snapshot, per_snapshot, target_of
from mimir_wrapper.facts.files import read_source
from mimir_wrapper.facts.stats import Stats
from mimir_wrapper.traversal import reachable

_FENCE = re.compile(r"^[ \t]*(?://[/!]|\*)?[ \t]*```", re.MULTILINE)
_WORD = re.compile(r"\w+")


def mentioned(snapshot: Snapshot, nodes: Ints) -> Mask:
    """Which nodes have their name in such code or in a doc example, in their crate or one that may depend on it."""
    readers = _uncompiled(snapshot)
    found = [
        any(name.removeprefix("r#") in names for names in readers[target_of(snapshot.units[unit])])
        for unit, name in zip(snapshot.nodes["unit"][nodes].tolist(), snapshot.column("name", nodes), strict=True)
    ]
    return np.array(found, np.bool_)


@per_snapshot
def _uncompiled(snapshot: Snapshot) -> dict[tuple[str, ...], list[frozenset[str]]]:
    """For each target, the uncompiled names of every target that can use it."""
    siblings: dict[tuple[str, ...], list[Stats]] = defaultdict(list)
    for stats in snapshot.units:
        if stats.in_workspace or stats.dependencies:  # a dependency can use a member too
            siblings[target_of(stats)].append(stats)
    by_stem = {stats.stem: stats for stats in snapshot.units}
    left_out = frozenset(name for each in snapshot.left_out for name in each.names)
    readers: dict[tuple[str, ...], list[frozenset[str]]] = {target_of(stats): [left_out] for stats in snapshot.units}
    for units in siblings.values():
        names = frozenset().union(*(_disabled(units, file) for file in {file for s in units for file in s.disabled}))
        lost = (line for stats in units for line in (*stats.unresolved_callees, *stats.unparsed_lines))
        names = names.union(*map(_WORD.findall, lost))
        names |= {path.rpartition("::")[2] for stats in units for path in stats.unresolved_paths}
        if units[0].kind in ("lib", "proc-macro"):
            names = names.union(*(_examples(snapshot, revision) for revision in units[0].sources.values()))
        used = reachable((stats.stem for stats in units), lambda stem: by_stem.keys() & by_stem[stem].dependencies)
        for target in {target_of(by_stem[stem]) for stem in used}:
            readers[target].append(names)
    return readers


def _disabled(siblings: list[Stats], file: str) -> set[str]:
    """What only one sibling leaves out, the other has compiled."""
    return set.intersection(*(set(stats.disabled.get(file, "").split()) for stats in siblings if file in stats.sources))


def _examples(snapshot: Snapshot, revision: str) -> frozenset[str]:
    with snapshot.reading():
        return _in_examples(snapshot.dump, revision)
    return frozenset()


@lru_cache(maxsize=8192)
def _in_examples(dump: Path, revision: str) -> frozenset[str]:
    return frozenset(_WORD.findall(" ".join(_FENCE.split(read_source(dump, revision))[1::2])))
