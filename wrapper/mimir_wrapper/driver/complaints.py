"""Shortens what cargo and rustup write to stderr to one line for each error."""

import re

_ERROR = re.compile(r"^error(?:\[\w+\])?: ", re.MULTILINE)
_CAUSE = re.compile(r"^Caused by:\n\s*(.+)", re.MULTILINE)
_PLACE = re.compile(r"^\s*--> (.+)", re.MULTILINE)
_PANIC = re.compile(r"panicked at .*\n\s*(.+)")
_ENDING = re.compile(r"\(((?:exit status|signal): [^()]+)\)$")
_LONGEST = 1000


def errors(stderr: str) -> list[tuple[str, str]]:
    """The headline of each error, and its deepest cause if it has one."""
    return [(block.partition("\n")[0], _cause(block)) for block in _ERROR.split(stderr)[1:]]


def summary(stderr: str) -> str:
    """The first error as part of a sentence."""
    if not (found := errors(stderr)):
        return stderr.strip().rpartition("\n")[2][:_LONGEST].rstrip(".") or "it gave no reason"
    return ": ".join(part.rstrip(".:") for part in found[0] if part)[:_LONGEST]


def _cause(block: str) -> str:
    if panic := _PANIC.search(block):
        return f"it panicked: {panic[1]}"[:_LONGEST]
    cause = (_CAUSE.findall(block) or [""])[-1]
    if ending := _ENDING.search(cause):  # the rest of that line is a whole command
        return ending[1]
    place = _PLACE.search(block)
    return (f"{cause} at {place[1]}".strip() if place else cause)[:_LONGEST]
