"""Each unit's `Facts`, kept beside its fact files. Reading them back is a copy, where decoding the tables hashes every
moniker. A file that is damaged, or cannot be written, only costs time."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
import xxhash

from mimir_graph import facts
from mimir_graph.facts import Facts, Unit
from mimir_graph.load.unit import read_unit
from mimir_wrapper.atomic import replacing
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
_OBLIGATIONS = pa.schema([("obligation", pa.string())])
_DIGEST_BYTES = 16


class _Stored(msgspec.Struct):
    strings: bytes
    name_keys: bytes
    unknown_edges: dict[str, int]
    texts: tuple[tuple[str, str], ...]
    obligations: bytes
    rows: dict[str, bytes]


def read_unit_cached(dump: Path, stats: Stats) -> Facts:
    """As `read_unit`."""
    path, key = dump / LOADED_DIR / stats.stem, _key(dump, stats)
    with suppress(OSError):
        data = memoryview(path.read_bytes())
        if data[:_DIGEST_BYTES] == _digest(key, data[_DIGEST_BYTES:]):
            return _restored(msgspec.msgpack.decode(data[_DIGEST_BYTES:], type=_Stored), stats)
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


def _digest(key: bytes, content: bytes | memoryview) -> bytes:
    state = xxhash.xxh3_128(key)
    state.update(content)
    return state.digest()


def _write(path: Path, key: bytes, content: bytes) -> None:
    """It does not make the dump's folder: `cargo clean` may have taken that away."""
    path.parent.mkdir(exist_ok=True)
    if not path.exists():  # a new unit often replaces another
        for other in path.parent.iterdir():
            if other.suffix != ".tmp" and not (path.parent.parent / f"{other.name}{STATS_SUFFIX}").exists():
                other.unlink()
    path.unlink(missing_ok=True)  # ext4 would write the new file to the disk at once, if it replaced one
    with replacing(path, make_folder=False) as temporary, temporary.open("wb") as file:
        file.writelines([_digest(key, content), content])


def _stored(made: Facts) -> _Stored:
    (unit,) = made.units
    strings = pa.record_batch([unit.strings[name] for name in facts.STRINGS], schema=_STRINGS)
    obligations = pa.record_batch([made.obligations], schema=_OBLIGATIONS)
    return _Stored(
        bytes(strings.serialize()),
        unit.name_keys.tobytes(),
        unit.unknown_edges,
        made.texts,
        bytes(obligations.serialize()),
        {name: getattr(made, name).tobytes() for name in _DTYPES},
    )


def _restored(stored: _Stored, stats: Stats) -> Facts:
    strings = pa.ipc.read_record_batch(pa.py_buffer(stored.strings), _STRINGS)
    obligations = pa.ipc.read_record_batch(pa.py_buffer(stored.obligations), _OBLIGATIONS)
    name_keys = np.frombuffer(stored.name_keys, np.uint64).reshape(3, len(strings))
    unit = Unit(stats, {name: strings[name] for name in facts.STRINGS}, name_keys, stored.unknown_edges)
    rows = {name: np.frombuffer(stored.rows[name], dtype) for name, dtype in _DTYPES.items()}
    return Facts((unit,), stored.texts, obligations[0], **rows)


@cache
def _code_version() -> str:
    """A hash of the code that decodes a unit."""
    sources = [Path(facts.__file__), *sorted(Path(__file__).parent.glob("*.py"))]
    return xxhash.xxh3_64_hexdigest(b"".join(path.read_bytes() for path in sources))
