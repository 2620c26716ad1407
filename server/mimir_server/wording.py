"""Counts and lists, as the user reads them."""

from collections.abc import Iterable, Sequence


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def times(number: int) -> str:
    return f"{number:,}×"


def arguments_line(arguments: Iterable[tuple[str, str]]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in arguments)


def in_bytes(size: int) -> str:
    if size < 1024:
        return f"{size} B"
    return f"{size / 1024:.1f} KB" if size < 1024 * 1024 else f"{size / (1024 * 1024):.1f} MB"


def listed(names: Sequence[str], most: int = 3) -> str:
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest} more" if rest > 0 else "")


def effects_line(evidenced: Sequence[str], possible: Sequence[str]) -> str:
    parts = [", ".join(evidenced), f"possibly {', '.join(possible)}" if possible else ""]
    return " · ".join(filter(None, parts)) or "none found"
