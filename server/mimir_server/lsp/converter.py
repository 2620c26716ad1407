"""Converts messages to lsprotocol's types. A later LSP may add values to any enum, and those must not be an error."""

from enum import Enum
from typing import Any

from lsprotocol import types
from pygls.protocol import default_converter


def lenient_converter() -> Any:
    converter = default_converter()  # type: ignore[no-untyped-call]
    for kind in vars(types).values():
        if isinstance(kind, type) and issubclass(kind, Enum):
            converter.register_structure_hook(kind, _member)
    return converter


def _member(value: object, kind: type[Enum]) -> object:
    """An unknown value stays as it came."""
    return next((member for member in kind if member.value == value), value)
