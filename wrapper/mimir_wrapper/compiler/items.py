"""The items of a source file or an expanded crate: where each begins and ends, and what it holds.

Items are found by their keywords and not by a full grammar, so those inside the arguments of a macro are found too,
and code that is not valid Rust gives fewer items, never an error.
"""

from bisect import bisect_left
from dataclasses import dataclass, field

from mimir_wrapper.compiler.tokens import CLOSERS, OPENERS, Tokens, is_identifier, plain

_QUALIFIERS = frozenset({"unsafe", "async", "const", "extern", "default", "safe", "auto", "gen"})
_BEFORE_AN_ITEM = frozenset({"", "{", "}", ";", "(", ")", "]", "[", "*", ","})
_ENDED_BY_SEMICOLON = frozenset({"const", "static", "type", "use", "crate"})
_MAX_DEPTH = 200


@dataclass(slots=True, eq=False)
class Item:
    """All positions are token indices. `end` is that of the last token."""

    kind: str  # its keyword, or `field` or `variant`; `crate` is an `extern crate`
    name: str  # `$name` in a macro's body; empty for an impl or a `use`
    start: int  # of its attributes
    keyword: int
    name_at: int
    end: int
    body: int | None = None  # the bracket that opens its contents, or the `=` before its value
    attributes: list[int] = field(default_factory=list)  # the `[` of each
    visibility: int | None = None  # its `pub`
    qualifiers: tuple[str, ...] = ()
    children: list["Item"] = field(default_factory=list)


def parse_items(tokens: Tokens, *, inside_functions: bool = True) -> list[Item]:
    return _Scanner(tokens, inside_functions).scan(0, len(tokens.words), 0)


def inner_attributes(tokens: Tokens, start: int) -> list[int]:
    found = []
    while tokens.words[start : start + 3] == ["#", "!", "["]:
        found.append(start + 2)
        start = tokens.partner[start + 2] + 1
    return found


