"""`mimir.toml`. Each feature reads its own section, and every mistake names its line.

    for gate in read_config(path).sections("gate"):
        gate.allow_only("name", "sink")
        name, sinks = gate.text("name"), gate.patterns("sink")

A new section needs only its header in `HEADERS`.
"""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from mimir_graph.errors import BadQuestion

CONFIG_FILE = "mimir.toml"
BASELINE_FILE = "mimir-baseline.json"
MAX_BYTES = 1 << 20
HEADERS = (  # with two brackets, a section can be repeated
    "[[gate]]",
    "[[capture]]",
    "[[effect]]",
    "[dead]",
    "[tests]",
)
_CODE = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|[^#])*""")  # a line up to its comment


class Mistake(NamedTuple):
    line: int  # from 0
    message: str


class BadConfig(BadQuestion):
    def __init__(self, *mistakes: Mistake) -> None:
        super().__init__("\n".join(f"{CONFIG_FILE}:{line + 1}: {message}" for line, message in mistakes))
        self.mistakes = mistakes


class Pattern(NamedTuple):
    text: str
    line: int


@dataclass(frozen=True)
class Section:
    """One table of the file. Its methods raise BadConfig."""

    name: str
    line: int  # of its header
    values: dict[str, Any]
    lines: list[str]  # of the whole file, without comments

    def line_of(self, key: str) -> int:
        assignment = re.compile(rf"""(?:^|[{{,])\s*["']?{re.escape(key)}["']?\s*[=.]""")
        numbers = range(self.line, len(self.lines) if key in self.values else 0)
        return next((number for number in numbers if assignment.search(self.lines[number])), self.line)

    def mistake(self, key: str, message: str) -> BadConfig:
        return BadConfig(Mistake(self.line_of(key), message))

    def allow_only(self, *keys: str) -> None:
        for key in self.values:
            if key not in keys:
                raise self.mistake(key, f"This {self.name} section has no `{key}`. It has {', '.join(keys)}.")

    def require(self, *keys: str) -> None:
        for key in keys:
            if key not in self.values:
                raise self.mistake(key, f"This {self.name} section needs `{key}`.")

    def text(self, key: str) -> str:
        self.require(key)
        if not _is_text(value := self.values[key]):
            raise self.mistake(key, f"`{key}` must be a text in quotes.")
        return str(value)

    def flag(self, key: str) -> bool:
        """False if the key is absent."""
        if not isinstance(value := self.values.get(key, False), bool):
            raise self.mistake(key, f"`{key}` must be true or false.")
        return value

    def number(self, key: str, default: int, most: int) -> int:
        if type(value := self.values.get(key, default)) is not int or not 1 <= value <= most:
            raise self.mistake(key, f"`{key}` must be a whole number from 1 to {most:,}.")
        return value

    def patterns(self, key: str, example: str = "std::fs::write") -> tuple[Pattern, ...]:
        """A list of texts, each with its line. Empty if the key is absent."""
        if not isinstance(texts := self.values.get(key, []), list) or not all(map(_is_text, texts)):
            raise self.mistake(key, f'`{key}` must be a list, such as ["{example}"].')
        first = self.line_of(key)
        return tuple(Pattern(text.strip(), _find(self.lines, first, f'{text}"', f"{text}'")) for text in texts)


@dataclass(frozen=True)
class Config:
    document: dict[str, Any]
    lines: list[str]

    def sections(self, name: str) -> list[Section]:
        """Each `[[name]]`, or the one `[name]`."""
        found = self.document.get(name, [])
        tables = found if isinstance(found, list) else [found]
        header = re.compile(rf"""\s*\[\[?\s*["']?{name}["']?\s*\]""")
        starts = [number for number, line in enumerate(self.lines) if header.match(line)]
        starts = starts if len(starts) == len(tables) else [0] * len(tables)
        return [Section(name, start, table, self.lines) for start, table in zip(starts, tables, strict=True)]


def read_config(path: Path) -> Config:
    """A file that is not there has no sections."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadConfig(Mistake(0, f"The file is larger than the limit of {MAX_BYTES:,} bytes."))
        return parse_config(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return Config({}, [])
    except (OSError, UnicodeDecodeError) as error:
        raise BadConfig(Mistake(0, f"The file cannot be read as UTF-8 text: {error}.")) from None


def parse_config(text: str) -> Config:
    lines = [match[0] if (match := _CODE.match(line)) else line for line in text.split("\n")]
    try:
        document = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        reason, _, place = str(error).partition(" (at ")
        line = int(found[1]) - 1 if (found := re.match(r"line (\d+)", place)) else text.rstrip().count("\n")
        raise BadConfig(Mistake(line, f"This is not TOML: {reason}.")) from None
    for key, value in document.items():
        is_repeated = isinstance(value, list) and all(isinstance(each, dict) for each in value)
        written = f"[[{key}]]" if is_repeated else f"[{key}]" if isinstance(value, dict) else key
        if written not in HEADERS:
            expected = [header for header in HEADERS if header.strip("[]") == key] or HEADERS
            raise BadConfig(Mistake(_find(lines, 0, key), f"Expected {' or '.join(expected)}, and found `{written}`."))
    return Config(document, lines)


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _find(lines: list[str], start: int, *texts: str) -> int:
    """tomllib keeps no positions, so a line is found by its text."""
    numbers = range(start, len(lines))
    return next((number for number in numbers if any(text in lines[number] for text in texts)), start)
