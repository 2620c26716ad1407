"""The kernels and the lenses over them, on seeded random programs, against NetworkX."""

import itertools
import random

import networkx as nx
import numpy as np
import pytest

from graph.made import id_of, random_program
from mimir_graph.queries import counts
from mimir_graph.queries import tests as testing
from mimir_graph.queries.calls import callees, callers
from mimir_graph.queries.cycles import cycles
from mimir_graph.queries.path import path
from mimir_graph.queries.reach import reach
from mimir_graph.queries.support.lookup import by_moniker
from mimir_graph.results import Direction
from mimir_graph.room import kernels
from mimir_graph.room.blas import pattern


@pytest.fixture(scope="module", params=range(12))
def program(request, tmp_path_factory):
    return random_program(tmp_path_factory.mktemp("made"), request.param)


def functions(graph):
    return [name for name in graph if name.startswith("f")]


def subject(snapshot, name):
    return [by_moniker(snapshot, id_of(name))]


def depths(graph, start, direction):
    graph = graph.reverse() if direction == Direction.BACKWARD else graph.copy()
    graph.add_node("start")
    graph.add_edges_from([("start", end, data) for _, end, data in graph.out_edges(start, data=True)])
    found = nx.single_source_dijkstra_path_length(graph, "start")
    return {name: depth for name, depth in found.items() if name.startswith("f")}


@pytest.mark.parametrize("direction", Direction)
def test_reach(program, direction):
    snapshot, sure, every = program
    for name in functions(sure)[:10]:
        near, far = depths(sure, name, direction), depths(every, name, direction)
        answer = reach(snapshot, subject(snapshot, name), direction, possible=True)
        assert {item.symbol.name: item.depth for item in answer.items} == far | near
        assert {item.symbol.name for item in answer.items if item.evidenced} == set(near)
        answer = reach(snapshot, subject(snapshot, name), direction, depth=2, limit=3)
        close = sorted(depth for depth in near.values() if depth <= 2)
        assert ([item.depth for item in answer.items], answer.total) == (close[:3], len(close))


def test_callers_and_callees_are_one_step(program):
    snapshot, sure, every = program
    for name in functions(sure):
        for graph, possible in ((sure, False), (every, True)):
            for lens, direction in ((callers, Direction.BACKWARD), (callees, Direction.FORWARD)):
                found = {call.symbol.name for call in lens(snapshot, subject(snapshot, name), possible=possible).items}
                expected = {other for other, depth in depths(graph, name, direction).items() if depth == 1}
                assert set(functions(found)) == expected


def test_counts(program):
    snapshot, sure, _ = program
    for name in functions(sure):
        symbols = subject(snapshot, name)
        assert counts.reach_count(snapshot, symbols) == len(depths(sure, name, Direction.FORWARD))
        tests = [other for other in depths(sure, name, Direction.BACKWARD) if sure.nodes[other]["test"]]
        assert counts.test_count(snapshot, symbols) == len(tests)
        count, answer = counts.caller_count(snapshot, symbols), callers(snapshot, symbols)
        assert (count.callers, count.possible) == (answer.total, answer.possible)
        assert count.in_tests == sum(call.symbol.test for call in answer.items)


@pytest.mark.parametrize("seed", range(30))
def test_kernels(seed):
    chance = random.Random(seed)
    size = chance.randint(1, 300)
    pairs = [(chance.randrange(size), chance.randrange(size)) for _ in range(int(size * chance.uniform(0, 2.5)))]
    source, target = np.array(pairs, np.int64).reshape(-1, 2).T
    graph = nx.DiGraph(pairs)
    graph.add_nodes_from(range(size))
    matrix = pattern(source, target, size, size)

    assert set(np.flatnonzero(kernels.reachable(matrix, np.array([0])))) == {0} | nx.descendants(graph, 0)
    cycles = [part for part in nx.strongly_connected_components(graph) if graph.subgraph(part).size()]
    found = kernels.components(source, target, size)
    assert {v: least for v, least in enumerate(found) if least >= 0} == {v: min(part) for part in cycles for v in part}
    shared = {(a, b): count for a, b, count in zip(*kernels.overlaps(matrix, matrix), strict=True)}
    for a in range(min(size, 20)):
        assert [shared.get((a, b), 0) for b in range(size)] == [len(set(graph[a]) & set(graph[b])) for b in range(size)]


def test_paths_are_shortest_and_real(program):
    snapshot, sure, every = program
    names = functions(sure)
    for start, end in zip(names[:25], reversed(names), strict=False):
        near, far = (depths(graph, start, Direction.FORWARD) for graph in (sure, every))
        hops = path(snapshot, subject(snapshot, start), subject(snapshot, end))
        assert bool(hops) == (end in far)
        if hops:
            assert (hops[0].symbol.name, hops[-1].symbol.name) == (start, end)
            assert all(hop.evidenced for hop in hops) == (end in near)
            assert end not in near or len(hops) - 1 == near[end]
        for before, hop in itertools.pairwise(hops):
            inside = nx.single_source_dijkstra_path_length(every, before.symbol.name, cutoff=1)
            assert hop.symbol.name in inside


def test_cycles(program):
    snapshot, sure, every = program
    for graph, possible in ((sure, False), (every, True)):
        parts = (part for part in nx.strongly_connected_components(graph) if graph.subgraph(part).size())
        found = cycles(snapshot, possible=possible).items
        assert {frozenset(member.name for member in cycle.members) for cycle in found} == {
            frozenset(functions(part)) for part in parts if functions(part)
        }
        assert all(cycle.path[0].symbol == cycle.path[-1].symbol == cycle.members[0] for cycle in found)


def test_tests(program):
    snapshot, sure, every = program
    for name in functions(sure)[:10]:
        near, far = (depths(graph, name, Direction.BACKWARD) for graph in (sure, every))
        found = testing.tests(snapshot, subject(snapshot, name)).found.items
        assert {test.symbol.name: test.evidenced for test in found} == {
            other: other in near for other in far if sure.nodes[other]["test"]
        }
