"""Remove what `dead` reports, and see whether the workspace still compiles and passes its tests."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bench.questions.scratch import Edit, Scratch, errors
from mimir_graph.results import Symbol

_GONE = "#[cfg(any())] "
_ARM = re.compile(r"( *)[^|\n]*?=>")
_ALTERNATIVE = re.compile(r"(?<![\w:])[\w:]+\s*\|(?!\|)|\|\s*[\w:]+(?=\s*=>)")
_ROUNDS = 30  # each crate's errors show only once the crates below it compile


class Outcome(NamedTuple):
    errors: list[str]
    passed: int
    newly_failed: list[str]


def remove(root: Path, symbols: Sequence[Symbol]) -> Outcome:
    scratch = Scratch(root)
    starts = ((span.file, scratch.offset(span.file, *span[2:4])) for symbol in symbols if (span := symbol.span))
    scratch.apply(Edit(file, start, start, _GONE) for file, start in starts)
    for _ in range(_ROUNDS):
        failed = errors(scratch.messages("check", "--all-targets", "--keep-going"))
        edits = [edit for error in failed if (edit := _tidy(scratch, error))]
        if not edits:
            break
        scratch.apply(edits)
    if failed:
        return Outcome(sorted({error["rendered"] for error in failed}), 0, [])
    passed, failures = _test(scratch)
    return Outcome([], passed, sorted(failures and failures - _test(Scratch(root))[1]))


def _tidy(scratch: Scratch, error: dict[str, Any]) -> Edit | None:
    """Removes what goes with a removed item: its import, its place in a literal, its match arm or an assignment."""
    span = next((span for span in error["spans"] if span["is_primary"]), None)
    if span is None or error["code"] is None:
        return None
    file, text = span["file_name"], scratch.text(span["file_name"])
    start = scratch.offset(file, span["line_start"] - 1, span["column_start"] - 1)
    end = scratch.offset(file, span["line_end"] - 1, span["column_end"] - 1)
    match error["code"]["code"]:
        case "E0432":
            return Edit(file, start, end, "{}")
        case "E0559" | "E0560":
            return Edit(file, start, start, _GONE)
        case "E0599" if (arm := _ARM.match(text, text.rfind("\n", 0, start) + 1)) and end <= arm.end():
            return Edit(file, arm.end(1), arm.end(1), _GONE)
        case "E0599" if alternative := _alternative(text, start, end):
            return Edit(file, *alternative, "")
        case "E0282" if text.endswith("let ", 0, start):  # what is left of an assignment, such as `let _ = None`
            return Edit(file, start - len("let "), start - len("let "), _GONE)
        case "E0609" if assignment := re.compile(r"\s*[-+*/|&]?=(?!=)").match(text, end):
            return Edit(file, text.rfind("\n", 0, start) + 1, assignment.end(), "let _ =")
    return None


def _alternative(text: str, start: int, end: int) -> tuple[int, int] | None:
    """The variant that is named there with one `|` beside it, if it is one of several in a pattern."""
    for found in _ALTERNATIVE.finditer(text, max(0, start - 200), end + 200):
        if found.start() <= start and end <= found.end():
            return found.span()
    return None


def _test(scratch: Scratch) -> tuple[int, set[str]]:
    """How many tests passed, doctests included, and which failed."""
    done = scratch.cargo("test", "--no-fail-fast")
    results = re.findall(r"^test (.*) \.\.\. (ok|FAILED)$", done.stdout, re.MULTILINE)
    failures = {name for name, result in results if result == "FAILED"}
    if done.returncode and not failures:
        raise RuntimeError(f"The tests did not run:\n{done.stderr}")
    return len(results) - len(failures), failures
