"""Where a position in the text that was compiled stands in the text as it is now.

Lines are matched first, and then the tokens of each changed stretch, so a position survives typing on its line and
reformatting. A position whose token is gone, or whose stretch was rewritten, has no place: that is better than a
wrong one.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from mimir_server.text.lines import Point, Text

# A comment is one token, so that code which has been commented out matches nothing.
_TOKEN = re.compile(r"//.*|\w+|\S")
_MOST_TOKENS = 4000  # in a changed stretch; matching is quadratic, and a longer one counts as rewritten
_LEAST_SHARED = 0.5  # of the tokens of the shorter side; with less, the stretch counts as rewritten


class _Token(NamedTuple):
    line: int
    column: int
    text: str


class _Stretch(NamedTuple):
    old: range
    new: range
    same: bool


class Drift:
    def __init__(self, old: Text, new: Text) -> None:
        self._old, self.new = old, new
        self._stretches = [stretch for stretch in _stretches(old.lines, new.lines) if stretch.old]
        self._starts = [stretch.old.start for stretch in self._stretches]
        self._pairs: dict[int, dict[int, list[tuple[_Token, _Token]]]] = {}

    def start(self, line: int, column: int) -> Point | None:
        """The new place of the character at a position."""
        if line >= len(self._old.lines):
            return None
        index = bisect_right(self._starts, line) - 1
        old, new, same = self._stretches[index]
        if same:
            return Point(line - old.start + new.start, column)
        for was, now in self._shared(index).get(line, ()):
            if was.column <= column < was.column + len(was.text):
                return Point(now.line, now.column + column - was.column)
        return None

    def end(self, line: int, column: int) -> Point | None:
        """The new place of the end of a range, which goes with the character before it."""
        last = self.start(line, max(column - 1, 0))
        return last and Point(last.line, last.column + min(column, 1))

    def back(self, line: int, column: int) -> Point | None:
        """The old place of a cursor in the new text, which is on the token after it or else the one before."""
        for index, (old, new, same) in enumerate(self._stretches):
            if line in new:
                if same:
                    return Point(line - new.start + old.start, column)
                pairs = [pair for row in self._shared(index).values() for pair in row if pair[1].line == line]
                for was, now in reversed(pairs):
                    if now.column <= column <= now.column + len(now.text):
                        return Point(was.line, was.column + column - now.column)
        return None

    def _shared(self, index: int) -> dict[int, list[tuple[_Token, _Token]]]:
        if index not in self._pairs:
            old, new, _ = self._stretches[index]
            self._pairs[index] = _pair(_tokens(self._old, old), _tokens(self.new, new))
        return self._pairs[index]


def _stretches(old: list[str], new: list[str]) -> Iterator[_Stretch]:
    # Most edits are in one place, and comparing the ends is far cheaper than matching them.
    shorter = min(len(old), len(new))
    head = next((n for n in range(shorter) if old[n] != new[n]), shorter)
    tail = next((n for n in range(shorter - head) if old[-1 - n] != new[-1 - n]), shorter - head)
    old_end, new_end = len(old) - tail, len(new) - tail
    yield _Stretch(range(head), range(head), True)
    for tag, a, b, c, d in SequenceMatcher(None, old[head:old_end], new[head:new_end]).get_opcodes():
        yield _Stretch(range(head + a, head + b), range(head + c, head + d), tag == "equal")
    yield _Stretch(range(old_end, len(old)), range(new_end, len(new)), True)


def _tokens(text: Text, lines: range) -> list[_Token]:
    return [_Token(line, found.start(), found[0]) for line in lines for found in _TOKEN.finditer(text.lines[line])]


def _pair(old: list[_Token], new: list[_Token]) -> dict[int, list[tuple[_Token, _Token]]]:
    """The tokens that both sides share, by old line."""
    pairs: dict[int, list[tuple[_Token, _Token]]] = {}
    if max(len(old), len(new)) <= _MOST_TOKENS:
        matcher = SequenceMatcher(None, [token.text for token in old], [token.text for token in new], autojunk=False)
        blocks = matcher.get_matching_blocks()
        if sum(block.size for block in blocks) >= _LEAST_SHARED * min(len(old), len(new)):
            for a, b, size in blocks:
                for was, now in zip(old[a : a + size], new[b : b + size], strict=True):
                    pairs.setdefault(was.line, []).append((was, now))
    return pairs
