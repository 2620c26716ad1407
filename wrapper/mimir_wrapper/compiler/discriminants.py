"""The value after the `=` of an enum's variant."""

import re
from collections.abc import Sequence
from itertools import takewhile

from mimir_wrapper.compiler.type_syntax import literal_value

_BYTE = re.compile(r"b'([^\\])'")
_LONGEST = 8  # tokens, with the parentheses that rustc prints around each expression


def discriminant(words: Sequence[str], start: int) -> int | None:
    """None unless it is one literal. Anything else would take rustc's evaluator."""
    written = list(takewhile(lambda word: word not in (",", "}"), words[start : start + _LONGEST]))
    text = "".join(word for word in written if word not in ("(", ")")) if len(written) < _LONGEST else ""
    if byte := _BYTE.fullmatch(text):
        return ord(byte[1])
    if not (digits := literal_value(text.removeprefix("-"))).isdecimal():
        return None
    value = -int(digits) if text.startswith("-") else int(digits)
    return value if -(1 << 63) <= value < 1 << 64 else None  # the symbols table is JSON
