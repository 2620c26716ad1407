"""`holding`: a function cannot be called without a value of the type.

So a parameter counts if every value of its type has one inside: `&Admin`, `Arc<Admin>` or `Extension<Admin>`, but not
`Option<Admin>`, `Vec<Admin>` or `PhantomData<Admin>`.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from mimir_graph.facts import KIND, Flag
from mimir_graph.queries.gates.passes import Form, Pass
from mimir_graph.queries.support.declared import declaration
from mimir_graph.results import Symbol
from mimir_graph.room.index import Mask
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Adt, Function
from mimir_wrapper.facts.kinds import NodeKind
from mimir_wrapper.facts.types import Ty
from mimir_wrapper.traits import lang_items, obligation

_DEEPEST = 6


class Token(NamedTuple):
    symbol: Symbol
    arguments: tuple[str, ...]  # the paths or names of its first generic arguments


def holders(snapshot: Snapshot, tokens: Sequence[Token], among: Mask) -> dict[int, Pass]:
    def is_named(term: Ty, name: str) -> bool:
        record = declaration(snapshot, term.name, Adt) if term.kind == t.ADT else None
        return name == "_" or f"::{record.path if record else term.name}".endswith(f"::{name}")

    @cache
    def held(term: Ty, depth: int) -> Symbol | None:
        def first(parts: Sequence[Ty]) -> Symbol | None:
            return next(filter(None, (held(part, depth - 1) for part in parts)), None)

        if depth == 0 or t.ADT not in term.kinds:
            return None
        for symbol, arguments in tokens:
            if term.name == symbol.id and len(arguments) <= len(term.args) and all(map(is_named, term.args, arguments)):
                return symbol
        if term.kind in (t.REF, t.TUPLE) or term.name in lang_items.POINTERS:
            return first(term.args if term.kind == t.TUPLE else term.args[:1])
        record = declaration(snapshot, term.name, Adt) if term.kind == t.ADT else None
        if record is None or record.is_union or not record.variants:
            return None
        values = dict(zip(record.params, term.args, strict=False))
        inside = [first([t.substitute(field.ty, values) for field in each.fields]) for each in record.variants]
        return inside[0] if all(inside) else None

    found = {}
    for node in np.flatnonzero(among & snapshot.has(Flag.DEFINED)).tolist() if tokens else ():
        if token := next(filter(None, (held(each, _DEEPEST) for each in _inputs(snapshot, node))), None):
            found[node] = Pass(Form.HOLDING, token, snapshot.symbol(node).name_span)
    return found


def _inputs(snapshot: Snapshot, node: int) -> Sequence[Ty]:
    if snapshot.kinds[node] == KIND[NodeKind.CLOSURE]:
        (text,) = snapshot.column("inputs", np.array([node]))
        return obligation.decode(text).args if text else ()
    function = declaration(snapshot, snapshot.symbol(node).id, Function)
    return function.inputs if function else ()
