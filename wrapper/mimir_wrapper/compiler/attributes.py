"""Attributes in source that the compiler has not stripped: what each says, and under which `cfg_attr` condition."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mimir_wrapper.compiler.tokens import Tokens, is_identifier, plain
from mimir_wrapper.compiler.type_syntax import MAX_NESTING
from mimir_wrapper.facts.cfg_predicate import ALWAYS, NEVER, OPERATORS, UNKNOWN, Predicate, all_of, any_of, negation

_STRING = re.compile(r'r(#*)"(.*)"\1|"(.*)"', re.DOTALL)
_ESCAPE = re.compile(r"\\(?:x([0-7][0-9a-fA-F])|u\{((?:10|0?[0-9a-fA-F])?[0-9a-fA-F]{1,4})\}|\n\s*|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "0": "\0"}
_BUILT_IN = frozenset(
    {"allow", "warn", "deny", "forbid", "expect", "cfg", "doc", "inline", "cold", "test", "bench", "ignore", "unsafe"}
    | {"should_panic", "must_use", "deprecated", "no_mangle", "export_name", "link_section", "track_caller", "path"}
    | {"target_feature", "instruction_set", "automatically_derived", "panic_handler", "coverage", "macro_use"}
    | {"proc_macro", "proc_macro_derive", "proc_macro_attribute", "rustfmt", "clippy", "diagnostic", "mimir"}
)


class Meta(NamedTuple):
    """One attribute with every `cfg_attr` around it taken off. `end` is past its last token."""

    condition: Predicate
    start: int
    end: int


def metas(tokens: Tokens, opener: int) -> Iterator[Meta]:
    """Those in the attribute whose `[` is at `opener`."""
    todo = [Meta(ALWAYS, opener + 1, tokens.partner[opener])]
    while todo:
        meta = todo.pop()
        if tokens.words[meta.start : meta.start + 2] != ["cfg_attr", "("]:
            yield meta
        elif ranges := arguments(tokens, meta.start + 1):
            condition = all_of(meta.condition, parse_predicate(tokens, *ranges[0]))
            todo += [Meta(condition, *each) for each in reversed(ranges[1:])]


def is_macro(tokens: Tokens, opener: int) -> bool:
    """Whether the attribute at `opener` can be one that neither the compiler nor a tool defines."""
    return any(tokens.words[meta.start] not in _BUILT_IN for meta in metas(tokens, opener))


def arguments(tokens: Tokens, opener: int) -> list[tuple[int, int]]:
    return tokens.split(opener + 1, tokens.partner[opener], angles=False)


def parse_predicate(tokens: Tokens, start: int, end: int, depth: int = 0) -> Predicate:
    words = tokens.words
    name = plain(words[start])
    if not is_identifier(name) or depth > MAX_NESTING:
        return UNKNOWN
    if end == start + 1:
        return UNKNOWN if name in OPERATORS else {"true": ALWAYS, "false": NEVER}.get(words[start], Predicate(name))
    if words[start + 1] == "=":
        value = string(words[start + 2])
        return UNKNOWN if value is None else Predicate(option(name, value))
    if words[start + 1] != "(" or name not in OPERATORS:
        return UNKNOWN
    parts = [parse_predicate(tokens, first, last, depth + 1) for first, last in arguments(tokens, start + 1)]
    return any_of(*parts) if name == "any" else all_of(*parts) if name == "all" else negation(all_of(*parts))


def option(name: str, value: str) -> str:
    escaped = value.replace("\\", "\\\\").replace('"', '\\"')
    return f'{name}="{escaped}"'


def string(word: str) -> str | None:
    """The value of a string literal."""
    found = _STRING.fullmatch(word)
    if found is None:
        return None
    return found[2] if found[3] is None else _ESCAPE.sub(_unescaped, found[3]).encode(errors="replace").decode()


def _unescaped(escape: re.Match[str]) -> str:
    if digits := escape[1] or escape[2]:
        return chr(int(digits, 16))
    return _ESCAPED.get(escape[3], escape[3] or "")
