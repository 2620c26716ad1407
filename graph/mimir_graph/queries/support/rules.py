"""The gate rules of `mimir.toml`."""

import re
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from mimir_graph.errors import BadQuestion

RULES_FILE = "mimir.toml"
MAX_BYTES = 1 << 20
_LISTS = ("sink", "through", "from", "allow")
_HEADER = re.compile(r"\s*\[\[\s*[\"']?gate[\"']?\s*\]\]")
_CODE = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|[^#])*""")  # a line up to its comment


class Mistake(NamedTuple):
    line: int  # from 0
    message: str


class BadRules(BadQuestion):
    def __init__(self, *mistakes: Mistake) -> None:
        super().__init__("\n".join(f"{RULES_FILE}:{line + 1}: {message}" for line, message in mistakes))
        self.mistakes = mistakes


class Pattern(NamedTuple):
    text: str
    line: int


class Rule(NamedTuple):
    name: str
    line: int
    sink: tuple[Pattern, ...]
    through: tuple[Pattern, ...]
    entries: tuple[Pattern, ...]  # `from`
    allow: tuple[Pattern, ...]


def read_rules(path: Path) -> tuple[Rule, ...]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadRules(Mistake(0, f"The file is larger than the limit of {MAX_BYTES:,} bytes."))
        return parse_rules(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise BadQuestion(f"There is no {path}. Create it, with a [[gate]] that has a name and a sink.") from None
    except (OSError, UnicodeDecodeError) as error:
        raise BadRules(Mistake(0, f"The file cannot be read as UTF-8 text: {error}.")) from None


def parse_rules(text: str) -> tuple[Rule, ...]:
    lines = [match[0] if (match := _CODE.match(line)) else line for line in text.split("\n")]
    try:
        document = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        reason, _, place = str(error).partition(" (at ")
        line = int(found[1]) - 1 if (found := re.match(r"line (\d+)", place)) else text.rstrip().count("\n")
        raise BadRules(Mistake(line, f"This is not TOML: {reason}.")) from None
    for key, gates in document.items():
        if key != "gate" or not isinstance(gates, list) or not all(isinstance(gate, dict) for gate in gates):
            raise BadRules(Mistake(_find(lines, key, 0), f"Expected [[gate]], with two brackets, and found `{key}`."))

    gates = document.get("gate", [])
    headers = [number for number, line in enumerate(lines) if _HEADER.match(line)]
    starts = headers if len(headers) == len(gates) else [0] * len(gates)
    rules: dict[str, Rule] = {}
    for gate, start in zip(gates, starts, strict=True):
        rule = _rule(gate, lines, start)
        if rules.setdefault(rule.name, rule) is not rule:
            raise BadRules(Mistake(rule.line, f"Another gate is called `{rule.name}`. Give each its own name."))
    return tuple(rules.values())


def _rule(gate: dict[str, Any], lines: list[str], start: int) -> Rule:
    def line_of(key: str) -> int:
        assignment = re.compile(rf"""(?:^|[{{,])\s*["']?{re.escape(key)}["']?\s*[=.]""")
        return next((number for number in range(start, len(lines)) if assignment.search(lines[number])), start)

    for key, value in gate.items():
        if key == "name":
            if not isinstance(value, str) or not value.strip():
                raise BadRules(Mistake(line_of(key), '`name` must be a text, such as "writes are logged".'))
        elif key not in _LISTS:
            raise BadRules(Mistake(line_of(key), f"A gate has no `{key}`. It has name, {', '.join(_LISTS)}."))
        elif not isinstance(value, list) or not all(isinstance(item, str) and item.strip() for item in value):
            raise BadRules(Mistake(line_of(key), f'`{key}` must be a list of paths, such as ["std::fs::write"].'))
        elif not value and key in ("sink", "from"):
            raise BadRules(Mistake(line_of(key), f"`{key}` is empty, so the rule would check nothing. Name a path."))
    for key in ("name", "sink"):
        if key not in gate:
            raise BadRules(Mistake(start, f"This gate needs a `{key}`."))

    def patterns(key: str) -> tuple[Pattern, ...]:
        first = line_of(key)
        return tuple(Pattern(text.strip(), _find(lines, f'{text}"', first, f"{text}'")) for text in gate.get(key, ()))

    return Rule(gate["name"], line_of("name"), *map(patterns, _LISTS))


def _find(lines: list[str], text: str, start: int, *others: str) -> int:
    """tomllib keeps no positions, so a line is found by its text."""
    numbers = range(start, len(lines))
    return next((number for number in numbers if any(each in lines[number] for each in (text, *others))), start)
