"""Which values are a rule's middleware, and which calls apply it to a builder.

The middleware is the function or type that the rule names, and what is made of it alone: `from_fn(guard)`, a clone, a
stack of layers, what a helper returns. A builder that has got it is not. Else `open.merge(protected)` would count.
"""

import re
from typing import NamedTuple

import numpy as np

from mimir_graph.facts import CALLERS, EDGE, HOW, KIND, TYPES, Flag
from mimir_graph.queries.dataflow.bodies import Body, Operand, Place, Point, Statement, head
from mimir_graph.queries.dataflow.def_use import Chains, chains_of
from mimir_graph.queries.dataflow.propagation import Propagation
from mimir_graph.queries.dataflow.signatures import signature_of
from mimir_graph.queries.dataflow.values import Function
from mimir_graph.queries.gates.passes import leading_to, naming_sites
from mimir_graph.queries.support.entries import only_in_tests
from mimir_graph.results import Symbol
from mimir_graph.room.index import Mask
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.kinds import EdgeKind, NodeKind, Via

DEEPEST = 12  # calls that a value is followed into
_LONGEST = 64  # assignments between the middleware and its use


class Frame(NamedTuple):
    """A call, or the making of a closure."""

    node: int
    point: Point


Stack = tuple[Frame, ...]


