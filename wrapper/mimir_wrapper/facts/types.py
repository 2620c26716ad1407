"""Types as values. Every term is interned, so equal terms are the same object and compare in constant time.

A term is forgotten when nothing holds it, since each edit can bring a server new ones.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from sys import intern
from threading import Lock
from typing import Any
from weakref import WeakValueDictionary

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
CLOSURE = "closure"  # [moniker]: async bodies too
DYN = "dyn"  # [principal trait; its arguments, BINDINGs, MARKERs]
CONST = "const"  # [value]
OUTSIDE = "outside"  # some type that library code chose

# Types that stand for others.
PARAM = "param"  # [name]: a parameter of the declaration at hand, to be substituted
VAR = "var"  # [`<function>[T]`]: a parameter of one workspace function
OPAQUE = "opaque"  # [`<function>#<n>`; the names of its traits, as PRIMs]: what a body returns or holds
PROJ = "proj"  # [associated type; the BOUNDs whose traits or supertraits may declare it]
EITHER = "either"  # [; alternatives]
ANY = "any"  # could not be followed
VARIABLES = frozenset({VAR, OPAQUE, PROJ, EITHER})
UNKNOWN = VARIABLES | {ANY}

# Not types.
BOUND = "bound"  # [trait; self type, trait arguments, BINDINGs]
BINDING = "binding"  # [associated type; value]
MARKER = "marker"  # [auto trait]

_NAMED = frozenset({ADT, FN, CLOSURE, DYN, BOUND})
_terms: WeakValueDictionary[tuple[str, str, tuple[Ty, ...]], Ty] = WeakValueDictionary()
_making = Lock()


class Ty:
    """Build one with `ty`."""

    __slots__ = ("__weakref__", "args", "kind", "kinds", "name", "size")
    kind: str
    name: str
    args: tuple[Ty, ...]
    kinds: frozenset[str]  # of this term and of all inside it
    size: int

    def __repr__(self) -> str:
        return f"{self.kind}:{self.name}{list(self.args) or ''}"

    def with_args(self, args: tuple[Ty, ...]) -> Ty:
        return self if args == self.args else ty(self.kind, self.name, args)

    @property
    def plain_args(self) -> tuple[Ty, ...]:
        """The arguments of a BOUND or DYN, without bindings and markers."""
        return tuple([arg for arg in self.args if arg.kind != BINDING and arg.kind != MARKER])


_kind_sets: dict[frozenset[str], frozenset[str]] = {}


def ty(kind: str, name: str = "", args: tuple[Ty, ...] = ()) -> Ty:
    key = (kind, name, args)
    term = _terms.get(key)
    if term is None:
        term = Ty()
        term.kind, term.name, term.args, term.size = kind, name, args, 1
        kinds = frozenset((kind,))
        for arg in args:
            term.size += arg.size
            kinds |= arg.kinds
        term.kinds = _kind_sets.setdefault(kinds, kinds)
        with _making:
            term = _terms.setdefault(key, term)
    return term


ANY_TY, OUTSIDE_TY, UNIT = ty(ANY), ty(OUTSIDE), ty(TUPLE)


def variable(function: str, param: str) -> Ty:
    return ty(VAR, f"{function}[{param}]")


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
    """The term and each distinct term inside it."""
    seen, todo = {term}, [term]
    while todo:
        yield (term := todo.pop())
        for arg in term.args:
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
    return ty(intern(value[0]), intern(value[1]), tuple(map(from_json, value[2:])))
