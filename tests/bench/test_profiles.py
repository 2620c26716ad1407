import pytest

from bench.accuracy.callgrind import Call, Function, read_calls
from bench.accuracy.symbols import Symbol, parse, shape

PROFILE = """\
events: Ir

fl=(1) app/main.rs
fn=(1) app::main
10 4
cfn=(2) app::near
calls=1 +10
+2 9
cfi=(2) app/far.rs
cfn=(3) app::far
calls=3 5
* 30
fi=(3) app/macros.rs
-9 2
cfn=(4) app::expanded
calls=1 40
+1 7

fn=(2)
20 1
cfi=(2)
cfn=(3)
calls=1 -15
+1 10
"""


def test_calls_are_read_through_compressed_names_and_relative_lines():
    far = Function("app::far", "app/far.rs", 5)
    assert read_calls(PROFILE.splitlines(keepends=True)) == {
        Call("app::main", "app/main.rs", 12, Function("app::near", "app/main.rs", 20)): 1,
        Call("app::main", "app/main.rs", 12, far): 3,
        Call("app::main", "app/macros.rs", 4, Function("app::expanded", "app/macros.rs", 40)): 1,
        Call("app::near", "app/main.rs", 21, far): 1,
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("app::run::<app::main::{closure#1}>", Symbol("run", (), "", "", ("app", "run"), False)),
        (
            "<a::B<fn() -> u8>>::get::{closure#0}::{closure#2}",
            Symbol("get", ("0", "2"), "a::B<fn() -> u8>", "", ("get",), False),
        ),
        ("<<u8 as a::T>::Out as a::U>::put", Symbol("put", (), "<u8 as a::T>::Out", "a::U", ("put",), False)),
        ("app::main::{closure#0}::inner", Symbol("inner", (), "", "", ("app", "main", "inner"), False)),
        ("app::at::{shim:reify#0}", Symbol("at", (), "", "", ("app", "at"), True)),
    ],
)
def test_a_symbol_is_split_outside_brackets_only(text, expected):
    assert parse(text) == expected


@pytest.mark.parametrize(
    ("written", "demangled", "other"),
    [
        ("&'a mut Reader<R>", "&mut csv::Reader<&[u8]>", "csv::Reader<&[u8]>"),
        ("(A, B)", "(a::X<u8, u8>, u8)", "(u8, u8, u8)"),
        ("[T; N]", "[u8; 4]", "[[u8; 4]]"),
    ],
)
def test_an_instance_has_the_shape_of_its_impl(written, demangled, other):
    assert shape(written) == shape(demangled) != shape(other)
