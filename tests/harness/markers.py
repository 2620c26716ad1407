"""The questions and answers that fixtures carry in comments.

A marker ends a line of Rust: `//@ CHECK WORD = EXPECTED`, with `;` between several. The cursor goes on the first WORD
in the line's code, or on the last for a check of a call's targets. `harness.checks` defines each CHECK.

Answers are sets of labels. A line's label is the name of the fn, static or const that it declares, unless it has the
marker `//@ is LABEL`. In EXPECTED, `?label` may be present or not.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from harness.client import file_of, source_lines

MARK = "//@"
_ON_LAST_WORD = ("targets", "possibletargets")
_DECLARED = re.compile(r"\b(?:fn|const|static(?: +mut)?) +(?!(?:fn|async|unsafe|extern)\b)((?:r#)?\w+)")


@dataclass(frozen=True)
class Marker:
    file: Path  # relative to the fixture
    line: int
    column: int
    check: str
    word: str
    expected: tuple[str, ...]

    def __str__(self):
        return f"{self.file.as_posix()}:{self.line + 1}-{self.check}-{self.word}"


def markers_in(fixture):
    for path in sorted(fixture.rglob("*.rs")):
        file = path.relative_to(fixture)
        if file.parts[0] != "target":
            for line, text in enumerate(source_lines(path)):
                code, clauses = _split(text)
                yield from (_marker(file, line, code, clause) for clause in clauses if not clause.startswith("is "))


def label(place):
    """The label of an item or a location."""
    path = file_of(place["uri"])
    line = place.get("selectionRange", place["range"])["start"]["line"]
    code, clauses = _split(source_lines(path)[line])
    given = [clause.removeprefix("is ").strip() for clause in clauses if clause.startswith("is ")]
    return next(iter(given + _DECLARED.findall(code)), f"{path.name}:{line + 1}")


def _split(text):
    code, _, comment = text.partition(MARK)
    return code, [clause.strip() for clause in comment.split(";") if clause.strip()]


def _marker(file, line, code, clause):
    parts = re.fullmatch(r"(\w+) +([^\s=]+) *=(.*)", clause)
    if not parts:
        raise ValueError(f"{file}:{line + 1}: `{clause}` is not `CHECK WORD = EXPECTED`")
    check, word, expected = parts.groups()
    columns = [found.start() for found in re.finditer(rf"(?<!\w){re.escape(word)}(?!\w)", code)]
    if not columns:
        raise ValueError(f"{file}:{line + 1}: `{word}` is not in the line's code")
    return Marker(file, line, columns[-1 if check in _ON_LAST_WORD else 0], check, word, tuple(expected.split()))
