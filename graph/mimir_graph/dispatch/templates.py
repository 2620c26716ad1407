"""The stored obligations of a workspace, sorted for dispatch.

An obligation in a generic function is a *template*: each instance of the function fills it in. Any other is a goal as
it stands. What obligations say about opaque types is set apart, since it asks for nothing.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from mimir_graph.dispatch.goals import instance
from mimir_graph.dispatch.monomorphize import function_of, is_of_closure
from mimir_wrapper.facts import decls
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Function
from mimir_wrapper.facts.types import ANY_TY, Ty
from mimir_wrapper.traits import lang_items, obligation
from mimir_wrapper.traits.catalog import SymbolTable

_NOT_ONE_TYPE = frozenset({t.ADT, t.DYN, t.FN_PTR, t.PTR, t.PARAM, t.OPAQUE})
_RESUME = "resume"  # in format 1, beside a possible call that says no less


class Signature(NamedTuple):
    params: tuple[str, ...]
    inputs: tuple[Ty, ...]  # or the type of a static; without those that are only numbers and text
    is_thread_local: bool = False


class Stored(NamedTuple):
    """One obligation, decoded."""

    term: Ty
    function: str  # whose parameters or closures it names, if any
    hidden: tuple[tuple[str, Ty], ...]


class Templates:
    def __init__(self, stored: Sequence[Stored], signatures: Mapping[str, Signature]) -> None:
        self.signatures = signatures
        self.goals: dict[int, Ty] = {}  # by obligation
        self.of_function: dict[str, dict[int, Ty]] = defaultdict(dict)
        hidden: dict[str, dict[Ty, None]] = defaultdict(dict)
        for number, (term, function, pairs) in enumerate(stored):
            for name, value in pairs:
                hidden[name][value] = None
            if term.args:
                term = _with_instances(term, signatures) if obligation.FLOW in term.kinds else term
                is_generic = function in signatures and signatures[function].params
                (self.of_function[function] if is_generic else self.goals)[number] = term
        self.hidden = {name: tuple(values) for name, values in hidden.items()}


def decode(text: str) -> Stored:
    term = obligation.decode(text)
    hidden = [part for part in term.args if part.kind == obligation.FLOW and part.args[0].kind == t.OPAQUE]
    term = term.with_args(tuple(part for part in term.args if part not in hidden and part.kind != _RESUME))
    asked = (part.args[1] if _is_argument(part) else part for part in term.args)
    return Stored(term, _function_in(asked), tuple((part.args[0].name, part.args[1]) for part in hidden))


def signatures_in(table: SymbolTable) -> dict[str, Signature]:
    """Of the generic functions, and of those that can be handed an object or a pointer."""
    found = {}
    for key, text in zip(table.table["key"].to_pylist(), table.table["record"].to_pylist(), strict=True):
        if key.endswith(".") and isinstance(record := decls.decode(text), Function):
            values = {name: t.variable(key, name) for name in record.params}
            types = [record.output] if record.is_value else record.inputs
            given = tuple(t.substitute(each, values) for each in types if not each.kinds.isdisjoint(_NOT_ONE_TYPE))
            if record.has_body and (given or values):
                found[key] = Signature(tuple(values), given, record.output.name == lang_items.LOCAL_KEY)
    return found


def _function_in(terms: Iterable[Ty]) -> str:
    todo = list(terms)
    for term in todo:
        if term.kind == t.VAR:
            return t.parameter_of(term)[0]
        if term.kind == t.CLOSURE or (term.kind == t.OPAQUE and is_of_closure(term)):
            return function_of(term.name)
        todo += [arg for arg in term.args if not arg.kinds.isdisjoint((t.VAR, t.CLOSURE, t.OPAQUE))]
    return ""


def _is_argument(part: Ty) -> bool:
    return part.kind == obligation.FLOW and part.args[0].kind == t.VAR


def _with_instances(term: Ty, signatures: Mapping[str, Signature]) -> Ty:
    """Lakes and packages of format 1 can name an instance by one flow into each of its function's parameters."""
    given: dict[str, dict[str, Ty]] = defaultdict(dict)
    for part in filter(_is_argument, term.args):
        function, param = t.parameter_of(part.args[0])
        given[function][param] = part.args[1]
    named = [
        instance(function, (values.get(param, ANY_TY) for param in signatures[function].params))
        for function, values in given.items()
        if function in signatures
    ]
    return term.with_args((*(part for part in term.args if not _is_argument(part)), *named))
