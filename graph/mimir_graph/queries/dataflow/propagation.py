"""Which blocks can run before a guard has succeeded.

This is conditional constant propagation, under the assumption that the guard never succeeds: it gives `Err`, `None` or
`false`, and if its type has no such value, it does not return.

    let user = verify(request);         user is Err
    if user.is_err() { return }         the test is true
    store.delete()                      so this block cannot be reached

Up to the guard's first success, every real run is among those that are followed. So a block that is not reached is
dominated by that success, whatever stands between: `?`, `.await`, a `match`, a flag. A helper needs no rule of its own.
It is followed with the same assumption, and is a guard exactly when it can then only fail.

What is not understood is taken for any value. That can only make more blocks reachable.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from mimir_graph.facts import HOW, KIND, Flag
from mimir_graph.queries.dataflow.bodies import DEREF, Block, Body, Operand, Statement, body_of, first_argument, head
from mimir_graph.queries.dataflow.library_calls import OPTION, SIDES, by_signature, combinator
from mimir_graph.queries.dataflow.signatures import can_be_awaited
from mimir_graph.queries.dataflow.values import (
    FAILURE,
    NEVER,
    Function,
    Future,
    Value,
    Variants,
    boolean,
    can_be,
    cut,
    field_of,
    join,
    variants,
)
from mimir_graph.room.index import Mask
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts.kinds import NodeKind, Via

State = dict[int, Value]  # without the locals that can be anything
_DEEPEST_CALLS, _DEEPEST_ASIDE = 24, 3  # the second counts the callees that lead to no guard
_OPERATORS: dict[str, Callable[[bool, bool], bool]] = {
    "Eq": bool.__eq__,
    "Ne": bool.__ne__,
    "BitAnd": bool.__and__,
    "BitOr": bool.__or__,
    "BitXor": bool.__xor__,
}


@dataclass
class Outcome:
    """Of one body."""

    result: Value = NEVER
    reached: set[str] = field(default_factory=set)
    ran: set[tuple[str, int]] = field(default_factory=set)  # a block, and a function or closure that its call ran
    guards: dict[int, int] = field(default_factory=dict)  # each guard that was called, with a site in this body or -1


class Propagation:
    """`leading` holds the functions that can lead to a guard. With `can_fail` off, no guard ever returns."""

    def __init__(self, snapshot: Snapshot, guards: Mask, leading: Mask, *, can_fail: bool = True) -> None:
        self.snapshot, self.guards, self.leading, self._can_fail = snapshot, guards, leading, can_fail
        self._outcomes: dict[tuple[int, tuple[Value, ...]], Outcome | None] = {}
        self._stack: list[int] = []

    def outcome(self, node: int, arguments: Sequence[Value] = ()) -> Outcome | None:
        """None for a body that cannot be read, or that is being followed already."""
        key = node, tuple(map(cut, arguments)) if any(arguments) else ()
        if key not in self._outcomes:
            aside = sum(not self.leading[each] for each in (*self._stack, node))
            if node in self._stack or len(self._stack) >= _DEEPEST_CALLS or aside > _DEEPEST_ASIDE:
                return None
            body = body_of(self.snapshot, node)
            self._stack.append(node)
            self._outcomes[key] = _Run(self, body).solve(key[1]) if body else None
            self._stack.pop()
        return self._outcomes[key]

    def guard_called_by(self, function: Function) -> int | None:
        """A guard without which a function, and the future that it returns, cannot finish."""
        if (body := body_of(self.snapshot, function.node)) is None:
            return None
        return _Run(self, body).guard_called_by(function)

    def failure(self, spelled: str) -> Value:
        """What a guard that gives this type can give without having succeeded. `Ok(false)` is no success."""
        name = head(spelled)
        if self._can_fail and name == "bool":
            return boolean(true=False, false=True)
        if self._can_fail and name in SIDES:
            good, bad = SIDES[name]
            inner = first_argument(spelled)
            is_nested = good != "Continue" and (head(inner) in SIDES or inner == "bool")
            return variants(
                {good: (self.failure(inner) if is_nested else NEVER,), bad: () if name == OPTION else (None,)}
            )
        return Future(FAILURE) if name != "bool" and can_be_awaited(self.snapshot, spelled) else NEVER


class _Run:
    def __init__(self, analysis: Propagation, body: Body) -> None:
        self._analysis, self._snapshot, self._body, self._found = analysis, analysis.snapshot, body, Outcome()
        self._block, self._site = body.entry, -1
        borrows = (each for _, each in body.points() if each.kind == "ref" and each.name == "raw mut")
        self._aliased = {place.local for each in borrows if (place := each.operands[0].place)}

    def solve(self, arguments: Sequence[Value]) -> Outcome:
        body, found = self._body, self._found
        start: State = {
            local: value
            for local, value in enumerate(arguments, 1)
            if value and local not in self._aliased and not body.types.get(local, "").startswith("&mut ")
        }
        states, todo = {body.entry: start}, [body.entry]
        while todo:
            self._block = todo.pop()
            if (block := body.blocks.get(self._block)) is None:
                found.result = None
                continue
            state = dict(states[self._block])
            if not all(self._step(statement, state) for statement in block.statements):
                continue
            if block.statements[-1].kind in ("return", "unknown"):
                found.result = join(found.result, state.get(0))
            for after in self._successors(block, state):
                old = states.get(after)
                joined = ((local, join(value, state.get(local))) for local, value in (old or {}).items())
                new: State = state if old is None else {local: value for local, value in joined if value}
                if new != old:
                    states[after] = new
                    todo.append(after)
        found.reached = set(states)
        return found

    def run(self, function: Value, arguments: Sequence[Value], gives: str = "") -> Value:
        if not isinstance(function, Function):
            self._found.ran.add((self._block, -1))
            return None
        self._found.ran.add((self._block, function.node))
        if self._snapshot.kinds[function.node] == KIND[NodeKind.CLOSURE]:
            return self._result(function.node, [Variants((("", function.captures),)), *arguments])
        if self._analysis.guards[function.node]:
            self._found.guards.setdefault(function.node, self._site)
            return self._analysis.failure(gives) if gives else FAILURE
        return self._result(function.node, arguments)

    def guard_called_by(self, function: Function) -> int | None:
        result = self.run(function, ())
        never_ends = NEVER in (result, self.awaited(result)) or self.awaited(result) == FAILURE
        return next(iter(self._found.guards), None) if never_ends else None

    def awaited(self, future: Value) -> Value:
        if isinstance(future, Function) and self._snapshot.symbol(future.node).name.startswith("{async"):
            return self._result(future.node, [Variants((("", future.captures),))])
        return future.output if isinstance(future, Future) else None

    def _step(self, statement: Statement, state: State) -> bool:
        """False if nothing runs after it."""
        if statement.kind == "unknown":
            state.clear()
        if (dest := statement.dest) is None:
            if statement.kind == "drop" and (place := statement.operands[0].place):
                state.pop(place.local, None)
            return True
        given = [self._operand(operand, state) for operand in statement.operands]
        gives = self._body.type_of(dest)
        for operand in statement.operands:
            if operand.moved and operand.place and not operand.place.projection:
                state.pop(operand.place.local, None)
        value = (
            self._call(statement, given, gives) if statement.kind == "call" else self._rvalue(statement, given, gives)
        )
        is_lent = statement.kind == "ref" and statement.name.endswith("mut")
        if is_lent and not (isinstance(value, Future) and value.is_awaited) and (place := statement.operands[0].place):
            value = None
            state.pop(place.local, None)
        if value == FAILURE and gives:
            value = self._analysis.failure(gives)
        if value is None or dest.projection or dest.local in self._aliased:
            state.pop(dest.local, None)
        else:
            state[dest.local] = cut(value)
        return value != NEVER

    def _operand(self, operand: Operand, state: State) -> Value:
        if operand.place is None:
            if operand.literal:
                return variants({operand.literal: ()})
            return Function(operand.function) if operand.function >= 0 else None
        value, variant = state.get(operand.place.local), None
        for step in operand.place.projection:
            if step[0] == "~":
                variant = step[1:]
            elif step != DEREF:
                value, variant = field_of(value, variant, int(step[1:])) if step[0] == "." else None, None
        return value

    def _rvalue(self, statement: Statement, given: Sequence[Value], gives: str) -> Value:
        kind, name = statement.kind, statement.name
        if kind in ("use", "ref") or (kind == "cast" and name in ("Unsize", "Subtype")):
            return given[0]
        if kind == "discriminant":
            return variants({each: () for each, _ in given[0].cases}) if isinstance(given[0], Variants) else None
        if kind == "closure":
            return Function(statement.node, tuple(given)) if statement.node >= 0 else None
        if kind != "aggregate":
            return None
        if gives == "bool" and name == "Not":
            return boolean(true=can_be(given[0], "false"), false=can_be(given[0], "true"))
        if gives == "bool" and name in _OPERATORS and any(given):
            left, right = ([each for each in (True, False) if can_be(value, str(each).lower())] for value in given)
            results = {_OPERATORS[name](first, second) for first in left for second in right}
            return boolean(true=True in results, false=False in results)
        if name == "tuple" or (gives and name == head(gives)):
            return variants({"": tuple(given)}) if any(given) else None
        owner, _, variant = name.rpartition("::")
        return variants({variant: tuple(given)}) if owner and owner == head(gives) else None

    def _call(self, statement: Statement, given: Sequence[Value], gives: str) -> Value:
        snapshot, callee, self._site = self._snapshot, statement.node, statement.site
        if callee >= 0 and self._analysis.guards[callee]:
            return self.run(Function(callee), given, gives)
        if given and isinstance(given[0], Future) and given[0].is_awaited:
            if head(gives) == "std::task::Poll":
                return variants({"Ready": (given[0].output,), "Pending": ()})
            return given[0] if statement.method == "new_unchecked" else None
        if statement.method == "into_future" and len(given) == 1:
            output = self.awaited(given[0])
            return None if output is None else Future(output, is_awaited=True)
        is_closure = callee >= 0 and snapshot.kinds[callee] == KIND[NodeKind.CLOSURE]
        if (is_closure and head(gives) != "std::task::Poll") or " ops/function/Fn" in statement.name:
            function = given[0] if isinstance(given[0], Function) or not is_closure else Function(callee)
            arguments = given[1].cases[0][1] if isinstance(given[1], Variants) and given[1].cases else ()
            return self.run(function, arguments, gives)
        is_own = callee >= 0 and snapshot.flags[callee] & Flag.DEFINED.value
        if not is_own and (known := combinator(self, statement, given, gives)):
            return known[0]
        if callee < 0 or is_closure:
            return None
        if not is_own:
            return by_signature(snapshot, self, callee, given)
        if not (self._analysis.leading[callee] or any(given) or (statement.dest and statement.dest.local == 0)):
            return None
        result: Value = NEVER
        for target in self._targets(statement):
            result = join(result, self._settled(self.run(Function(target), given, gives)))
        return result

    def _targets(self, statement: Statement) -> list[int]:
        """A dyn or generic call can run any impl, or the trait's own body."""
        snapshot, callee = self._snapshot, statement.node
        if snapshot.sites["how"][statement.site] == HOW[Via.STATIC]:
            return [callee]
        impls = snapshot.implementers.gather(np.array([callee]))[1]
        impls = impls[snapshot.flags[impls] & Flag.TEST.value == 0].tolist()
        return [*impls, callee] if snapshot.nodes["blocks"][callee] or not impls else impls

    def _settled(self, value: Value) -> Value:
        """Two async blocks have nothing in common, but their outputs have."""
        is_block = isinstance(value, Function) and self._snapshot.symbol(value.node).name.startswith("{async")
        return Future(self.awaited(value)) if is_block else value

    def _result(self, node: int, arguments: Sequence[Value]) -> Value:
        if (outcome := self._analysis.outcome(node, arguments)) is None:
            return None
        self._found.guards = dict.fromkeys(outcome.guards, self._site) | self._found.guards
        return outcome.result

    def _successors(self, block: Block, state: State) -> Sequence[str]:
        last = block.statements[-1]
        tested = self._operand(last.operands[0], state) if last.kind == "switch" else None
        if not isinstance(tested, Variants) or not block.branches or _tests_a_literal(block):
            return block.successors
        names = {name for name, _ in tested.cases}
        labels = [(set(label.split(" | ")), after) for label, after in block.branches]
        if not all(name.isidentifier() for own, _ in labels for name in own):
            return block.successors
        rest = names.difference(*(own for own, _ in labels))
        return [after for own, after in labels if own & names or (rest and "otherwise" in own)]


def _tests_a_literal(block: Block) -> bool:
    """`if false` is what `debug_assert!` or `cfg!` leaves of a test that another build decides the other way."""
    tested = block.statements[-1].operands[0]
    setting = (each for each in block.statements[-2:-1] if each.dest == tested.place and each.kind == "use")
    return bool(tested.literal) or (tested.moved and any(each.operands[0].literal for each in setting))
