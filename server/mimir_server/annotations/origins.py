"""The lines of a hover that say under which cfg an item exists, and which macro made it."""

from collections import defaultdict
from collections.abc import Sequence

from mimir_graph.queries.origins import origins
from mimir_graph.results import Symbol
from mimir_graph.unmet_cfg import not_compiled
from mimir_server.requests.support.view import View
from mimir_server.text.markdown import code, plain
from mimir_server.wording import listed

MOST_LINES = 4


def origin_section(view: View, symbols: Sequence[Symbol]) -> str | None:
    """Where the symbols of one place differ, each line names those that it is about."""
    groups = defaultdict(list)
    for symbol, found in zip(symbols, origins(view.snapshot, symbols), strict=True):
        groups[_line(symbol, *found)].append(code(view.names(symbol).short))
    if len(groups) == 1:
        return next(iter(groups))
    return "\n\n".join([f"{listed(labels)}: {line}" for line, labels in groups.items() if line][:MOST_LINES])


def _line(symbol: Symbol, predicates: Sequence[str], macros: Sequence[str]) -> str:
    parts = [
        plain(not_compiled(symbol.unmet).replace("not", "Not", 1)) if symbol.unmet else "",
        f"Gated by {' or '.join(code(f'cfg({predicate})') for predicate in predicates)}" if predicates else "",
        f"Made by {' or '.join(map(code, macros))}" if macros else "",
    ]
    return " · ".join(filter(None, parts))
