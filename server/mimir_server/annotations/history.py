"""The line of a hover that compares a function with the recorded HEAD. Without a lake, it costs a few `stat` calls."""

from collections.abc import Sequence

from mimir_graph.results import Symbol
from mimir_server.history.location import lake_of
from mimir_server.requests.support.view import View
from mimir_server.working_tree import top_of


def head_section(view: View, symbols: Sequence[Symbol]) -> str | None:
    try:
        top = top_of(view.published.root)
        if top is None or not lake_of(top).is_dir():
            return None
    except OSError:
        return None
    from mimir_server.history.head import against_head

    return against_head(view, symbols)
