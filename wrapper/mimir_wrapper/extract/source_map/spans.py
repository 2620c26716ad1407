"""From the spans of MIR to the places that a reader should be shown."""

from collections.abc import Callable, Sequence
from functools import cached_property

from mimir_wrapper.compiler.mir import Body, Line, Span
from mimir_wrapper.compiler.source import MacroCall, SourceFile
from mimir_wrapper.compiler.tokens import is_identifier, plain
from mimir_wrapper.extract.function_facts import Where
from mimir_wrapper.extract.source_map.anchors import Anchor
from mimir_wrapper.extract.source_map.invocations import invocations, macro_around
from mimir_wrapper.extract.source_map.sources import Sources

# Given the tokens of a span, the index of the one to show, if any.
Picker = Callable[[list[str], int, int], int | None]


class Placer:
    def __init__(self, sources: Sources, anchor: Anchor, body: Body, shift: int) -> None:
        self.sources, self.anchor, self.file, self.body = sources, anchor, anchor.file, body
        self.origin = self.file.line(anchor.first)
        self.span_origin = self.origin - shift  # the anchor's first line when the body was dumped
        self._own_macros = [item for item in anchor.items() if item.kind == "macro"]
        is_plain = not (anchor.floating or self._own_macros) and anchor.last < len(self.file.tokens.starts)
        self._span_end = self.file.line(anchor.last) - shift if is_plain else 0
        self._tokens: dict[Span, tuple[int, int] | None] = {}
        self._places: dict[tuple[int, int, bool, bool], Where] = {}

    def holds(self, span: Span) -> bool:
        """Whether it has `tokens`. For most, their lines tell."""
        if self.span_origin < span.line <= span.end_line < self._span_end and self.sources.named_by(span) is self.file:
            return True
        return self.tokens(span) is not None

    def tokens(self, span: Span | None) -> tuple[int, int] | None:
        """The first and last token of a span that is written in the function itself."""
        if span is None or self.anchor.floating:
            return None
        known = self._tokens
        return known[span] if span in known else known.setdefault(span, self._own_tokens(span))

    def where(self, line: Line, span: Span | None, pick: Picker | None = None) -> Where:
        """`span` is the line's own, or that of a name in it."""
        own = self.tokens(span)
        if own:
            name = pick(self.file.words, *own) if pick else None
            return self._at(*own) if name is None else self._at(name, name, named=True)
        if span and self.anchor.in_definition and (argument := self._argument(span, pick)):
            return argument
        call = None if self.anchor.floating else self._invocations.get(id(line))
        if call is None and (around := self.tokens(line.span)):
            return self._at(*around)
        return self._at(call.name_at, call.name_at + 1, in_macro=True) if call else self.at_name()

    def at_name(self) -> Where:
        return self._at(self.anchor.name_at, self.anchor.name_at, in_macro=True)

    def _at(self, first: int, last: int, *, in_macro: bool = False, named: bool = False) -> Where:
        key = first, last, in_macro, named
        if key not in self._places:
            line, column, end_line, end_column = self.file.range(first, last)
            self._places[key] = Where(line - self.origin, column, end_line - self.origin, end_column, in_macro, named)
        return self._places[key]

    def _own_tokens(self, span: Span) -> tuple[int, int] | None:
        if self.sources.named_by(span) is not self.file:
            return None
        shift = self.origin - self.span_origin
        if span.line + shift < 0:
            return None
        first, last = _token_range(self.file, span, shift)
        first = min(first, last) if first > self.anchor.last else first
        is_own = self.anchor.first <= first <= self.anchor.last and last <= self.anchor.last
        if not is_own or (self._own_macros and any(item.start <= first <= item.end for item in self._own_macros)):
            return None
        return first, max(first, last)

    def _argument(self, span: Span, pick: Picker | None) -> Where | None:
        """For a function that is shown in a macro's definition: a place in the arguments of the invocation."""
        file = self.sources.named_by(span)
        if file is None or file.name not in self.sources.files or macro_around(file, span):
            return None
        first, last = _token_range(file, span)
        name = pick(file.words, first, last) if pick else None
        first, last = (first, max(first, last)) if name is None else (name, name)
        return Where(*file.range(first, last), False, name is not None, file.name)

    @cached_property
    def _invocations(self) -> dict[int, MacroCall]:
        return invocations(self.sources, self.anchor, self.body, self.tokens)


def callee_name(name: str, *, renamable: bool) -> Picker:
    """The last segment of the path that a span holds, if that is the callee's name."""

    def pick(words: list[str], first: int, last: int) -> int | None:
        depth = 0
        for at in range(last, first - 1, -1):
            depth += (words[at] == ">") - (words[at] == "<")
            if depth == 0 and words[at] not in ("<", "::"):
                is_path = is_identifier(words[at]) and (at == first or words[at - 1] == "::")
                return at if is_path and (renamable or plain(words[at]) == name) else None
        return None

    return pick


def field_name(name: str, *, leftmost: bool) -> Picker:
    def pick(words: list[str], first: int, last: int) -> int | None:
        order: Sequence[int] = range(first, last + 1) if leftmost else range(last, first - 1, -1)
        found = [at for at in order if plain(words[at]) == name]
        dotted = [at for at in found if words[at - 1] == "." and words[at + 1] != "("]
        if dotted or (found and found[0] == last and not name.isdigit()):
            return (dotted or found)[0]
        # In the pattern `Door { open: ref x }`, the span is that of the binding.
        return first - 2 if words[first - 1] == ":" and plain(words[first - 2]) == name else None

    return pick


def _token_range(file: SourceFile, span: Span, shift: int = 0) -> tuple[int, int]:
    return file.token_at(span.line + shift, span.column), file.token_at(span.end_line + shift, span.end_column) - 1
