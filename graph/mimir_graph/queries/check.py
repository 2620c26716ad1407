"""Gate bypass: the entries that reach a sink without passing a gate.

It follows possible links too, and no test code. Each form of gate says where a path has passed it. Those places are cut
out of the graph, so any one form is enough for a path, and an entry is a finding if it still reaches a sink.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mimir_graph.queries.effects import unknown_functions
from mimir_graph.queries.gates.after import pass_after
from mimir_graph.queries.gates.baseline import Accepted, accepted, with_new_calls
from mimir_graph.queries.gates.helpers import pass_helpers
from mimir_graph.queries.gates.holding import holders
from mimir_graph.queries.gates.matched import Matched, match_rules
from mimir_graph.queries.gates.passes import Doubt, Form, Note, Pass, Passes
from mimir_graph.queries.gates.paths import Paths
from mimir_graph.queries.gates.through import named, pass_inside, pass_through
from mimir_graph.queries.gates.wrapped_by import pass_wrapped
from mimir_graph.queries.support.entries import entries
from mimir_graph.queries.support.routes import Hop, Witnessed
from mimir_graph.queries.support.rules import Rule
from mimir_graph.results import MAX_ITEMS, Answer, Symbol
from mimir_graph.room.index import Ints, Mask, marked
from mimir_graph.snapshot import Snapshot


class Explained(NamedTuple):
    entry: Symbol
    passes: tuple[Pass, ...]  # none if it reaches no sink


class Scope(NamedTuple):
    """What was searched, as nodes."""

    entries: Ints
    sinks: Ints  # functions, fields, and the bodies that touch a table
    gates: Ints


class Verdict(NamedTuple):
    rule: Rule
    entries: int  # how many were looked at
    findings: Answer[Witnessed]  # the entries that bypass it, but for those that the baseline accepts
    notes: Mapping[Witnessed, Note]
    scope: Scope
    accepted: int  # the findings that the baseline has
    fixed: int  # the entries in the baseline that are no findings
    unknown: int  # for a rule on effects: the functions on the way whose effects are not known
    explained: tuple[Explained, ...]  # the entries that pass, on request
    baseline: Accepted | None  # one that accepts every finding, on request


def check(
    snapshot: Snapshot,
    rules: Sequence[Rule],
    *,
    limit: int = MAX_ITEMS,
    baseline: Mapping[str, Accepted] | None = None,
    explain: bool = False,
    record: bool = False,
) -> tuple[Verdict, ...]:
    """Raises BadConfig with every pattern that matches nothing."""
    checks = (_Check(snapshot, matched) for matched in match_rules(snapshot, rules))
    known = baseline or {}
    limit = min(limit, MAX_ITEMS)
    return tuple(each.verdict(known.get(each.rule.name, Accepted()), limit, explain, record) for each in checks)


class _Check:
    def __init__(self, snapshot: Snapshot, matched: Matched) -> None:
        self._snapshot, self._matched, self.rule = snapshot, matched, matched.rule
        self._paths, self._passes = Paths.to_sinks(snapshot, matched), Passes()
        pass_through(snapshot, named(snapshot, Form.THROUGH, matched.through), self._passes)
        pass_inside(snapshot, named(snapshot, Form.ALLOW, matched.allow), self._passes)
        self._entries = (matched.entries if self.rule.entries else entries(snapshot)) & ~self._mask(self._passes.bodies)
        if self.rule.holding or self.rule.after or self.rule.wrapped_by:
            self._pass_by_other_forms(self._paths.nodes() | (self._entries & matched.sinks))
        self._bypasses = self._paths.without(self._passes)
        self._starts = self._entries & ~self._mask(self._passes.bodies) & ~self._mask(self._passes.entries)

    def verdict(self, known: Accepted, limit: int, explain: bool, record: bool) -> Verdict:
        snapshot, matched, starts = self._snapshot, self._matched, self._starts
        # A sink that outside code can call needs no path to be a way around the gate. Nor does an entry's own effect.
        exposed = starts & (matched.sinks & (not self.rule.entries))
        exposed |= starts & matched.with_effect if matched.with_effect is not None else False
        routes = self._bypasses.search(starts)
        found = np.flatnonzero(exposed | (starts & routes.reached))
        names = snapshot.column("path", snapshot.owners[found])
        old = marked(found[np.isin(names, known.entries)], snapshot.size) if known.entries else starts & False

        direct = [Witnessed(each, 0, True, (Hop(each),)) for each in snapshot.symbols(np.flatnonzero(exposed & ~old))]
        fresh = routes.answer(starts & ~exposed & ~old, limit)
        again = dict(with_new_calls(self._bypasses, old, known)) if old.any() else {}
        listed = [(each, again.get(each) or self._note(each)) for each in (*direct, *fresh.items, *again)[:limit]]
        # An async block is shown as the function around it.
        listed = [(each._replace(symbol=each.path[0].symbol), note) for each, note in listed]
        total = len(direct) + fresh.total + len(again)
        return Verdict(
            self.rule,
            int(np.count_nonzero(self._entries)),
            Answer(tuple(each for each, _ in listed), total, fresh.possible, fresh.widened),
            {each: note for each, note in listed if note},
            self._scope(),
            len(found) - total,
            len(set(known.entries) - set(names)),
            self._unknown(),
            self._explained(self._entries & ~marked(found, snapshot.size), limit) if explain else (),
            accepted(self._bypasses, found) if record else None,
        )

    def _pass_by_other_forms(self, among: Mask) -> None:
        snapshot, matched = self._snapshot, self._matched
        pass_through(snapshot, holders(snapshot, matched.holding, among), self._passes)
        if matched.after.any():
            pass_after(snapshot, matched.after, among, self._passes)
        if matched.wrapped_by.any():
            pass_wrapped(snapshot, matched.wrapped_by, among, self._entries, self._passes)
        # A function that `from` spells out is meant as an entry, whoever calls it.
        nodes, spelled = np.flatnonzero(self._entries & among), [pattern.text for pattern in self.rule.entries]
        pass_helpers(
            snapshot, marked(nodes[~np.isin(snapshot.column("path", nodes), spelled)], snapshot.size), self._passes
        )

    def _note(self, finding: Witnessed) -> Note | None:
        """What stands out on its path."""
        nodes = [self._snapshot.node(hop.symbol.id) for hop in finding.path]
        for hop, node in zip(finding.path[1:-1], nodes[1:], strict=False):
            if node is not None and self._matched.after[node]:
                return Note(Doubt.IN_GUARD, hop.span)
        notes = [note for node in nodes if node is not None and (note := self._passes.notes.get(node))]
        handed = (note for note in notes if note.doubt != Doubt.NOT_HANDED)
        return next(handed, notes[0] if notes and self.rule.entries else None)

    def _explained(self, passing: Mask, limit: int) -> tuple[Explained, ...]:
        snapshot, passes = self._snapshot, self._passes
        reaching = self._paths.search(passing).reached | self._matched.sinks
        nodes = np.flatnonzero(passing)

        def gates(node: int) -> tuple[Pass, ...]:
            if own := passes.bodies.get(node) or passes.entries.get(node):
                return (own,)
            found = set(self._paths.passed(node, passes, self._bypasses))
            return tuple(sorted(found, key=lambda each: (each.span or (), each.form, each.gate.id)))

        shown = nodes[snapshot.in_reading_order(nodes, ~reaching[nodes])][:limit].tolist()
        return tuple(
            Explained(snapshot.symbol(snapshot.owners.item(node)), gates(node) if reaching[node] else ())
            for node in shown
        )

    def _scope(self) -> Scope:
        sinks = np.concatenate([np.flatnonzero(self._matched.sinks), *(each.body for each in self._matched.tables)])
        return Scope(np.flatnonzero(self._starts), sinks, np.fromiter(self._passes.bodies, np.int64))

    def _unknown(self) -> int:
        if (with_effect := self._matched.with_effect) is None:
            return 0
        reached = self._bypasses.reached(np.flatnonzero(self._starts))[: self._snapshot.size]
        unknown = unknown_functions(self._snapshot, self.rule.effects)
        return int(np.count_nonzero(reached & unknown & ~with_effect & ~self._mask(self._passes.bodies)))

    def _mask(self, nodes: Mapping[int, Pass]) -> Mask:
        return marked(np.fromiter(nodes, np.int64), self._snapshot.size)
