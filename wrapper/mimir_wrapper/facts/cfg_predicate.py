"""A `cfg` predicate, as the `gate` and `unmet` columns hold it: `all(unix, not(feature = "tls"))`."""

import re
from collections.abc import Iterator, Set
from functools import lru_cache
from typing import NamedTuple

OPERATORS = ("all", "any", "not")
_TOKEN = re.compile(r'(?:all|any|not)\(|\)|[^\s(),="]+(?: = "(?:[^"\\]|\\.)*")?', re.DOTALL)
_FEATURE = 'feature="'


class Gate(NamedTuple):
    head: str  # `all`, `any`, `not`, or an option as rustc prints it: `unix`, `feature="x"`
    parts: tuple["Gate", ...] = ()


ALWAYS, NEVER = Gate("all"), Gate("any")
UNKNOWN = Gate("$")  # only a macro's caller knows


def feature(name: str) -> Gate:
    return Gate(f'{_FEATURE}{name}"')


def feature_name(option: str) -> str | None:
    return option[len(_FEATURE) : -1] if option.startswith(_FEATURE) else None


def all_of(*gates: Gate) -> Gate:
    return _joined("all", gates, NEVER)


def any_of(*gates: Gate) -> Gate:
    return _joined("any", gates, ALWAYS)


def negation(gate: Gate) -> Gate:
    if gate in (ALWAYS, NEVER):
        return NEVER if gate == ALWAYS else ALWAYS
    return gate.parts[0] if gate.head == "not" else Gate("not", (gate,))


def conjuncts(gate: Gate) -> tuple[Gate, ...]:
    return gate.parts if gate.head == "all" else (gate,)


def holds(gate: Gate, on: Set[str], undecided: Set[str] = frozenset()) -> bool | None:
    """None if that rests on an undecided option, or on a macro's argument."""
    if gate.head not in OPERATORS:
        return None if gate == UNKNOWN or gate.head in undecided else gate.head in on
    values = [holds(part, on, undecided) for part in gate.parts]
    if gate.head == "not":
        return None if values[0] is None else not values[0]
    deciding = gate.head == "any"
    return deciding if deciding in values else None if None in values else not deciding


def unmet(gate: Gate, on: Set[str], undecided: Set[str]) -> Gate:
    """What a gate that is false still asks for, with each `not` moved down to an option."""
    if gate.head == "not" and gate.parts[0].parts:
        inner = gate.parts[0]
        gate = (any_of if inner.head == "all" else all_of)(*map(negation, inner.parts))
    if gate.head not in ("all", "any"):
        return gate
    false = (unmet(part, on, undecided) for part in gate.parts if holds(part, on, undecided) is False)
    return all_of(*false) if gate.head == "all" else any_of(*false)


def options(gate: Gate, negated: bool = False) -> Iterator[tuple[str, bool]]:
    """Each mention of an option, and whether the gate asks for it to be off there."""
    if gate.head not in OPERATORS:
        yield gate.head, negated
    for part in gate.parts:
        yield from options(part, negated != (gate.head == "not"))


def known(gate: Gate) -> Gate:
    """Without the conditions that hold a macro's argument."""
    return all_of(*(part for part in conjuncts(gate) if UNKNOWN.head not in dict(options(part))))


@lru_cache(maxsize=1 << 12)
def text(gate: Gate) -> str:
    if gate in (ALWAYS, NEVER):
        return "true" if gate == ALWAYS else "false"
    return f"{gate.head}({', '.join(map(text, gate.parts))})" if gate.parts else gate.head.replace("=", " = ", 1)


@lru_cache(maxsize=1 << 12)
def parse(written: str) -> Gate:
    """The inverse of `text`."""
    stack: list[tuple[str, list[Gate]]] = [("all", [])]
    for token in _TOKEN.findall(written):
        if token.endswith("("):
            stack.append((token[:-1], []))
        elif token != ")":
            stack[-1][1].append({"true": ALWAYS, "false": NEVER}.get(token, Gate(token.replace(" = ", "=", 1))))
        elif len(stack) > 1:
            head, parts = stack.pop()
            stack[-1][1].append(Gate(head, tuple(parts)))
    return all_of(*stack[0][1])


def _joined(head: str, gates: tuple[Gate, ...], deciding: Gate) -> Gate:
    parts = tuple(dict.fromkeys(part for gate in gates for part in (gate.parts if gate.head == head else (gate,))))
    return deciding if deciding in parts else parts[0] if len(parts) == 1 else Gate(head, parts)
