"""Reach, cycles and overlap as sparse products."""

from typing import NamedTuple

import numpy as np

from mimir_graph.room.blas import gb, pattern
from mimir_graph.room.index import Ints, Mask, distinct, marked

_ANY_PAIR = gb.semiring.any_pair[bool]
_NONE = np.empty(0, np.int64)


class Guarded(NamedTuple):
    """Edges that lead on only once their guard is reached too."""

    source: Ints
    guard: Ints
    target: Ints


def closure(matrix: gb.Matrix, guarded: Guarded, seeds: Ints, known: Mask | None = None) -> Mask:
    """All that the seeds lead to, besides what is `known`: a masked closure, again for each guarded edge that opens."""
    seen = np.zeros(matrix.nrows, np.bool_) if known is None else known.copy()
    while True:
        seeds = np.append(seeds, guarded.target[seen[guarded.source] & seen[guarded.guard]])
        if not len(seeds := seeds[~seen[seeds]]):
            return seen
        seen |= reachable(matrix, seeds, np.flatnonzero(seen))


def reachable(matrix: gb.Matrix, seeds: Ints, avoid: Ints = _NONE) -> Mask:
    """The seeds and all that they lead to:  frontier⟨¬seen⟩ = frontier ANY.PAIR matrix, until it is empty."""
    walls = marked(avoid, matrix.nrows)
    frontier = _vector(seeds[~walls[seeds]], matrix.nrows)
    seen = _bitmap(bool, matrix.nrows)
    seen(_vector(avoid, matrix.nrows).S) << True
    while frontier.nvals:
        seen(frontier.S) << True
        frontier(~seen.S, replace=True) << frontier.vxm(matrix, _ANY_PAIR)
    return marked(_members(seen), matrix.nrows) & ~walls


def depths(paid: gb.Matrix, free: gb.Matrix, seeds: Ints, deepest: int | None = None) -> Ints:
    """1 for the seeds, one more for each `paid` edge on the cheapest way from them, and 0 where there is no way."""
    wave = _vector(seeds, paid.nrows)
    seen = _bitmap(np.int32, paid.nrows)
    depth = 1
    while wave.nvals and (deepest is None or depth <= deepest):
        level = wave.dup()
        while wave.nvals:
            seen(wave.S) << depth
            wave(~seen.S, replace=True) << wave.vxm(free, _ANY_PAIR)
            level(wave.S) << True
        wave(~seen.S, replace=True) << level.vxm(paid, _ANY_PAIR)
        depth += 1
    return np.asarray(seen.to_dense(fill_value=0))


def components(source: Ints, target: Ints, size: int) -> Ints:
    """For each vertex on a cycle, the least vertex of its strongly connected component; -1 for the others.

    Each vertex learns the least vertex that reaches it and the least that it reaches. Where these agree, it is in that
    vertex's component. An edge whose ends learnt different things is on no cycle. Both go, and the rest go round again.
    """
    component = np.full(size, -1)
    while True:
        source, target = _trimmed(source, target, size)
        if not len(source):
            return component
        vertices = distinct(source)
        matrix = pattern(source, target, size, size)
        ahead, behind = _least(matrix, vertices), _least(matrix.T.new(), vertices)
        together = (ahead[source] == ahead[target]) & (behind[source] == behind[target])
        closed = together & (ahead[source] == behind[source])
        component[source[closed]] = ahead[source[closed]]
        source, target = source[together & ~closed], target[together & ~closed]


def overlaps(left: gb.Matrix, right: gb.Matrix, among: gb.Matrix | None = None) -> tuple[Ints, Ints, Ints]:
    """Pairs of rows, and how many columns they share:  left PLUS.PAIR rightᵀ, masked by `among` if given."""
    product = left.mxm(right.T, gb.semiring.plus_pair[np.int32])
    rows, columns, shared = product.new(mask=None if among is None else among.S).to_coo()
    return rows.astype(np.int64), columns.astype(np.int64), shared


def _least(matrix: gb.Matrix, vertices: Ints) -> Ints:
    """label = min(label, changed MIN.FIRST matrix), until nothing changes."""
    labels = np.arange(matrix.nrows)
    changed = vertices
    while len(changed):
        offers = gb.Vector.from_coo(changed, labels[changed], size=matrix.nrows)
        ends, least = offers.vxm(matrix, gb.semiring.min_first[np.int64]).new().to_coo()
        better = least < labels[ends]
        changed = ends[better].astype(np.int64)
        labels[changed] = least[better]
    return labels


def _trimmed(source: Ints, target: Ints, size: int) -> tuple[Ints, Ints]:
    """Without most of the edges that nothing leads to or that lead nowhere, which are on no cycle."""
    while True:
        kept = np.flatnonzero(marked(target, size)[source] & marked(source, size)[target])
        before, source, target = len(source), source[kept], target[kept]
        if len(kept) >= 0.98 * before:
            return source, target


def _vector(members: Ints, size: int) -> gb.Vector:
    return gb.Vector.from_coo(members, True, size=size)


def _bitmap(dtype: type, size: int) -> gb.Vector:
    vector = gb.Vector(dtype, size)
    vector.ss.config["sparsity_control"] = "bitmap"  # so that adding a frontier costs only the frontier
    return vector


def _members(vector: gb.Vector) -> Ints:
    return np.asarray(vector.to_coo(values=False)[0], np.int64)
