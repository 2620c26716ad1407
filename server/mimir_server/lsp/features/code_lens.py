"""`textDocument/codeLens`, and `mimir/peek` for a click on a lens."""

import msgspec

from mimir_server.annotations import lenses
from mimir_server.annotations.size import is_edited
from mimir_server.lsp.session import Session
from mimir_server.requests.support.params import InDocument, parse
from mimir_server.text.documents import Json


def code_lens(session: Session, params: object) -> list[Json]:
    uri = parse(params, InDocument).text_document.uri
    view = session.view(uri)
    file = view and view.file(uri)
    if not view or not file:
        return []
    settings = session.settings.lens
    if view.snapshot.build and is_edited(view, uri, file):
        settings = msgspec.structs.replace(settings, size=False)
    return lenses.lenses(view, file, settings)


def resolve(_: Session, lens: object) -> Json:
    """Lenses are sent resolved, but some clients ask all the same."""
    return parse(lens, Json)


def peek(session: Session, params: object) -> list[Json]:
    click = parse(params, lenses.Peek)
    view = session.view(click.uri)
    return lenses.peek(view, click) if view else []


def after_publish(session: Session) -> None:
    session.client.refresh_lenses()
