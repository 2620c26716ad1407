"""`wrapped_by`: a function is handed to a builder, whose value then gets the middleware.

    Router::new().route("/", get(handler)).route_layer(from_fn(guard))

The handler is followed forward from each place that names it. What a library's function is given is taken to be in its
result, or in its `&mut` argument. The workspace's helpers are read, and a returned value is followed in every caller.
The search ends at a call that applies the middleware. Every value on the way must be able to get there: one that cannot
is a builder that is served, cloned or stored without it.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mimir_graph.facts import EDGE, KIND, Flag
from mimir_graph.links import all_links_into
from mimir_graph.queries.dataflow.bodies import DEREF, Point, Statement, first_argument, head
from mimir_graph.queries.dataflow.def_use import Chains, Fields, Use, chains_of
from mimir_graph.queries.dataflow.signatures import signature_of
from mimir_graph.queries.gates.middleware import DEEPEST, Frame, Middleware, Stack, is_of_std
from mimir_graph.queries.gates.passes import Doubt, Form, Note, Pass, Passes, naming_sites, span_of
from mimir_graph.queries.gates.through import pass_inside
from mimir_graph.queries.support.entries import only_in_tests
from mimir_graph.results import Span
from mimir_graph.room.index import Mask, distinct
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts.kinds import EdgeKind, NodeKind
from mimir_wrapper.traversal import reachable


class _Value(NamedTuple):
    """A part of a local that holds the handler."""

    node: int
    start: Point | None  # where it got it; None at the body's entry
    local: int
    fields: Fields
    stack: Stack
    is_pending: bool  # it is a future or a function that gives the builder, so running it does not run the handler


Step = _Value | Pass | Note


def pass_wrapped(snapshot: Snapshot, named: Mask, among: Mask, entries: Mask, passes: Passes) -> None:
    """Call it last: a handler may also be called from where another form has been passed."""
    uses = _Uses(snapshot, _Flow(snapshot, Middleware(snapshot, named)), entries, passes)
    referring = snapshot.sites["target"][snapshot.sites["kind"] == EDGE[EdgeKind.REFERS_FN]]
    candidates = entries.copy()
    candidates[referring[referring >= 0]] = True
    for node in np.flatnonzero(candidates & among & snapshot.has(Flag.DEFINED)).tolist():
        if node not in passes.bodies:
            uses.wrapped(node)


class _Uses:
    """A function is behind the middleware if each use of it is."""

    def __init__(self, snapshot: Snapshot, flow: "_Flow", entries: Mask, passes: Passes) -> None:
        self._snapshot, self._flow, self._entries, self._passes = snapshot, flow, entries, passes
        self._found: dict[int, Pass | None] = {}
        self._depth = 0

    def wrapped(self, node: int) -> Pass | None:
        if node not in self._found and self._depth < 4 * DEEPEST:
            self._found[node] = None
            self._depth += 1
            if passed := self._judge(node):
                self._found[node] = passed
                pass_inside(self._snapshot, {node: passed}, self._passes)
            self._depth -= 1
        return self._found.get(node)

    def _judge(self, node: int) -> Pass | None:
        snapshot, passes, table = self._snapshot, self._passes, self._snapshot.sites
        symbol = snapshot.symbol(node)
        if symbol.name.startswith("{async") or symbol.kind in (NodeKind.CONST, NodeKind.STATIC):
            return None
        sites = naming_sites(snapshot, np.array([node]))
        sites = sites[~only_in_tests(snapshot, sites) & (snapshot.owners[table["source"][sites]] != node)]
        is_call = table["kind"][sites] == EDGE[EdgeKind.CALLS]
        calls = [] if symbol.kind == NodeKind.CLOSURE else sites[is_call].tolist()
        if snapshot.nodes["implements"][node] >= 0:
            links = all_links_into(snapshot, np.array([node]))
            calls = np.setdiff1d(links.site[~only_in_tests(snapshot, links.site)], sites[~is_call]).tolist()
        handed = {site: self._flow.of_reference(site) for site in sites[~is_call].tolist()}
        for site, outcome in handed.items():
            if isinstance(outcome, Pass):
                passes.sites |= dict.fromkeys(self._flow.with_registration(site), outcome)
        own = [each for each in handed.values() if isinstance(each, Pass)]
        # A function that no builder gets is asked about only as an entry, or for one that it calls.
        if not own and not self._entries[node] and self._depth == 1:
            del self._found[node]
            return None
        rest = [site for site in (*handed, *calls) if not isinstance(handed.get(site), Pass)]
        around = {site: self._around(site) for site in rest}
        open_sites = [site for site in rest if not around[site]]
        inherited = [each for each in around.values() if each and each.form == Form.WRAPPED_BY]
        if not open_sites and (own or inherited):
            return [*own, *inherited][0]
        # An entry that calls it is judged by itself.
        left = [
            site for site in open_sites if site in handed or not self._entries[snapshot.owners[table["source"][site]]]
        ]
        if own and not left:
            passes.entries[node] = own[0]
        elif left and isinstance(note := handed.get(left[0]), Note):
            passes.notes[node] = note
        else:
            passes.notes[node] = Note(Doubt.ALSO_CALLED, span_of(snapshot, left[0])) if own else Note(Doubt.NOT_HANDED)
        return None

    def _around(self, site: int) -> Pass | None:
        """What a call has passed already. A function that is named there could still be run from elsewhere."""
        snapshot = self._snapshot
        if snapshot.sites["kind"][site] == EDGE[EdgeKind.REFERS_FN]:
            return None
        body = snapshot.sites["source"].item(site)
        while not (passed := self._passes.sites.get(site) or self._passes.bodies.get(body) or self.wrapped(body)):
            if snapshot.kinds[body] != KIND[NodeKind.CLOSURE]:
                return None
            body = snapshot.nodes["parent"].item(body)
        return passed


class _Flow:
    def __init__(self, snapshot: Snapshot, middleware: Middleware) -> None:
        self._snapshot, self._middleware = snapshot, middleware
        self._steps: dict[_Value, list[Step]] = {}

    def of_reference(self, site: int) -> Pass | Note:
        first = list(self._referred(site, (), is_pending=False))
        steps = reachable(first, lambda step: self._after(step) if isinstance(step, _Value) else ())
        before: dict[Step, list[Step]] = defaultdict(list)
        for value in (step for step in steps if isinstance(step, _Value)):
            for step in self._after(value):
                before[step].append(value)
        passed = [step for step in steps if isinstance(step, Pass)]
        safe = set(reachable(list[Step](passed), before.__getitem__))
        failed = [step for step in steps if step not in safe]
        if passed and not failed:
            return passed[0]
        ends = [self._note(step) for step in failed if not isinstance(step, _Value) or not self._after(step)]
        if ends and all(note.doubt == Doubt.NOT_FOLLOWED for note in ends):
            return ends[0]
        return Note(Doubt.NOT_WRAPPED, span_of(self._snapshot, site))

    def with_registration(self, site: int) -> Iterator[int]:
        """A site that names a handler, and the library call that gets only it: that links to its extractors too."""
        yield site
        row = self._snapshot.sites[site]
        chains = chains_of(self._snapshot, int(row["source"]))
        if chains is None:
            return
        for name in chains.body.sites[site] & chains.body.blocks.keys():
            statements = chains.body.blocks[name].statements
            named = {each.function for statement in statements for each in statement.operands}
            named |= {statement.node for statement in statements if statement.kind == "closure"}
            call = statements[-1]
            is_library = call.site >= 0 and not self._snapshot.functions[call.node]
            if is_library and named - {-1} == {row["target"]} and chains.body.sites.get(call.site) == {name}:
                yield call.site

    def _after(self, value: _Value) -> list[Step]:
        if value not in self._steps:
            chains = chains_of(self._snapshot, value.node)
            if chains is None or len(value.stack) > DEEPEST or len(value.fields) > DEEPEST:
                self._steps[value] = [Note(Doubt.NOT_FOLLOWED, self._snapshot.symbol(value.node).name_span)]
            else:
                uses = chains.uses(value.start, value.local, value.fields)
                self._steps[value] = [step for use in uses for step in self._used(chains, use, value)]
        return self._steps[value]

    def _referred(self, site: int, stack: Stack, *, is_pending: bool) -> Iterator[Step]:
        """The first steps of the function or closure that a site names."""
        node, target = (self._snapshot.sites[name].item(site) for name in ("source", "target"))
        chains, value = chains_of(self._snapshot, node), _Value(node, None, -1, (), stack, is_pending)
        blocks = chains.body.sites.get(site, set()) & chains.body.blocks.keys() if chains else set()
        for block in sorted(blocks):
            steps: list[Step] = []
            for number, statement in enumerate(chains.body.blocks[block].statements if chains else ()):
                point = Point(block, number)
                if chains and statement.kind == "closure" and statement.node == target:
                    steps += self._assigned(chains, point, (), value)
                for place, operand in enumerate(statement.operands):
                    if chains and operand.function == target:
                        steps += self._used(chains, Use(point, place), value)
            yield from steps or [Note(Doubt.NOT_FOLLOWED, span_of(self._snapshot, site))]
        if not blocks:
            yield Note(Doubt.NOT_FOLLOWED, span_of(self._snapshot, site))

    def _used(self, chains: Chains, use: Use, value: _Value) -> Iterator[Step]:
        statement = chains.body[use.point]
        if statement.kind == "return":
            yield from self._returned(value)
        elif statement.kind == "call":
            yield from self._called(chains, use, value)
        elif statement.kind in ("use", "ref", "cast"):
            yield from self._assigned(chains, use.point, use.rest, value)
        elif statement.kind == "aggregate":
            yield from self._assigned(chains, use.point, (use.operand, *use.rest), value)
        elif statement.kind != "closure" or statement.node < 0:
            yield Note(Doubt.NOT_FOLLOWED, statement.span or self._snapshot.symbol(value.node).name_span)
        elif self._snapshot.symbol(statement.node).name.startswith("{async"):
            yield self._entered(statement.node, 1, (use.operand, *use.rest), Frame(value.node, use.point), value)
        else:
            yield from self._assigned(chains, use.point, (), value)

    def _assigned(self, chains: Chains, point: Point, fields: Fields, value: _Value) -> Iterator[Step]:
        if dest := chains.body[point].dest:
            borrowed = chains.borrowed(dest.local) if dest.projection else None
            local, outer = (borrowed.local, borrowed.fields) if borrowed else (dest.local, ())
            is_in_box = DEREF in dest.projection and not chains.body.types.get(dest.local, "").startswith("&")
            inside = () if is_in_box or any(step[0] == "[" for step in dest.projection) else dest.fields + fields
            is_array = chains.body[point].name in ("array", "repeat")
            yield value._replace(
                node=chains.body.node, start=point, local=local, fields=() if is_array else outer + inside
            )

    def _entered(self, node: int, local: int, fields: Fields, frame: Frame, value: _Value) -> _Value:
        return _Value(node, None, local, fields, (*value.stack, frame), value.is_pending)

    def _called(self, chains: Chains, use: Use, value: _Value) -> Iterator[Step]:
        body, statement = chains.body, chains.body[use.point]
        span = span_of(self._snapshot, statement.site) or statement.span
        if self._middleware.is_followed(statement):
            yield self._entered(statement.node, use.operand + 1, use.rest, Frame(body.node, use.point), value)
            return
        own = chains.access(statement.operands[use.operand])
        is_whole = not use.is_part or not (own and own.mutable)
        if is_whole and (applied := self._middleware.applied(chains, use.point, use.operand, value.stack)):
            yield Pass(Form.WRAPPED_BY, applied, span)
            return
        if self._runs(statement, use.operand, body.type_of(statement.dest)) and not value.is_pending:
            yield Note(Doubt.NOT_WRAPPED, span)
            return
        lent = [
            (number, access)
            for number, operand in enumerate(statement.operands)
            if (access := chains.access(operand)) and access.mutable
            if head(body.operand_type(operand)) != "std::task::Context"
        ]
        for _, access in lent:
            yield value._replace(node=body.node, start=use.point, local=access.local, fields=access.fields)
        gives = body.type_of(statement.dest)
        is_empty = gives in ("()", "!", "bool") or (
            head(gives) == "std::result::Result" and first_argument(gives) == "()"
        )
        is_borrow = statement.dest and not statement.dest.projection and chains.borrowed(statement.dest.local)
        if not lent or (use.operand in dict(lent) and not is_empty and not is_borrow):
            yield from self._assigned(chains, use.point, (), value)

    def _runs(self, statement: Statement, operand: int, gives: str) -> bool:
        """Whether the call awaits that operand or calls it. Std has no builders, so what it can call, it does."""
        is_closure = statement.node >= 0 and self._snapshot.kinds[statement.node] == KIND[NodeKind.CLOSURE]
        if operand == 0 and (not statement.name or is_closure or head(gives) == "std::task::Poll"):
            return True
        if (signature := signature_of(self._snapshot, statement.node)) is None:
            return False
        return signature.runs(operand) if is_of_std(statement) else signature.gives_result_of(operand)

    def _returned(self, value: _Value) -> Iterator[Step]:
        snapshot, node = self._snapshot, value.node
        is_closure = snapshot.kinds[node] == KIND[NodeKind.CLOSURE]
        if value.stack:
            yield from self._received(value.stack[-1], value._replace(stack=value.stack[:-1]), direct=not is_closure)
            return
        sites = naming_sites(snapshot, np.array([node]))
        if snapshot.nodes["implements"][node] >= 0:
            sites = distinct(np.append(sites, all_links_into(snapshot, np.array([node])).site))
        sites = sites[~only_in_tests(snapshot, sites)]
        if not len(sites):
            yield Note(Doubt.NOT_WRAPPED)
        for site in sites.tolist():
            row = snapshot.sites[site]
            chains = chains_of(snapshot, int(row["source"]))
            blocks = sorted(chains.body.sites.get(site, set()) & chains.body.blocks.keys()) if chains else []
            if row["kind"] == EDGE[EdgeKind.REFERS_FN]:
                yield from self._referred(site, (), is_pending=True)
            elif chains is None or not blocks:
                yield Note(Doubt.NOT_FOLLOWED, span_of(snapshot, site))
            elif not is_closure:
                for block in blocks:
                    frame = Frame(chains.body.node, Point(block, len(chains.body.blocks[block].statements) - 1))
                    yield from self._received(
                        frame, value, direct=row["target"] in (node, snapshot.nodes["implements"][node])
                    )

    def _received(self, frame: Frame, value: _Value, *, direct: bool) -> Iterator[Step]:
        """`direct` says that the statement is a call of the function that gives the value."""
        chains = chains_of(self._snapshot, frame.node)
        statement = chains.body[frame.point] if chains else Statement("unknown")
        if chains is None or statement.dest is None:
            yield Note(Doubt.NOT_FOLLOWED, statement.span)
        elif not direct:
            yield from self._assigned(chains, frame.point, (), value._replace(is_pending=statement.kind == "closure"))
        elif value.local == 0:
            yield from self._assigned(chains, frame.point, value.fields, value)
        elif access := chains.access(statement.operands[value.local - 1]):
            fields = access.fields + value.fields
            yield value._replace(node=frame.node, start=frame.point, local=access.local, fields=fields)
        else:
            yield Note(Doubt.NOT_FOLLOWED, statement.span)

    def _note(self, end: Step) -> Note:
        """A value that is never used again was consumed by a library, or stored where we cannot see."""
        if not isinstance(end, _Value):
            return end if isinstance(end, Note) else Note(Doubt.NOT_WRAPPED)
        chains = chains_of(self._snapshot, end.node)
        statement = chains.body[end.start] if chains and end.start else Statement("use")
        is_stored = is_of_std(statement) or (statement.dest is not None and DEREF in statement.dest.projection)
        span: Span | None = span_of(self._snapshot, statement.site) or statement.span
        return Note(Doubt.NOT_FOLLOWED if is_stored else Doubt.NOT_WRAPPED, span)
