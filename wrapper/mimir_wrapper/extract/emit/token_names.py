"""The names among a file's tokens, as `facts/source_text.py` spells them."""

import re
from functools import lru_cache

from mimir_wrapper.compiler.source import SourceFile
from mimir_wrapper.compiler.tokens import is_identifier, plain
from mimir_wrapper.facts.source_text import ANY_CAST, ANY_LAYOUT, IMPORTING, MEASURED

_MEASURES = frozenset({"size_of", "align_of", "offset_of"})
_REINTERPRETS = frozenset({"transmute", "transmute_copy", "size_of_val", "align_of_val", "Layout"})
_NOTABLE = frozenset({"::", "!", ".", "as"}) | _MEASURES | _REINTERPRETS
_PRIMITIVE = re.compile(r"[iuf](?:\d+|size)|bool|char|str")
_FORMATTED = re.compile(r"\{(\w+)|(\w+)\$")
_WORD = re.compile(r"\w+")
_KEYWORDS = frozenset(
    {"as", "async", "await", "break", "const", "continue", "crate", "dyn", "else", "enum", "false", "fn", "for", "if"}
    | {"impl", "in", "let", "loop", "match", "mod", "move", "mut", "pub", "ref", "return", "self", "static", "struct"}
    | {"trait", "true", "type", "unsafe", IMPORTING, "where", "while", "_"}
)


def spelled(file: SourceFile) -> list[str]:
    """For each token, what `names_of` takes: `Mode::Fast` for `Fast`, `log!` for `log`, and nothing for a method."""
    words, found, marks = file.words, file.words.copy(), {}
    for at in [at for at, word in enumerate(words) if word in _NOTABLE]:
        word, before, after = words[at], words[at - 1], words[at + 1]
        if word == "::":
            found[at + 1] = f"{before if is_identifier(before) else ''}::{after}"
        elif word == ".":
            found[at + 1] = found[at + 1] if before == "." or after[-1:] == '"' else ""
        elif word == "!":
            if after in ("(", "[", "{") and is_identifier(before) and before not in _KEYWORDS:
                found[at - 1] = f"{before}!"
        elif word == "as":
            marks[at] = _cast(words, at - 1 - (before == ")"))
        else:
            marks[at] = ANY_LAYOUT if word in _REINTERPRETS else _measured(file, at)
    for at, mark in marks.items():
        found[at] = f"{mark} {found[at]}" if mark else found[at]
    for macro in file.macros:  # it may be expanded where we have no MIR
        for at in range(macro.start, macro.end):
            found[at + 1] = f".{words[at + 1]}" if words[at] == "." and not found[at + 1] else found[at + 1]
    for item in file.walk():
        for opener in item.attributes:  # `#[serde(default = "Level::lowest")]`
            for at in range(opener, file.tokens.partner[opener]):
                if words[at][-1:] == '"':
                    found[at] = '"' + "".join(f"{{{word}" for word in _WORD.findall(words[at])) + '"'
    return found


@lru_cache(maxsize=1 << 16)
def names_of(text: str) -> tuple[str, ...]:
    if text.startswith(MEASURED):
        *marks, own = text.split(" ")
        return (*marks, *names_of(own)) if marks else ()
    if text[-1:] in ('"', "#"):  # a format string can name a const
        return tuple(name for pair in _FORMATTED.findall(text) for name in pair if is_identifier(name))
    last = text.rpartition("::")[2].removesuffix("!").removeprefix(".")
    is_name = text == IMPORTING or (is_identifier(last) and last not in _KEYWORDS)
    return (text.replace("r#", ""),) if is_name else ()


def without_variable_names(words: list[str]) -> list[str]:
    """Of a function, whose MIR tells what such a name means. Its attributes stay, and commas that rustfmt adds go."""
    if "fn" not in words or "asm" in words:
        return words
    start, numbers = words.index("fn"), dict[str, str]()
    kept = words[: start + 1]
    for before, word, after in zip(words[start:], words[start + 1 :], [*words[start + 2 :], ""], strict=False):
        if _may_be_variable(word) and before not in (".", "::") and after not in ("(", "::", "!"):
            kept.append(numbers.setdefault(word, f"${len(numbers)}"))
        elif word != "," or after not in (")", "]", "}"):
            kept.append(word)
    return kept


@lru_cache(maxsize=1 << 14)
def _may_be_variable(word: str) -> bool:
    return word.islower() and word.isidentifier() and word not in _KEYWORDS and not _PRIMITIVE.fullmatch(word)


def _cast(words: list[str], at: int) -> str:
    """MIR has only a number for `Mode::Fast as u8`."""
    if words[at - 1] == "$":
        return ANY_CAST
    return f"{MEASURED}{words[at]}" if words[at][:1].isupper() and is_identifier(words[at]) else ""


def _measured(file: SourceFile, at: int) -> str:
    """The names between `size_of` and its call, or in the arguments of `offset_of!`."""
    words, end = file.words, at + 1
    if words[end] == "!":
        end = file.tokens.partner.get(at + 2, end)
    elif words[end] == "::":
        while words[end] and words[end : end + 2] != [">", "("] and words[end] not in ("{", "}"):
            end += 1
    inside = words[at + 1 : end]
    if "$" in inside or "Self" in inside:
        return ANY_LAYOUT
    return " ".join(f"{MEASURED}{plain(word)}" for word in inside if is_identifier(word))
