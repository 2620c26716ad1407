"""The gate rules of `mimir.toml`, and the effects that it declares."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mimir_graph.config import Config, Pattern, Section, parse_config, read_config
from mimir_graph.errors import BadQuestion

_LISTS = ("sink", "through", "from", "allow", "after", "holding", "wrapped_by")


class Declared(NamedTuple):
    """One `[[effect]]`."""

    functions: tuple[Pattern, ...]
    effects: tuple[Pattern, ...]


class Rule(NamedTuple):
    name: str
    line: int
    sink: tuple[Pattern, ...]
    through: tuple[Pattern, ...]
    entries: tuple[Pattern, ...]  # `from`
    allow: tuple[Pattern, ...]
    after: tuple[Pattern, ...]
    holding: tuple[Pattern, ...]
    wrapped_by: tuple[Pattern, ...]
    effects: tuple[Declared, ...]  # of the whole file


def read_rules(path: Path) -> tuple[Rule, ...]:
    if not path.exists():
        raise BadQuestion(f"There is no {path}. Create it, with a [[gate]] that has a name and a sink.")
    return _rules(read_config(path))


def parse_rules(text: str) -> tuple[Rule, ...]:
    return _rules(parse_config(text))


def needs_blocks(path: Path) -> bool:
    """Whether a rule reads statements. A mistake in the file is left for the check to report."""
    with suppress(BadQuestion):
        return any(rule.after or rule.wrapped_by for rule in read_rules(path))
    return False


def read_effects(path: Path) -> tuple[Declared, ...]:
    return _effects(read_config(path))


def _effects(config: Config) -> tuple[Declared, ...]:
    sections = config.sections("effect")
    for section in sections:
        section.allow_only("functions", "effects")
        section.require("functions", "effects")
    return tuple(Declared(each.patterns("functions"), each.patterns("effects", "network")) for each in sections)


def _rules(config: Config) -> tuple[Rule, ...]:
    rules: dict[str, Rule] = {}
    effects = _effects(config)
    for gate in config.sections("gate"):
        rule = _rule(gate, effects)
        if rules.setdefault(rule.name, rule) is not rule:
            raise gate.mistake("name", f"Another gate is called `{rule.name}`. Give each its own name.")
    return tuple(rules.values())


def _rule(gate: Section, effects: tuple[Declared, ...]) -> Rule:
    gate.allow_only("name", *_LISTS)
    gate.require("name", "sink")
    for key in ("sink", "from"):
        if gate.values.get(key) == []:
            raise gate.mistake(key, f"`{key}` is empty, so the rule would check nothing. Name a path.")
    sink, through, entries, allow, after, holding, wrapped_by = map(gate.patterns, _LISTS)
    name = gate.text("name")
    return Rule(name, gate.line_of("name"), sink, through, entries, allow, after, holding, wrapped_by, effects)
