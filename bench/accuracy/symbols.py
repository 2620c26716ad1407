"""Demangled v0 symbols, taken apart: `<app::Disk<u8> as app::Store>::put::<i32>::{closure#0}`."""

import re
from functools import cache
from typing import NamedTuple

_TOKEN = re.compile(r"->|::| as |[<>()\[\]{},;]|[^-<>()\[\]{},;: ]+|.")
_OPENING, _CLOSING = set("<([{"), set(">)]}")
_NUMBERED = re.compile(r"\{(closure|constant)#(\d+)\}")


class Symbol(NamedTuple):
    name: str  # of the named function, const or static
    closures: tuple[str, ...]  # the closures inside it, outermost first; `c0.1` is closure 1 of unnamed constant 0
    self_type: str
    trait: str
    path: tuple[str, ...]  # the named segments after the impl, if there is one; `name` is the last
    shim: bool  # compiler-made code that only forwards to the function


@cache
def parse(text: str) -> Symbol:
    segments = split(text, "::")
    self_type = trait = ""
    if segments[0].startswith("<"):
        self_type, trait, *_ = *split(segments.pop(0)[1:-1], " as "), ""
    path: list[str] = []
    closures: list[str] = []
    constants = ""
    for segment in segments:
        if numbered := _NUMBERED.fullmatch(segment):
            if numbered[1] == "constant":
                constants += f"c{numbered[2]}."
            else:
                closures.append(constants + numbered[2])
                constants = ""
        elif not segment.startswith(("<", "{")):
            path.append(segment)
            closures, constants = [], ""
    return Symbol(path[-1] if path else "", tuple(closures), self_type, trait, tuple(path), "{shim" in segments[-1])


def shape(type_text: str) -> str:
    """A type without paths, arguments and lifetimes: `&mut a::B<C>` is `&mut B`, and `(A, B)` is `(2)`."""
    text = re.sub(r"'\w+ ?", "", type_text).strip()
    if pointer := re.match(r"&(mut )?|\*(mut|const) |dyn ", text):
        return pointer[0] + shape(text[pointer.end() :])
    if text.startswith("("):
        return f"({len([part for part in split(text[1:-1], ',') if part.strip()])})"
    if text.startswith("["):
        return "[;]" if len(split(text[1:-1], ";")) > 1 else "[]"
    return split(text, "::")[-1].partition("<")[0]


def flat_path(type_text: str) -> tuple[str, ...]:
    """The names that lead to a type: `&<a::B<C> as T>::f::D` gives `a`, `B`, `f` and `D`."""
    if not type_text:
        return ()
    symbol = parse(re.sub(r"^(&(mut )?)+", "", type_text))
    return flat_path(symbol.self_type) + tuple(segment.partition("<")[0] for segment in symbol.path)


def split(text: str, separator: str) -> list[str]:
    """At each separator that is outside all brackets."""
    parts, depth = [""], 0
    for token in _TOKEN.findall(text):
        depth += (token in _OPENING) - (token in _CLOSING)
        if token == separator and not depth:
            parts.append("")
        else:
            parts[-1] += token
    return parts
