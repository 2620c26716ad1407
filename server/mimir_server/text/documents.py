"""Files as the user sees them now, in the editor or else on disk, and their layout against the text compiled."""

import copy
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from mimir_server.text.drift import Drift
from mimir_server.text.lines import UTF16, Point, Text
from mimir_server.text.spelling import Spelling, path_of

Json = dict[str, Any]


class Layout(NamedTuple):
    """Converts positions between one revision of a file and what the client has."""

    uri: str
    drift: Drift | None  # None when the text is ASCII and unchanged: the usual case, which keeps no text in memory
    encoding: str

    @property
    def is_emptied(self) -> bool:
        return self.drift is not None and not any(map(str.strip, self.drift.new.lines))

    def range(self, start_line: int, start_col: int, end_line: int, end_col: int) -> Json | None:
        """None if the range's beginning has been edited away. If only its end has, it is cut short."""
        if self.drift:
            start = self.drift.start(start_line, start_col)
            if start is None:
                return None
            end = max(start, self.drift.end(end_line, end_col) or start)
            if (start_line, start_col) == (end_line, end_col):
                end = start
            start_line, start_col = start.line, self.drift.new.character(*start, self.encoding)
            end_line, end_col = end.line, self.drift.new.character(*end, self.encoding)
        return {"start": {"line": start_line, "character": start_col}, "end": {"line": end_line, "character": end_col}}

    def back(self, line: int, character: int) -> Point | None:
        if self.drift is None:
            return Point(line, character)
        if line >= len(self.drift.new.lines):
            return None
        return self.drift.back(*self.drift.new.point(line, character, self.encoding))


class _File(NamedTuple):
    uri: str
    resolved: str


class Documents:
    def __init__(self, folders: Iterable[Path] = (), encoding: str = UTF16) -> None:
        self.encoding = encoding
        self._open: dict[str, tuple[str, Text]] = {}  # by resolved path
        self._layouts: dict[str, tuple[object, Layout]] = {}  # the latest for each file, with what it was made from
        self.spell_as(folders)

    def spell_as(self, folders: Iterable[Path]) -> None:
        self._spelling = Spelling(folders)
        self._files: dict[tuple[Path, str], _File] = {}
        self._paths: dict[str, tuple[Path, ...]] = {}

    def frozen(self) -> "Documents":
        """The open documents as they are now, whatever is typed later. The caches stay shared."""
        return copy.copy(self)

    def paths(self, uri: str) -> tuple[Path, ...]:
        """The paths by which the compiler may know a document. The last has no link in it."""
        if uri not in self._paths:
            path = path_of(uri)
            self._paths[uri] = (self._spelling.real(path), Path(os.path.realpath(path))) if path else ()
        return self._paths[uri]

    def text(self, uri: str) -> Text | None:
        """The text of an open document."""
        paths = self.paths(uri)
        return self._open[str(paths[-1])][1] if paths and str(paths[-1]) in self._open else None

    def put(self, uri: str, text: Text) -> None:
        if paths := self.paths(uri):
            self._open = {**self._open, str(paths[-1]): (uri, text)}

    def close(self, uri: str) -> None:
        if paths := self.paths(uri):
            self._open = {path: known for path, known in self._open.items() if path != str(paths[-1])}
            self._layouts.pop(str(paths[-1]), None)

    def uri(self, root: Path, file: str) -> str:
        return self._file(root, file).uri

    def layout(self, root: Path, file: str, sources: Path, revision: str) -> Layout | None:
        """None if the file, or the text that was compiled, is gone."""
        uri, path = self._file(root, file)
        uri, text = self._open.get(path, (uri, None))
        try:
            made_from = (uri, revision, text or _stamp(path))
            known = self._layouts.get(path)
            if known is None or known[0] != made_from:
                old, new = read_text(sources / revision), text or read_text(Path(path))
                plain = old.lines == new.lines and all(map(str.isascii, new.lines))
                known = self._layouts[path] = (
                    made_from,
                    Layout(uri, None if plain else Drift(old, new), self.encoding),
                )
        except OSError:
            return None
        return known[1]

    def _file(self, root: Path, file: str) -> _File:
        if (known := self._files.get((root, file))) is None:
            path = Path(os.path.normpath(root / file))
            known = self._files[root, file] = _File(self._spelling.spelled(path).as_uri(), os.path.realpath(path))
        return known


def _stamp(path: str) -> tuple[int, int, int]:
    status = os.stat(path)  # noqa: PTH116 (once per file of every answer, where a Path would cost more than the call)
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size


def read_text(path: Path) -> Text:
    return Text.of(path.read_bytes().decode("utf-8-sig", "replace"))
