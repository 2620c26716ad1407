"""Small seeded changes to Rust source. They are made from tokens, without the graph, and not all of them compile."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise, zip_longest
from pathlib import Path
from typing import NamedTuple

from mimir_wrapper.compiler.items import Item
from mimir_wrapper.compiler.source import SourceFile

BODY = "body"
_SWAPS = {
    "==": "!=",
    "!=": "==",
    "<=": ">",
    ">=": "<",
    "<": ">=",
    ">": "<=",
    "&&": "||",
    "||": "&&",
    "+": "-",
    "-": "+",
}
_OPERATOR = re.compile(rf"(?<= )(?:{'|'.join(map(re.escape, _SWAPS))})(?= )")
_WIDER = {"u8": "u16", "u16": "u32", "u32": "u64", "u64": "u32", "i32": "i64", "usize": "u8"}


class Mutant(NamedTuple):
    kind: str
    file: str
    start: int  # in code points
    end: int
    text: str
    name_at: tuple[int, int]  # the line and column of its item's name


def mutants(root: Path, files: list[str], seed: int) -> Iterator[Mutant]:
    """Every other one changes a body. The kinds of declaration take turns, and so do the items of each kind."""
    chance, kinds = random.Random(seed), defaultdict(list)
    for name in files:
        file = SourceFile(name, (root / name).read_text(encoding="utf-8"))
        for item in _items(file, file.items):
            own = defaultdict(list)
            for kind, start, end, text in _changes(file, item):
                own[kind].append(Mutant(kind, name, start, end, text, file.range(item.name_at, item.name_at)[:2]))
            for kind, each in own.items():
                kinds[kind].append(chance.sample(each, len(each)))
    lists = {kind: list(_in_turns(chance.sample(each, len(each)))) for kind, each in sorted(kinds.items())}
    return _in_turns([lists.pop(BODY), list(_in_turns(list(lists.values())))])


def _in_turns(lists: list[list[Mutant]]) -> Iterator[Mutant]:
    return (mutant for row in zip_longest(*lists) for mutant in row if mutant)


def _items(file: SourceFile, items: list[Item]) -> Iterator[Item]:
    """Without tests, and what stands under a cfg."""
    for item in items:
        if not any(file.words[opener + 1] in ("cfg", "test") for opener in item.attributes):
            yield item
            yield from _items(file, item.children if item.kind in ("mod", "impl", "trait") else [])


def _changes(file: SourceFile, item: Item) -> Iterator[tuple[str, int, int, str]]:
    starts, words = file.tokens.starts, file.words

    def extent(first: int, last: int) -> tuple[int, int]:
        return starts[first], starts[last] + len(words[last])

    if item.body and item.kind in ("fn", "const", "static", "macro"):
        kind = {"fn": BODY, "macro": "macro"}.get(item.kind, "const or static")
        yield from ((kind, *each) for each in _values(file, item.body, item.end))
    if item.kind in ("struct", "enum"):
        for one, other in pairwise(item.children):
            (a, b), (c, d) = extent(one.start, one.end), extent(other.start, other.end)
            swapped = file.text[c:d] + file.text[b:c] + file.text[a:b]
            yield f"order of {one.kind}s", a, d, swapped
        yield "attribute", starts[item.start], starts[item.start], "#[repr(align(64))] "
        if item.children and item.kind == "enum" and all(each.end == each.name_at for each in item.children):
            end = extent(item.children[0].start, item.children[0].end)[1]
            yield "discriminant", end, end, " = 3"
        if words[item.name_at + 1] != "<":
            end = extent(item.start, item.end)[1]
            yield "added impl", end, end, f" impl Drop for {item.name} {{ fn drop(&mut self) {{ panic!() }} }}"
        for opener in (opener for opener in item.attributes if words[opener + 1] == "derive"):
            for at in (at for at in range(opener + 3, file.tokens.partner[opener + 2]) if words[at + 1] == ","):
                yield "derive", *extent(at, at + 1), ""
    if item.kind in ("struct", "enum", "type"):
        yield from (
            ("type", *extent(at, at), _WIDER[words[at]]) for at in range(item.keyword, item.end) if words[at] in _WIDER
        )
    if item.kind == "impl" and item.body and "for" in words[item.keyword : item.body]:
        whole = [item, *(item.children if item.children[1:] else [])]
        yield from (("removed impl or method", *_with_docs(file, *extent(each.start, each.end)), "") for each in whole)


def _with_docs(file: SourceFile, start: int, end: int) -> tuple[int, int]:
    docs = re.search(r"(?:^[ \t]*///.*\n)*[ \t]*\Z", file.text[max(0, start - 4000) : start], re.MULTILINE)
    return start - len(docs[0] if docs else ""), end


def _values(file: SourceFile, first: int, last: int) -> Iterator[tuple[int, int, str]]:
    for at in range(first, last):
        word, start = file.words[at], file.tokens.starts[at]
        if operator := _OPERATOR.match(file.text, start):
            yield start, operator.end(), _SWAPS[operator[0]]
        elif word.isdecimal() and file.words[at - 1] != ".":
            yield start, start + len(word), str(int(word) ^ 1)
        elif word in ("true", "false"):
            yield start, start + len(word), str(word == "false").lower()
        elif word[0] == '"' or re.fullmatch(r"b?'[^~]'", word):
            quote = start + 1 + word.startswith("b")
            yield quote, quote + (word[0] != '"'), "~"
