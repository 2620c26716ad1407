"""What happens to a value that is erased to a trait object, or handed to code whose body we do not read."""

from collections.abc import Iterator, Sequence

from mimir_wrapper.extract.collect.declarations import ASYNC
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Adt, Function
from mimir_wrapper.facts.types import Ty
from mimir_wrapper.traits import lang_items, obligation
from mimir_wrapper.traits.catalog import LANG_PREFIXES, Catalog


def erased_pairs(source: Ty, target: Ty) -> list[tuple[Ty, Ty]]:
    """For an unsizing coercion: each type that becomes a trait object, with that object."""
    if target.kind == t.DYN:
        return [] if source.kind == t.DYN and source.name == target.name else [(source, target)]
    if source is target or t.DYN not in target.kinds:
        return []
    if source.kind in t.UNKNOWN:
        return [(t.ANY_TY, part) for part in t.walk(target) if part.kind == t.DYN]
    return [
        pair for before, after in zip(source.args, target.args, strict=False) for pair in erased_pairs(before, after)
    ]


def owned(catalog: Catalog, term: Ty) -> Iterator[Ty]:
    """The parts of a type that could run a workspace `Drop`, looking through library containers."""
    if term.kind in (t.REF, t.PTR, t.FN, t.FN_PTR) or not catalog.involves_workspace(term) or term.name.endswith(ASYNC):
        return
    if term.kind in (t.TUPLE, t.ARRAY, t.SLICE):
        yield from (part for arg in term.args for part in owned(catalog, arg))
    elif term.kind != t.ADT or catalog.is_local(term.name):
        yield term
    elif term.name not in lang_items.NOT_OWNING and not ((adt := catalog.get(term.name, Adt)) and adt.borrows):
        yield from (part for arg in term.args for part in owned(catalog, arg))


def dropped_by_library(
    catalog: Catalog, callee: Ty, function: Function, arguments: Sequence[Ty], moved: Sequence[bool], output: Ty
) -> list[Ty]:
    """A library function drops what it takes and has nowhere to put. It may drop whatever else it can change."""
    if callee.name == lang_items.FORGET or not any(map(catalog.involves_workspace, callee.args)):
        return []
    lent = [argument for argument in arguments if argument.kind in (t.REF, t.PTR)]
    if (
        len(lent) == len(arguments) > 0
        and moniker.prefix(callee.name) in LANG_PREFIXES
        and not any(ref.name for ref in lent)
    ):
        return []
    kept = {part for holder in (output, *lent) for part in t.walk(holder)}
    taken = [
        part
        for argument, is_moved in zip(arguments, moved, strict=True)
        if is_moved
        for part in owned(catalog, argument)
    ]
    surely = [part for part in taken if part not in kept and t.OUTSIDE not in output.kinds]
    if function.drops:
        surely += [part for ref in lent[:1] if ref.name == "mut" for part in owned(catalog, _unwrapped(ref.args[0]))]
    others = [part for arg in callee.args for part in owned(catalog, arg) if part not in surely]
    return [*map(obligation.drop, surely), *(obligation.maybe(obligation.drop(part)) for part in others)]


def _unwrapped(term: Ty) -> Ty:
    return term.args[0] if term.name in lang_items.NOT_OWNING else term
