"""The lattice of `propagation.py`: what is known of a value.

`None` is any value. A shared reference, a `Box` or a `Pin` is taken for the value behind it.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

_DEEPEST = 6


@dataclass(frozen=True)
class Variants:
    """The variants that it can be, each with its fields. A bool has two, and a struct or tuple one."""

    cases: tuple[tuple[str, tuple[Value, ...]], ...]  # sorted by name


@dataclass(frozen=True)
class Future:
    output: Value
    is_awaited: bool = False  # it is the temporary of an `.await`, which nothing else can change


@dataclass(frozen=True)
class Function:
    """A function, a closure or an async block."""

    node: int
    captures: tuple[Value, ...] = ()


@dataclass(frozen=True)
class Failure:
    """What a guard gives when it does not succeed, while the type is not yet known."""


Value = Variants | Future | Function | Failure | None
NEVER = Variants(())  # there is no such value, so the code that would give it does not go on
FAILURE = Failure()


def variants(cases: Mapping[str, tuple[Value, ...]]) -> Variants:
    return Variants(tuple(sorted((name, own) for name, own in cases.items() if NEVER not in own)))


def boolean(*, true: bool, false: bool) -> Variants:
    return variants({name: () for name, can_be in (("true", true), ("false", false)) if can_be})


def can_be(value: Value, variant: str) -> bool:
    return not isinstance(value, Variants) or any(name == variant for name, _ in value.cases)


def field_of(value: Value, variant: str | None, number: int = 0) -> Value:
    """`variant` is None for a struct or a tuple."""
    if not isinstance(value, Variants):
        return None
    found = [fields for name, fields in value.cases if variant in (name, None)]
    if len(found) == 1 and number < len(found[0]):
        return found[0][number]
    return None if found else NEVER


def join(first: Value, second: Value) -> Value:
    if first == second or second == NEVER:
        return first
    if first == NEVER:
        return second
    if isinstance(first, Variants) and isinstance(second, Variants):
        cases = dict(first.cases)
        for name, fields in second.cases:
            cases[name] = tuple(map(join, cases[name], fields)) if name in cases else fields
        return variants(cases)
    if isinstance(first, Future) and isinstance(second, Future):
        return Future(join(first.output, second.output), first.is_awaited and second.is_awaited)
    if isinstance(first, Function) and isinstance(second, Function) and first.node == second.node:
        return Function(first.node, tuple(map(join, first.captures, second.captures)))
    return None


def cut(value: Value, depth: int = _DEEPEST) -> Value:
    """Without what lies deeper, so that a loop cannot nest a value for ever."""
    if value is None or (depth == 0 and value != NEVER):
        return None
    if isinstance(value, Variants):
        return Variants(tuple((name, tuple(cut(each, depth - 1) for each in own)) for name, own in value.cases))
    if isinstance(value, Future):
        return Future(cut(value.output, depth - 1), value.is_awaited)
    if isinstance(value, Function):
        return Function(value.node, tuple(cut(each, depth - 1) for each in value.captures))
    return value
