"""The types behind `impl Trait` in return position."""

from collections.abc import Sequence

from mimir_wrapper.facts.types import Ty, ty
from mimir_wrapper.traits import obligation
from mimir_wrapper.traits.matching import hidden_types


def revealed(declared: Ty, returned: Sequence[Ty]) -> list[Ty]:
    """A flow into each opaque type in a declared output, from the types of the values that are returned."""
    return [
        obligation.flow(ty(opaque.kind, opaque.name), value)
        for made in returned
        for opaque, value in hidden_types(declared, made)
        if value.name != opaque.name
    ]
