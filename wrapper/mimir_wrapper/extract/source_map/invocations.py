"""Which macro invocation each statement came from.

A span in a macro's body points at the macro's definition, and rustc does not print the invocation. Three things tell
it: the macro's name, the arguments that the statement's operands were computed from, and the order of temporaries.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from mimir_wrapper.compiler.mir import Body, Line, Span
from mimir_wrapper.compiler.source import STD_MACROS, MacroCall, SourceFile, std_macros_in
from mimir_wrapper.extract.source_map.anchors import Anchor
from mimir_wrapper.extract.source_map.sources import Sources

OwnTokens = Callable[[Span | None], tuple[int, int] | None]
_MAX_CLUES = 4


class _Clues(NamedTuple):
    """What a value was computed from."""

    tokens: frozenset[int] = frozenset()  # where expressions of the function's own begin
    names: frozenset[str] = frozenset()  # its variables, which leave no span where they are used


_NO_CLUES = _Clues()


def macro_around(file: SourceFile, span: Span) -> str | None:
    items = file.items_at(file.token_at(span.line, span.column))
    return next((item.name for item in items if item.kind == "macro"), None)


def invocations(sources: Sources, anchor: Anchor, body: Body, own: OwnTokens) -> dict[int, MacroCall]:
    """By the identity of a line."""
    return (
        _Invocations(sources, anchor, body, own).found if anchor.file.calls_between(anchor.first, anchor.last) else {}
    )


class _Invocations:
    def __init__(self, sources: Sources, anchor: Anchor, body: Body, own: OwnTokens) -> None:
        self.sources, self.anchor, self.body, self.own = sources, anchor, body, own
        calls = anchor.file.calls_between(anchor.first, anchor.last)
        self._calls = [call for call in calls if call.name_at != anchor.first]
        self._by_span: dict[Span, list[MacroCall]] = {}
        self._marks = sorted((n, found[0]) for n, span in body.local_spans.items() if n and (found := own(span)))
        self.found: dict[int, MacroCall] = {}
        self._has_attribute = bool(self._calls) and anchor.has_attribute_macro()
        if self._calls:
            self._assign()

    def _assign(self) -> None:
        clues: dict[int, _Clues] = {}
        unplaced: dict[tuple[Span, str, frozenset[str]], list[tuple[int, Line]]] = defaultdict(list)
        taken: dict[tuple[Span, str], set[MacroCall]] = defaultdict(set)
        reachable = self.body.reachable()
        for block in [*reachable, *sorted(self.body.blocks.keys() - set(reachable))]:
            number = 0
            for line in self.body.blocks[block].lines:
                statement, around = line.statement, self.own(line.span)
                span = line.span if not around else line.named[0] if line.named else None
                if span is None or (around and self.own(span)):
                    continue
                read = [operand.place.local for operand in statement.operands if operand.place]
                read += [statement.place.local] if statement.place else []
                number = max([*read, statement.dest.local if statement.dest else 0]) or number
                known = _Clues(frozenset(around)) if around else self._clues(read, line, clues)
                if statement.dest and not statement.dest.projection:
                    clues[statement.dest.local] = known
                if self._has_attribute and self._is_of_attribute(span, number):
                    continue
                named = self._named(span)
                holding = (
                    [c for c in named if all(c.name_at < at <= c.end for at in known.tokens)] if known.tokens else []
                )
                if holding or len(named) == 1:
                    self.found[id(line)] = call = (self._mentioning(holding, known) or holding or named)[-1]
                    taken[span, statement.kind].add(call)
                else:
                    unplaced[span, statement.kind, known.names].append((number, line))
        for (span, kind, names), lines in unplaced.items():
            named = self._named(span)
            fitting = self._mentioning(named, _Clues(names=names)) or named
            self._spread(
                sorted(lines, key=lambda entry: entry[0]), [c for c in fitting if c not in taken[span, kind]] or fitting
            )

    def _is_of_attribute(self, span: Span, local: int) -> bool:
        """A library's macro, expanded between two temporaries of which neither is written in the function's block."""
        file, item = self.sources.named_by(span), self.anchor.item
        if file is None or file.name in self.sources.files or item is None or item.body is None:
            return False
        index = bisect_left(self._marks, (local,))
        around = self._marks[max(index - 1, 0) : index + 1]
        return bool(around) and not any(item.body < token < item.end for _, token in around)

    def _clues(self, read: list[int], line: Line, clues: dict[int, _Clues]) -> _Clues:
        if not (read or line.named):
            return _NO_CLUES
        tokens = {found[0] for span in line.named if (found := self.own(span))}
        names: set[str] = set()
        for local in read:
            declared = self.own(self.body.local_spans.get(local))
            if local in self.body.names and (declared or local <= self.body.arguments):
                names.add(self.body.names[local])
            elif declared:
                tokens.add(declared[0])
            elif local in clues:
                tokens |= clues[local].tokens
                names |= clues[local].names
        if not (tokens or names):
            return _NO_CLUES
        return _Clues(frozenset(sorted(tokens)[-_MAX_CLUES:]), frozenset(sorted(names)[:_MAX_CLUES]))

    def _mentioning(self, calls: list[MacroCall], known: _Clues) -> list[MacroCall]:
        words = self.anchor.file.words
        return (
            [call for call in calls if known.names.issubset(words[call.name_at : call.end])] if known.names else calls
        )

    def _spread(self, lines: list[tuple[int, Line]], calls: list[MacroCall]) -> None:
        """Temporaries are numbered in source order, so those with a span of their own bracket each expansion."""
        windows: dict[tuple[MacroCall, ...], list[Line]] = defaultdict(list)
        for number, line in lines if calls else ():
            index = bisect_left(self._marks, (number,))
            before = self._marks[index - 1][1] if index else self.anchor.first
            after = self._marks[index][1] if index < len(self._marks) else self.anchor.last
            near = [call for call in calls if call.end >= min(before, after) and call.name_at <= max(before, after)]
            nearest = min(calls, key=lambda call: abs(call.name_at - before))
            windows[tuple(calls if len(lines) == len(calls) else near or [nearest])].append(line)
        for window, alike in windows.items():
            for rank, line in enumerate(alike):
                self.found[id(line)] = window[rank * len(window) // len(alike)]

    def _named(self, span: Span) -> list[MacroCall]:
        """The invocations that could have led to the macro that a span lies in."""
        if span not in self._by_span:
            file = self.sources.named_by(span)
            name = macro_around(file, span) if file else None
            others = [call for call in self._calls if call.name not in STD_MACROS]
            if name is None:
                names = std_macros_in(span.file)
                found = [call for call in self._calls if call.name in names or call.name not in STD_MACROS]
            else:
                leading = self.sources.macros_leading_to(name, file)
                found = [call for call in self._calls if call.name in leading]
                if not found and name != self.anchor.macro:
                    found = list(others)
            self._by_span[span] = found
        return self._by_span[span]
