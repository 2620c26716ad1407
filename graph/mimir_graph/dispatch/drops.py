"""What dropping a value runs. Assumed: a library type with a `Drop` of its own drops its type arguments."""

from mimir_graph.dispatch.callbacks import called_back
from mimir_graph.dispatch.goals import ALL_DROPS, OBJECT, Derivation, unknown
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Adt
from mimir_wrapper.facts.types import Ty, ty
from mimir_wrapper.traits import lang_items, obligation
from mimir_wrapper.traits.solver import MAX_SIZE, Solver


def drop(solver: Solver, goal: Ty, derived: Derivation) -> None:
    value = goal.args[0]
    if value.kind in (t.TUPLE, t.ARRAY, t.SLICE):
        _drop_all(solver, value.args, derived.goals)
    elif value.kind == t.CLOSURE:
        derived.goals.append(obligation.drop(obligation.captured_by(value.name)))
    elif value.kind == t.DYN:
        derived.split(value)
        derived.possible.append(ty(OBJECT, "", (value, goal)))
    elif value.kind in t.UNKNOWN:
        unknown(value, ALL_DROPS, derived, widens=False)
    elif value.kind == t.ADT and value.name not in lang_items.NOT_OWNING and value.size < MAX_SIZE // 4:
        _drop_adt(solver, value, derived)


def _drop_adt(solver: Solver, value: Ty, derived: Derivation) -> None:
    record, is_local = solver.catalog.get(value.name, Adt), solver.catalog.is_local(value.name)
    bound = ty(t.BOUND, lang_items.DROP, (value,))
    impls = solver.select(bound).candidates
    if record is None:
        _drop_all(solver, value.args, derived.goals)
        return
    values = dict(zip(record.params, value.args, strict=False))
    fields = solver.instantiate([field.ty for variant in record.variants for field in variant.fields], values)
    if is_local:
        for candidate in impls:
            called_back(solver, bound, candidate, derived)
    elif impls or any(t.ANY in part.kinds for part in fields):
        # A container drops what it holds, a guard or a drain perhaps. `BufWriter<W>` also writes to it.
        _drop_all(solver, value.args, derived.possible if record.borrows else derived.goals)
        for candidate in impls:
            derived.take(
                obligation.library_parts(solver, solver.instantiate(candidate.impl.bounds, candidate.values), t.UNIT)
            )
        if not record.borrows:
            return
    _drop_all(solver, () if record.is_union else fields, derived.goals)


def _drop_all(solver: Solver, values: tuple[Ty, ...] | list[Ty], goals: list[Ty]) -> None:
    goals += [
        obligation.drop(v) for v in values if v.kind not in (t.REF, t.PTR) and solver.catalog.involves_workspace(v)
    ]
