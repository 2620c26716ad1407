"""A `cfg` predicate, as the `gate` and `unmet` columns hold it: `all(unix, not(feature = "tls"))`."""

import re
from collections.abc import Iterator, Set
from functools import lru_cache
from typing import NamedTuple

OPERATORS = ("all", "any", "not")
_TOKEN = re.compile(r'(?:all|any|not)\(|\)|[^\s(),="]+(?: = "(?:[^"\\]|\\.)*")?', re.DOTALL)
_FEATURE = 'feature="'


class Predicate(NamedTuple):
    head: str  # `all`, `any`, `not`, or an option as rustc prints it: `unix`, `feature="x"`
    parts: tuple["Predicate", ...] = ()


ALWAYS, NEVER = Predicate("all"), Predicate("any")
UNKNOWN = Predicate("$")  # only a macro's caller knows


def feature(name: str) -> Predicate:
    return Predicate(f'{_FEATURE}{name}"')


def feature_name(option: str) -> str | None:
    return option[len(_FEATURE) : -1] if option.startswith(_FEATURE) else None


def all_of(*predicates: Predicate) -> Predicate:
    return _joined("all", predicates, NEVER)


def any_of(*predicates: Predicate) -> Predicate:
    return _joined("any", predicates, ALWAYS)


def negation(predicate: Predicate) -> Predicate:
    if predicate in (ALWAYS, NEVER):
        return NEVER if predicate == ALWAYS else ALWAYS
    return predicate.parts[0] if predicate.head == "not" else Predicate("not", (predicate,))


def conjuncts(predicate: Predicate) -> tuple[Predicate, ...]:
    return predicate.parts if predicate.head == "all" else (predicate,)


def holds(predicate: Predicate, on: Set[str], undecided: Set[str] = frozenset()) -> bool | None:
    """None if that rests on an undecided option, or on a macro's argument."""
    if predicate.head not in OPERATORS:
        return None if predicate == UNKNOWN or predicate.head in undecided else predicate.head in on
    values = [holds(part, on, undecided) for part in predicate.parts]
    if predicate.head == "not":
        return None if values[0] is None else not values[0]
    deciding = predicate.head == "any"
    return deciding if deciding in values else None if None in values else not deciding


def unmet(predicate: Predicate, on: Set[str], undecided: Set[str]) -> Predicate:
    """What a cfg predicate that is false still asks for, with each `not` moved down to an option."""
    if predicate.head == "not" and predicate.parts[0].parts:
        inner = predicate.parts[0]
        predicate = (any_of if inner.head == "all" else all_of)(*map(negation, inner.parts))
    if predicate.head not in ("all", "any"):
        return predicate
    false = (unmet(part, on, undecided) for part in predicate.parts if holds(part, on, undecided) is False)
    return all_of(*false) if predicate.head == "all" else any_of(*false)


def options(predicate: Predicate, negated: bool = False) -> Iterator[tuple[str, bool]]:
    """Each mention of an option, and whether the cfg predicate asks for it to be off there."""
    if predicate.head not in OPERATORS:
        yield predicate.head, negated
    for part in predicate.parts:
        yield from options(part, negated != (predicate.head == "not"))


def known(predicate: Predicate) -> Predicate:
    """Without the conditions that hold a macro's argument."""
    return all_of(*(part for part in conjuncts(predicate) if UNKNOWN.head not in dict(options(part))))


@lru_cache(maxsize=1 << 12)
def text(predicate: Predicate) -> str:
    if predicate in (ALWAYS, NEVER):
        return "true" if predicate == ALWAYS else "false"
    return (
        f"{predicate.head}({', '.join(map(text, predicate.parts))})"
        if predicate.parts
        else predicate.head.replace("=", " = ", 1)
    )


@lru_cache(maxsize=1 << 12)
def parse(written: str) -> Predicate:
    """The inverse of `text`."""
    stack: list[tuple[str, list[Predicate]]] = [("all", [])]
    for token in _TOKEN.findall(written):
        if token.endswith("("):
            stack.append((token[:-1], []))
        elif token != ")":
            stack[-1][1].append({"true": ALWAYS, "false": NEVER}.get(token, Predicate(token.replace(" = ", "=", 1))))
        elif len(stack) > 1:
            head, parts = stack.pop()
            stack[-1][1].append(Predicate(head, tuple(parts)))
    return all_of(*stack[0][1])


def _joined(head: str, predicates: tuple[Predicate, ...], deciding: Predicate) -> Predicate:
    parts = tuple(
        dict.fromkeys(
            part for predicate in predicates for part in (predicate.parts if predicate.head == head else (predicate,))
        )
    )
    return deciding if deciding in parts else parts[0] if len(parts) == 1 else Predicate(head, parts)
