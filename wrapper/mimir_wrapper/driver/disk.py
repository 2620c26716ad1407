"""Cheap tests of whether files changed, and writes that are whole or absent."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

import msgspec
import xxhash

from mimir_wrapper.atomic import replacing

_T = TypeVar("_T")


def digest(*values: object) -> str:
    return xxhash.xxh3_64_hexdigest(repr(values).encode())


def signature(paths: Iterable[str | Path]) -> str:
    """Changes when any of the files is written, replaced, made or deleted."""
    return digest(*[(found.st_ino, found.st_size, found.st_ctime_ns) if (found := stat(p)) else None for p in paths])


def stat(path: str | Path) -> os.stat_result | None:
    try:
        return os.stat(path)
    except OSError:
        return None


def names_in(folder: str | Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def load(path: Path, kind: type[_T]) -> _T | None:
    """None for a file that is absent or damaged. All that we store can be made again."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (OSError, ValueError):
        return None


def store(path: Path, content: bytes, mode: int = 0o644) -> None:
    """Leaves a file alone, and its time with it, if it has this content already."""
    if path.is_file() and path.read_bytes() == content:
        return
    with replacing(path, make_folder=False) as temporary:
        temporary.write_bytes(content)
        temporary.chmod(mode)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
