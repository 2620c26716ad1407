"""Where the facts lack something, and what the code there may use.

A gap lies in one function, its *holder*, or somewhere in a unit. An unresolved name can mean only what has that name.
A missing body or an unparsed line can use anything.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mimir_graph.facts import CALLERS, Flag
from mimir_graph.room.index import Ints, Mask, distinct, marked
from mimir_graph.snapshot import Snapshot, per_snapshot, target_of
from mimir_wrapper.facts.stats import Stats


class GapKind(StrEnum):
    """The first four are the lists of a unit's stats."""

    UNRESOLVED_CALLEE = "unresolved_callees"
    UNRESOLVED_PATH = "unresolved_paths"
    MISSING_BODY = "missing_bodies"
    UNPARSED_LINE = "unparsed_lines"
    TESTS_LEFT_OUT = "tests_left_out"
    UNREACHED_BODY = "unreached_body"
    UNREACHED_USERS = "unreached_users"


class Gap(NamedTuple):
    kind: GapKind
    text: str  # the unresolved path, or the line of the stats
    where: str  # for people: the holder's path, or the crate
    holders: Ints  # all of the unit's bodies, if we do not know which
    targets: Ints | None  # None for anything

    def lies_in(self, nodes: Mask) -> bool:
        return bool(nodes[self.holders].any())

    def may_use(self, nodes: Mask) -> bool:
        return self.targets is None or bool(nodes[self.targets].any())


@per_snapshot
def all_gaps(snapshot: Snapshot) -> tuple[Gap, ...]:
    """A library and its test harness have most of theirs in common, and those stand once."""
    found: dict[tuple[object, ...], Gap] = {}
    for stats in snapshot.units:
        for kind, text, holder in _losses(stats):
            if (key := (target_of(stats), kind, text, holder)) not in found and (
                gap := _located(snapshot, stats, kind, text, holder)
            ):
                found[key] = gap
    return (*found.values(), *(_linked_but_unread(snapshot) if reads_on_demand(snapshot) else ()))


@per_snapshot
def reads_on_demand(snapshot: Snapshot) -> bool:
    return bool(snapshot.has(Flag.UNREACHED).any())


def unreached_bodies(snapshot: Snapshot, nodes: Ints) -> tuple[Gap, ...]:
    """For those of the nodes that are functions of a dependency, and have not been read."""
    found = nodes[snapshot.has(Flag.UNREACHED)[nodes]]
    paths = snapshot.column("path", found)
    return tuple(Gap(GapKind.UNREACHED_BODY, "", path, found[n : n + 1], None) for n, path in enumerate(paths))


def unreached_users(snapshot: Snapshot, nodes: Ints) -> tuple[Gap, ...]:
    """A body that has not been read can use any of the nodes that are not the workspace's."""
    outside = nodes[~snapshot.has(Flag.DEFINED)[nodes]]
    if not (len(outside) and reads_on_demand(snapshot)):
        return ()
    return (Gap(GapKind.UNREACHED_USERS, "", snapshot.symbol(outside.item(0)).path, outside[:0], outside),)


@per_snapshot
def tests_left_out(snapshot: Snapshot) -> tuple[Gap, ...]:
    hiding = [each for each in snapshot.left_out if each.hides_tests]
    named = _named(snapshot, [each.names for each in hiding]) if hiding else []
    return tuple(
        Gap(GapKind.TESTS_LEFT_OUT, each.reason, each.unit, np.empty(0, np.int64), targets)
        for each, targets in zip(hiding, named, strict=True)
    )


def _linked_but_unread(snapshot: Snapshot) -> tuple[Gap, ...]:
    """There are such bodies until a run has read those that a save has come to reach."""
    graph = snapshot.call_graph
    unread = marked(np.flatnonzero(snapshot.has(Flag.UNREACHED)), graph.size)
    return unreached_bodies(snapshot, distinct(graph.target[unread[graph.target] & ~unread[graph.source]]))


def _losses(stats: Stats) -> Iterator[tuple[GapKind, str, str]]:
    holders = defaultdict(list)
    for holder, lines in stats.gaps.items():
        for line in lines:
            holders[line].append(holder)
    for kind in list(GapKind)[:4]:
        for line in getattr(stats, kind):
            text = line.partition(" in ")[0] if kind == GapKind.UNRESOLVED_CALLEE else line
            yield from ((kind, text, holder) for holder in holders.get(line, [""]))


def _located(snapshot: Snapshot, stats: Stats, kind: GapKind, text: str, holder: str) -> Gap | None:
    targets = None
    if kind == GapKind.UNRESOLVED_CALLEE:
        named = _meant_by(snapshot, text.rpartition("::")[2])
        # With no function of that name, it is one that a `use` has renamed.
        targets = named if snapshot.of_kind(*CALLERS)[named].any() else None
    elif kind == GapKind.UNRESOLVED_PATH:
        first, last = text.partition("::")[0], text.rpartition("::")[2]
        targets = _meant_by(snapshot, last)
        if not len(targets) or not (first.startswith("<") or len(_meant_by(snapshot, first))):
            return None  # it leads out of the workspace, and dispatch takes unknown code to do all that it could
    if (node := snapshot.node(holder)) is not None:
        return Gap(kind, text, snapshot.symbol(node).path, np.array([node]), targets)
    return Gap(kind, text, stats.crate, _bodies_of(snapshot, target_of(stats)), targets)


@per_snapshot
def _meant_by(snapshot: Snapshot, name: str) -> Ints:
    """What has that name, with the fields and methods of such a type, and the impls of such a trait's methods."""
    (named,) = _named(snapshot, [(name.removeprefix("r#"),)])
    inside = [named]
    for path in set(snapshot.column("path", named[~snapshot.of_kind(*CALLERS)[named]])):
        inside.append(snapshot.nodes_where(pc.starts_with(snapshot.strings("path"), f"{path}::")))
    nodes = np.concatenate(inside)
    return distinct(np.append(nodes, snapshot.implementers.gather(nodes)[1]))


def _named(snapshot: Snapshot, groups: Sequence[Sequence[str]]) -> list[Ints]:
    """For each group, the nodes that have one of its names. The snapshot's names are read once for all."""
    wanted = pa.array([name for group in groups for name in group], pa.string()).dictionary_encode()
    numbers = snapshot.of_nodes(pc.index_in(snapshot.strings("name"), value_set=wanted.dictionary), -1)
    nodes = np.flatnonzero((numbers >= 0) & snapshot.has(Flag.READ))
    numbers, ends = numbers[nodes], np.cumsum([len(group) for group in groups])
    return [
        nodes[marked(group, len(wanted.dictionary))[numbers]]
        for group in np.split(wanted.indices.to_numpy(), ends[:-1])
    ]


@per_snapshot
def _bodies_of(snapshot: Snapshot, target: tuple[str, ...]) -> Ints:
    units = [unit for unit, stats in enumerate(snapshot.units) if target_of(stats) == target]
    return np.flatnonzero(snapshot.of_kind(*CALLERS) & snapshot.has(Flag.READ) & np.isin(snapshot.nodes["unit"], units))
