"""`after`: a guard has succeeded on every way to a site.

A closure or a future can be made before that and still run only afterwards, as in `verify(..).map(|_| store.put())`.
Its site passes too if all that is done with it before the success is to move it, also into a callee.
"""

from collections.abc import Iterator

import numpy as np

from mimir_graph.facts import EDGE, HOW, Flag
from mimir_graph.queries.dataflow.bodies import Body, Point, Statement
from mimir_graph.queries.dataflow.def_use import Chains, Fields, Use, chains_of
from mimir_graph.queries.dataflow.library_calls import is_combinator
from mimir_graph.queries.dataflow.propagation import Outcome, Propagation
from mimir_graph.queries.dataflow.signatures import signature_of
from mimir_graph.queries.gates.passes import Form, Pass, Passes, leading_to, span_of
from mimir_graph.room.index import Mask
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts.kinds import EdgeKind, Via

_BOXES = ("std::boxed::Box::new", "std::boxed::Box::pin")


def pass_after(snapshot: Snapshot, guards: Mask, among: Mask, passes: Passes) -> None:
    analysis = Propagation(snapshot, guards, leading_to(snapshot, guards))
    for node in np.flatnonzero(analysis.leading & among & snapshot.has(Flag.DEFINED)).tolist():
        outcome, chains = analysis.outcome(node), chains_of(snapshot, node)
        if outcome is None or chains is None or not outcome.guards:
            continue
        guard, call = next(iter(outcome.guards.items()))
        passed = Pass(Form.AFTER, snapshot.symbol(guard), span_of(snapshot, call) or snapshot.symbol(node).name_span)
        deferred = set(_Deferral(analysis).sites(chains, outcome))
        for site, blocks in chains.body.sites.items():
            if all((site, block) in deferred for block in blocks & outcome.reached):
                passes.sites.setdefault(site, passed)


class _Deferral:
    def __init__(self, analysis: Propagation) -> None:
        self._analysis, self._snapshot = analysis, analysis.snapshot
        self._open: set[tuple[object, ...]] = set()

    def sites(self, chains: Chains, outcome: Outcome) -> Iterator[tuple[int, str]]:
        """Each with a block that can be reached, in which it runs nothing yet."""
        body = chains.body
        for point, statement in body.points():
            if point.block not in outcome.reached or statement.dest is None:
                continue
            is_lazy = statement.kind == "closure" or self._makes_future(statement)
            if is_lazy and not statement.dest.projection and self._waits(body.node, point, statement.dest.local, ()):
                made = self._references(body, point.block, statement.node) if statement.site < 0 else [statement.site]
                yield from ((site, point.block) for site in made)
            if is_combinator(statement) and not any(block == point.block for block, _ in outcome.ran):
                yield statement.site, point.block
            named = [each.function for other in body.blocks[point.block].statements for each in other.operands]
            for number, operand in enumerate(statement.operands):
                is_only = operand.function >= 0 and named.count(operand.function) == 1
                if is_only and self._is_idle(chains, outcome, Use(point, number)):
                    yield from ((site, point.block) for site in self._references(body, point.block, operand.function))

    def _waits(self, node: int, start: Point | None, local: int, fields: Fields) -> bool:
        """Whether nothing can run or keep this value before the guard has succeeded."""
        if (key := (node, start, local, fields)) in self._open:
            return True
        chains, outcome = chains_of(self._snapshot, node), self._analysis.outcome(node)
        if chains is None or outcome is None or len(self._open) > 32:
            return False
        self._open.add(key)
        uses = (use for use in chains.uses(start, local, fields) if use.point.block in outcome.reached)
        waits = all(self._is_idle(chains, outcome, use) for use in uses)
        self._open.remove(key)
        return waits

    def _is_idle(self, chains: Chains, outcome: Outcome, use: Use) -> bool:
        statement, node = chains.body[use.point], chains.body.node
        if use.operand < 0 or statement.dest is None or statement.dest.projection:
            return False
        if (access := chains.access(statement.operands[use.operand])) and access.mutable:
            return False
        if statement.kind == "closure":
            return self._waits(statement.node, None, 1, (use.operand, *use.rest))
        if statement.kind != "call":
            rest = (use.operand, *use.rest) if statement.kind == "aggregate" else use.rest
            return self._waits(node, use.point, statement.dest.local, rest)
        if is_combinator(statement):
            is_last = use.operand == len(statement.operands) - 1
            return is_last and not any(block == use.point.block for block, _ in outcome.ran)
        if statement.site < 0 or self._snapshot.sites["how"][statement.site] != HOW[Via.STATIC]:
            return False
        if (callee := self._snapshot.symbol(statement.node)).path in _BOXES:
            return self._waits(node, use.point, statement.dest.local, ())
        return not callee.name.startswith("{") and self._waits(statement.node, None, use.operand + 1, use.rest)

    def _makes_future(self, statement: Statement) -> bool:
        signature = signature_of(self._snapshot, statement.node) if statement.kind == "call" else None
        return signature is not None and signature.is_async and not self._is_of_trait(statement)

    def _is_of_trait(self, statement: Statement) -> bool:
        """An impl can write a trait's `async fn` as a function that does some work before it gives a future."""
        return bool(self._snapshot.sites["how"][statement.site] != HOW[Via.STATIC])

    def _references(self, body: Body, block: str, target: int) -> list[int]:
        sites = self._snapshot.sites
        own = (site for site, blocks in body.sites.items() if block in blocks)
        return [
            site for site in own if sites["target"][site] == target and sites["kind"][site] == EDGE[EdgeKind.REFERS_FN]
        ]
