"""Joins the coercions to each trait object and function pointer with the goals that wait for them."""

from collections import defaultdict
from dataclasses import dataclass, field

from mimir_graph.dispatch.providers import Queries, pair


@dataclass(eq=False)
class _Erased:
    """One object or pointer type."""

    alike: list[int]  # those that could be the same type, itself too
    coercions: list[int] = field(default_factory=list)
    waiting: list[int] = field(default_factory=list)


class Coercions:
    """Both kinds of goal have a BEHIND as their first argument. Each pair of the two is reported once."""

    def __init__(self, queries: Queries) -> None:
        self._queries = queries
        self._types: dict[int, _Erased] = {}
        self._closed: dict[int, list[int]] = defaultdict(list)
        self._open: dict[int, list[int]] = defaultdict(list)

    def add_coercion(self, coercion: int, behind: int) -> list[int]:
        """The goals that wait for it."""
        erased = self._erased(behind)
        erased.coercions.append(coercion)
        return [goal for other in erased.alike for goal in self._types[other].waiting]

    def add_waiting(self, goal: int, behind: int) -> list[int]:
        """The coercions so far."""
        erased = self._erased(behind)
        erased.waiting.append(goal)
        return [coercion for other in erased.alike for coercion in self._types[other].coercions]

    def _erased(self, behind: int) -> _Erased:
        """`dyn Fn(T)` for an unknown T may be the `dyn Fn(u8)` of other code."""
        key, family, is_open, _ = self._queries.erased(behind)
        erased = self._types.get(key)
        if erased is None:
            erased = self._types[key] = _Erased([key])
            for other in self._open[family] + (self._closed[family] if is_open else []):
                if self._queries.alike(pair(key, other))[0]:
                    erased.alike.append(other)
                    self._types[other].alike.append(key)
            (self._open if is_open else self._closed)[family].append(key)
        return erased
