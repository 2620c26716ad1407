"""What the declaration of a callee says, where its body is not read."""

from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from mimir_graph.facts import TYPES
from mimir_graph.queries.dataflow.bodies import first_argument, head
from mimir_graph.queries.support.declared import declaration, impls_for
from mimir_graph.snapshot import Snapshot, per_snapshot
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Function, Impl, Trait
from mimir_wrapper.facts.types import Ty
from mimir_wrapper.traits import lang_items

_PRIMITIVE = frozenset(
    {"str", "char", "!", *(kind + size for kind in "iuf" for size in ("8", "16", "32", "64", "128"))}
)


class Signature(NamedTuple):
    inputs: tuple[Ty, ...]
    output: Ty
    bounds: tuple[Ty, ...]
    receiver: Ty | None  # the type of a method's `self`, without a reference
    is_async: bool

    def runs(self, argument: int) -> bool:
        """Whether a bound lets it call that argument."""
        given = self.inputs[argument] if argument < len(self.inputs) else None
        return any(bound.name in lang_items.FN_TRAITS and bound.args[0] is given for bound in self.bounds)

    def gives_result_of(self, argument: int) -> bool:
        """Whether it gives what that argument returns, and not the argument. Then it has called it."""
        given, inside = self.inputs[argument] if argument < len(self.inputs) else None, set(t.walk(self.output))
        bounds = (each for each in self.bounds if each.name in lang_items.FN_TRAITS and each.args[0] is given)
        returned = (part for bound in bounds for each in bound.args if each.kind == t.BINDING for part in t.walk(each))
        return given not in inside and any(part.kind == t.PARAM and part in inside for part in returned)


@per_snapshot
def signature_of(snapshot: Snapshot, node: int) -> Signature | None:
    if node < 0:
        return None
    key = snapshot.symbol(node).id
    values: dict[str, Ty] = {}
    if function := declaration(snapshot, key, Function):
        impl, trait = declaration(snapshot, function.owner, Impl), declaration(snapshot, function.owner, Trait)
    else:  # a library's impl has only the declarations of its trait
        method = snapshot.nodes["implements"].item(node)
        impl = declaration(snapshot, key.removesuffix(f"{snapshot.symbol(node).name}()."), Impl)
        is_known = method >= 0 and snapshot.kinds[method] >= 0
        function = declaration(snapshot, snapshot.symbol(method).id, Function) if is_known else None
        trait = declaration(snapshot, function.owner, Trait) if function else None
        if function is None or trait is None or impl is None or impl.trait is None:
            return None
        values = {name: t.ty(t.PARAM, f"{name}'") for name in function.params}
        values |= zip(trait.params, impl.trait.plain_args, strict=False)
    inputs = tuple(t.substitute(each, values, None) for each in function.inputs)
    bounds = [*(t.substitute(each, values, None) for each in function.bounds), *(impl.bounds if impl else ())]
    own = impl.self_ty if impl else t.ty(t.PARAM, "Self") if trait else None
    if trait and own and not impl:
        bounds += [t.ty(t.BOUND, function.owner, tuple(t.ty(t.PARAM, name) for name in trait.params))]
    first = inputs[0].args[0] if inputs and inputs[0].kind == t.REF else next(iter(inputs), None)
    output = t.substitute(function.awaited or function.output, values, None)
    return Signature(inputs, output, tuple(bounds), own if own is first else None, function.awaited is not None)


@per_snapshot
def can_be_awaited(snapshot: Snapshot, spelled: str) -> bool:
    """Of a type as a payload spells it. True unless it surely cannot."""
    name = head(spelled)
    if name in ("std::boxed::Box", "std::pin::Pin"):
        return can_be_awaited(snapshot, first_argument(spelled))
    if name.startswith("dyn "):
        return "Future" in spelled
    if name in _PRIMITIVE or name in ("usize", "isize") or name.startswith(("(", "[")):
        return False
    nodes = snapshot.nodes_where(pc.equal(snapshot.strings("path"), name))
    keys = snapshot.column("id", np.asarray(nodes[snapshot.of_kind(*TYPES)[nodes]]))
    traits = lang_items.FUTURE, lang_items.INTO_FUTURE
    return not keys or any(impls_for(snapshot, trait, key) for key in keys for trait in traits)
