"""The text of open documents, and saves."""

import msgspec

from mimir_server.lsp.session import Session
from mimir_server.requests.support.params import Cursor, Document, InDocument, parse
from mimir_server.text.lines import Text
from mimir_server.text.spelling import path_of


class _Opened(Document, frozen=True):
    text: str


class _Open(msgspec.Struct, rename="camel"):
    text_document: _Opened


class _Range(msgspec.Struct):
    start: Cursor
    end: Cursor


class _Edit(msgspec.Struct):
    text: str
    range: _Range | None = None


class _Change(InDocument, frozen=True):
    content_changes: list[_Edit]


def did_open(session: Session, params: object) -> None:
    document = parse(params, _Open).text_document
    session.documents.put(document.uri, Text.of(document.text))
    if not session.projects.all and (path := path_of(document.uri)):
        session.set_folders(session.folders or [path.parent])


def did_change(session: Session, params: object) -> None:
    change = parse(params, _Change)
    uri, encoding = change.text_document.uri, session.documents.encoding
    text = session.documents.text(uri)
    for edit in change.content_changes:
        if edit.range is None:
            text = Text.of(edit.text)
        elif text:
            start, end = sorted(
                text.point(at.line, at.character, encoding) for at in (edit.range.start, edit.range.end)
            )
            text = text.edited(start, end, edit.text)
    if text:
        session.documents.put(uri, text)


def did_save(session: Session, params: object) -> None:
    paths = set(session.documents.paths(parse(params, InDocument).text_document.uri))
    if not session.projects.all or any(path.name == "Cargo.toml" for path in paths):
        session.update()
    for project in session.projects.all:
        for path in paths:
            project.saved(path)


def did_close(session: Session, params: object) -> None:
    session.documents.close(parse(params, InDocument).text_document.uri)
