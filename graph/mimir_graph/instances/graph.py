"""The graph of instances.

The call graph says all that can happen at a site. This graph says it for each instance of the site's function, and has
edges that hold only for some roots. Its vertices are the nodes, the bodies of instances, dispatch's goals, and guards.

    node -> node                 a site that names what it runs                   one call deep
    node -> goal                 a site that is the same in every instance        one call deep
    instance -> goal             a site that depends on the generic arguments     one call deep
    goal -> goal, node, instance                                                  free
    instance -> node             its function, with the sites that all share      free
    body -> closure              written inside it                                free

An edge with a *guard* holds for a root only if that root reaches the guard too. The edge from a dyn call to an impl is
guarded by the coercion of the impl's type, which is rapid type analysis for each root by itself. An edge to "every
impl" is guarded by the part of the code that holds the impl, which a root reaches if its program links that part.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mimir_graph.call_graph import CallGraph, closure_edges, direct_edges, edges_between
from mimir_graph.dispatch.result import HANDED_ANYTHING, OPEN_ROOT, Dispatched
from mimir_graph.facts import KIND, Flag
from mimir_graph.instances.programs import Parts, parts_of
from mimir_graph.links import with_closures
from mimir_graph.room.index import Index, Ints, pairs
from mimir_graph.snapshot import Snapshot, per_snapshot
from mimir_wrapper.facts.kinds import NodeKind


@dataclass(frozen=True, eq=False)
class InstanceGraph:
    graph: CallGraph
    as_root: Ints  # of each instance's body, as dispatch gives it
    handed: Ints  # by body, base or instance: the vertex for what it is handed as a root, or -1
    own_program: Ints  # by node: the vertex that leads to what its own program links, or -1
    any_program: Ints  # ... and to what any program that links it does
    open_root: int
    handed_anything: int
    widened: Ints  # vertices past a limit
    widened_names: list[str]  # their monikers

    @cached_property
    def bodies_of(self) -> Index:
        """By node: its instances, counted from the first."""
        return Index(self.graph.bodies, self.graph.nodes)


@per_snapshot
def instance_graph(snapshot: Snapshot) -> InstanceGraph:
    return _Builder(snapshot, snapshot.dispatched, parts_of(snapshot)).build()


class _Builder:
    def __init__(self, snapshot: Snapshot, dispatched: Dispatched, parts: Parts) -> None:
        self.snapshot, self.dispatched, self.parts = snapshot, dispatched, parts
        self.node = np.append(snapshot.dispatch_targets, -1)
        known = np.flatnonzero(self.node[dispatched.instances.function] >= 0)
        which, bodies = with_closures(snapshot, self.node[dispatched.instances.function[known]])
        self.keys = np.sort(pairs(known[which], bodies))
        self.instance, self.body = (self.keys >> 32).astype(np.int32), self.keys.astype(np.int32)
        self.first_goal = snapshot.size + len(self.keys)
        self.first_part = self.first_goal + len(dispatched.goals.runs)

    def build(self) -> InstanceGraph:
        snapshot, dispatched, parts, goal = self.snapshot, self.dispatched, self.parts, self._goal_vertices()
        own, shared = self.first_part + parts.total, self.first_part + 2 * parts.total
        graph = CallGraph.of(snapshot.size, shared + parts.total, self._edges(goal, own, shared))
        graph = graph.with_instances(self.body, self.instance, dispatched.arguments)
        handed = np.full(self.first_goal + 1, -1, np.int32)
        handed[self.node[dispatched.handed.item]] = goal[dispatched.handed.goal]
        handed[snapshot.size : -1] = goal[dispatched.instances.handed[self.instance]]
        widened = np.flatnonzero((dispatched.goals.widened >= 0) & (goal[:-1] >= 0))
        return InstanceGraph(
            graph.without_idle_ends(snapshot.kinds),
            dispatched.instances.as_root[self.instance],
            handed[:-1],
            np.where(parts.of_node >= 0, own + parts.of_node, -1),
            np.where(parts.of_node >= 0, shared + parts.of_node, -1),
            self.first_goal + OPEN_ROOT,
            self.first_goal + HANDED_ANYTHING,
            self.first_goal + widened,
            [dispatched.targets[target] for target in dispatched.goals.widened[widened].tolist()],
        )

    def _vertex(self, instance: Ints, node: Ints) -> Ints:
        """Of a body in an instance. Without such an instance it is the node itself."""
        keys = np.append(self.keys, np.iinfo(np.int64).max)
        place = keys.searchsorted(wanted := pairs(instance, node))
        return np.where((keys[place] == wanted) & (node >= 0), self.snapshot.size + place, node)

    def _goal_vertices(self) -> Ints:
        """An instance has its body's vertex, and a LINKED guard its part's, or -1 outside the workspace."""
        goals = self.dispatched.goals
        vertices = np.arange(self.first_goal, self.first_part)
        ends = (goals.runs >= 0) & (goals.widened < 0)
        vertices[ends] = self._vertex(goals.instance[ends], self.node[goals.runs[ends]])
        part = np.append(self.parts.of_node, -1)[self.node[goals.linked]]
        return np.append(np.where(goals.linked < 0, vertices, np.where(part >= 0, self.first_part + part, -1)), -1)

    def _edges(self, goal: Ints, own: int, shared: int) -> list[dict[str, np.ndarray]]:
        snapshot, goals, parts = self.snapshot, self.dispatched.goals, self.parts
        instances = np.arange(snapshot.size, self.first_goal)
        inner = np.flatnonzero(snapshot.kinds[self.body] == KIND[NodeKind.CLOSURE])
        around = self._vertex(self.instance[inner], snapshot.nodes["parent"][self.body[inner]])
        widened = np.flatnonzero((goals.runs >= 0) & (goals.widened >= 0))
        # What `#[used]` or a link section registers is found at run time, by code that never names it.
        registered = np.flatnonzero(snapshot.has(Flag.ENTRY) & snapshot.of_kind(NodeKind.STATIC) & (parts.of_node >= 0))
        direct = direct_edges(snapshot.facts)
        groups = [
            direct | {"guard": self._site_guards(direct["site"])},
            closure_edges(snapshot.facts),
            edges_between(instances, self.body),
            edges_between(around, instances[inner]),
            edges_between(goal[widened], self._vertex(goals.instance[widened], self.node[goals.runs[widened]])),
            self._uses(goal),
            self._between_goals(goal),
            *self._statics(goal),
            edges_between(self.first_part + parts.of_node[registered], registered, possible=True),
        ]
        for first, links in ((own, parts.own), (shared, parts.shared)):
            source, target = np.array(links, np.int32).reshape(-1, 2).T
            groups.append(edges_between(first + source, self.first_part + target))
        return groups

    def _site_guards(self, sites: Ints) -> Ints:
        """A site in a `cfg(test)` part of a function is there only in that crate's test harness."""
        snapshot = self.snapshot
        harness = np.array([*(stats.harness for stats in snapshot.units), False])
        unit, source = snapshot.sites["unit"][sites], snapshot.sites["source"][sites]
        added = harness[unit] & ~harness[snapshot.nodes["unit"][source]]
        return np.where(added, self.first_part + self.parts.tests_of_unit[unit], -1).astype(np.int32)

    def _uses(self, goal: Ints) -> dict[str, np.ndarray]:
        uses, sites = self.dispatched.uses, self.snapshot.sites
        which, rows = Index(sites["obligation"], len(self.snapshot.facts.obligations)).gather(uses.obligation)
        source = self._vertex(uses.instance[which], sites["source"][rows])
        source = np.where((uses.instance[which] < 0) | (source >= self.snapshot.size), source, -1)
        return edges_between(
            source, goal[uses.goal[which]], rows, uses.via[which], uses.possible[which], self._site_guards(rows)
        )

    def _between_goals(self, goal: Ints) -> dict[str, np.ndarray]:
        """An impl can be under `cfg(test)` although its type and its trait are not."""
        edges, snapshot = self.dispatched.edges, self.snapshot
        ends, guard = self.node[self.dispatched.goals.runs[edges.target]], goal[edges.guard]
        in_tests = np.append(snapshot.has(Flag.TEST) & snapshot.has(Flag.DEFINED), False)[ends] & (guard < 0)
        guard[in_tests] = self.first_part + self.parts.of_node[ends[in_tests]]
        return edges_between(goal[edges.source], goal[edges.target], -1, edges.via, edges.possible, guard)

    def _statics(self, goal: Ints) -> list[dict[str, np.ndarray]]:
        """Before a test or a `main`, only other tests and constructors can have put an object in a static."""
        handed = self.dispatched.handed
        nodes = self.node[handed.item]
        kept = (nodes >= 0) & ((self.snapshot.kinds[nodes] == KIND[NodeKind.STATIC]) | handed.is_thread_local)
        ends = nodes[kept], goal[handed.goal[kept]]
        return [edges_between(*ends, possible=True), edges_between(*ends, guard=self.first_goal + OPEN_ROOT)]
