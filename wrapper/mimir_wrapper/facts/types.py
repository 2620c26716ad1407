"""Types as values. Every term is interned, so equal terms are the same object and compare in constant time.

Each edit can bring a server new terms, so whenever the table has grown by half, it forgets those that nothing holds.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from sys import intern, maxsize
from threading import RLock
from typing import Any
from weakref import ref

# Types whose outermost shape is known. In brackets: name; arguments.
PRIM = "prim"  # [`u8`, `str`, `!`]
ADT = "adt"  # [moniker; generic arguments]
REF = "ref"  # [`mut` or nothing; referent]
PTR = "ptr"  # [`mut` or `const`; pointee]
SLICE = "slice"
ARRAY = "array"  # [; element, length]
TUPLE = "tuple"
FN_PTR = "fn_ptr"  # [qualifiers; inputs, output]
FN = "fn"  # [moniker; generic arguments]: the type of one function
CLOSURE = "closure"  # [moniker; the arguments of the function around it, which that function itself leaves out]
DYN = "dyn"  # [principal trait; its arguments, BINDINGs, MARKERs]
CONST = "const"  # [value]
OUTSIDE = "outside"  # some type that library code chose

# Types that stand for others.
PARAM = "param"  # [name]: a parameter of the declaration at hand, to be substituted
VAR = "var"  # [`<function>[T]`]: a parameter of one workspace function
OPAQUE = "opaque"  # [`<function>#<n>`; the names of its traits as PRIMs, ARGUMENTS]: what a body returns or holds
PROJ = "proj"  # [associated type; the BOUNDs whose traits or supertraits may declare it]
EITHER = "either"  # [; alternatives]
ANY = "any"  # could not be followed
VARIABLES = frozenset({VAR, OPAQUE, PROJ, EITHER})
UNKNOWN = VARIABLES | {ANY}

# Not types.
BOUND = "bound"  # [trait; self type, trait arguments, BINDINGs]
BINDING = "binding"  # [associated type; value]
MARKER = "marker"  # [auto trait]
ARGUMENTS = "arguments"  # [; types]: those of the generic function that an OPAQUE comes from

_NAMED = frozenset({ADT, FN, CLOSURE, DYN, BOUND})


class Ty:
    """Build one with `ty`."""

    __slots__ = ("__weakref__", "args", "depth", "kind", "kinds", "name", "size")
    kind: str
    name: str
    args: tuple[Ty, ...]
    kinds: frozenset[str]  # of this term and of all inside it
    size: int
    depth: int

    def __repr__(self) -> str:
        return f"{self.kind}:{self.name}{list(self.args) or ''}"

    def with_args(self, args: tuple[Ty, ...]) -> Ty:
        return self if args == self.args else ty(self.kind, self.name, args)

    @property
    def plain_args(self) -> tuple[Ty, ...]:
        """The arguments of a BOUND or DYN, without bindings and markers."""
        return tuple([arg for arg in self.args if arg.kind != BINDING and arg.kind != MARKER])


_FEWEST_TO_SWEEP = 100_000
_terms: dict[tuple[str, str, tuple[Ty, ...]], Ty] = {}
_changing = RLock()
_sweep_at = _FEWEST_TO_SWEEP
_names: dict[str, str] = {}  # Python 3.12 would never free what `sys.intern` has seen
_kind_sets: dict[frozenset[str], frozenset[str]] = {}


def ty(kind: str, name: str = "", args: tuple[Ty, ...] = ()) -> Ty:
    key = (kind, name, args)
    term = _terms.get(key)
    if term is not None:
        return term
    size, depth, kinds = 1, 0, frozenset((kind,))
    for arg in args:
        size += arg.size
        depth = arg.depth if arg.depth > depth else depth
        kinds |= arg.kinds
    term = Ty()
    term.kind, term.name, term.args, term.size, term.depth = kind, name, args, size, depth + 1
    term.kinds = _kind_sets.setdefault(kinds, kinds)
    with _changing:
        if len(_terms) >= _sweep_at:
            sweep()
        return _terms.setdefault(key, term)


def postpone_sweep() -> None:
    """Until `sweep` is called. For work that keeps nearly all the terms that it makes."""
    global _sweep_at
    _sweep_at = maxsize


def sweep() -> None:
    """A table of weak references would need no sweep, but would take a third more memory for each term."""
    global _sweep_at
    with _changing:
        held = [*map(ref, _terms.values())]
        _terms.clear()
        _names.clear()
        _kind_sets.clear()
        while held:
            if term := held.pop()():
                _terms[term.kind, term.name, term.args] = term
        _sweep_at = max(_FEWEST_TO_SWEEP, len(_terms) * 3 // 2)


ANY_TY, OUTSIDE_TY, UNIT = ty(ANY), ty(OUTSIDE), ty(TUPLE)


def variable(function: str, param: str) -> Ty:
    return ty(VAR, f"{function}[{param}]")


def parameter_of(term: Ty) -> tuple[str, str]:
    """The function and the parameter that a VAR stands for."""
    function, _, param = term.name.partition(".[")
    return f"{function}.", param[:-1]


def opaque(name: str, traits: tuple[Ty, ...], arguments: tuple[Ty, ...]) -> Ty:
    return ty(OPAQUE, name, (*traits, ty(ARGUMENTS, "", arguments)) if arguments else traits)


def arguments_of(term: Ty) -> tuple[Ty, ...]:
    """Of the function that an OPAQUE comes from."""
    return term.args[-1].args if term.args and term.args[-1].kind == ARGUMENTS else ()


def either(options: list[Ty]) -> Ty:
    distinct = tuple(dict.fromkeys(options))
    return ty(EITHER, "", distinct) if len(distinct) > 1 else distinct[0] if distinct else ANY_TY


def substitute(term: Ty, values: Mapping[str, Ty], missing: Ty | None = ANY_TY) -> Ty:
    """Replace each PARAM by its value. One with no value becomes `missing`, or stays if that is None."""
    if PARAM not in term.kinds:
        return term
    if term.kind == PARAM:
        return values.get(term.name) or missing or term
    return ty(term.kind, term.name, tuple([substitute(arg, values, missing) for arg in term.args]))


def rewrite(term: Ty, kinds: frozenset[str], change: Callable[[Ty], Ty]) -> Ty:
    """Apply `change` to the outermost terms of these kinds."""
    if term.kind in kinds:
        return change(term)
    if term.kinds.isdisjoint(kinds):
        return term
    return term.with_args(tuple([rewrite(arg, kinds, change) for arg in term.args]))


def replace(term: Ty, old: Ty, new: Ty) -> Ty:
    if term is old:
        return new
    if term.size <= old.size or old.kind not in term.kinds:
        return term
    return term.with_args(tuple([replace(arg, old, new) for arg in term.args]))


def walk(term: Ty) -> Iterator[Ty]:
    """The term and each distinct term inside it. An OPAQUE shows nothing of itself, not even its arguments."""
    seen, todo = {term}, [term]
    while todo:
        yield (term := todo.pop())
        for arg in term.args if term.kind != OPAQUE else ():
            if arg not in seen:
                seen.add(arg)
                todo.append(arg)


def monikers(term: Ty) -> list[str]:
    return [part.name for part in walk(term) if part.kind in _NAMED and part.name]


def head(term: Ty) -> str:
    """What impls are indexed by. It is empty for a term that could be any type."""
    if term.kind in (ADT, PRIM):
        return term.name
    if term.kind == DYN:
        return term.name or DYN
    return "" if term.kind == PARAM or term.kind in UNKNOWN else term.kind


def to_json(term: Ty) -> list[Any]:
    return [term.kind, term.name, *map(to_json, term.args)]


def from_json(value: list[Any]) -> Ty:
    # The decoder has made new strings, and the term would keep them.
    kind, name, *args = value
    return ty(intern(kind), _names.setdefault(name, name), tuple(map(from_json, args)))
