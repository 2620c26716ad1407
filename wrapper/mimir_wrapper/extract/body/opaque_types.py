"""The types behind `impl Trait` in return position."""

from collections.abc import Iterator, Sequence

from mimir_wrapper.extract.body.local_types import FunctionTypes
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Function, Impl, Trait
from mimir_wrapper.facts.types import ANY_TY, Ty
from mimir_wrapper.traits import obligation


def revealed(types: FunctionTypes, declared: Ty, returned: Sequence[Ty]) -> list[Ty]:
    """A flow into each opaque type in a declared output, from the types of the values that are returned."""
    if t.OPAQUE not in declared.kinds:
        return []
    return [
        obligation.flow(opaque, value)
        for made in returned
        for opaque, value in _pairs(declared, made)
        if value is not opaque
    ]


def implied_flows(types: FunctionTypes) -> list[Ty]:
    """What an impl's method returns lies behind the `impl Trait` that its trait's method declares."""
    own, catalog = types.function, types.catalog
    impl = catalog.get(own.owner, Impl)
    trait = catalog.get(impl.trait.name, Trait) if impl and impl.trait else None
    original = catalog.get(trait.items.get(own.name, ""), Function) if trait else None
    if original is None:
        return []
    flows = revealed(types, original.output, [types.declared(own.output)])
    return flows + (
        revealed(types, original.awaited, [types.declared(own.awaited or ANY_TY)]) if original.awaited else []
    )


def _pairs(declared: Ty, made: Ty) -> Iterator[tuple[Ty, Ty]]:
    if declared.kind == t.OPAQUE:
        yield declared, made
    elif t.OPAQUE in declared.kinds:
        alike = (declared.kind, declared.name, len(declared.args)) == (made.kind, made.name, len(made.args))
        for index, part in enumerate(declared.args):
            yield from _pairs(part, made.args[index] if alike else ANY_TY)
