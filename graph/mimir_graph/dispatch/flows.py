"""Which types reach each variable: each type parameter, trait object, pointer signature and `impl Trait`.

H (variables x types) is the least solution of H = Seeds | Flowᵀ·H, found by masked ANY.PAIR products. Dispatch adds
seeds and flows as it learns of them, so each round pushes on only what is new.
"""

import numpy as np

from mimir_graph.room.blas import gb, pattern
from mimir_wrapper.facts.types import Ty

_SIDE = 1 << 31  # the matrices are hypersparse, so they need not grow as terms are numbered


class Flows:
    def __init__(self) -> None:
        self.values: dict[Ty, list[Ty]] = {}  # all that `settle` has reported
        self._numbers: dict[Ty, int] = {}
        self._terms: list[Ty] = []
        self._seeds: set[tuple[int, int]] = set()
        self._edges: set[tuple[int, int]] = set()
        self._holds = gb.Matrix(bool, _SIDE, _SIDE)
        self._from = gb.Matrix(bool, _SIDE, _SIDE)  # [a, b]: a takes all that b holds

    def seed(self, variable: Ty, value: Ty) -> None:
        self._seeds.add((self._number(variable), self._number(value)))

    def connect(self, variable: Ty, source: Ty) -> None:
        if variable is not source:
            self._edges.add((self._number(variable), self._number(source)))

    def settle(self) -> list[tuple[Ty, Ty]]:
        """Each (variable, type) that the seeds and flows since the last call add."""
        if not self._seeds and not self._edges:
            return []
        seeds, edges = _matrix(self._seeds), _matrix(self._edges)
        self._seeds, self._edges = set(), set()
        any_pair, union = gb.semiring.any_pair[bool], gb.monoid.any[bool]
        self._from(union) << edges
        seeds(union) << edges.mxm(self._holds, any_pair)
        frontier, found = seeds.dup(mask=~self._holds.S), []
        while frontier.nvals:
            self._holds(union) << frontier
            rows, columns, _ = frontier.to_coo(values=False)
            found += [
                (self._terms[row], self._terms[column])
                for row, column in zip(rows.tolist(), columns.tolist(), strict=True)
            ]
            frontier = self._from.mxm(frontier, any_pair).new(mask=~self._holds.S)
        for variable, value in found:
            self.values.setdefault(variable, []).append(value)
        return found

    def _number(self, term: Ty) -> int:
        number = self._numbers.get(term)
        if number is None:
            number = self._numbers[term] = len(self._terms)
            self._terms.append(term)
        return number


def _matrix(pairs: set[tuple[int, int]]) -> gb.Matrix:
    array = np.array(list(pairs), dtype=np.int64).reshape(-1, 2)
    return pattern(array[:, 0], array[:, 1], _SIDE, _SIDE)
