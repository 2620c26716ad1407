"""From a cursor, or a symbol as the user writes it, to the symbols that a question is about.

As in the questions that import this, the graph's queries are imported only once they are needed.
"""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from mimir_graph.results import Position, Symbol
from mimir_server.errors import BadQuestion
from mimir_server.requests.support.params import AtCursor, Cursor, Subject
from mimir_server.requests.support.view import View
from mimir_wrapper.facts.kinds import NodeKind

if TYPE_CHECKING:
    from mimir_graph.snapshot import Snapshot

_PLACE = re.compile(r"([^\0]*?[^:\0]):([1-9]\d{0,8})(?::([1-9]\d{0,8}))?")


def subjects(view: View, params: Subject, kinds: frozenset[NodeKind] = frozenset()) -> tuple[Symbol, ...]:
    """Empty only for a cursor with nothing to ask about. Of the things that a name could mean, `kinds` come first."""
    from mimir_graph.queries.support import places

    if params.symbol is not None:
        return named(view, params.symbol, kinds)
    cursors = list(positions(view, params))
    return _first(view, cursors, places.at) or (_first(view, cursors, places.around) if params.enclosing else ())


def at_cursor(view: View, params: AtCursor) -> tuple[Symbol, ...]:
    from mimir_graph.queries.support import places

    return _first(view, list(view.positions(params.text_document.uri, params.position)), places.at)


def named(view: View, text: str, kinds: frozenset[NodeKind] = frozenset()) -> tuple[Symbol, ...]:
    """The symbols for a moniker, a path, a suffix of one, or `file:line[:col]`."""
    from mimir_graph.queries.support import lookup, places

    place = _PLACE.fullmatch(text)
    if not place:
        return lookup.find(view.snapshot, text, kinds)
    cursors = _written_positions(view, place)
    found = (_first(view, cursors, places.at) if place[3] else ()) or _first(
        view, cursors, lambda snapshot, at: places.on_line(snapshot, at.file, at.revision, at.line)
    )
    if not found:
        raise BadQuestion(f"There is no function or field at {text}.")
    return found


def positions(view: View, params: Subject) -> Iterator[Position]:
    """Where the question's cursor is in the facts."""
    if params.symbol is not None and (place := _PLACE.fullmatch(params.symbol)):
        return iter(_written_positions(view, place))
    if params.text_document is None or params.position is None:
        raise BadQuestion("Give `textDocument` and `position`, or `symbol`.")
    return view.positions(params.text_document.uri, params.position)


def is_place(text: str) -> bool:
    return bool(_PLACE.fullmatch(text))


def is_line(text: str) -> bool:
    """Whether it is a place with no column."""
    return bool((place := _PLACE.fullmatch(text)) and not place[3])


def _written_positions(view: View, place: re.Match[str]) -> list[Position]:
    """`file` is relative to the working directory or to the workspace root, and `col` counts characters from 1."""
    paths = (Path(os.path.realpath(base / place[1])) for base in (Path(), view.published.root))
    file = next(filter(None, map(view.file_at, paths)), None)
    if file is None:
        raise BadQuestion(f"{place[1]} is not a source file of any indexed target.")
    line = int(place[2]) - 1
    uri = view.documents.uri(view.published.root, file)
    return [at._replace(col=int(place[3] or 1) - 1) for at in view.positions(uri, Cursor(line, 0))]


def _first(
    view: View, cursors: list[Position], ask: Callable[["Snapshot", Position], tuple[Symbol, ...]]
) -> tuple[Symbol, ...]:
    return next(filter(None, (ask(view.snapshot, cursor) for cursor in cursors)), ())
