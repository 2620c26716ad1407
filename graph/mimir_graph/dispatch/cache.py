"""Dispatch's last result, kept beside the facts. A start that finds it loads neither declarations nor GraphBLAS."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np
import xxhash

import mimir_graph
import mimir_wrapper
from mimir_graph.dispatch.dependencies import Bodies
from mimir_graph.dispatch.result import Dispatched, Links, Outside, declarations_of
from mimir_wrapper.atomic import replacing
from mimir_wrapper.facts.stats import Stats

if TYPE_CHECKING:
    from mimir_graph.dispatch.dispatcher import Dispatcher

CACHE_FILE = "dispatch.msgpack"
_TYPES = (np.int32, np.int32, np.int8) * 2 + (np.int32, np.int32)


class _Stored(msgspec.Struct):
    key: str
    targets: list[str]
    outside: dict[str, Outside]
    arrays: list[bytes]


class CachedDispatcher:
    def __init__(self) -> None:
        self._dispatcher: Dispatcher | None = None
        self._last: tuple[str, Dispatched] | None = None

    def dispatch(
        self, dump: Path, units: Sequence[Stats], obligations: Sequence[str], bodies: Bodies | None
    ) -> Dispatched:
        asked = declarations_of(dump, units), obligations, bodies and (bodies.first, bodies.own.tobytes())
        key = xxhash.xxh3_128_hexdigest(repr((_code_version(), asked)).encode())
        if self._last and self._last[0] == key:
            return self._last[1]
        dispatched = _read(dump / CACHE_FILE, key)
        if dispatched is None:
            from mimir_graph.dispatch.dispatcher import Dispatcher

            self._dispatcher = self._dispatcher or Dispatcher()
            dispatched = self._dispatcher.dispatch(dump, units, obligations, bodies)
            _write(dump / CACHE_FILE, key, dispatched)
        self._last = key, dispatched
        return dispatched


def _read(path: Path, key: str) -> Dispatched | None:
    with suppress(OSError, ValueError):
        stored = msgspec.msgpack.decode(path.read_bytes(), type=_Stored)
        if stored.key == key:
            arrays = [np.frombuffer(*pair) for pair in zip(stored.arrays, _TYPES, strict=True)]
            return Dispatched(stored.targets, stored.outside, Links(*arrays[:3]), Links(*arrays[3:6]), *arrays[6:])
    return None


def _write(path: Path, key: str, dispatched: Dispatched) -> None:
    """It makes no folder: `cargo clean` may have taken the dump away."""
    columns = (*dispatched.evidenced, *dispatched.possible, dispatched.pool, dispatched.pool_target)
    arrays = [np.asarray(*pair).tobytes() for pair in zip(columns, _TYPES, strict=True)]
    with suppress(OSError), replacing(path, make_folder=False) as temporary:
        temporary.write_bytes(msgspec.msgpack.encode(_Stored(key, dispatched.targets, dispatched.outside, arrays)))


@cache
def _code_version() -> str:
    """A hash of all the code that dispatch could run."""
    graph, wrapper = (Path(package.__path__[0]) for package in (mimir_graph, mimir_wrapper))
    sources = [*graph.rglob("*.py"), *wrapper.glob("*.py"), *wrapper.glob("facts/*.py"), *wrapper.glob("traits/*.py")]
    return xxhash.xxh3_64_hexdigest(b"".join(path.read_bytes() for path in sorted(sources)))
