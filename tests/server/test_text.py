"""Positions through edits and encodings."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mimir_server.text.drift import Drift
from mimir_server.text.lines import UTF8, UTF16, UTF32, Point, Text


def marked(source):
    before = source[: source.index("^")].split("\n")
    return Text.of(source.replace("^", "")), Point(len(before) - 1, len(before[-1]))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("fn a() {\n^f();\n}", "// one\n// two\nfn a() {\n^f();\n}"),
        ("fn z() {}\nfn a() {\n^f();\n}", "fn a() {\n^f();\n}"),
        ("fn a() {\n    ^f();\n}", "fn a() {\n    let x = 1 + ^f();\n}"),
        ("fn a() { g(1, ^f(2)) }", "fn a() {\n    g(\n        1,\n        ^f(2),\n    )\n}"),
        ("fn a() {\n^f();\n}", "fn b() {\nf();\n}\nfn a() {\n^f();\n}"),
        ("fn a() {\n^f();\n}", "fn a() {\n^f();\n}\nfn b() {\nf();\n}"),
        ("fn ^a() {}", "\ufefffn ^a() {}"),
    ],
)
def test_a_position_follows_its_token_both_ways(old, new):
    (before, start), (after, end) = marked(old), marked(new)
    assert Drift(before, after).start(*start) == end
    assert Drift(before, after).back(*end) == start


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("fn a() {\n^f();\ng();\n}", "fn a() {\ng();\n}"),
        ("fn a() {\n^f();\n}", "fn a() {\n// f();\n}"),
        ("fn ^name() {}", "fn name_too() {}"),
        ("let a = ^f(one, two, three);", "while f { break 'outer; } loop {} 7 + 8"),
        ("fn a() {\n^f();\n}", ""),
    ],
)
def test_a_position_whose_token_is_gone_has_no_place(old, new):
    before, start = marked(old)
    assert Drift(before, Text.of(new)).start(*start) is None


LINES = st.lists(st.sampled_from(["f ( )", "f ( go )", "go é f", "// f ( )", "}", ""]), min_size=1, max_size=12)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(LINES, LINES)
def test_a_position_never_lands_on_other_text(old, new):
    drift = Drift(Text(old), Text(new))
    for number, line in enumerate(old):
        for word in re.finditer(r"\S+", line):
            if point := drift.start(number, word.start()):
                assert new[point.line][point.column :].startswith(word[0])
                assert drift.back(*point) == (number, word.start())


@pytest.mark.parametrize(("encoding", "units"), [(UTF8, 7), (UTF16, 4), (UTF32, 3)])
def test_columns_convert_both_ways(encoding, units):
    text = Text.of("a🦀éb")
    assert text.character(0, 3, encoding) == units
    assert text.point(0, units, encoding) == (0, 3)
    assert text.point(0, 99, encoding) == text.point(9, 0, encoding) == (0, 4)


def test_lines_end_only_where_lsp_says():
    assert Text.of("a\fb\u2028c\r\nd\re\n").lines == ["a\fb\u2028c", "d", "e", ""]
