"""Evaluating `#[cfg(..)]` in source that the compiler has not stripped."""

from collections.abc import Iterator, Set

from mimir_wrapper.compiler.tokens import CLOSERS, OPENERS, Tokens
from mimir_wrapper.compiler.type_syntax import MAX_NESTING


def holds(tokens: Tokens, start: int, options: Set[str], depth: int = 0) -> bool:
    """The predicate at `start`, given options spelled as rustc prints them: `unix`, `feature="x"`."""
    words = tokens.words
    word = words[start]
    if word == "$" or depth > MAX_NESTING:  # only the macro's caller knows
        return True
    if words[start + 1] == "=":
        return f"{word}={words[start + 2]}" in options
    if words[start + 1] != "(":
        return word == "true" or word in options
    parts = [
        holds(tokens, first, options, depth + 1) for first, _ in tokens.split(start + 2, tokens.partner[start + 1])
    ]
    return any(parts) if word == "any" else not all(parts) if word == "not" else all(parts)


def gates(tokens: Tokens) -> Iterator[tuple[int, int, int, bool]]:
    """For each gated stretch of a file: its predicate, its first and last token, and the value that keeps it."""
    words = tokens.words
    for at in [index for index, word in enumerate(words) if word == "cfg"]:
        if words[at - 1] != "[" or words[at + 1] != "(":
            continue
        after = tokens.partner[at - 1] + 1
        if words[at - 2] == "!":
            yield at + 2, at, _group_end(tokens, after), True
        elif words[at - 3] == "if" and words[after] == "{":  # cfg_if!
            yield at + 2, after, tokens.partner[after], True
            if words[tokens.partner[after] + 1] == "else":
                yield at + 2, tokens.partner[after] + 1, _else_end(tokens, tokens.partner[after] + 1), False
        elif words[at - 2] == "#":
            yield at + 2, at, _element_end(tokens, after), True


def _group_end(tokens: Tokens, at: int) -> int:
    while (word := tokens.words[at]) and word not in CLOSERS:
        at = tokens.partner[at] + 1 if word in OPENERS else at + 1
    return at - 1


def _else_end(tokens: Tokens, at: int) -> int:
    while tokens.words[at] == "else":
        while (word := tokens.words[at]) and word != "{":
            at = tokens.partner[at] + 1 if word in OPENERS else at + 1
        at = tokens.partner.get(at, at) + 1
    return at - 1


def _element_end(tokens: Tokens, at: int) -> int:
    """The end of the item, statement, field or match arm that begins here."""
    words, commas_end_it = tokens.words, True
    while (word := words[at]) and word not in CLOSERS:
        if word == ";" or (word == "," and commas_end_it):
            return at
        commas_end_it &= word not in ("fn", "impl", "struct", "enum", "trait", "type", "let", "const", "static")
        if word in OPENERS:
            at = tokens.partner[at]
            if word == "{" and words[at + 1] not in ("else", "=>", "=", ".", "?"):
                return at
        at += 1
    return at - 1
