"""Read the calls out of a callgrind profile. The format is specified in the Valgrind manual."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple


class Function(NamedTuple):
    symbol: str  # demangled, with the type arguments of its instance
    file: str
    line: int  # of its first instruction, from 1; 0 without debug info


class Call(NamedTuple):
    caller: str  # a symbol
    file: str
    line: int
    callee: Function


def read_calls(rows: Iterable[str]) -> Counter[Call]:
    calls = Counter[Call]()
    files: dict[str, str] = {}
    symbols: dict[str, str] = {}
    caller = caller_file = file = callee = callee_file = ""
    line, entry, count = 0, None, 0
    for row in rows:
        if row[0] in "0123456789+-*":
            line = _position(row.split(maxsplit=1)[0], line)
            if entry is not None:
                calls[Call(caller, file, line, Function(callee, callee_file or file, entry))] += count
                entry, callee_file = None, ""
            continue
        key, _, value = row.rstrip("\n").partition("=")
        match key:
            case "fl":
                caller_file = file = _named(files, value)
            case "fi" | "fe":
                file = _named(files, value)
            case "fn":
                caller, file = _named(symbols, value), caller_file
            case "cfi" | "cfl":
                callee_file = _named(files, value)
            case "cfn":
                callee = _named(symbols, value)
            case "calls":
                count, entry = int(value.split()[0]), _position(value.split()[1], line)
    return calls


def _named(known: dict[str, str], text: str) -> str:
    """`(7) name` defines a number, and `(7)` uses it."""
    number, _, name = text.partition(" ")
    return known.setdefault(number, name)


def _position(text: str, previous: int) -> int:
    if text == "*":
        return previous
    return previous + int(text) if text[0] in "+-" else int(text)
