"""The stretch of source that stands for a definition, and how to find it again after the file has changed.

rustc does not dump a body again if it has only moved. So a body's positions are kept relative to its anchor, and the
anchor is found again by its context and its exact layout, never by a line number.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import msgspec
import xxhash

from mimir_wrapper.compiler.attributes import is_macro
from mimir_wrapper.compiler.items import Item
from mimir_wrapper.compiler.source import SourceFile

Template = tuple[str, int, int, int]  # a file, and the line and columns of a name in a macro's definition


@dataclass(frozen=True, slots=True)
class Anchor:
    """An item, an attribute or a macro invocation."""

    file: SourceFile
    first: int
    last: int
    name_at: int
    item: Item | None = None
    generated: bool = False
    in_definition: bool = False  # written in the body of a `macro_rules!`
    floating: bool = False  # no span led here, so its sites cannot be placed within it
    macro: str | None = None  # the one whose invocation this is
    template: Template | None = None

    def has_attribute_macro(self) -> bool:
        """On a function that is written in the source, or on its impl or trait."""
        if self.item is None or self.item.kind != "fn" or self.generated:
            return False
        around = [item for item in self.file.items_at(self.name_at)[-2:-1] if item.kind in ("impl", "trait")]
        return any(is_macro(self.file.tokens, opener) for item in (*around, self.item) for opener in item.attributes)

    def items(self) -> Iterator[Item]:
        """Those inside it."""
        todo = list(self.item.children) if self.item else []
        while todo:
            yield (item := todo.pop())
            todo += item.children


class Mark(msgspec.Struct, frozen=True, array_like=True):
    """An anchor without its position."""

    file: str
    context: int
    layout: int
    rank: int  # among the stretches that are just like it
    count: int
    name_offset: int
    generated: bool
    in_definition: bool
    macro: str | None
    template: Template | None


class Stored(msgspec.Struct, array_like=True):
    """An anchor in a text that does not change."""

    file: str
    tokens: tuple[int, int, int]
    keyword: int | None  # of its item
    details: tuple[bool, bool, bool, str | None, Template | None]


def stored(anchor: Anchor) -> Stored:
    details = anchor.generated, anchor.in_definition, anchor.floating, anchor.macro, anchor.template
    keyword = anchor.item.keyword if anchor.item else None
    return Stored(anchor.file.name, (anchor.first, anchor.last, anchor.name_at), keyword, details)


def restored(known: Stored, file: SourceFile) -> Anchor:
    around = file.items_at(known.keyword) if known.keyword is not None else []
    item = next((item for item in around if item.keyword == known.keyword), None)
    first, last, name_at = known.tokens
    return Anchor(file, first, last, name_at, item, *known.details)


def mark(anchor: Anchor) -> Mark:
    index, file = _index(anchor.file), anchor.file
    context, layout = index.contexts[anchor.first, anchor.last], index.layout(file, anchor.first, anchor.last)
    alike = [first for first, _, _ in index.alike(file, context, layout)]
    details = (anchor.name_at - anchor.first, anchor.generated, anchor.in_definition, anchor.macro, anchor.template)
    return Mark(file.name, context, layout, alike.index(anchor.first), len(alike), *details)


def find(known: Mark, file: SourceFile) -> Anchor | None:
    alike = _index(file).alike(file, known.context, known.layout)
    if len(alike) != known.count:
        return None
    first, last, item = alike[known.rank]
    name_at = first + known.name_offset
    return Anchor(
        file, first, last, name_at, item, known.generated, known.in_definition, False, known.macro, known.template
    )


def prepare(file: SourceFile) -> None:
    """Do now what `find` will need for the file's functions."""
    index = _index(file)
    for item in file.walk():
        if item.kind == "fn":
            index.layout(file, item.start, item.end)


class _Index:
    def __init__(self, file: SourceFile) -> None:
        self.contexts: dict[tuple[int, int], int] = {}
        self._stretches: dict[int, list[tuple[int, int, Item | None]]] = defaultdict(list)
        self._layouts: dict[tuple[int, int], int] = {}
        todo = [(item, "") for item in file.items[::-1]]
        while todo:
            item, outer = todo.pop()
            title = " ".join(file.words[item.keyword : item.body]) if item.kind == "impl" and item.body else item.name
            context = f"{outer}/{item.kind} {title}"
            self._add(context, item.start, item.end, item)
            for opener in item.attributes:
                self._add(f"{context}#", opener - 1, file.tokens.partner[opener], None)
            todo += [(child, context) for child in item.children[::-1]]
        for call in file.macro_calls:
            around = "/".join(item.name for item in file.items_at(call.name_at))
            self._add(f"{around}!{call.name}", call.name_at, call.end, None)

    def layout(self, file: SourceFile, first: int, last: int) -> int:
        if (first, last) not in self._layouts:
            self._layouts[first, last] = file.layout(first, last)
        return self._layouts[first, last]

    def alike(self, file: SourceFile, context: int, layout: int) -> list[tuple[int, int, Item | None]]:
        return [each for each in self._stretches.get(context, ()) if self.layout(file, *each[:2]) == layout]

    def _add(self, context: str, first: int, last: int, item: Item | None) -> None:
        key = self.contexts[first, last] = xxhash.xxh3_64_intdigest(f"{context} {last - first}".encode())
        self._stretches[key].append((first, last, item))


_indexes: WeakKeyDictionary[SourceFile, _Index] = WeakKeyDictionary()


def _index(file: SourceFile) -> _Index:
    if file not in _indexes:
        _indexes[file] = _Index(file)
    return _indexes[file]
