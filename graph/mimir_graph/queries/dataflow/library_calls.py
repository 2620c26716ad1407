"""What a call of library code gives, without its body.

The methods of `Result`, `Option` and `bool` that test a value or run a closure are written out. For any other function
its signature is enough, by parametricity: `fn context<T, E>(Result<T, E>) -> Result<T, Error>` has nowhere else to get
a `T`. So if it is given no `Ok`, it gives none. The same holds for `unwrap`, `Box::pin` or a future with a time limit.
"""

import re
from collections.abc import Callable, Sequence
from typing import Protocol

from mimir_graph.queries.dataflow.bodies import Statement, head
from mimir_graph.queries.dataflow.signatures import Signature, signature_of
from mimir_graph.queries.dataflow.values import NEVER, Future, Value, boolean, can_be, field_of, join, variants
from mimir_graph.queries.support.declared import impls_for
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.types import Ty
from mimir_wrapper.traits import lang_items
from mimir_wrapper.traits.catalog import lang_prefix

RESULT, OPTION, CONTROL_FLOW = "std::result::Result", "std::option::Option", "std::ops::ControlFlow"
SIDES = {RESULT: ("Ok", "Err"), OPTION: ("Some", "None"), CONTROL_FLOW: ("Continue", "Break")}
_CORE = lang_prefix("core")
_ENUMS = {f"{_CORE}result/Result#": SIDES[RESULT], f"{_CORE}option/Option#": SIDES[OPTION]}
_METHOD = re.compile(rf"{moniker.SCHEME}core \* (result|option|bool|ops/control_flow)/impl#\[")
_SIDES_IN = {"result": SIDES[RESULT], "option": SIDES[OPTION], "ops/control_flow": SIDES[CONTROL_FLOW]}
# With these, a function still cannot make a value of the type out of nothing.
_HARMLESS = re.compile(
    rf"{re.escape(_CORE)}(marker/\w+|clone/Clone|fmt/(Debug|Display)|future/\w+/(Into)?Future|panic/.*)#"
)
_TRUE, _FALSE = boolean(true=True, false=False), boolean(true=False, false=True)


class Runner(Protocol):
    def run(self, function: Value, arguments: Sequence[Value], gives: str = "") -> Value: ...

    def awaited(self, future: Value) -> Value: ...


def is_combinator(statement: Statement) -> bool:
    """Whether `combinator` tells its runner of each closure that the call runs, and the call keeps none."""
    return _METHOD.match(statement.name) is not None and statement.method in _WITH_CLOSURES


_WITH_CLOSURES = frozenset(
    {"map", "and_then", "is_ok_and", "is_some_and", "is_none_or", "filter", "map_or", "map_or_else", "inspect"}
    | {"or_else", "unwrap_or_else", "then"}
)


def combinator(runner: Runner, statement: Statement, given: Sequence[Value], gives: str) -> tuple[Value] | None:
    """None if it is not one of the methods that are written out. `gives` is the type of the result."""
    found, name = _METHOD.match(statement.name), statement.method
    if name == "not" and gives == "bool" and len(given) == 1:  # the operator, and how macros such as `ensure!` negate
        return (boolean(true=can_be(given[0], "false"), false=can_be(given[0], "true")),)
    if found is None or not given:
        return None
    subject, last = given[0], given[-1]
    good, bad = _SIDES_IN.get(found[1], ("true", "false"))
    inner, error = field_of(subject, good), field_of(subject, bad)
    failed = variants({bad: () if bad == "None" else (None,)})

    def cases(success: Callable[[], Value], failure: Callable[[], Value]) -> Value:
        return join(success() if can_be(subject, good) else NEVER, failure() if can_be(subject, bad) else NEVER)

    def run(*arguments: Value) -> Value:
        return runner.run(last, arguments, gives)

    def succeeded(value: Value) -> Value:
        return variants({"Some" if good == "true" else good: (value,)})

    def nothing() -> Value:
        return variants({"None": ()})

    def kept_if(verdict: Value) -> Value:
        return join(succeeded(inner) if can_be(verdict, "true") else NEVER, failed)

    results: dict[str, Callable[[], Value]] = {
        "branch": lambda: cases(lambda: variants({"Continue": (inner,)}), lambda: variants({"Break": (None,)})),
        "from_residual": lambda: failed if head(gives) in SIDES else None,
        "map": lambda: cases(lambda: succeeded(runner.run(last, [inner])), lambda: failed),
        "inspect": lambda: cases(lambda: (runner.run(last, [inner]), succeeded(inner))[1], lambda: failed),
        "and_then": lambda: cases(lambda: run(inner), lambda: failed),
        "and": lambda: cases(lambda: last, lambda: failed),
        "filter": lambda: cases(lambda: kept_if(runner.run(last, [inner], "bool")), lambda: failed),
        "map_or": lambda: cases(lambda: run(inner), lambda: given[1]),
        "map_or_else": lambda: cases(lambda: run(inner), lambda: runner.run(given[1], [error], gives)),
        "or_else": lambda: cases(lambda: succeeded(inner), lambda: run(error)),
        "unwrap_or_else": lambda: cases(lambda: inner, lambda: run(error)),
        "unwrap_or_default": lambda: cases(lambda: inner, lambda: _FALSE if gives == "bool" else None),
        "is_none_or": lambda: cases(lambda: run(inner), lambda: _TRUE),
        "err": lambda: cases(nothing, lambda: variants({"Some": (None,)})),
        "then": lambda: cases(lambda: succeeded(runner.run(last, [])), nothing),
        "then_some": lambda: cases(lambda: succeeded(last), nothing),
    }
    results |= dict.fromkeys(("is_ok_and", "is_some_and"), lambda: cases(lambda: run(inner), lambda: _FALSE))
    results |= dict.fromkeys(("is_ok", "is_some", "is_continue"), lambda: cases(lambda: _TRUE, lambda: _FALSE))
    results |= dict.fromkeys(("is_err", "is_none", "is_break"), lambda: cases(lambda: _FALSE, lambda: _TRUE))
    return (results[name](),) if name in results else None


