"""Each unit's `Facts`, kept beside its fact files. Reading them back is a copy, where decoding the tables hashes every
moniker."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
import xxhash

from mimir_graph import facts
from mimir_graph.cache_file import read_cached, write_cached
from mimir_graph.facts import Facts, Obligations, Unit
from mimir_graph.load.unit import read_unit
from mimir_wrapper.facts.files import STATS_SUFFIX, table_path
from mimir_wrapper.facts.schema import TABLES
from mimir_wrapper.facts.stats import Stats

LOADED_DIR = "loaded"
_DTYPES = {
    "nodes": facts.NODE,
    "sites": facts.SITE,
    "handed": facts.HANDED,
    "places": facts.PLACE,
    "relations": facts.RELATION,
}
_STRINGS = pa.schema((name, pa.string()) for name in facts.STRINGS)


class _Stored(msgspec.Struct):
    strings: bytes
    name_keys: bytes
    unknown_edges: dict[str, int]
    texts: tuple[tuple[str, str], ...]
    obligation_keys: bytes
    obligations: bytes
    rows: dict[str, bytes]


def read_unit_cached(dump: Path, stats: Stats) -> Facts:
    """As `read_unit`."""
    path, key = dump / LOADED_DIR / stats.stem, _key(dump, stats)
    if content := read_cached(path, key):
        return _restored(msgspec.msgpack.decode(content, type=_Stored), stats)
    made = read_unit(dump, stats)
    if key == _key(dump, stats):  # or else a worker has replaced a file meanwhile
        with suppress(OSError):
            _write(path, key, msgspec.msgpack.encode(_stored(made)))
    return made


def _key(dump: Path, stats: Stats) -> bytes:
    files = []
    for table in TABLES:
        with suppress(OSError):
            status = table_path(dump, stats.stem, table).stat()
            files.append((status.st_ino, status.st_size, status.st_ctime_ns))
    return msgspec.msgpack.encode((_code_version(), files, stats.content, stats.sources, stats.origin))


def _write(path: Path, key: bytes, content: bytes) -> None:
    """It does not make the dump's folder: `cargo clean` may have taken that away."""
    path.parent.mkdir(exist_ok=True)
    if not path.exists():  # a new unit often replaces another
        for other in path.parent.iterdir():
            if other.suffix != ".tmp" and not (path.parent.parent / f"{other.name}{STATS_SUFFIX}").exists():
                other.unlink()
    write_cached(path, key, content)


def _stored(made: Facts) -> _Stored:
    (unit,) = made.units
    strings = pa.record_batch([unit.strings[name] for name in facts.STRINGS], schema=_STRINGS)
    return _Stored(
        bytes(strings.serialize()),
        unit.name_keys.tobytes(),
        unit.unknown_edges,
        made.texts,
        unit.obligations.keys.tobytes(),
        unit.obligations.compressed,
        {name: getattr(made, name).tobytes() for name in _DTYPES},
    )


def _restored(stored: _Stored, stats: Stats) -> Facts:
    strings = pa.ipc.read_record_batch(pa.py_buffer(stored.strings), _STRINGS)
    obligations = Obligations(np.frombuffer(stored.obligation_keys, np.uint64), stored.obligations)
    name_keys = np.frombuffer(stored.name_keys, np.uint64).reshape(3, len(strings))
    unit = Unit(stats, {name: strings[name] for name in facts.STRINGS}, name_keys, obligations, stored.unknown_edges)
    rows = {name: np.frombuffer(stored.rows[name], dtype) for name, dtype in _DTYPES.items()}
    return Facts((unit,), stored.texts, obligations.keys, **rows)


@cache
def _code_version() -> str:
    """A hash of the code that decodes a unit."""
    sources = [Path(facts.__file__), *sorted(Path(__file__).parent.glob("*.py"))]
    return xxhash.xxh3_64_hexdigest(b"".join(path.read_bytes() for path in sources))
