"""The parameters that questions have in common."""

from typing import Annotated, TypeVar

import msgspec

from mimir_server.errors import BadQuestion

Count = Annotated[int, msgspec.Meta(ge=0, le=2**31 - 1)]
Limit = Annotated[int, msgspec.Meta(ge=0, le=100_000)]
P = TypeVar("P")


class Document(msgspec.Struct, frozen=True):
    uri: str


class InDocument(msgspec.Struct, frozen=True, rename="camel"):
    text_document: Document


class Cursor(msgspec.Struct, frozen=True):
    line: Count
    character: Count


class AtCursor(InDocument, frozen=True):
    position: Cursor


class Subject(msgspec.Struct, frozen=True, kw_only=True, rename="camel"):
    """The base of every question's parameters. With several workspaces, the subject also picks the one to ask."""

    text_document: Document | None = None
    position: Cursor | None = None
    enclosing: bool = False
    symbol: Annotated[str, msgspec.Meta(max_length=16_384)] | None = None
    possible: bool = False
    limit: Limit = 10_000


def parse(params: object, shape: type[P]) -> P:
    try:
        return msgspec.convert(params or {}, shape)
    except msgspec.ValidationError as error:
        raise BadQuestion(f"The parameters are invalid: {error}.") from error
