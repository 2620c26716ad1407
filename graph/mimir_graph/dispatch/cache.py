"""Dispatch's last result, kept beside the facts. A start that finds it loads neither declarations nor GraphBLAS."""

import io
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import xxhash

import mimir_graph
import mimir_wrapper
from mimir_graph.dispatch.request import Request
from mimir_graph.dispatch.result import Dispatched, Outside, declarations_of
from mimir_wrapper.atomic import replacing

if TYPE_CHECKING:
    from mimir_graph.dispatch.dispatcher import Dispatcher

CACHE_FILE = "dispatch.msgpack"
_TABLES = {name: type(value) for name, value in vars(Dispatched()).items() if isinstance(value, tuple)}


class _Stored(msgspec.Struct):
    key: str
    obligations: bytes
    targets: list[str]
    outside: dict[str, Outside]
    tables: list[list[bytes]]
    arguments: list[str]
    widened: list[str]


class CachedDispatcher:
    def __init__(self) -> None:
        self._dispatcher: Dispatcher | None = None
        self._last: tuple[str, Dispatched] | None = None

    def known(self, request: Request) -> Dispatched | None:
        key = _key(request)
        if self._last is None or self._last[0] != key:
            stored = _read(request.dump / CACHE_FILE, key)
            if stored is None:
                return None
            self._last = key, stored
        return self._last[1]

    def dispatch(self, request: Request) -> Dispatched:
        from mimir_graph.dispatch.dispatcher import Dispatcher

        self._dispatcher = self._dispatcher or Dispatcher()
        self._last = _key(request), self._dispatcher.dispatch(request)
        _write(request.dump / CACHE_FILE, *self._last)
        return self._last[1]


def _key(request: Request) -> str:
    """A body that only moves, or that gains a plain call, changes nothing here."""
    bodies = request.bodies()
    entered = bodies and (request.keys[bodies.first].tobytes(), request.keys[bodies.own].tobytes())
    setting = repr((_code_version(), declarations_of(request.dump, request.units), entered))
    return xxhash.xxh3_128_hexdigest(setting.encode() + np.sort(request.keys).tobytes())


def _read(path: Path, key: str) -> Dispatched | None:
    with suppress(OSError, ValueError, EOFError):
        stored = msgspec.msgpack.decode(path.read_bytes(), type=_Stored)
        if stored.key == key:
            tables: dict[str, Any] = {
                name: kind(*(np.load(io.BytesIO(column)) for column in columns))
                for (name, kind), columns in zip(_TABLES.items(), stored.tables, strict=True)
            }
            tables |= {"arguments": stored.arguments, "widened": stored.widened}
            return Dispatched(np.frombuffer(stored.obligations, np.uint64), stored.targets, stored.outside, **tables)
    return None


def _write(path: Path, key: str, found: Dispatched) -> None:
    """It makes no folder: `cargo clean` may have taken the dump away."""
    tables = [[*map(_saved, getattr(found, name))] for name in _TABLES]
    stored = _Stored(
        key, found.obligations.tobytes(), found.targets, found.outside, tables, found.arguments, found.widened
    )
    with suppress(OSError), replacing(path, make_folder=False) as temporary:
        temporary.write_bytes(msgspec.msgpack.encode(stored))


def _saved(column: np.ndarray) -> bytes:
    np.save(buffer := io.BytesIO(), column)
    return buffer.getvalue()


@cache
def _code_version() -> str:
    """A hash of all the code that dispatch could run."""
    graph, wrapper = (Path(package.__path__[0]) for package in (mimir_graph, mimir_wrapper))
    sources = [*graph.rglob("*.py"), *wrapper.glob("*.py"), *wrapper.glob("facts/*.py"), *wrapper.glob("traits/*.py")]
    return xxhash.xxh3_64_hexdigest(b"".join(path.read_bytes() for path in sorted(sources)))
