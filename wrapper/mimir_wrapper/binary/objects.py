"""The function symbols of an ELF or Mach-O file."""

import bisect
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import lief


class Unreadable(Exception):
    """The text says why, as the end of a sentence."""


class Code(NamedTuple):
    symbol: str
    address: int | None  # None for an import
    size: int


def functions_of(path: Path) -> list[Code]:
    lief.logging.disable()
    match binary := lief.parse(path):
        case lief.ELF.Binary():
            found = set(_elf(binary))
        case lief.MachO.Binary():
            found = set(_mach_o(binary))
        case _:
            raise Unreadable("it is neither an ELF nor a Mach-O file")
    if all(code.address is None for code in found):
        raise Unreadable("the linker left it no symbol table; take `-s` out of the link arguments")
    return sorted(found, key=lambda code: (code.symbol, code.address or 0))


def _elf(binary: lief.ELF.Binary) -> Iterator[Code]:
    for symbol in binary.symtab_symbols:
        if symbol.is_function and symbol.shndx:
            yield Code(_text(symbol.name), symbol.value, symbol.size)
    for symbol in binary.dynamic_symbols:
        # What a shared library leaves for its host to define has no type.
        is_open = symbol.type == lief.ELF.Symbol.TYPE.NOTYPE and symbol.binding == lief.ELF.Symbol.BINDING.GLOBAL
        if not symbol.shndx and symbol.name and (symbol.is_function or is_open):
            yield Code(_text(symbol.name), None, 0)


def _mach_o(binary: lief.MachO.Binary) -> Iterator[Code]:
    """Its symbols have no sizes, so a function ends where the next begins."""
    text = binary.get_section("__text")
    start, end = (text.virtual_address, text.virtual_address + text.size) if text else (0, 0)
    named = [(_text(symbol.name)[1:], symbol) for symbol in binary.symbols if _text(symbol.name).startswith("_")]
    plain = [(name, symbol) for name, symbol in named if not symbol.raw_type & 0xE0]  # the rest are for debuggers
    defined = [
        (name, symbol.value) for name, symbol in plain if symbol.numberof_sections and start <= symbol.value < end
    ]
    starts = sorted({end, *(address for _, address in defined)})
    for name, address in defined:
        yield Code(name, address, starts[bisect.bisect_right(starts, address)] - address)
    yield from (Code(name, None, 0) for name, symbol in plain if symbol.type == lief.MachO.Symbol.TYPE.UNDEFINED)


def _text(name: str | bytes) -> str:
    return name if isinstance(name, str) else name.decode(errors="replace")
