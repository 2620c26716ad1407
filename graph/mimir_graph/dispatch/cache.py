"""Dispatch's last result, kept beside the facts. A start that finds it loads neither declarations nor GraphBLAS."""

import io
from functools import cache, partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import xxhash

import mimir_graph
import mimir_wrapper
from mimir_graph.cache_file import read_cached, write_cached
from mimir_graph.dispatch.request import Request
from mimir_graph.dispatch.result import Dispatched, Outside, declarations_of

CACHE_FILE = "dispatch.msgpack"
QUERIES_FILE = "dispatch-queries.msgpack"
_TABLES = {name: type(value) for name, value in vars(Dispatched()).items() if isinstance(value, tuple)}


class _Stored(msgspec.Struct):
    obligations: bytes
    targets: list[str]
    outside: dict[str, Outside]
    tables: list[list[memoryview]]
    arguments: list[str]
    widened: list[str]


class CachedDispatcher:
    """It keeps the results of dispatch's queries in the dump too, and none in memory."""

    def __init__(self) -> None:
        self._last: tuple[bytes, Dispatched] | None = None

    def known(self, request: Request) -> Dispatched | None:
        key = _key(request)
        if self._last is None or self._last[0] != key:
            content = read_cached(request.dump / CACHE_FILE, key)
            if content is None:
                return None
            self._last = key, _decoded(content)
        return self._last[1]

    def dispatch(self, request: Request) -> Dispatched:
        """The result is decoded anew once all else is gone, as Python frees a block only if nothing in it is left."""
        from mimir_graph.dispatch.dispatcher import dispatch, forgetting_terms, setting_of

        path, setting = request.dump / QUERIES_FILE, _code_version().encode() + setting_of(request)
        with forgetting_terms():
            content = _encoded(dispatch(request, read_cached(path, setting), partial(write_cached, path, setting)))
        write_cached(request.dump / CACHE_FILE, key := _key(request), content)
        self._last = key, _decoded(content)
        return self._last[1]


def _key(request: Request) -> bytes:
    """A body that only moves, or that gains a plain call, changes nothing here."""
    bodies = request.bodies()
    entered = bodies and (request.keys[bodies.first].tobytes(), request.keys[bodies.own].tobytes())
    setting = repr((_code_version(), declarations_of(request.dump, request.units), entered))
    return xxhash.xxh3_128_digest(setting.encode() + np.sort(request.keys).tobytes())


def _decoded(content: bytes | memoryview) -> Dispatched:
    stored = msgspec.msgpack.decode(content, type=_Stored)
    tables: dict[str, Any] = {
        name: kind(*(np.load(io.BytesIO(column)) for column in columns))
        for (name, kind), columns in zip(_TABLES.items(), stored.tables, strict=True)
    }
    tables |= {"arguments": stored.arguments, "widened": stored.widened}
    return Dispatched(np.frombuffer(stored.obligations, np.uint64), stored.targets, stored.outside, **tables)


def _encoded(found: Dispatched) -> bytes:
    tables = [[*map(_saved, getattr(found, name))] for name in _TABLES]
    stored = _Stored(found.obligations.tobytes(), found.targets, found.outside, tables, found.arguments, found.widened)
    return msgspec.msgpack.encode(stored)


def _saved(column: np.ndarray) -> memoryview:
    np.save(buffer := io.BytesIO(), column)
    return buffer.getbuffer()


@cache
def _code_version() -> str:
    """A hash of all the code that dispatch could run."""
    graph, wrapper = (Path(package.__path__[0]) for package in (mimir_graph, mimir_wrapper))
    sources = [*graph.rglob("*.py"), *wrapper.glob("*.py"), *wrapper.glob("facts/*.py"), *wrapper.glob("traits/*.py")]
    return xxhash.xxh3_64_hexdigest(b"".join(path.read_bytes() for path in sorted(sources)))