def by_signature(snapshot: Snapshot, runner: Runner, callee: int, given: Sequence[Value]) -> Value:
    signature = signature_of(snapshot, callee) if any(given) else None
    if signature is None or len(signature.inputs) != len(given):
        return None
    result = _Parameters(snapshot, runner, signature, given).value_of(signature.output)
    return Future(result) if signature.is_async else result


class _Parameters:
    """For each type parameter, all the values of that type which the function can have."""

    def __init__(self, snapshot: Snapshot, runner: Runner, signature: Signature, given: Sequence[Value]) -> None:
        self._snapshot, self._runner = snapshot, runner
        self._values: dict[str, Value] = {}
        for declared, value in zip(signature.inputs, given, strict=True):
            self._bind(declared, value)
        for bound in signature.bounds:
            is_harmless = _HARMLESS.fullmatch(bound.name) or self._extends_future(bound)
            for term in bound.args[1:] if is_harmless else bound.args:
                self._bind_all(term)

    def value_of(self, term: Ty, depth: int = 0) -> Value:
        if term.kind == t.PARAM:
            return self._values.get(term.name)
        if term.kind == t.PROJ and term.args and term.args[0].args and term.name in ("Output", "IntoFuture"):
            future = self.value_of(term.args[0].args[0], depth)
            if any(bound.name in (lang_items.FUTURE, lang_items.INTO_FUTURE) for bound in term.args):
                return future if term.name == "IntoFuture" else self._runner.awaited(future)
        if _is_pointer(term):
            return self.value_of(term.args[0], depth)
        if term.kind == t.DYN and term.name == lang_items.FUTURE:
            outputs = [self.value_of(each.args[0], depth) for each in term.args if each.kind == t.BINDING]
            return Future(outputs[0]) if outputs else None
        if term.kind != t.ADT or t.PARAM not in term.kinds:
            return None
        if sides := _ENUMS.get(term.name):
            fields = [(self.value_of(each, depth),) for each in term.args]
            return variants(dict(zip(sides, [*fields, ()], strict=False)))
        for impl in impls_for(self._snapshot, lang_items.FUTURE, term.name) if depth < 3 else ():
            if "Output" in impl.types and all(each.kind == t.PARAM for each in impl.self_ty.args):
                values = {name.name: each for name, each in zip(impl.self_ty.args, term.args, strict=False)}
                return Future(self.value_of(t.substitute(impl.types["Output"], values), depth + 1))
        return None

    def _bind(self, term: Ty, value: Value) -> None:
        if term.kind == t.PARAM:
            self._values[term.name] = join(self._values.get(term.name, NEVER), value)
        elif _is_pointer(term):
            self._bind(term.args[0], value)
        elif sides := _ENUMS.get(term.name):
            for side, each in zip(sides, term.args, strict=False):
                self._bind(each, NEVER if value == NEVER else field_of(value, side))
        else:
            self._bind_all(term)

    def _bind_all(self, term: Ty) -> None:
        self._values |= {part.name: None for part in t.walk(term) if part.kind == t.PARAM}

    def _extends_future(self, bound: Ty) -> bool:
        """`Self: Instrument`, where `Self` is a future. A second one would not have the same unnameable type."""
        subject = bound.args[0]
        value = self._values.get(subject.name) if subject.kind == t.PARAM else None
        return subject.name == "Self" and self._runner.awaited(value) is not None


def _is_pointer(term: Ty) -> bool:
    return (term.kind == t.REF and not term.name) or (
        term.kind == t.ADT and term.name in (lang_items.BOX, lang_items.PIN)
    )
