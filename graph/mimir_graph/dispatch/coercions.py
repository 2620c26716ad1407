"""Joins the coercions to each trait object and function pointer with the goals that wait for them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.types import Ty
from mimir_wrapper.traits.matching import compatible

_NOT_ONE_TYPE = t.UNKNOWN | {t.OUTSIDE}


@dataclass(eq=False)
class _Erased:
    """One object or pointer type."""

    coercions: list[Ty] = field(default_factory=list)
    waiting: list[Ty] = field(default_factory=list)
    alike: list["_Erased"] = field(default_factory=list)  # those that could be the same type, itself too


class Coercions:
    """Both kinds of goal have a BEHIND as their first argument. Each pair of the two is reported once."""

    def __init__(self) -> None:
        self._types: dict[Ty, _Erased] = {}
        self._closed: dict[tuple[str, str, int], list[Ty]] = defaultdict(list)
        self._open: dict[tuple[str, str, int], list[Ty]] = defaultdict(list)

    def add_coercion(self, coercion: Ty) -> Iterator[Ty]:
        """The goals that wait for it."""
        erased = self._erased(coercion)
        erased.coercions.append(coercion)
        return (goal for other in erased.alike for goal in other.waiting)

    def add_waiting(self, goal: Ty) -> Iterator[Ty]:
        """The coercions so far."""
        erased = self._erased(goal)
        erased.waiting.append(goal)
        return (coercion for other in erased.alike for coercion in other.coercions)

    def _erased(self, goal: Ty) -> _Erased:
        """`dyn Fn(T)` for an unknown T may be the `dyn Fn(u8)` of other code, and a safe function an `unsafe fn`."""
        key = goal.args[0].args[0]
        key = t.ty(t.FN_PTR, "", key.args) if key.kind == t.FN_PTR else key
        erased = self._types.get(key)
        if erased is None:
            erased = self._types[key] = _Erased()
            erased.alike.append(erased)
            family, is_open = (key.kind, key.name, len(key.plain_args)), not key.kinds.isdisjoint(_NOT_ONE_TYPE)
            for other in self._open[family] + (self._closed[family] if is_open else []):
                if compatible(key, other):
                    erased.alike.append(self._types[other])
                    self._types[other].alike.append(erased)
            (self._open if is_open else self._closed)[family].append(key)
        return erased
