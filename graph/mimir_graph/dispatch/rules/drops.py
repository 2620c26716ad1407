"""What dropping a value runs. Assumed: a library type with a `Drop` of its own drops its type arguments."""

from collections.abc import Iterable, Iterator

from mimir_graph.dispatch.goals import EVERY, HOLE, IMPLEMENTORS, Edge, Mode, edges_to, instance
from mimir_graph.dispatch.rules.callbacks import captures
from mimir_graph.dispatch.rules.context import Context
from mimir_graph.dispatch.rules.impls import on_object
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Adt
from mimir_wrapper.facts.types import ANY_TY, Ty, ty
from mimir_wrapper.traits import lang_items, obligation
from mimir_wrapper.traits.solver import is_too_large

_EVERY_DROP = ty(EVERY, "", (ty(t.BOUND, lang_items.DROP, (ANY_TY,)),))


def drop(cx: Context, goal: Ty) -> Iterator[Edge]:
    value = goal.args[0]
    if value.kind in (t.TUPLE, t.SLICE, t.EITHER):
        yield from _drop_all(cx, value.args)
    elif value.kind == t.ARRAY:
        yield from _drop_all(cx, value.args[:1])
    elif value.kind == t.CLOSURE:
        yield from _drop_all(cx, [captures(cx, value)])
    elif value.kind == t.DYN:
        yield from on_object(cx, value, obligation.drop(HOLE), Mode.POSSIBLE)
    elif value.kind == t.VAR and len(value.args) > 1:  # it implements this trait of the workspace
        bound = ty(t.BOUND, value.args[1].name, (ANY_TY,))
        yield Edge(ty(IMPLEMENTORS, "", (bound, obligation.drop(HOLE))), Mode.POSSIBLE)
    elif value.kind in (t.VAR, t.ANY) or (value.kind == t.ADT and is_too_large(value)):
        yield Edge(_EVERY_DROP, Mode.POSSIBLE)
    elif value.kind == t.ADT and value.name not in lang_items.NOT_OWNING:
        yield from _drop_adt(cx, value)


def _drop_adt(cx: Context, value: Ty) -> Iterator[Edge]:
    record = cx.catalog.get(value.name, Adt)
    if record is None:
        yield from _drop_all(cx, value.args)
        return
    call = obligation.trait_call(cx.solver, lang_items.DROP_METHOD, (value,))
    impls = (
        [obligation.selected(cx.solver, call, each) for each in cx.solver.select(call.bound).candidates] if call else []
    )
    values = dict(zip(record.params, value.args, strict=False))
    declared = [field.ty for variant in record.variants for field in variant.fields]
    if cx.catalog.is_local(value.name):
        yield from (Edge(instance(found.target, found.args)) for found in impls)
        yield from cx.by_bounds(obligation.drop(value), value.name)
    elif impls or any(t.ANY in part.kinds for part in declared):
        # A container drops what it holds, a guard or a drain perhaps. `BufWriter<W>` also writes to it.
        yield from _drop_all(cx, value.args, Mode.POSSIBLE if record.borrows else Mode.EVIDENCED)
        yield from edges_to(part for found in impls for part in found.parts)
        if not record.borrows:
            return
    if not record.is_union:
        yield from _drop_all(cx, cx.solver.instantiate(declared, values))


def _drop_all(cx: Context, values: Iterable[Ty], mode: Mode = Mode.EVIDENCED) -> Iterator[Edge]:
    for value in values:
        if value.kind not in (t.REF, t.PTR) and cx.catalog.involves_workspace(value):
            yield Edge(obligation.drop(value), mode)
