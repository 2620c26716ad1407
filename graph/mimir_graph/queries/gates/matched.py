"""The nodes that the patterns of a rule name."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mimir_graph.config import BadConfig, Mistake, Pattern
from mimir_graph.facts import CALLERS, TYPES, Flag
from mimir_graph.links import Links
from mimir_graph.queries.effects import BLOCKING, functions_with, waiting_libraries
from mimir_graph.queries.gates.holding import Token
from mimir_graph.queries.support.effect_table import Effect
from mimir_graph.queries.support.patterns import matching, matching_tables
from mimir_graph.queries.support.rules import Rule
from mimir_graph.room.index import Mask, marked
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts.kinds import NodeKind

_EFFECT = "effect:"
_ASYNC = re.compile(r"async fn(?:\s+(.+))?")
_GENERIC = re.compile(r"([^<]+)<([^<>]*)>")


class Matched(NamedTuple):
    rule: Rule
    sinks: Mask  # functions and fields
    tables: list[Links]
    with_effect: Mask | None  # the functions among the sinks, if the rule names an effect
    not_followed: Mask  # dependencies whose bodies would mislead
    entries: Mask
    through: Mask
    after: Mask
    holding: list[Token]
    wrapped_by: Mask
    allow: Mask


def match_rules(snapshot: Snapshot, rules: Sequence[Rule]) -> list[Matched]:
    """Raises BadConfig with every pattern that matches nothing."""
    matcher = _Matcher(snapshot)
    matched = [matcher.rule(rule) for rule in rules]
    if matcher.mistakes:
        raise BadConfig(*matcher.mistakes)
    return matched


class _Matcher:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._real = ~(snapshot.has(Flag.TEST) & snapshot.has(Flag.DEFINED))
        self._bodies = snapshot.of_kind(*CALLERS - {NodeKind.CLOSURE}) & self._real
        self._types = snapshot.of_kind(*TYPES) & self._real
        self.mistakes: list[Mistake] = []

    def rule(self, rule: Rule) -> Matched:
        snapshot, bodies = self._snapshot, self._bodies
        effects = [pattern for pattern in rule.sink if pattern.text.startswith(_EFFECT)]
        found = {pattern: matching_tables(snapshot, pattern) for pattern in rule.sink if pattern not in effects}
        self.mistakes.extend(each for each in found.values() if isinstance(each, Mistake))
        paths = [pattern for pattern, each in found.items() if each is None]
        sinks = self._named(paths, bodies | (snapshot.of_kind(NodeKind.FIELD) & self._real), "function or field")
        with_effect = self._with_effect(effects, rule) if effects else None
        is_blocking = all(pattern.text == _EFFECT + BLOCKING for pattern in rule.sink)
        return Matched(
            rule,
            sinks if with_effect is None else sinks | with_effect,
            [each for each in found.values() if isinstance(each, Links)],
            with_effect,
            waiting_libraries(snapshot, rule.effects) if is_blocking else np.zeros(snapshot.size, np.bool_),
            through=self._named(rule.through, bodies, "function"),
            entries=self._entries(rule.entries),
            allow=self._named(rule.allow, bodies, "function"),
            after=self._named(rule.after, bodies, "function"),
            holding=[token for pattern in rule.holding for token in self._tokens(pattern)],
            wrapped_by=self._middleware(rule.wrapped_by),
        )

    def _named(self, patterns: Sequence[Pattern], among: Mask, wanted: str, *, outside: bool = True) -> Mask:
        nodes = np.zeros(self._snapshot.size, np.bool_)
        for pattern in patterns:
            found = matching(self._snapshot, pattern, among, f"{wanted} outside tests", outside=outside)
            if isinstance(found, Mistake):
                self.mistakes.append(found)
            else:
                nodes[found] = True
        return nodes

    def _with_effect(self, patterns: Sequence[Pattern], rule: Rule) -> Mask:
        nodes, known = np.zeros(self._snapshot.size, np.bool_), (*Effect, BLOCKING)
        for text, line in patterns:
            if (name := text.removeprefix(_EFFECT)) in known:
                nodes |= functions_with(self._snapshot, name, rule.effects)
            else:
                self.mistakes.append(Mistake(line, f"There is no effect `{name}`. There are {', '.join(known)}."))
        return nodes & self._real

    def _entries(self, patterns: Sequence[Pattern]) -> Mask:
        snapshot = self._snapshot
        own, nodes = self._bodies & snapshot.has(Flag.DEFINED), np.zeros(snapshot.size, np.bool_)
        # A static that a logging macro declares inside a function is a part of that function.
        own &= snapshot.functions | ~np.append(snapshot.of_kind(*CALLERS), False)[snapshot.nodes["parent"]]
        for pattern in patterns:
            if (found := _ASYNC.fullmatch(pattern.text)) is None:
                nodes |= self._named([pattern], own, "function of the workspace", outside=False)
                continue
            bodies = self._async_bodies()
            around = marked(snapshot.owners[bodies], snapshot.size) & own
            inner = pattern._replace(text=found[1] or "**")
            nodes |= bodies & self._named([inner], around, "async function", outside=False)[snapshot.owners]
        return nodes

    def _async_bodies(self) -> Mask:
        """Async functions, and the outermost async blocks of other functions, as `#[tokio::main]` makes them."""
        snapshot, parents = self._snapshot, self._snapshot.nodes["parent"]
        closures = np.flatnonzero(snapshot.of_kind(NodeKind.CLOSURE) & snapshot.has(Flag.DEFINED))
        is_async = np.array([name.startswith("{async") for name in snapshot.column("name", closures)], np.bool_)
        blocks = marked(closures[is_async], snapshot.size)
        outer = np.flatnonzero(blocks)
        above = parents[outer]
        while (inner := snapshot.owners[above] != above).any():
            kept = ~blocks[above]
            outer, above = outer[kept], np.where(inner, parents[above], above)[kept]
        return marked(np.where(snapshot.has(Flag.ASYNC_BODY)[outer], snapshot.owners[outer], outer), snapshot.size)

    def _tokens(self, pattern: Pattern) -> list[Token]:
        generic = _GENERIC.fullmatch(pattern.text)
        arguments = tuple(each.strip() for each in generic[2].split(",")) if generic else ()
        path = pattern._replace(text=generic[1]) if generic else pattern
        nodes = np.flatnonzero(self._named([path], self._types, "struct or enum", outside=False))
        return [Token(symbol, arguments) for symbol in self._snapshot.symbols(nodes)]

    def _middleware(self, patterns: Sequence[Pattern]) -> Mask:
        """A type stands for its values, and not for the methods that its path also names."""
        snapshot = self._snapshot
        nodes = self._named(patterns, self._bodies | self._types, "function or type")
        types = tuple(f"{path}::" for path in snapshot.column("path", np.flatnonzero(nodes & self._types)))
        functions = np.flatnonzero(nodes & self._bodies)
        nodes[functions] = [not path.startswith(types) for path in snapshot.column("path", functions)]
        return nodes
