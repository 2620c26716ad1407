"""What has been made of a dependency, kept for all of a user's workspaces.

An entry's key covers all that went into the dependency's compile, so no entry is ever out of date. Those that were used
longest ago go when the cache is full. A cache that is damaged, or cannot be read or written, only costs time.
"""

import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import xxhash

from mimir_wrapper.atomic import replacing
from mimir_wrapper.compiler.passes import Compile
from mimir_wrapper.facts.cache_folder import dependencies_folder
from mimir_wrapper.spool import Job, read_invocation

Made = TypeVar("Made", bound=bytes | None)

MAX_BYTES = 512 << 20
_PRESENTATION = ("--diagnostic-width", "--json", "--error-format", "--color")


def cached(job: Job, unit: str, name: str, make: Callable[[], Made], variant: object = None) -> bytes | Made:
    """An entry for a compiled unit. On a miss `make` gives it, or None if it is not fit to keep."""
    spool = Path(job.spool)
    inputs = _inputs(spool, unit)
    if inputs is None:
        return make()
    key = xxhash.xxh3_128_hexdigest(repr((inputs, job.compiler, job.extractor, variant)).encode())
    if (known := read(f"{name}-{key}")) is not None:
        return known
    made = make()
    if made is not None and _inputs(spool, unit) == inputs:  # or else it was edited meanwhile
        write(f"{name}-{key}", made)
    return made


def read(name: str) -> bytes | None:
    path = dependencies_folder() / name
    with suppress(OSError, zlib.error):
        known = zlib.decompress(path.read_bytes())
        with suppress(OSError):
            path.touch()
        return known
    return None


def write(name: str, content: bytes) -> None:
    """The name must cover all that the content depends on."""
    with suppress(OSError):
        with replacing(dependencies_folder() / name) as temporary:
            temporary.write_bytes(zlib.compress(content, 1))
        _trim(dependencies_folder())


def _inputs(spool: Path, unit: str) -> str | None:
    """A hash of its command line, its files, the variables that it read, and the same of each crate below it.

    It does not depend on where the build is. None if any of that is lost, or has changed since the compile.
    """
    try:
        compile_ = Compile(read_invocation(spool, unit), {})
        compiled_ns, paths = _compiled_ns(spool, unit), compile_.inputs() or []
        contents = [xxhash.xxh3_128_hexdigest(path.read_bytes()) for path in paths]
        if not paths or any(path.stat().st_mtime_ns > compiled_ns for path in paths):
            return None
        below = [path.stem.removeprefix("lib") for path in compile_.externs().values()]
        hashes = [_inputs_below(spool, name, _compiled_ns(spool, name)) for name in below]
        listed = os.fsdecode(compile_.dep_info().read_bytes())  # the names of the files, and the variables
    except OSError:
        return None
    arguments = [word for word in compile_.invocation.argv[1:] if not word.startswith(_PRESENTATION)]
    text = "\n".join([*arguments, listed]).replace(str(spool.parent), "")
    return None if None in hashes else xxhash.xxh3_128_hexdigest(repr((text, contents, hashes)).encode())


@lru_cache(maxsize=4096)
def _inputs_below(spool: Path, unit: str, compiled_ns: int) -> str | None:
    return _inputs(spool, unit)


def _compiled_ns(spool: Path, unit: str) -> int:
    return (spool / unit / "invocation.json").stat().st_mtime_ns


def _trim(folder: Path) -> None:
    total = 0
    for entry in sorted(os.scandir(folder), key=lambda entry: -entry.stat().st_mtime_ns):
        total += entry.stat().st_size
        if total > MAX_BYTES:
            Path(entry.path).unlink()
