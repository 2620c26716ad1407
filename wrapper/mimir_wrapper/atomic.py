"""Writing a file so that a reader sees it whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path, *, make_folder: bool = True) -> Iterator[Path]:
    """A temporary path that becomes `path` if the block succeeds.

    Leave `make_folder` off where a write must fail after `cargo clean` has taken the folder away.
    """
    if make_folder:
        path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f"{path.name}.{os.getpid()}.tmp")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
