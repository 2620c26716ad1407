"""A boolean matrix for each kind of edge, with unions and transposes built on first use."""

from collections.abc import Callable, Hashable, Mapping

from mimir_graph.room.blas import gb, pattern
from mimir_graph.room.index import Ints

Edges = Callable[[], tuple[Ints, Ints]]


class Room:
    def __init__(self, size: int, kinds: Mapping[Hashable, Edges]) -> None:
        self.size, self._kinds = size, kinds
        self._matrices: dict[tuple[frozenset[Hashable], bool], gb.Matrix] = {}

    def matrix(self, *kinds: Hashable, transposed: bool = False) -> gb.Matrix:
        key = frozenset(kinds), transposed
        if key not in self._matrices:
            if transposed:
                matrix = self.matrix(*kinds).T.new()
            elif len(kinds) > 1:
                matrix = self.matrix(*kinds[:-1]).ewise_add(self.matrix(kinds[-1]), gb.binary.any).new()
            else:
                matrix = pattern(*self._kinds[kinds[0]](), self.size, self.size)
            self._matrices[key] = matrix
        return self._matrices[key]