class _Scanner:
    def __init__(self, tokens: Tokens, inside_functions: bool) -> None:
        self.tokens, self.words, self.partner = tokens, tokens.words, tokens.partner
        self.inside_functions = inside_functions

    def scan(self, start: int, end: int, depth: int) -> list[Item]:
        keywords, items = self.tokens.keywords, []
        position = bisect_left(keywords, start)
        while position < len(keywords) and keywords[position] < end and depth < _MAX_DEPTH:
            item = self._item(keywords[position])
            position += 1
            if item:
                items.append(item)
                self._fill(item, depth + 1)
                position = bisect_left(keywords, item.end + 1, position)
        return items

    def _fill(self, item: Item, depth: int) -> None:
        if item.body is None:
            return
        if item.kind in ("struct", "union"):
            item.children = self._fields(item.body)
        elif item.kind == "enum":
            item.children = self._variants(item.body)
        elif item.kind != "type" and (item.kind != "fn" or self.inside_functions):
            item.children = self.scan(item.body + 1, item.end, depth)

    def _item(self, keyword: int) -> Item | None:
        words = self.words
        kind, name_at = words[keyword], keyword + 1
        while kind == "static" and words[name_at] in ("mut", "ref"):
            name_at += 1
        if kind == "macro_rules":
            kind, name_at = "macro", name_at + 1
        name = "" if kind in ("impl", "use") else self._name(name_at)
        after = words[name_at + 1 + name.startswith("$")]
        if not self._plausible(kind, keyword, name, after):
            return None
        item = Item(kind, name, keyword, keyword, keyword if not name else name_at + name.startswith("$"), keyword)
        self._look_back(item)
        if kind in ("impl", "use") and (words[item.start - 1] if item.start else "") not in _BEFORE_AN_ITEM:
            return None
        self._look_ahead(item)
        return item

    def _plausible(self, kind: str, keyword: int, name: str, after: str) -> bool:
        before = self.words[keyword - 1]
        if before in ("$", "."):
            return False
        if kind in ("impl", "use"):
            return kind == "impl" or self.words[keyword + 1] not in ("<", "|")
        if kind in ("const", "static"):
            return bool(name) and after == ":" and (before not in ("<", ",", "*") or kind == "static")
        if kind == "union":
            return bool(name) and after in ("{", "<", "where") and name not in ("in", "as")
        return bool(name) and (kind != "crate" or before == "extern")

    def _name(self, at: int) -> str:
        word = self.words[at]
        if word == "$" and is_identifier(self.words[at + 1]):
            return f"${self.words[at + 1]}"
        if word == "[" and self.words[at + 1] == "<":  # pasted together by a macro
            return "$"
        return plain(word) if is_identifier(word) else ""

    def _look_back(self, item: Item) -> None:
        words, at = self.words, item.keyword
        while at and (words[at - 1] in _QUALIFIERS or (words[at - 1][-1:] == '"' and words[at - 2] == "extern")):
            at -= 1
        item.qualifiers = tuple(words[at : item.keyword])
        restricted = self.partner.get(at - 1, 0) if at and words[at - 1] == ")" else 0
        if restricted and words[restricted - 1] == "pub":
            item.visibility = at = restricted - 1
        elif at and words[at - 1] == "pub":
            item.visibility = at = at - 1
        elif at > 1 and words[at - 2] == "$":  # `$vis`
            at -= 2
        while at and words[at - 1] == "]" and (opener := self.partner.get(at - 1, 0)) and words[opener - 1] == "#":
            item.attributes.insert(0, opener)
            at = opener - 1
        item.start = at

    def _look_ahead(self, item: Item) -> None:
        words, at, angles = self.words, item.keyword + 1, 0
        braces_end_it = item.kind not in _ENDED_BY_SEMICOLON
        while (word := words[at]) and word not in CLOSERS:
            if word in OPENERS:
                is_macro = item.kind == "macro" and words[item.keyword] == "macro_rules"
                if is_macro or (word == "{" and braces_end_it and angles <= 0):
                    item.body, item.end = at, self.partner[at]
                    return
                if word == "(" and item.kind == "struct" and angles <= 0 and "where" not in words[item.keyword : at]:
                    item.body = item.body or at
                at = self.partner[at]
            elif word == ";":
                item.end = at
                return
            elif word == "=" and angles <= 0 and not braces_end_it and item.body is None:
                item.body = at
            else:
                angles += (word == "<") - (word == ">")
            at += 1
        item.end = at - 1

    def _fields(self, opener: int) -> list[Item]:
        fields: list[Item] = []
        for start, end in self.tokens.split(opener + 1, self.partner[opener]):
            item = self._member("field", start, end)
            if self.words[opener] == "(":
                item.name, item.body = str(len(fields)), item.name_at - 1
            else:
                item.body = item.name_at + 1
            fields.append(item)  # its type follows `body`
        return fields

    def _variants(self, opener: int) -> list[Item]:
        ranges = self.tokens.split(opener + 1, self.partner[opener], angles=False)
        variants = [self._member("variant", start, end) for start, end in ranges]
        for variant in variants:
            if self.words[variant.name_at + 1] in ("(", "{"):
                variant.body = variant.name_at + 1
                variant.children = self._fields(variant.body)
        return variants

    def _member(self, kind: str, start: int, end: int) -> Item:
        words, at = self.words, start
        item = Item(kind, "", start, start, start, end - 1)
        while words[at] == "$" and words[at + 1] == "(" and self.partner[at + 1] + 3 < end:  # `$(..)* own: u8`
            at = self.partner[at + 1] + 2
            item.start = at = at + (words[at] in ("*", "+", "?"))
        while words[at] == "#" and words[at + 1] == "[":
            item.attributes.append(at + 1)
            at = self.partner[at + 1] + 1
        if words[at] == "pub":
            item.visibility = at
            restricted = words[at + 1] == "(" and words[at + 2] in ("crate", "super", "self", "in")
            at = self.partner[at + 1] + 1 if restricted and self.partner[at + 1] + 1 < end else at + 1
        elif words[at] == "$" and words[at + 2] not in (":", ",", "(", "{", "<", "=") and at + 3 < end:  # `$vis`
            at += 2
        item.name = self._name(at)
        item.keyword = item.name_at = min(at + item.name.startswith("$"), end - 1)
        return item
