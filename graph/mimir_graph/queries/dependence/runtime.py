"""What a test can run without calling it: a program that it starts, and what its own process runs by itself."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from mimir_graph.call_graph import CallGraph
from mimir_graph.facts import Flag
from mimir_graph.instances.graph import instance_graph
from mimir_graph.instances.programs import parts_of
from mimir_graph.instances.roots import starts_program
from mimir_graph.queries.support.entries import FOR_DEVELOPMENT, mains, needed_packages, only_in_tests
from mimir_graph.queries.support.routes import WAY, Relation
from mimir_graph.room.index import Index, Ints, Mask, distinct, each_with_each, marked
from mimir_graph.snapshot import Snapshot, per_snapshot

_LAUNCHERS = (
    r"^((std|tokio|async_std)::process::Command::new|async_process::.*"
    r"|(assert_cmd|trycmd|snapbox|escargot|duct|xshell|subprocess|rexpect|expectrl|insta_cmd|cmd_lib)::.*)$"
)


@per_snapshot
def with_runtime(snapshot: Snapshot, *, any_launch: bool = False) -> CallGraph:
    """The graph of instances, and possible edges for those. With `any_launch`, not only tests start our programs."""
    sites = launches(snapshot) if any_launch else _launches_by_tests(snapshot)
    graph = _with_launches(snapshot, instance_graph(snapshot).graph, sites)
    return _with_callbacks(snapshot, _with_hooks(snapshot, graph))


def launches(snapshot: Snapshot) -> Ints:
    """The sites that start a program, which may be any of the workspace's. None is there yet while the build runs."""
    sites = sites_of(snapshot, _LAUNCHERS)
    running = snapshot.has(Flag.DEFINED) & ~of_unit_kinds(snapshot, "proc-macro", "build-script")
    return np.asarray(sites[running[snapshot.sites["source"][sites]] | only_in_tests(snapshot, sites)])


def foreign_calls(snapshot: Snapshot) -> Ints:
    """The sites that name an item of an `extern` block, other than the compiler's intrinsics."""
    of_std = snapshot.nodes_where(pc.match_substring_regex(snapshot.strings("path"), "^(std|core|alloc)::"))
    foreign = snapshot.has(Flag.FOREIGN) & ~marked(of_std, snapshot.size)
    return snapshot.sites_by_target.gather(np.flatnonzero(foreign))[1]


def sites_of(snapshot: Snapshot, paths: str) -> Ints:
    """Those that name a function whose path matches a regular expression."""
    callees = snapshot.nodes_where(pc.match_substring_regex(snapshot.strings("path"), paths))
    return snapshot.sites_by_target.gather(callees)[1]


def of_unit_kinds(snapshot: Snapshot, *kinds: str) -> Mask:
    chosen = np.array([*(stats.kind in kinds and stats.in_workspace for stats in snapshot.units), False])
    return np.asarray(chosen[snapshot.nodes["unit"]] & snapshot.has(Flag.DEFINED))


def _launches_by_tests(snapshot: Snapshot) -> Ints:
    """In test code, or in a crate that only tests use."""
    used = {stem for stats in snapshot.members for stem in stats.dependencies}
    programs = {stats.package for stats in snapshot.members if stats.kind == "bin"}
    helpers = {stats.package for stats in snapshot.members if stats.stem in used} - needed_packages(snapshot) - programs
    for_tests = np.array([stats.kind in FOR_DEVELOPMENT or stats.package in helpers for stats in snapshot.units])
    sites = launches(snapshot)
    return np.asarray(sites[only_in_tests(snapshot, sites) | for_tests[snapshot.sites["unit"][sites]]])


def _with_launches(snapshot: Snapshot, graph: CallGraph, sites: Ints) -> CallGraph:
    crates, functions = mains(snapshot)
    started = np.flatnonzero((of_unit_kinds(snapshot, "bin", "example") & ~snapshot.has(Flag.TEST))[crates])
    sites, started = each_with_each(sites, started)
    source = snapshot.sites["source"][sites]
    graph = graph.plus(source, functions[started], sites, WAY[Relation.PROCESS], possible=True)
    return graph.plus(source, instance_graph(snapshot).own_program[crates[started]], -1, -1, possible=True)


def _with_hooks(snapshot: Snapshot, graph: CallGraph) -> CallGraph:
    """A program runs the constructors, the allocator and the other symbols that it links and no Rust code names."""
    hooks = np.flatnonzero(_exported(snapshot) & ~_offered(snapshot))
    if not len(hooks):
        return graph
    parts, program = parts_of(snapshot), instance_graph(snapshot).own_program
    tops, linked = np.array(parts.own, np.int32).reshape(-1, 2).T
    which, rows = Index(linked, parts.total).gather(parts.of_node[hooks])
    first = program[hooks[0]] - parts.of_node[hooks[0]]
    roots = np.flatnonzero(starts_program(snapshot))
    graph = graph.plus(roots, program[roots], -1, -1, possible=True)
    return graph.plus(first + tops[rows], hooks[which], -1, WAY[Relation.RUNTIME], possible=True)


def _with_callbacks(snapshot: Snapshot, graph: CallGraph) -> CallGraph:
    """Foreign code, and whoever loads a library, can call the functions that a C interface offers."""
    sites = np.append(foreign_calls(snapshot), sites_of(snapshot, r"^(libloading|dlopen2?)::"))
    callers, functions = distinct(snapshot.sites["source"][sites]), np.flatnonzero(_offered(snapshot))
    middle = np.full(1, graph.size)
    graph = replace(graph, size=graph.size + 1).plus(*each_with_each(callers, middle), -1, -1, possible=True)
    return graph.plus(*each_with_each(middle, functions), -1, WAY[Relation.RUNTIME], possible=True)


def _exported(snapshot: Snapshot) -> Mask:
    linked = snapshot.has(Flag.DEFINED) & ~of_unit_kinds(snapshot, "proc-macro", "build-script")
    exported = snapshot.has(Flag.ENTRY) & linked & ~starts_program(snapshot)
    exported[mains(snapshot)[1]] = False
    return exported


def _offered(snapshot: Snapshot) -> Mask:
    return _exported(snapshot) & snapshot.functions & snapshot.has(Flag.EXPORTED) & ~snapshot.has(Flag.GENERATED)
