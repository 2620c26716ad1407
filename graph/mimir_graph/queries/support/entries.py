"""Where the workspace's code can be entered, and the part of the graph that is there without `cfg(test)`."""

from collections.abc import Container

import numpy as np

from mimir_graph.call_graph import CallGraph
from mimir_graph.facts import CALLERS, Flag
from mimir_graph.instances.graph import instance_graph
from mimir_graph.instances.roots import starts_program
from mimir_graph.queries.support.declared import reexported_packages
from mimir_graph.room.index import Ints, Mask, marked
from mimir_graph.snapshot import Snapshot, per_snapshot
from mimir_wrapper.facts.kinds import NodeKind
from mimir_wrapper.traversal import reachable

FOR_DEVELOPMENT = ("test", "bench", "example")


@per_snapshot
def entries(snapshot: Snapshot) -> Mask:
    """`main`s, exported symbols, and the public API."""
    bodies = snapshot.of_kind(*CALLERS - {NodeKind.CLOSURE}) & snapshot.has(Flag.DEFINED)
    started = snapshot.has(Flag.ENTRY) | marked(mains(snapshot)[1], snapshot.size)
    return bodies & ~snapshot.has(Flag.TEST) & (started | public_api(snapshot))


@per_snapshot
def mains(snapshot: Snapshot) -> tuple[Ints, Ints]:
    """A node of each program, and the function that it starts in, which it may have imported."""
    relations = snapshot.facts.relations
    is_main = snapshot.of_kind(NodeKind.CRATE)[relations["source"]] & snapshot.functions[relations["target"]]
    written = starts_program(snapshot) & ~snapshot.has(Flag.TEST_CASE)
    imported = relations.compress(is_main & ~written[relations["target"]])
    own = np.flatnonzero(written)
    return np.append(own, imported["source"]), np.append(own, imported["target"])


@per_snapshot
def public_api(snapshot: Snapshot) -> Mask:
    """What the libraries export that no other member needs, except in its tests and examples."""
    return exported_by(snapshot, {stats.package for stats in snapshot.members} - needed_packages(snapshot))


def needed_packages(snapshot: Snapshot) -> set[str]:
    packages = {stats.stem: stats.package for stats in snapshot.members}
    return {
        packages[stem]
        for stats in snapshot.members
        if not stats.harness and stats.kind not in FOR_DEVELOPMENT
        for stem in stats.dependencies
        if packages.get(stem, stats.package) != stats.package
    }


def exported_by(snapshot: Snapshot, packages: Container[str]) -> Mask:
    """A library from which one of them re-exports anything counts too: what it hands out leads on to the rest."""
    libraries = {
        unit: stats.package for unit, stats in enumerate(snapshot.units) if stats.kind == "lib" and stats.in_workspace
    }

    def libraries_of(names: Container[str]) -> list[int]:
        return [unit for unit, package in libraries.items() if package in names]

    public = reachable(libraries_of(packages), lambda unit: libraries_of(reexported_packages(snapshot, unit)))
    return snapshot.has(Flag.EXPORTED) & np.isin(snapshot.nodes["unit"], public)


@per_snapshot
def product(snapshot: Snapshot) -> CallGraph:
    return _without_tests(snapshot, snapshot.call_graph)


@per_snapshot
def product_instances(snapshot: Snapshot) -> CallGraph:
    return _without_tests(snapshot, instance_graph(snapshot).graph)


def _without_tests(snapshot: Snapshot, graph: CallGraph) -> CallGraph:
    tests = graph.vertices_of(snapshot.has(Flag.TEST) & snapshot.has(Flag.DEFINED))
    return graph.only(~tests[graph.source] & ~tests[graph.target] & ~only_in_tests(snapshot, graph.site))


def only_in_tests(snapshot: Snapshot, sites: Ints) -> Mask:
    """The sites in test code, and in `cfg(test)` parts of other functions. -1 is no site."""
    return np.asarray(_test_sites(snapshot)[sites])


@per_snapshot
def _test_sites(snapshot: Snapshot) -> Mask:
    harness = np.array([*(stats.harness for stats in snapshot.units), False])
    source = snapshot.sites["source"]
    added = harness[snapshot.sites["unit"]] & ~harness[snapshot.nodes["unit"]][source]
    return np.append(added | snapshot.has(Flag.TEST)[source], False)
