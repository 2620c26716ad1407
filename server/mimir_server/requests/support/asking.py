"""Putting a question to the snapshots, for both front ends."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from mimir_graph import errors
from mimir_server.errors import BadQuestion
from mimir_server.requests import question
from mimir_server.requests.support.params import Subject, parse
from mimir_server.requests.support.view import View
from mimir_server.text.documents import Json


def ask(method: str, params: object, views: Sequence[View]) -> Json:
    """There must be at least one view."""
    asked = question(method)
    return _answer(asked.answer, parse(params, asked.params), views)


def _answer(answer: Callable[[View, Subject], Json], params: Subject, views: Sequence[View]) -> Json:
    """From the workspace that has the document, or else the first that knows the symbol."""
    if params.symbol is None and params.text_document:
        views = [view for view in views if view.file(params.text_document.uri)][:1] or views
    refusals = []
    for view in views:
        try:
            with _in_our_terms():
                return answer(view, params)
        except BadQuestion as refusal:
            refusals.append(refusal)
    raise min(refusals, key=lambda refusal: isinstance(refusal.__cause__, errors.UnknownSymbol))


@contextmanager
def _in_our_terms() -> Iterator[None]:
    try:
        yield
    except errors.UnknownSymbol as error:
        raise BadQuestion(str(error), error.near) from error
    except errors.AmbiguousSymbol as error:
        places = {spelling: symbol.name_span for spelling, symbol in error.candidates.items()}
        lines = [f"\n  {name}  {at.file}:{at.start_line + 1}" if at else f"\n  {name}" for name, at in places.items()]
        raise BadQuestion(f"{error}{''.join(lines)}", list(places)) from error
    except errors.BadQuestion as error:
        raise BadQuestion(str(error)) from error
