"""The text that is put into the copy of the source. It calls `runtime/values.rs`.

It has no line break, so that lines keep their numbers. Nor does it change what any symbol is called: it has no
closure, and each impl stands in a const with a name of its own.
"""

from collections.abc import Sequence
from typing import NamedTuple

from mimir_wrapper.compiler.items import Item, inner_attributes
from mimir_wrapper.compiler.tokens import Tokens, is_identifier
from mimir_wrapper.facts.run import Capture

PREFIX = "__MIMIR"


class Insertion(NamedTuple):
    offset: int
    text: str


def bindings(tokens: Tokens, function: Item) -> list[str | None]:
    """The name of each parameter. None for a pattern, and for a parameter that cfg can remove."""
    words, opener = tokens.words, _after_generics(tokens, function)
    names: list[str | None] = []
    for start, end in tokens.split(opener + 1, tokens.partner[opener]):
        is_optional = False
        while words[start] == "#":
            is_optional |= words[start + 2] == "cfg"
            start = tokens.partner[start + 1] + 1
        typed = words[start:end].index(":") + start if ":" in words[start:end] else end
        pattern = [word for word in words[start:typed] if word not in ("mut", "ref")]
        is_name = pattern[-1:] == ["self"] or (len(pattern) == 1 and is_identifier(pattern[0]) and pattern != ["_"])
        names.append(pattern[-1] if is_name and not is_optional else None)
    return names


def record_call(tokens: Tokens, body: int, key: str, capture: Capture, names: Sequence[str]) -> Insertion:
    """The first statement of the block that opens at `body`."""
    last = max((tokens.partner[at] for at in inner_attributes(tokens, body + 1)), default=body)
    shown = ", ".join(f"&mimir_trace::{'Debugged' if capture.debug else 'Data'}(&{name})" for name in names)
    new = f'mimir_trace::Capture::new("{key}", {capture.calls}, {capture.bytes})'
    text = f"{{ static {PREFIX}: mimir_trace::Capture = {new}; {PREFIX}.record(&[{shown}]); }}"
    return Insertion(tokens.starts[last] + 1, text)


def has_safe_fields(tokens: Tokens, adt: Item) -> bool:
    """Whether code that stands beside it can borrow each field, by a name that cfg does not change."""
    is_packed = any("packed" in tokens.words[at : tokens.partner[at]] for at in adt.attributes)
    fields = (field for variant in _variants(adt) for field in variant.children)
    return not is_packed and not any(field.name.isdigit() and _cfg(tokens, field) for field in fields)


def plain_impl(tokens: Tokens, adt: Item, key: str) -> Insertion:
    """After a struct or enum: what `#[derive(Debug)]` would write, if every field were shown as `Data`."""
    words, after = tokens.words, _after_generics(tokens, adt)
    params = [words[start:end] for start, end in tokens.split(adt.name_at + 2, after - 1)]
    declared = ", ".join(_spelled(_without_default(param)) for param in params)
    given = ", ".join(param[param[0] == "const"] for param in params)
    end = adt.body if adt.body and words[adt.body] == "{" else adt.end
    clause = words[after:end]
    clause = clause[clause.index("where") :] if "where" in clause else []
    arms = "".join(_arm(tokens, adt, variant) for variant in _variants(adt))
    head = f"impl<{declared}> mimir_trace::Plain for {words[adt.name_at]}<{given}> {_spelled(clause)}"
    show = f"fn show(&self, __f: &mut mimir_trace::Formatter<'_>) -> mimir_trace::Result {{ match *self {{ {arms} }} }}"
    text = f"{_cfg(tokens, adt)} const {PREFIX}_{key}: () = {{ {head} {{ {show} }} }};"
    return Insertion(tokens.starts[adt.end] + 1, text)


def _arm(tokens: Tokens, adt: Item, variant: Item) -> str:
    is_named = variant.body is not None and tokens.words[variant.body] == "{"
    patterns, statements = [], []
    for number, field in enumerate(variant.children):
        cfg, label = _cfg(tokens, field), f'"{field.name}", ' if is_named else ""
        patterns.append(f"{cfg} {tokens.words[field.name_at] if is_named else number}: ref __{number},")
        statements.append(f"{cfg} __out.field({label}&mimir_trace::Data(__{number}));")
    path = "Self" if variant is adt else f"{_cfg(tokens, variant)} Self::{tokens.words[variant.name_at]}"
    begin = f'let mut __out = __f.debug_{"struct" if is_named else "tuple"}("{variant.name}");'
    return f"{path} {{ {''.join(patterns)} .. }} => {{ {begin} {''.join(statements)} __out.finish() }}"


def _variants(adt: Item) -> list[Item]:
    return adt.children if adt.kind == "enum" else [adt]


def _cfg(tokens: Tokens, item: Item) -> str:
    attributes = (tokens.words[at : tokens.partner[at] + 1] for at in item.attributes)
    return "".join(f"#{_spelled(words)}" for words in attributes if words[1] == "cfg")


def _after_generics(tokens: Tokens, item: Item) -> int:
    at, depth = item.name_at + 1, 0
    while depth or tokens.words[at] == "<":
        depth += (tokens.words[at] == "<") - (tokens.words[at] == ">")
        at = max(at, tokens.partner.get(at, at)) + 1
    return at


def _without_default(param: list[str]) -> list[str]:
    depth = 0
    for at, word in enumerate(param):
        depth += (word == "<") - (word == ">")
        if word == "=" and not depth:
            return param[:at]
    return param


def _spelled(words: list[str]) -> str:
    return " ".join(words)
