"""The files that facts rest on and rustc did not read. Cargo does not see them change, so we must."""

from pathlib import Path

import xxhash

from mimir_wrapper.facts.stats import Stats


def has_changed(root: Path, stats: Stats) -> bool:
    return any(digest_of(content_of(root / name)) != digest for name, digest in stats.unread.items())


def content_of(path: Path) -> bytes | None:
    """Nothing has checked that such a path names a file."""
    try:
        return path.read_bytes() if path.is_file() else None
    except OSError:
        return None


def digest_of(content: bytes | None) -> str:
    return "" if content is None else xxhash.xxh3_64_hexdigest(content)
