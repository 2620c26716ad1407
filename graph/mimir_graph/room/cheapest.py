"""Cheapest ways from many starts at once, with the edge by which each vertex is best reached."""

import numpy as np

from mimir_graph.room.index import Index, Ints, distinct

UNREACHED = np.iinfo(np.int64).max


def cheapest(index: Index, ends: Ints, weights: Ints, costs: Ints) -> Ints:
    """Lowers `costs` in place, as Bellman and Ford do, and gives each vertex's last edge: -1 at a start or if none."""
    last = np.full(len(costs), -1, np.int32)
    changed: Ints = np.flatnonzero(costs != UNREACHED)
    while len(changed):
        which, edges = index.gather(changed)
        vertices, offers = ends[edges], costs[changed][which] + weights[edges]
        better = np.flatnonzero(offers < costs[vertices])
        vertices, offers, edges = vertices[better], offers[better], edges[better]
        np.minimum.at(costs, vertices, offers)
        best = offers == costs[vertices]
        last[vertices[best]] = edges[best]
        changed = distinct(vertices[best])
    return last
