"""A test is selected if it depends on an item that changed, or depended on one that is gone.

That is enough for code: up to the first changed item that a test meets, it runs as it did before. What the graph does
not hold, such as a dependency or the output of a build script, makes a `Doubt` about whole packages.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mimir_graph.facts import Flag
from mimir_graph.history.selection import readers
from mimir_graph.history.selection.files import ChangedFiles, Doubt, Files
from mimir_graph.history.selection.items import Items, changed_items, including
from mimir_graph.history.selection.packages import with_dependents
from mimir_graph.history.sides import Side
from mimir_graph.queries.counts import test_cases
from mimir_graph.queries.dependence.graph import of_whole_programs
from mimir_graph.queries.dependence.runtime import launches, of_unit_kinds
from mimir_graph.queries.support.backward import Backward
from mimir_graph.queries.support.gaps import all_gaps
from mimir_graph.queries.tests import Run, runs_of
from mimir_graph.room.index import Ints, Mask, distinct, marked
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts import moniker


class Reason(NamedTuple):
    """For tests that no path to a changed item explains."""

    cause: str  # with `{}` for the subjects
    subjects: tuple[str, ...]
    packages: tuple[str, ...]
    whole: bool  # all their tests, and not only those that `cause` speaks of


class Selection(NamedTuple):
    items: Items
    routes: Backward  # to the touched items
    tests: Mask
    changed: Mask  # the tests among the touched items
    runs: tuple[Run, ...]  # with those of doctests
    reasons: tuple[Reason, ...]
    is_unknown: bool  # the later snapshot lacks a target, so `runs` may lack tests
    needs_programs: bool  # a test may start a program of the workspace, which running it alone does not build


def select(old: Side, new: Side, files: Files, ignored: Sequence[str], failed: Sequence[Sequence[str]]) -> Selection:
    """`failed` names the targets that did not compile, before and after."""
    snapshot, items = new.snapshot, changed_items(old, new)
    outside, cases = ChangedFiles(old.snapshot, snapshot, files, ignored), test_cases(snapshot)
    touched, unplaced = _with_includers(old.snapshot, snapshot, items.touched)
    routes, doubtful = _search(snapshot, touched)
    reached = routes.reached | touched
    reasons = []
    for cause, subjects, found in _other_ways(old.snapshot, snapshot, items, outside, doubtful):
        if len(packages := _packages(snapshot, found & cases & ~reached)):
            reasons.append(Reason(cause, subjects, tuple(sorted(packages)), whole=False))
        reached = reached | found

    unknown = list(_of_failures(snapshot, failed[1], outside.members, "{} does not compile, or was not understood"))
    earlier = _of_failures(
        old.snapshot, failed[0], outside.members, "{} did not compile, or was not understood, before"
    )
    whole = set[str]()
    for doubt in (*unknown, *earlier, *outside.doubts(), *unplaced, *_of_the_build(snapshot, reached)):
        if not (packages := with_dependents(snapshot, outside.lock, doubt.packages)) <= whole or doubt in unknown:
            reasons.append(Reason(doubt.cause, doubt.subjects, tuple(sorted(packages)), whole=True))
            whole |= packages
    in_whole = np.array([*(stats.package in whole for stats in snapshot.units), False])[snapshot.nodes["unit"]]
    tests = cases & (reached | in_whole)
    runs = (
        *runs_of(snapshot, np.flatnonzero(tests)),
        *_doctests(old.snapshot, snapshot, items, touched, outside, whole),
    )
    has_programs = any(stats.kind in ("bin", "example") for stats in snapshot.members)
    needs_programs = bool(runs and has_programs and len(launches(snapshot)))
    return Selection(items, routes, tests, cases & touched, runs, tuple(reasons), bool(unknown), needs_programs)


def _roots(snapshot: Snapshot) -> Mask:
    return test_cases(snapshot) | _in_the_build(snapshot)


def _in_the_build(snapshot: Snapshot) -> Mask:
    """Where cargo and rustc enter the workspace's code."""
    entries = snapshot.has(Flag.ENTRY) & ~snapshot.has(Flag.TEST)
    return entries & of_unit_kinds(snapshot, "proc-macro", "build-script")


def _dependents(snapshot: Snapshot, nodes: Ints) -> Backward:
    return of_whole_programs(snapshot).dependents(snapshot, nodes, _roots(snapshot), of_impls=False)


def reaching(snapshot: Snapshot, nodes: Ints) -> Mask:
    own = marked(nodes, snapshot.size) & _roots(snapshot)
    return own | _dependents(snapshot, nodes).reached if len(nodes) else own


