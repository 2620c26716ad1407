"""The gate rules of `mimir.toml`."""

from pathlib import Path
from typing import NamedTuple

from mimir_graph.config import Config, Pattern, Section, parse_config, read_config
from mimir_graph.errors import BadQuestion

_LISTS = ("sink", "through", "from", "allow")


class Rule(NamedTuple):
    name: str
    line: int
    sink: tuple[Pattern, ...]
    through: tuple[Pattern, ...]
    entries: tuple[Pattern, ...]  # `from`
    allow: tuple[Pattern, ...]


def read_rules(path: Path) -> tuple[Rule, ...]:
    if not path.exists():
        raise BadQuestion(f"There is no {path}. Create it, with a [[gate]] that has a name and a sink.")
    return _rules(read_config(path))


def parse_rules(text: str) -> tuple[Rule, ...]:
    return _rules(parse_config(text))


def _rules(config: Config) -> tuple[Rule, ...]:
    rules: dict[str, Rule] = {}
    for gate in config.sections("gate"):
        rule = _rule(gate)
        if rules.setdefault(rule.name, rule) is not rule:
            raise gate.mistake("name", f"Another gate is called `{rule.name}`. Give each its own name.")
    return tuple(rules.values())


def _rule(gate: Section) -> Rule:
    gate.allow_only("name", *_LISTS)
    gate.require("name", "sink")
    for key in ("sink", "from"):
        if gate.values.get(key) == []:
            raise gate.mistake(key, f"`{key}` is empty, so the rule would check nothing. Name a path.")
    return Rule(gate.text("name"), gate.line_of("name"), *map(gate.patterns, _LISTS))
