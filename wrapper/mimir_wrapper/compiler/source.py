"""One revision of a source file: its items and macro calls, and the positions of its tokens."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

import xxhash

from mimir_wrapper.compiler.items import Item, parse_items
from mimir_wrapper.compiler.tokens import ITEM_KEYWORDS, OPENERS, Tokens, is_identifier

Range = tuple[int, int, int, int]  # start line, start column, end line, end column, from 0

# These expand to expressions that declare nothing.
STD_MACROS = frozenset(
    {"assert", "assert_eq", "assert_ne", "cfg", "column", "concat", "dbg", "debug_assert", "debug_assert_eq"}
    | {"debug_assert_ne", "env", "eprint", "eprintln", "file", "format", "format_args", "include_bytes", "include_str"}
    | {"line", "matches", "module_path", "option_env", "panic", "print", "println", "stringify", "todo", "try"}
    | {"unimplemented", "unreachable", "vec", "write", "writeln"}
)
_START = attrgetter("start")
_NOT_MACROS = frozenset({"if", "while", "match", "return", "in", "else", "break", "mut", "yield"})


class MacroCall(NamedTuple):
    name: str
    name_at: int
    end: int


def std_macros_in(file: str) -> frozenset[str]:
    """Those of std's macros whose expansion can have a span in a file, which we cannot read."""
    printing = {"print", "println", "eprint", "eprintln", "dbg"}
    if file.endswith("/alloc/src/macros.rs"):
        return frozenset({"vec", "format"})
    return frozenset(printing) if file.endswith("/std/src/macros.rs") else STD_MACROS - {"vec", "format"} - printing


def decode(data: bytes) -> str:
    """The text as rustc counts it."""
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")


class SourceFile:
    def __init__(self, name: str, text: str) -> None:
        self.name, self.text = name, text
        self.tokens = Tokens.of_source(text)
        self.words = self.tokens.words
        self.items = parse_items(self.tokens)
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", text))]

    def line(self, token: int) -> int:
        return bisect_right(self._line_starts, self.tokens.starts[token]) - 1

    def range(self, first: int, last: int) -> Range:
        starts, line_starts = self.tokens.starts, self._line_starts
        last = min(last, len(starts) - 1)
        end = starts[last] + len(self.words[last])
        line, end_line = self.line(first), bisect_right(line_starts, end) - 1
        return line, starts[first] - line_starts[line], end_line, end - line_starts[end_line]

    def lines(self, first: int, last: int) -> str:
        end = self._line_starts[last + 1] - 1 if last + 1 < len(self._line_starts) else len(self.text)
        return self.text[self._line_starts[first] : end]

    def token_at(self, line: int, column: int) -> int:
        """The first token that starts at or after a position."""
        offset = self._line_starts[line] + column if line < len(self._line_starts) else len(self.text)
        return bisect_left(self.tokens.starts, offset)

    def layout(self, first: int, last: int) -> int:
        """A hash of some tokens and of where each stands, counting lines from the first. Comments do not count."""
        state = xxhash.xxh3_64(" ".join(self.words[first : last + 1]).encode())
        line, _, end_line, _ = self.range(first, last)
        origin = self._line_starts[line]
        offsets = [*self.tokens.starts[first : last + 1], *self._line_starts[line : end_line + 1]]
        state.update(array("q", [offset - origin for offset in offsets]).tobytes())
        return state.intdigest()

    def walk(self) -> Iterator[Item]:
        todo = self.items[::-1]
        while todo:
            yield (item := todo.pop())
            todo += item.children[::-1]

    def items_at(self, token: int) -> list[Item]:
        """The items around a token, outermost first."""
        found, items = [], self.items
        while (index := bisect_right(items, token, key=_START)) and items[index - 1].end >= token:
            found.append(items[index - 1])
            items = found[-1].children
        return found

    @cached_property
    def macro_calls(self) -> list[MacroCall]:
        words = self.words
        return [
            MacroCall(words[at - 1], at - 1, self.tokens.partner[at + 1])
            for at in [index for index, word in enumerate(words) if word == "!"]
            if words[at + 1] in OPENERS and is_identifier(words[at - 1]) and words[at - 1] not in _NOT_MACROS
        ]

    @cached_property
    def macros(self) -> list[Item]:
        return [item for item in self.walk() if item.kind == "macro"]

    def calls_between(self, first: int, last: int) -> list[MacroCall]:
        calls = self.macro_calls
        return calls[bisect_left(calls, first, key=_position) : bisect_right(calls, last, key=_position)]

    def mentions(self, first: int, last: int) -> set[str]:
        return {word for word in set(self.words[first : last + 1]) - ITEM_KEYWORDS if is_identifier(word)}


def _position(call: MacroCall) -> int:
    return call.name_at
