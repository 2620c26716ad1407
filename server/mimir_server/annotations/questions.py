"""The lines of a hover that come from questions about the whole graph."""

from collections.abc import Sequence

from mimir_graph.config import CONFIG_FILE, BadConfig
from mimir_graph.queries.clones import same_shape
from mimir_graph.queries.effects import effect_summary
from mimir_graph.queries.support.rules import read_effects
from mimir_graph.queries.tables import touched
from mimir_graph.results import Symbol
from mimir_server.requests.support.view import View
from mimir_server.text.markdown import code
from mimir_server.wording import effects_line, listed

MOST_TABLES = 8


def effects_section(view: View, symbols: Sequence[Symbol]) -> str:
    try:
        return f"Effects: {effects_line(*effect_summary(view.snapshot, symbols, read_effects(view.rules)))}"
    except BadConfig as error:
        return f"Effects: not known until {code(f'{CONFIG_FILE}:{error.mistakes[0].line + 1}')} is mended"


def tables_section(view: View, symbols: Sequence[Symbol]) -> str | None:
    found = sorted(touched(view.snapshot, symbols), key=lambda each: not each.direct)
    parts = [f"{access}s {code(table)}{'' if direct else ' through calls'}" for table, access, direct in found]
    return f"Tables: {listed(parts, MOST_TABLES)}" if parts else None


def shape_section(view: View, symbols: Sequence[Symbol]) -> str | None:
    others = [code(view.names(symbol).short) for symbol in same_shape(view.snapshot, symbols[0])]
    return f"Same shape as {listed(others)}" if others else None
