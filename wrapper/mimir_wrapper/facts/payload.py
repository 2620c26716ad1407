"""The text forms of a MIR body and its blocks, and their fingerprints."""

import re
from typing import NamedTuple

RECORD, UNIT = "\x1e", "\x1f"
CALLEE = "\x00"  # stands for the callee while a block is hashed
MAX_STATEMENTS = 128  # written for one block; its fingerprint covers them all
_VERSION = "1"
_MASK = (1 << 64) - 1
_ENTRY = re.compile(rf"[{RECORD}{UNIT}]([^=]*)=([^:]*):([^>]*)>([^{UNIT}]*)")


class BlockEntry(NamedTuple):
    name: str  # `3`, or `c1.3` for block 3 of the function's first closure
    fingerprint: str
    terminator: str  # its kind: `call`, `switch`, ...
    successors: tuple[str, ...]


class Line(NamedTuple):
    """A statement or terminator. `line` counts from the function's first line, and `column` from 1."""

    text: str
    line: int | None
    column: int | None
    in_macro: bool


class Block(NamedTuple):
    fingerprint: str
    terminator: Line
    statements: tuple[Line, ...]
    locals: tuple[tuple[int, str], ...]
    flows: tuple[tuple[int, int], ...]

    @property
    def callee(self) -> str | None:
        """The stable moniker that a call names, or its operand if it calls through a pointer."""
        kind, _, rest = self.terminator.text.partition(" ")
        return rest.partition("⟨")[0] if kind in ("call", "tailcall") else None

    @property
    def destination(self) -> str | None:
        """The place that gets a call's result."""
        return self.terminator.text.rpartition("⟩->")[2] if self.terminator.text.startswith("call ") else None


def fnv64(text: str) -> str:
    state = 0xCBF29CE484222325
    for byte in text.encode():
        state = ((state ^ byte) * 0x100000001B3) & _MASK
    return f"{state:016x}"


def encode_body(blocks: list[BlockEntry]) -> str:
    entries = (f"{name}={fingerprint}:{kind}>{'+'.join(after)}" for name, fingerprint, kind, after in blocks)
    return _VERSION + RECORD + UNIT.join(entries)


def split_body(payload: str) -> list[tuple[str, str, str, str]]:
    """As `decode_body`, with the successors left joined by `+`."""
    return _ENTRY.findall(payload)


def decode_body(payload: str) -> list[BlockEntry]:
    entries = split_body(payload)
    return [BlockEntry(name, own, kind, tuple(filter(None, after.split("+")))) for name, own, kind, after in entries]


def encode_branches(branches: list[tuple[str, str]]) -> str:
    """Each is a label and the name of a block."""
    return UNIT.join(f"{label}>{block}" for label, block in branches)


def decode_branches(text: str) -> tuple[tuple[str, str], ...]:
    return tuple(entry.rpartition(">")[::2] for entry in text.split(UNIT) if entry)


def decode_block(payload: str) -> Block:
    fingerprint, terminator, statements, types, flows = payload.split(RECORD)
    typed = (entry.partition(":") for entry in types.split(UNIT) if entry)
    pairs = (pair.partition(">") for pair in flows.split(",") if pair)
    return Block(
        fingerprint,
        _decode_line(terminator),
        tuple(_decode_line(text) for text in statements.split(UNIT) if text),
        tuple((int(local), ty) for local, _, ty in typed),
        tuple((int(read), int(written)) for read, _, written in pairs),
    )


def _decode_line(text: str) -> Line:
    head, mark, position = text.rpartition("@")
    line, _, column = position.removesuffix("m").partition(":")
    if mark and column.isdigit():
        return Line(head, int(line), int(column), position.endswith("m"))
    return Line(text, None, None, False)
