"""Matching a declared type, which has parameters, against a type that may be partly unknown."""

from collections.abc import Iterator

from mimir_wrapper.facts.types import (
    ANY,
    ANY_TY,
    BOUND,
    DYN,
    MARKER,
    OPAQUE,
    OUTSIDE,
    PARAM,
    PROJ,
    UNKNOWN,
    VARIABLES,
    Ty,
)


class Match:
    """The parameter values found so far. `exact` is false once the outcome depends on something unknown."""

    __slots__ = ("blocker", "exact", "values")

    def __init__(self) -> None:
        self.values: dict[str, Ty] = {}
        self.exact = True
        self.blocker: Ty | None = None  # the first variable whose value would decide it

    def unify(self, pattern: Ty, term: Ty) -> bool:
        """False if the two cannot be the same type."""
        if pattern.kind == PARAM:
            earlier = self.values.setdefault(pattern.name, term)
            if earlier.kind == ANY:
                self.values[pattern.name] = term
            return earlier is term or self._compare(earlier, term)
        if PARAM not in pattern.kinds:
            return self._compare(pattern, term)
        if term.kind in UNKNOWN or term.kind == OUTSIDE or pattern.kind == PROJ:
            return self._unsure(term)
        pairs = _pairs(pattern, term)
        return pairs is not None and all(self.unify(left, right) for left, right in pairs)

    def _compare(self, left: Ty, right: Ty) -> bool:
        if left is right and ANY not in left.kinds:
            return True
        for side in (right, left):
            if side.kind in UNKNOWN or side.kind == OUTSIDE:
                return self._unsure(side)
        pairs = _pairs(left, right)
        return pairs is not None and all(self._compare(first, second) for first, second in pairs)

    def _unsure(self, term: Ty) -> bool:
        self.exact = False
        if self.blocker is None and term.kind in VARIABLES:
            self.blocker = term
        return True


def compatible(left: Ty, right: Ty) -> bool:
    return Match().unify(left, right)


def hidden_types(declared: Ty, made: Ty) -> Iterator[tuple[Ty, Ty]]:
    """Each opaque type in a declared output, with the type that stands in its place in a value that is returned."""
    if declared.kind == OPAQUE:
        yield declared, made
    elif OPAQUE in declared.kinds:
        alike = (declared.kind, declared.name, len(declared.args)) == (made.kind, made.name, len(made.args))
        for index, part in enumerate(declared.args):
            yield from hidden_types(part, made.args[index] if alike else ANY_TY)


def _pairs(left: Ty, right: Ty) -> list[tuple[Ty, Ty]] | None:
    if left.kind != right.kind or left.name != right.name:
        return None
    if left.kind not in (BOUND, DYN):
        return list(zip(left.args, right.args, strict=True)) if len(left.args) == len(right.args) else None
    if [arg for arg in left.args if arg.kind == MARKER] != [arg for arg in right.args if arg.kind == MARKER]:
        return None
    first, second = left.plain_args, right.plain_args
    pairs = list(zip(first, second, strict=False))
    bindings = {arg.name: arg for arg in right.args[len(second) :]}
    return pairs + [(arg, bindings[arg.name]) for arg in left.args[len(first) :] if arg.name in bindings]
