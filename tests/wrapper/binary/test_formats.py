"""Object files and symbols that the fixture's build does not make."""

import subprocess

import pytest

from mimir_wrapper.binary.mangled import IMPL, VALUE, Segment, definition_of
from mimir_wrapper.binary.objects import Unreadable, functions_of


def test_a_mach_o_function_ends_where_the_next_begins(tmp_path):
    code = ".text\n.globl _main\n_main:\n callq _puts\n retq\n_helper:\n nop\n retq\n.data\n_datum: .quad 1\n"
    command = ["llvm-mc", "-triple=x86_64-apple-macos12", "-filetype=obj", "-o", tmp_path / "main.o"]
    subprocess.run(command, input=code, text=True, check=True)
    assert functions_of(tmp_path / "main.o") == [("helper", 6, 2), ("main", 0, 6), ("puts", None, 0)]


def test_another_format_is_refused(tmp_path):
    (tmp_path / "app.wasm").write_bytes(b"\0asm\1\0\0\0")
    with pytest.raises(Unreadable, match="neither an ELF nor a Mach-O"):
        functions_of(tmp_path / "app.wasm")


def test_a_symbol_that_is_cut_short_names_nothing():
    symbol = "_RNvXs0_Cs1_3kitRhNtB5_5Speak4word"
    assert definition_of(symbol)[:3] == ("kit", 3, (Segment(IMPL, "", 2), Segment(VALUE, "word", 0)))
    assert [end for end in range(len(symbol)) if definition_of(symbol[:end])] == []
