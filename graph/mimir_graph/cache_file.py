"""Files beside the facts that spare a later process some work. One that is damaged, or cannot be written, only costs
time."""

from contextlib import suppress
from pathlib import Path

import xxhash

from mimir_wrapper.atomic import replacing

_DIGEST_BYTES = 16


def read_cached(path: Path, key: bytes) -> memoryview | None:
    """The content, if it is whole and was written under this key."""
    with suppress(OSError):
        data = memoryview(path.read_bytes())
        if data[:_DIGEST_BYTES] == _digest(key, data[_DIGEST_BYTES:]):
            return data[_DIGEST_BYTES:]
    return None


def write_cached(path: Path, key: bytes, content: bytes) -> None:
    """It makes no folder: `cargo clean` may have taken the dump away."""
    with suppress(OSError):
        path.unlink(missing_ok=True)  # ext4 would write the new file to the disk at once, if it replaced one
        with replacing(path, make_folder=False) as temporary, temporary.open("wb") as file:
            file.writelines([_digest(key, content), content])


def _digest(key: bytes, content: bytes | memoryview) -> bytes:
    state = xxhash.xxh3_128(key)
    state.update(content)
    return state.digest()
