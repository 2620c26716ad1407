"""The folders that say where a workspace was checked out and built, as string literals in MIR spell them.

Cargo gives them to `env!`, and build scripts pass them on or write them into generated code.
"""

import re
from pathlib import Path

_BUILD_HASH = re.compile(r"-[0-9a-f]{16}(?=/out\b)")
_WHOLE_NAME = r"(?![\w.-])"


class Folders:
    def __init__(self, root: Path, build: Path, mirror: str) -> None:
        """An old commit is compiled at its workspace's own path below `mirror`, which is otherwise empty."""
        replacements = [(str(build), "<build>"), (mirror, ""), (str(root).removeprefix(mirror), "<root>")]
        self._replacements = [
            (re.compile(f"{''.join(map(_spellings, folder))}{_WHOLE_NAME}"), mark)
            for folder, mark in replacements
            if folder
        ]

    def without(self, literal: str) -> str:
        if "/" not in literal:
            return literal
        for folder, mark in self._replacements:
            literal = folder.sub(mark, literal)
        return _BUILD_HASH.sub("", literal)


def _spellings(character: str) -> str:
    """As itself, or as a string or a byte string escapes it."""
    if character.isascii() and (character.isalnum() or character in "/._-"):
        return re.escape(character)
    in_bytes = "".join(f"\\x{byte:02x}" for byte in character.encode(errors="replace"))
    forms = (f"\\u{{{ord(character):x}}}", in_bytes, f"\\{character}", character)
    return f"(?:{'|'.join(map(re.escape, forms))})"
