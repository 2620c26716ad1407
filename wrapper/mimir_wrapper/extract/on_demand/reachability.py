"""Which bodies of dependencies dispatch can get to, by rapid type analysis.

A reached body *names* functions, statics, constants, trait methods and types. A function that is named is reached. A
type that is named names those of its fields, and a function those of its signature. So all types that dispatch can
meet are named, and it can select an impl only if each type in the impl's header is. Such an impl is *reached*. Its
method is named once the trait's is, and at once if the trait is std's, since we do not read what std calls.

Code that we do not see can call the workspace, with values that no reached body has made. So what the workspace's
declarations mention is *handed*: a type with all that its fields hold, and a trait with every type that implements it.
The traits of std would hand over every type of every dependency in that way. So one counts only as an object, and its
implementors are then named, and not handed.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from mimir_wrapper.facts import moniker
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Adt, Alias, Function, Generic, Impl, Record, Trait
from mimir_wrapper.facts.types import Ty
from mimir_wrapper.traits.catalog import LANG_PREFIXES, Catalog
from mimir_wrapper.traversal import reachable


class Reachability:
    """`impls` are the trait impls of the dependencies that are read on demand, each with its key."""

    def __init__(self, catalog: Catalog, impls: Iterable[tuple[str, Impl]]) -> None:
        self.named: set[str] = set()
        self.impls: set[str] = set()  # those that are reached
        self._catalog = catalog
        self._todo: list[str] = []
        self._of_trait: dict[str, list[Impl]] = defaultdict(list)
        self._waiting: dict[str, list[tuple[str, Impl]]] = defaultdict(list)  # for a type to be named
        self._methods: dict[str, list[str]] = defaultdict(list)  # of reached impls, by the trait's method
        for key, impl in impls:
            assert impl.trait
            self._of_trait[impl.trait.name].append(impl)
            self._try(key, impl)

    def hand(self, keys: Iterable[str]) -> None:
        handed = reachable(keys, lambda key: self._inside(key) if _is_of_dependency(key) else ())
        self.name([*handed, *(name for key in handed for name in self._inside(key))])

    def name(self, keys: Iterable[str]) -> None:
        self._todo += keys

    def newly_named(self) -> Iterator[str]:
        """Until nothing is left. What a body names can be added meanwhile."""
        while self._todo:
            key = self._todo.pop()
            if key in self.named or not _is_of_dependency(key):
                continue
            self.named.add(key)
            self.name(self._methods.pop(key, ()))
            self.name(name for term in _types_in(self._catalog.record(key)) for name in t.monikers(term))
            for waiting in self._waiting.pop(key, ()):
                self._try(*waiting)
            yield key

    def _inside(self, key: str) -> Iterator[str]:
        record = self._catalog.record(key) if _is_of_dependency(key) else None
        return (name for each in (record, *self._of_trait.get(key, ())) if each for name in handed_by(each))

    def _try(self, key: str, impl: Impl) -> None:
        assert impl.trait
        if lacking := next((name for name in _adts(impl.trait) if name not in self.named), None):
            self._waiting[lacking].append((key, impl))
            return
        self.impls.add(key)
        self.name(name for term in impl.types.values() for name in t.monikers(term))
        trait = self._catalog.get(impl.trait.name, Trait) if _is_of_dependency(impl.trait.name) else None
        for name, suffix in impl.items.items():
            if trait and name in trait.items and trait.items[name] not in self.named:
                self._methods[trait.items[name]].append(impl.base + suffix)
            else:
                self.name([impl.base + suffix])


def handed_by(record: Record) -> Iterator[str]:
    """The types and traits that a declaration mentions, of which a caller can choose the value or the implementor."""
    terms = [*_types_in(record), *(record.bounds if isinstance(record, Generic) else ())]
    if isinstance(record, Impl):
        terms += [record.trait or record.self_ty, *record.types.values()]
    for part in (part for term in terms for part in t.walk(term) if part.name):
        if part.kind == t.DYN or (part.kind in (t.ADT, t.BOUND) and _is_of_dependency(part.name)):
            yield part.name


def named_by(obligations: Iterable[str | None]) -> set[str]:
    """Every moniker in them."""
    todo: list[Any] = [msgspec.json.decode(text) for text in set(obligations) if text]
    for term in todo:
        todo += term[2:]
    return {term[1] for term in todo if term[1].startswith(moniker.SCHEME)}


def _types_in(record: Record | None) -> list[Ty]:
    if isinstance(record, Adt):
        return [field.ty for variant in record.variants for field in variant.fields]
    if isinstance(record, Function):
        return [*record.inputs, record.output, *filter(None, [record.awaited])]
    return [record.target] if isinstance(record, Alias) else []


def _adts(header: Ty) -> Iterator[str]:
    """Not those in a projection, which can stand for any type."""
    if header.kind == t.ADT and _is_of_dependency(header.name):
        yield header.name
    for part in header.args if header.kind != t.PROJ else ():
        yield from _adts(part)


def _is_of_dependency(key: str) -> bool:
    return moniker.prefix(key) not in LANG_PREFIXES