class Middleware:
    def __init__(self, snapshot: Snapshot, named: Mask) -> None:
        self._snapshot, self._functions = snapshot, named & snapshot.of_kind(*CALLERS)
        types = np.flatnonzero(named & snapshot.of_kind(*TYPES))
        self._types = {symbol.path: symbol for symbol in snapshot.symbols(types)}
        self._named = snapshot.symbols(np.flatnonzero(named))
        users = self._functions.copy()
        relations = snapshot.facts.relations
        users[relations["source"][np.isin(relations["target"], types)]] = True
        self._users = leading_to(snapshot, users)
        self._calling = Propagation(snapshot, self._functions, self._users, can_fail=False)
        self._found: dict[tuple[object, ...], Symbol | None] = {}
        self._depth = 0

    def applied(self, chains: Chains, point: Point, builder: int, stack: Stack) -> Symbol | None:
        """The middleware that a call puts around its operand `builder`.

        With a `self`, it is `builder.layer(middleware)`, `middleware.layer(builder)`, or a method that takes both.
        """
        body, statement = chains.body, chains.body[point]
        if is_of_std(statement) or statement.node < 0:
            return None
        heads = [head(body.operand_type(operand)) for operand in statement.operands]
        is_method = self._is_method(statement)
        for number, operand in enumerate(statement.operands):
            if is_method and builder == 0 and (len(heads) != 2 or heads[0] == heads[1]):
                continue
            if is_method and number == 0 and heads[0] == head(body.type_of(statement.dest)):
                continue
            if number != builder and (found := self._of(chains, point, operand, stack)):
                return found
        return None

    def is_followed(self, statement: Statement) -> bool:
        """Whether to read the callee. The workspace's own builders are trusted like a library's."""
        snapshot, callee = self._snapshot, statement.node
        if not self._has_body(statement):
            return False
        signature = signature_of(snapshot, callee)
        receiver = signature and signature.receiver
        if receiver is None or self._users[callee]:
            return True
        own = snapshot.node(receiver.name) if receiver.kind == t.ADT else None
        return receiver.kind == t.ADT and (own is None or not snapshot.flags[own] & Flag.DEFINED.value)

    def _of(self, chains: Chains, point: Point, operand: Operand, stack: Stack) -> Symbol | None:
        """What the operand surely is, on every way to the point."""
        if operand.function >= 0:
            return self._snapshot.symbol(operand.function) if self._functions[operand.function] else None
        if named := self._types.get(head(chains.body.operand_type(operand))):
            return named
        if (access := chains.access(operand)) is None:
            return None
        if (key := (chains.body.node, point, access.local, access.fields, stack)) not in self._found:
            self._found[key] = None
            if len(stack) < DEEPEST and self._depth < _LONGEST:
                self._depth += 1
                definitions = chains.definitions(point, access.local)
                found = [self._defined(chains, each, access.local, access.fields, stack) for each in definitions]
                self._found[key] = found[0] if found and all(found) else None
                self._depth -= 1
        return self._found[key]

    def _defined(
        self, chains: Chains, point: Point | None, local: int, fields: tuple[int, ...], stack: Stack
    ) -> Symbol | None:
        node = chains.body.node
        if point is None:
            is_closure = self._snapshot.kinds[node] == KIND[NodeKind.CLOSURE]
            if (local, len(fields)) == (1, 1) if is_closure else not fields:
                return self._given(node, fields[0] if is_closure else local - 1, stack)
            return None
        statement = chains.body[point]
        if fields or statement.kind not in ("use", "ref", "cast", "aggregate", "closure", "call"):
            return None
        given = [self._of(chains, point, operand, stack) for operand in statement.operands]
        found = next(filter(None, given), None)
        if statement.kind == "closure":
            return self._adapted(statement.node, given)
        return self._result(chains.body, point, given, stack) if statement.kind == "call" else found

    def _given(self, node: int, number: int, stack: Stack) -> Symbol | None:
        """An argument or a capture. Without a stack, every caller must give the middleware."""
        frames = [stack[-1]] if stack else frames_of(self._snapshot, node)
        found = []
        for frame in frames or ():
            chains = chains_of(self._snapshot, frame.node)
            operands = chains.body[frame.point].operands[number : number + 1] if chains else ()
            found.append(self._of(chains, frame.point, operands[0], stack[:-1]) if chains and operands else None)
        return found[0] if found and all(found) else None

    def _result(self, body: Body, point: Point, given: list[Symbol | None], stack: Stack) -> Symbol | None:
        statement, found = body[point], next(filter(None, given), None)
        gives, is_method = body.type_of(statement.dest), self._is_method(statement)
        if statement.node >= 0 and self._functions[statement.node]:
            return self._snapshot.symbol(statement.node)
        if self._has_body(statement) and not (found and is_method):
            return self._returned(statement.node, (*stack, Frame(body.node, point)))
        mentioned = next((symbol for symbol in self._named if _mentions(gives, symbol.path)), None)
        types = [body.operand_type(operand) for operand in statement.operands]
        if is_method and types:
            is_same = head(types[0]) == head(gives)
            return found if (given[0] and (is_same or len(given) == 1)) or (is_same and mentioned) else None
        # A bool may switch it off, and another function is what it is put around.
        others = (each for each, own in zip(types, given, strict=True) if not own)
        if any(each in ("bool", "fn", "{closure}") for each in others):
            return None
        # A type can also be given as a generic argument, as in `from_extractor::<Admin>()`.
        is_argument = mentioned and mentioned.kind in TYPES and not is_of_std(statement)
        return found or (mentioned if is_argument else None)

    def _returned(self, node: int, stack: Stack) -> Symbol | None:
        chains = chains_of(self._snapshot, node)
        ends = [point for point, each in chains.body.points() if each.kind == "return"] if chains else []
        found = [self._of(chains, point, Operand(Place(0)), stack) for point in ends if chains]
        return found[0] if found and all(found) else None

    def _adapted(self, closure: int, captured: list[Symbol | None]) -> Symbol | None:
        """A closure is the middleware if it cannot finish without a call of it."""
        nodes = (self._snapshot.node(each.id) if each and each.kind in CALLERS else None for each in captured)
        function = Function(closure, tuple(None if node is None else Function(node) for node in nodes))
        called = self._calling.guard_called_by(function)
        return None if called is None else self._snapshot.symbol(called)

    def _is_method(self, statement: Statement) -> bool:
        signature = signature_of(self._snapshot, statement.node)
        return signature is None or signature.receiver is not None

    def _has_body(self, statement: Statement) -> bool:
        snapshot, callee = self._snapshot, statement.node
        is_static = statement.site >= 0 and snapshot.sites["how"][statement.site] == HOW[Via.STATIC]
        return bool(is_static and snapshot.functions[callee] and snapshot.nodes["blocks"][callee])


def frames_of(snapshot: Snapshot, node: int) -> list[Frame] | None:
    """The calls of a function outside tests, or the making of a closure. None if it can also be run in another way."""
    is_closure = snapshot.kinds[node] == KIND[NodeKind.CLOSURE]
    sites = naming_sites(snapshot, np.array([node]))
    sites = sites[~only_in_tests(snapshot, sites)]
    is_call = snapshot.sites["kind"][sites] == EDGE[EdgeKind.CALLS]
    if not is_closure and (not is_call.all() or snapshot.nodes["implements"][node] >= 0):
        return None
    frames = []
    for source in set(snapshot.sites["source"][sites[is_call != is_closure]].tolist()):
        chains, kind = chains_of(snapshot, source), "closure" if is_closure else "call"
        points = [at for at, each in chains.body.points() if (each.kind, each.node) == (kind, node)] if chains else []
        if not points:
            return None
        frames += [Frame(source, point) for point in points]
    return frames


def is_of_std(statement: Statement) -> bool:
    return statement.name.startswith(tuple(f"{moniker.SCHEME}{crate} " for crate in ("core", "alloc", "std")))


def _mentions(spelled: str, path: str) -> bool:
    return path in re.findall(r"[\w:]+", spelled)
