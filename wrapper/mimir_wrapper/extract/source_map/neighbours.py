"""Which invocation or attribute made a definition that neither a span nor its name leads to.

An expansion keeps the order of its source. So the call site lies between the nearest definitions with a place.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Set
from functools import cached_property
from typing import NamedTuple

from mimir_wrapper.compiler.attributes import metas
from mimir_wrapper.compiler.items import Item
from mimir_wrapper.compiler.source import STD_MACROS, MacroCall, SourceFile
from mimir_wrapper.extract.source_map.anchors import Anchor

_INERT = frozenset(
    {"allow", "cfg", "cold", "deny", "deprecated", "doc", "expect", "forbid", "inline", "macro_export", "macro_use"}
    | {"must_use", "no_mangle", "non_exhaustive", "path", "repr", "rustfmt", "test", "track_caller", "unsafe", "warn"}
)


class Gap(NamedTuple):
    low: int
    high: int

    def touches(self, first: int, last: int) -> bool:
        return first <= self.high and last >= self.low


class Neighbours:
    """The children of one definition, which are written in the tokens `whole`, among `items`.

    `placed` has a token for each child whose place is known, by the child's number.
    """

    def __init__(self, file: SourceFile, whole: Gap, items: list[Item], placed: dict[int, int]) -> None:
        self._file, self._whole, self._items = file, whole, items
        self._placed, self._numbers = placed, sorted(placed)
        self._reached = whole.low  # the start of the last call site that named its subject

    def gap(self, number: int) -> Gap:
        if number in self._placed:
            return Gap(self._placed[number], self._placed[number])
        at = bisect_left(self._numbers, number)
        low = self._placed[self._numbers[at - 1]] if at else self._whole.low
        high = self._placed[self._numbers[at]] if at < len(self._numbers) else self._whole.high
        if low <= high:
            return Gap(low, high)
        # An item's attributes stand before its name, and make what comes after it.
        return Gap(high, low) if self._items_in(Gap(low, high)) else self._whole

    def call_site(self, number: int, name: str, subjects: Set[str]) -> Anchor | None:
        """`name` is its own or its trait's. `subjects` are the types of the impls that it is or holds.

        Call it in the order of the children.
        """
        gap, words = self.gap(number), self._file.words
        gap = Gap(self._reached, gap.high) if gap.low < self._reached <= gap.high else gap

        def fit(candidate: tuple[Anchor, int, int]) -> tuple[int, bool, bool, bool]:
            anchor, first, last = candidate
            mentions = len(subjects & set(words[first : last + 1]))
            holds_low, holds_high = first <= gap.low, last >= gap.high
            is_idle = not (mentions or holds_low or holds_high)  # nothing else is known to come from it
            return mentions, words[anchor.name_at] == name, holds_low and holds_high, is_idle

        candidates = sorted([*self._attributes(gap, name), *self._invocations(gap)], key=lambda each: each[0].first)
        if not candidates:
            return None
        best = max(candidates, key=fit)
        if fit(best)[0]:
            self._reached = best[1]
        return best[0]

    def _invocations(self, gap: Gap) -> Iterator[tuple[Anchor, int, int]]:
        first = bisect_left(self._calls, gap.low, key=lambda call: call.end)
        for _, start, end in self._calls[first : bisect_right(self._calls, gap.high, key=lambda call: call.name_at)]:
            yield Anchor(self._file, start, end, start, generated=True, floating=True), start, end

    def _attributes(self, gap: Gap, name: str) -> Iterator[tuple[Anchor, int, int]]:
        """Each with the range of its item. What a derive makes comes after that item."""
        tokens, words = self._file.tokens, self._file.words
        for item in self._items_in(gap):
            for opener in item.attributes:
                for _, start, end in metas(tokens, opener):
                    if words[start] not in _INERT and (words[start] != "derive" or item.start <= gap.low):
                        at = start + words[start:end].index(name) if name in words[start:end] else start
                        anchor = Anchor(self._file, opener - 1, tokens.partner[opener], at, None, True, floating=True)
                        yield anchor, item.start, item.end

    def _items_in(self, gap: Gap) -> list[Item]:
        """Those that touch it."""
        first = bisect_left(self._items, gap.low, key=lambda item: item.end)
        return self._items[first : bisect_right(self._items, gap.high, key=lambda item: item.start)]

    @cached_property
    def _calls(self) -> list[MacroCall]:
        """The outermost, outside the items."""
        found: list[MacroCall] = []
        for call in self._file.calls_between(*self._whole):
            is_inside = self._items_in(Gap(call.name_at, call.name_at)) or (found and found[-1].end >= call.end)
            if not is_inside and call.name not in STD_MACROS:
                found.append(call)
        return found