def _search(snapshot: Snapshot, touched: Mask) -> tuple[Backward, Ints]:
    """With the functions whose gaps may hide a way to the touched items."""
    routes = found = _dependents(snapshot, np.flatnonzero(touched))
    holders, graph = np.zeros(snapshot.size, np.bool_), of_whole_programs(snapshot).graph
    while touched.any():
        leading = touched | holders | marked(graph.node_of[found.cone], snapshot.size + 1)[:-1]
        met = [gap.holders for gap in all_gaps(snapshot) if gap.may_use(leading) and not holders[gap.holders].all()]
        if not met:
            break
        holders[np.concatenate(met)] = True
        found = _dependents(snapshot, np.flatnonzero(touched | holders))
    return routes, np.flatnonzero(holders)


def _other_ways(
    old: Snapshot, new: Snapshot, items: Items, outside: ChangedFiles, doubtful: Ints
) -> Iterator[tuple[str, tuple[str, ...], Mask]]:
    """Each is the words of a `Reason`, and the roots that it holds for."""
    if items.removed.any():
        keys = set(map(moniker.stable, old.column("id", np.flatnonzero(reaching(old, np.flatnonzero(items.removed))))))
        roots = np.flatnonzero(_roots(new))
        same = roots[np.array([moniker.stable(key) in keys for key in new.column("id", roots)], np.bool_)]
        yield "they depended on an item that is gone", (), marked(same, new.size)
    if len(doubtful):
        names = tuple(dict.fromkeys(new.column("path", doubtful)))
        yield "they reach {}, where some code was not understood", names, reaching(new, doubtful)
    if data := (*outside.data, *sorted(outside.included), *outside.manifests):
        yield "they read files or start programs, and {} changed", data, reaching(new, readers.reading_files(new))
    if outside.manifests:
        found = reaching(new, readers.reading_manifest(new))
        yield "they ask cargo about the package, and {} changed", tuple(outside.manifests), found
    if data or outside.sources:
        yield "they compile or read the source, which changed", (), reaching(new, readers.reading_source(new))


def _with_includers(old: Snapshot, new: Snapshot, touched: Mask) -> tuple[Mask, list[Doubt]]:
    """With the items that include a changed file. There is a doubt for each such file that no item is seen to."""
    before = {(stats.package, *each) for stats in old.members for each in stats.included.items()}
    touched, doubts = touched.copy(), []
    for unit, stats in enumerate(new.units):
        for name, digest in stats.included.items() if stats.in_workspace else ():
            if (stats.package, name, digest) not in before:
                nodes = including(new, unit, name)
                touched[nodes] = True
                doubts += [Doubt(frozenset({stats.package}), "{} changed, which a macro reads", (name,))] * (
                    not len(nodes)
                )
    return touched, doubts


def _of_the_build(snapshot: Snapshot, reached: Mask) -> Iterator[Doubt]:
    entries = reached & _in_the_build(snapshot)
    for kind, what in (("build-script", "the build script of {}"), ("proc-macro", "a proc macro of {}")):
        if packages := _packages(snapshot, entries & of_unit_kinds(snapshot, kind)):
            yield Doubt(frozenset(packages), f"{what} may give other output", tuple(sorted(packages)))


def _of_failures(snapshot: Snapshot, failed: Sequence[str], members: frozenset[str], cause: str) -> Iterator[Doubt]:
    """A failure that names no member, such as cargo's own, may concern all."""
    names = [*failed, *(stats.package for stats in snapshot.members if stats.errors), *snapshot.bad]
    if names := list(dict.fromkeys(names)):
        packages = frozenset(name.partition(" ")[0] for name in names)
        yield Doubt(packages if packages <= members else members, cause, tuple(names))


def _doctests(
    old: Snapshot, new: Snapshot, items: Items, touched: Mask, outside: ChangedFiles, whole: set[str]
) -> Iterator[Run]:
    """Those of each library that changed, or that can see one that did."""

    def libraries(snapshot: Snapshot, nodes: Mask) -> set[str]:
        return _packages(snapshot, nodes & ~snapshot.has(Flag.TEST) & of_unit_kinds(snapshot, "lib", "proc-macro"))

    changed = libraries(new, touched | items.imports) | libraries(old, items.removed)
    affected = with_dependents(new, outside.lock, changed.union(*map(outside.owners, outside.data))) | whole
    for package, unit in sorted(readers.with_doctests(new).items()):
        if package in affected or readers.examples_differ(old, new, unit):
            yield Run(unit, (), doctests=True)


def _packages(snapshot: Snapshot, nodes: Mask) -> set[str]:
    return {snapshot.units[unit].package for unit in distinct(snapshot.nodes["unit"][nodes]).tolist()}
