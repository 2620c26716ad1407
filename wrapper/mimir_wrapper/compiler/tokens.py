"""Rust text as a flat list of tokens. The same lexer serves source files, expanded crates and MIR."""

import re
import sys
from array import array
from functools import lru_cache
from itertools import accumulate, chain, compress, count, repeat

ITEM_KEYWORDS = frozenset(
    {"fn", "struct", "enum", "union", "trait", "impl", "mod", "type", "const", "static", "use", "crate"}
    | {"macro_rules", "macro"}
)
OPENERS = frozenset("([{")
CLOSERS = frozenset(")]}")


def _comment(depth: int) -> str:
    inner = f"|{_comment(depth - 1)}" if depth else ""
    return rf"/\*(?:[^*/]++{inner}|\*(?!/)|/)*+(?:\*/|\Z)"


_GAP = rf"\s*+(?:/(?:\*[^*/]*+\*/|/[^\n]*+|{_comment(8)[1:]})\s*+)*+"
_RAW = "|".join(f'{"#" * hashes}".*?"{"#" * hashes}' for hashes in range(9))
_WORD = r"(?:r#(?=\w))?[\w\x80-\U0010ffff]++"
_COMMON = r"[(){}\[\],;.&<>#!*]|[ad-qs-zA-Z_0-9][\w\x80-\U0010ffff]*+|::"  # what follows matches these too, but slowly
_TOKEN = (
    rf"""{_COMMON}|[bc]?r(?:{_RAW}|#{{9,}}".*?"#{{9,}})|[bc]?"(?:[^"\\]++|\\.)*+"|b?'(?:[^'\\\n]|\\.[^'\n]{{0,8}})'"""
    rf"|'?{_WORD}|::|->|=>|\S"
)
# `-Zunpretty=expanded,identified` puts each item's node id in a comment after its last token.
_NODE_ID = r"\s*+(?:/\*\s*block\s+\d+\s*\*/\s*)?/\*\s*\d{1,10}\s*\*/"
_TOKEN_OR_ID = f"{_COMMON}|{_NODE_ID}|{_TOKEN}"
_PLAIN = re.compile(rf"{_GAP}({_TOKEN}|\Z)", re.DOTALL)
_SPACED = re.compile(rf"({_GAP})({_TOKEN}|\Z)", re.DOTALL)
_IDENTIFIED = re.compile(rf"(?:(?<=[}};])(?={_NODE_ID})|{_GAP})({_TOKEN_OR_ID}|\Z)", re.DOTALL)
_IDENTIFIER = re.compile(r"(?:r#)?[^\W\d][\w\x80-\U0010ffff]*")


def tokenize(text: str) -> list[str]:
    return padded(_PLAIN.findall(text))


def padded(words: list[str]) -> list[str]:
    """With empty strings at the end, so that looking ahead needs no bounds check."""
    return [*words, "", "", ""]


def is_identifier(token: str) -> bool:
    return token.isidentifier() or _IDENTIFIER.fullmatch(token) is not None


def plain(identifier: str) -> str:
    return identifier.removeprefix("r#")


class Unparsable(Exception):
    """Text that is not of the form expected."""


class TokenCursor:
    """A position in a token list that is `padded`."""

    def __init__(self, words: list[str], at: int = 0) -> None:
        self.words, self.at = words, at

    def peek(self, ahead: int = 0) -> str:
        try:
            return self.words[self.at + ahead]
        except IndexError:
            return ""

    def take(self) -> str:
        word = self.words[self.at]
        if not word:
            raise Unparsable("it ends early")
        self.at += 1
        return word

    def accept(self, word: str) -> bool:
        if self.words[self.at] == word:
            self.at += 1
            return True
        return False

    def expect(self, word: str) -> None:
        if not self.accept(word):
            raise Unparsable(f"expected `{word}`, found `{self.peek()}`")

    def skip_group(self) -> list[str]:
        """Pass a bracket and all up to its partner, and return what lay between."""
        start, depth = self.at, 0
        while True:
            word = self.take()
            depth += (word in OPENERS) - (word in CLOSERS)
            if depth <= 0:
                return self.words[start + 1 : self.at - 1]


class Tokens:
    """The tokens of a file or crate, with brackets paired and item keywords found."""

    def __init__(self, words: list[str], starts: "array[int]", node_ids: dict[int, int]) -> None:
        self.words = padded(words)
        self.starts = starts  # offsets in the text
        self.node_ids = node_ids  # by the index of the item's last token
        self.partner: dict[int, int] = {}
        self.keywords: list[int] = []
        self.around: dict[int, tuple[int, ...]] = {}  # keyword -> the brackets open there, outermost first
        notable = OPENERS | CLOSERS | ITEM_KEYWORDS
        stack: list[int] = []
        for index in compress(count(), map(notable.__contains__, words)):
            word = words[index]
            if word in OPENERS:
                stack.append(index)
            elif word not in CLOSERS:
                self.keywords.append(index)
                self.around[index] = tuple(stack)
            elif stack:
                self.partner[index] = opener = stack.pop()
                self.partner[opener] = index
        self.partner.update(dict.fromkeys(stack, len(words)))

    @classmethod
    def of_source(cls, text: str) -> "Tokens":
        pairs = _SPACED.findall(text)
        ends = list(accumulate(map(len, chain.from_iterable(pairs))))
        return cls([sys.intern(word) for _, word in pairs], array("i", ends[::2]), {})

    @classmethod
    def of_expansion(cls, text: str) -> "Tokens":
        words: list[str] = []
        node_ids: dict[int, int] = {}
        found: list[str] = _IDENTIFIED.findall(text)
        start = 0
        for index in compress(count(), map(str.endswith, found, repeat("*/"))):
            words += found[start:index]
            node_ids[len(words) - 1] = int(found[index].rpartition("/*")[2][:-2])
            start = index + 1
        return cls(words + found[start:], array("i"), node_ids)

    def text(self, start: int, end: int) -> str:
        return spell(self.words[start:end])

    def split(self, start: int, end: int, *, angles: bool = True) -> list[tuple[int, int]]:
        """The non-empty comma-separated ranges between two indices."""
        words, ranges, depth, index = self.words, [], 0, start
        while index < end:
            word = words[index]
            if word in OPENERS:
                index = self.partner[index]
            elif word == "," and depth <= 0:
                ranges.append((start, index))
                start = index + 1
            elif angles:
                depth += (word == "<") - (word == ">")
            index += 1
        return [(first, last) for first, last in [*ranges, (start, end)] if first < last]


_SPACES = re.compile(r" ?(::|[<(\[]) ?| (?=[,;>)\]:])|(?<=[&*?]) ")


def spell(words: list[str]) -> str:
    """Tokens of a type or a bound, spaced as people write them."""
    return _spaced(" ".join(words))


@lru_cache(maxsize=1 << 13)
def _spaced(text: str) -> str:
    return _SPACES.sub(r"\1", text).replace("->(", "-> (").replace(",(", ", (").replace("mut[", "mut [")
