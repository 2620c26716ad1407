"""The parts of a source file that can declare something. While their hashes stay the same, so do its declarations."""

from bisect import bisect_left
from weakref import WeakKeyDictionary

import xxhash

from mimir_wrapper.compiler.items import Item, inner_attributes
from mimir_wrapper.compiler.source import STD_MACROS, SourceFile
from mimir_wrapper.compiler.tokens import CLOSERS, OPENERS

_known: WeakKeyDictionary[SourceFile, int] = WeakKeyDictionary()


def of_file(file: SourceFile) -> int:
    """All but function bodies. Of a body, the items that are written in it, and which macros it invokes."""
    if file in _known:
        return _known[file]
    parts: list[str] = []
    at = 0
    for item in file.walk():
        if item.kind == "macro" and item.start >= at:
            parts += file.words[at : item.end + 1]
            at = item.end + 1
        elif item.kind == "fn" and item.body and item.body >= at:
            parts += file.words[at : item.body]
            parts += sorted({call.name for call in file.calls_between(item.body, item.end)} - STD_MACROS)
            parts += _declaring(file, item.body, item, with_macros=False)
            at = item.end + 1
    return _known.setdefault(file, _hash(parts + file.words[at:]))


def of_holder(file: SourceFile, item: Item) -> int:
    """For an item in whose body macros do declare something, so that their arguments and their order count too."""
    if item.kind == "fn" and item.body:
        return _hash(_declaring(file, item.body, item, with_macros=True))
    return _hash(file.words[item.start : item.end + 1])


def _declaring(file: SourceFile, body: int, item: Item, *, with_macros: bool) -> list[str]:
    """A function's body without the statements that declare nothing.

    What is left shows the blocks and closures around each item or invocation.
    """
    words, partner = file.words, file.tokens.partner
    whole = {child.start: child.end for child in item.children}
    whole |= {opener - 2: partner[opener] for opener in inner_attributes(file.tokens, body + 1)}
    ends = set(whole.values())
    if with_macros:
        whole |= {call.name_at: call.end for call in file.calls_between(body, item.end) if call.name not in STD_MACROS}
    marks, kept, at = sorted(whole), [], body
    while marks and at <= item.end:
        last = whole.get(at, at)
        kept += words[at : last + 1]
        at, starts_statement = last + 1, words[last] in ("{", ";") or last in ends
        while starts_statement:
            end = at
            while end <= item.end and words[end] != ";" and words[end] not in CLOSERS:
                end = partner[end] + 1 if words[end] in OPENERS else end + 1
            if bisect_left(marks, at) != bisect_left(marks, end):
                break
            starts_statement = end <= item.end and words[end] == ";"
            at = end + starts_statement
    return kept


def _hash(words: list[str]) -> int:
    return xxhash.xxh3_64_intdigest(" ".join(words).encode())
