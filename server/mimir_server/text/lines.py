"""One version of a file. Within the server, columns count code points; the client's units exist only at the edge."""

import re
from typing import NamedTuple

UTF8, UTF16, UTF32 = "utf-8", "utf-16", "utf-32"
_LINE_END = re.compile(r"\r\n|\r|\n")
_CODECS = {UTF8: ("utf-8", 1), UTF16: ("utf-16-le", 2), UTF32: ("utf-32-le", 4)}


class Point(NamedTuple):
    line: int
    column: int


class Text:
    """Immutable, and compared by identity, so that it can key a cache."""

    __slots__ = ("lines",)

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines

    @classmethod
    def of(cls, source: str) -> "Text":
        """Split as LSP does: not at a form feed or U+2028."""
        return cls(_LINE_END.split(source) if "\r" in source else source.split("\n"))

    def character(self, line: int, column: int, encoding: str) -> int:
        """A column in the client's units."""
        text = self.lines[line]
        if text.isascii():
            return column
        codec, width = _CODECS[encoding]
        return len(text[:column].encode(codec, "surrogatepass")) // width

    def point(self, line: int, character: int, encoding: str) -> Point:
        """A client's position. One past the end of a line, or of the text, means that end."""
        if line >= len(self.lines):
            return Point(len(self.lines) - 1, len(self.lines[-1]))
        codec, width = _CODECS[encoding]
        before = self.lines[line].encode(codec, "replace")[: character * width]
        return Point(line, len(before.decode(codec, "ignore")))

    def edited(self, start: Point, end: Point, inserted: str) -> "Text":
        middle = Text.of(self.lines[start.line][: start.column] + inserted + self.lines[end.line][end.column :])
        return Text([*self.lines[: start.line], *middle.lines, *self.lines[end.line + 1 :]])
