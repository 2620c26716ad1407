"""Which trait objects and function pointers a root can be handed, going by the types of its arguments and statics."""

from collections.abc import Iterable, Iterator
from functools import partial

from mimir_graph.dispatch import goals
from mimir_graph.dispatch.goals import HANDED_ANYTHING, HOLE, OPENED, Edge, Mode
from mimir_graph.dispatch.rules.callbacks import captures
from mimir_graph.dispatch.rules.context import Context
from mimir_graph.dispatch.rules.impls import implementors_of
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Adt, Function, Trait
from mimir_wrapper.facts.types import Ty, ty
from mimir_wrapper.traits import lang_items, obligation
from mimir_wrapper.traits.catalog import LANG_PREFIXES
from mimir_wrapper.traits.solver import is_too_large

_ERASED = frozenset({t.DYN, t.FN_PTR, t.CLOSURE, t.VAR, t.OUTSIDE, t.PTR})


def holds(cx: Context, goal: Ty) -> Iterator[Edge]:
    value = goal.args[0]
    if value.kind == t.VAR or value is goals.CHOSEN_TY:
        yield Edge(HANDED_ANYTHING, Mode.POSSIBLE if value.name == goals.LOST else Mode.EVIDENCED)
    elif value.kind == t.OUTSIDE or is_too_large(value):
        yield Edge(HANDED_ANYTHING, Mode.POSSIBLE)
    elif value.kind in (t.DYN, t.FN_PTR):
        yield from _object(cx, value)
    elif value.kind == t.CLOSURE:
        yield from _each(cx, [captures(cx, value)])
    elif value.kind == t.ADT and cx.catalog.is_own(value.name) and (record := cx.catalog.get(value.name, Adt)):
        declared = (field.ty for variant in record.variants for field in variant.fields)
        yield from _each(cx, cx.solver.instantiate(declared, dict(zip(record.params, value.args, strict=False))))
    elif value.kind != t.FN and value.name != lang_items.PHANTOM_DATA:
        yield from _each(cx, value.args)
        # A raw pointer can be cast to anything, and a library's map from types to values can hold anything.
        if value.kind == t.PTR or (value.kind == t.ADT and _erases(cx, value.name)):
            yield Edge(HANDED_ANYTHING, Mode.POSSIBLE)


def _object(cx: Context, erased: Ty) -> Iterator[Edge]:
    yield Edge(ty(OPENED, "", (obligation.behind(erased),)))
    if erased.kind == t.DYN:
        yield Edge(implementors_of(erased, goals.holds(HOLE)), Mode.UNNARROWED)
        yield Edge(ty(goals.HANDED_TRAIT, erased.name))
    # An implementor outside the workspace can give back objects that the workspace made.
    trait = cx.catalog.get(erased.name, Trait) if cx.catalog.is_own(erased.name) else None
    methods = (cx.catalog.get(item, Function) for item in (trait.items.values() if trait else ()))
    outputs = [method.output for method in methods if method and method.output.kinds.isdisjoint((t.PARAM, t.OPAQUE))]
    yield from _each(cx, [*map(cx.solver.normalize, outputs), *erased.args[-1:]], Mode.POSSIBLE)


def handed(cx: Context, inputs: Iterable[Ty]) -> Ty | None:
    """The goal for a root with these inputs, unless they can hold no object."""
    found = tuple(dict.fromkeys(edge.goal.args[0] for edge in _each(cx, inputs)))
    return goals.holds(found[0] if len(found) == 1 else ty(t.TUPLE, "", found)) if found else None


def _each(cx: Context, values: Iterable[Ty], mode: Mode = Mode.EVIDENCED) -> Iterator[Edge]:
    for value in values:
        while value.kind in (t.REF, t.BINDING):
            value = value.args[0]
        if not value.kinds.isdisjoint(_ERASED):
            yield Edge(
                goals.holds(goals.FREE_TY) if t.VAR in value.kinds and not _is_lost(value) else goals.holds(value), mode
            )
        elif any(_erases(cx, part.name) for part in t.walk(value) if part.kind == t.ADT):
            yield Edge(goals.holds(value), mode)


def _is_lost(value: Ty) -> bool:
    return any(part.kind == t.VAR and part.name == goals.LOST for part in t.walk(value))


def _erases(cx: Context, adt: str) -> bool:
    """Whether an object or a pointer can be somewhere inside a type, whatever its arguments. Std shows its own."""
    known = cx.erases.known(adt)
    return cx.erases.compute(adt, partial(_has_erased_field, cx)) if known is None else known


def _has_erased_field(cx: Context, adt: str) -> bool:
    todo, seen = [adt], {adt}
    for key in todo:
        record = cx.catalog.get(key, Adt) if moniker.prefix(key) not in LANG_PREFIXES else None
        fields = [field.ty for variant in record.variants for field in variant.fields] if record else []
        telling = (t.DYN, t.FN_PTR, t.PROJ, t.PTR) if cx.catalog.is_own(key) else (t.DYN,)
        if cx.erases.known(key) or any(not field.kinds.isdisjoint(telling) for field in fields):
            return True
        inside = {name for field in fields for name in t.monikers(field) if cx.erases.known(name) is not False} - seen
        todo += sorted(inside)
        seen |= inside
    for key in todo:
        cx.erases.put(key, False)
    return False
