"""The stored obligations of a workspace and its signatures, sorted for dispatch. Terms and monikers are numbers here.

An obligation in a generic function is a *template*: each instance of the function fills it in. Any other is a goal as
it stands. What obligations say about opaque types is set apart, since it asks for nothing.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_128_digest

from mimir_graph.dispatch.declarations import Declarations
from mimir_graph.dispatch.incremental.query_cache import Cell, QueryCache
from mimir_graph.dispatch.monomorphize import function_of, is_of_closure
from mimir_graph.dispatch.request import Request
from mimir_graph.dispatch.result import VIAS, Cancelled
from mimir_graph.facts import key_of
from mimir_wrapper.facts import decls, moniker
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Function
from mimir_wrapper.facts.kinds import Via
from mimir_wrapper.facts.types import Ty, ty
from mimir_wrapper.traits import lang_items, obligation

_NOT_ONE_TYPE = frozenset({t.ADT, t.DYN, t.FN_PTR, t.PTR, t.PARAM, t.OPAQUE})
_RESUME = "resume"  # in format 1, beside a possible call that says no less
_SIGNATURE = "signature"  # [function; its inputs or a static's type, but none that is only numbers and text]


class Signature(NamedTuple):
    term: int
    is_generic: int
    is_own: int
    is_thread_local: int


class Templates:
    def __init__(self, request: Request, declarations: Declarations, cache: QueryCache) -> None:
        self.signatures = _signatures(request, declarations, cache)  # by function
        self.goals: dict[int, int] = {}  # by obligation
        self.of_function: dict[int, dict[int, int]] = defaultdict(dict)
        hidden: dict[int, dict[int, None]] = defaultdict(dict)
        generic = {function for function, signature in self.signatures.items() if signature.is_generic}
        vias, has_variables = [], []
        for number, (term, function, via, is_open, *pairs) in enumerate(_decoded(request, cache)):
            vias.append(via)
            has_variables.append(is_open)
            for place in range(0, len(pairs), 2):
                hidden[pairs[place]][pairs[place + 1]] = None
            if term >= 0:
                (self.of_function[function] if function in generic else self.goals)[number] = term
        self.via, self.has_variables = np.array(vias, np.int8), np.array(has_variables, np.bool_)  # by obligation
        self.hidden = {name: list(values) for name, values in hidden.items()}
        self.digest = request.digest + xxh3_128_digest(array("i", chain.from_iterable(self.signatures.values())))


def is_argument(part: Ty) -> bool:
    """Lakes and packages of format 1 can name an instance by one flow into each of its function's parameters."""
    return part.kind == obligation.FLOW and part.args[0].kind == t.VAR


def _decoded(request: Request, cache: QueryCache) -> Iterator[Iterable[int]]:
    results, keys = cache.results("obligations"), request.keys.tolist()
    texts = request.texts(np.array([key for key in keys if key not in results], np.uint64))

    def decode(key: int) -> Iterator[Cell]:
        if request.cancelled():
            raise Cancelled
        term = obligation.decode(texts.pop(key))
        hidden = [part for part in term.args if part.kind == obligation.FLOW and part.args[0].kind == t.OPAQUE]
        term = term.with_args(tuple(part for part in term.args if part not in hidden and part.kind != _RESUME))
        function = _function_in(part.args[1] if is_argument(part) else part for part in term.args)
        yield from (term if term.args else None, function, VIAS.index(Via(term.name)))
        yield not term.kinds.isdisjoint(t.VARIABLES)
        for part in hidden:
            yield from (part.args[0].name, part.args[1])

    return (results.get(key, decode) for key in keys)


def _signatures(request: Request, declarations: Declarations, cache: QueryCache) -> dict[int, Signature]:
    results, found = cache.results("signatures"), {}
    for unit in sorted(request.units, key=lambda unit: (unit.harness, unit.stem)):
        cells = results.get(key_of(unit.stem + unit.declarations), partial(_signatures_in, declarations, unit.stem))
        for function, *signature in zip(*[iter(cells)] * (1 + len(Signature._fields)), strict=True):
            found[function] = Signature(*signature)
    return found


def _signatures_in(declarations: Declarations, stem: str, _: int) -> Iterator[Cell]:
    """Of the generic functions, and of those that can be handed an object or a pointer."""
    table = declarations.table(stem).table
    for key, text in zip(table["key"].to_pylist(), table["record"].to_pylist(), strict=True):
        if key.endswith(".") and isinstance(record := decls.decode(text), Function):
            values = {name: t.variable(key, name) for name in record.params}
            types = [record.output] if record.is_value else record.inputs
            given = tuple(t.substitute(each, values) for each in types if not each.kinds.isdisjoint(_NOT_ONE_TYPE))
            if record.has_body and (given or values):
                yield from (key, ty(_SIGNATURE, key, given), bool(values), moniker.prefix(key) in declarations.own)
                yield record.output.name == lang_items.LOCAL_KEY


def _function_in(terms: Iterable[Ty]) -> str:
    """The function whose parameters or closures they name, if any."""
    todo = list(terms)
    for term in todo:
        if term.kind == t.VAR:
            return t.parameter_of(term)[0]
        if term.kind == t.CLOSURE or (term.kind == t.OPAQUE and is_of_closure(term)):
            return function_of(term.name)
        todo += [arg for arg in term.args if not arg.kinds.isdisjoint((t.VAR, t.CLOSURE, t.OPAQUE))]
    return ""
