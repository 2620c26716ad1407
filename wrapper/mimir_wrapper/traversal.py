"""Reachability over small graphs of Python values. The graph's room does the same for numbered vertices."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def reachable(starts: Iterable[T], successors: Callable[[T], Iterable[T]]) -> list[T]:
    """The starts and all that they lead to, each once, the nearest first."""
    order = list(dict.fromkeys(starts))
    seen = set(order)
    for vertex in order:
        for successor in successors(vertex):
            if successor not in seen:
                seen.add(successor)
                order.append(successor)
    return order
