"""Dispatch's last result, kept beside the facts. A start that finds it loads neither declarations nor GraphBLAS."""

from functools import cache, partial
from pathlib import Path

import xxhash

import mimir_graph
import mimir_wrapper
from mimir_graph.cache_file import read_cached, write_cached
from mimir_graph.dispatch.encoding import decoded
from mimir_graph.dispatch.request import Request
from mimir_graph.dispatch.result import Dispatched, declarations_of

CACHE_FILE = "dispatch.msgpack"
QUERIES_FILE = "dispatch-queries.msgpack"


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
            self._last = key, decoded(content)
        return self._last[1]

    def dispatch(self, request: Request) -> Dispatched:
        """The result is decoded once all else is gone, as Python frees a block only if nothing in it is left."""
        from mimir_graph.dispatch.dispatcher import dispatch, forgetting_terms, setting_of

        key, path = _key(request), request.dump / QUERIES_FILE
        setting = _code_version().encode() + setting_of(request)
        with forgetting_terms():
            content, is_current = dispatch(request, read_cached(path, setting), partial(write_cached, path, setting))
        if not is_current:
            return decoded(content)
        write_cached(request.dump / CACHE_FILE, key, content)
        self._last = key, decoded(content)
        return self._last[1]


def _key(request: Request) -> bytes:
    setting = repr((_code_version(), declarations_of(request.dump, request.units)))
    return xxhash.xxh3_128_digest(setting.encode() + request.digest)


@cache
def _code_version() -> str:
    """A hash of all the code that dispatch could run."""
    graph, wrapper = (Path(package.__path__[0]) for package in (mimir_graph, mimir_wrapper))
    sources = [*graph.rglob("*.py"), *wrapper.glob("*.py"), *wrapper.glob("facts/*.py"), *wrapper.glob("traits/*.py")]
    return xxhash.xxh3_64_hexdigest(b"".join(path.read_bytes() for path in sorted(sources)))
