"""Dispatch's result as bytes."""

import io
from typing import Any

import msgspec
import numpy as np

from mimir_graph.dispatch.result import Dispatched, Outside

_TABLES = {name: type(value) for name, value in vars(Dispatched()).items() if isinstance(value, tuple)}


class _Stored(msgspec.Struct):
    obligations: bytes
    targets: list[str]
    outside: dict[str, Outside]
    tables: list[list[memoryview]]
    arguments: list[str]
    widened: list[str]


def decoded(content: bytes | memoryview) -> Dispatched:
    stored = msgspec.msgpack.decode(content, type=_Stored)
    tables: dict[str, Any] = {
        name: kind(*(np.load(io.BytesIO(column)) for column in columns))
        for (name, kind), columns in zip(_TABLES.items(), stored.tables, strict=True)
    }
    tables |= {"arguments": stored.arguments, "widened": stored.widened}
    return Dispatched(np.frombuffer(stored.obligations, np.uint64), stored.targets, stored.outside, **tables)


def encoded(found: Dispatched) -> bytes:
    tables = [[*map(_saved, getattr(found, name))] for name in _TABLES]
    stored = _Stored(found.obligations.tobytes(), found.targets, found.outside, tables, found.arguments, found.widened)
    return msgspec.msgpack.encode(stored)


def _saved(column: np.ndarray) -> memoryview:
    np.save(buffer := io.BytesIO(), column)
    return buffer.getbuffer()
