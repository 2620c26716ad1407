"""Where a workspace's lake is. This runs no git and imports nothing heavy, as each hover asks."""

import os
from pathlib import Path

LAKE_VARIABLE = "MIMIR_LAKE"


def lake_of(top: Path) -> Path:
    """In git's own folder, which all worktrees share, and which neither `cargo clean` nor `git clean` touches."""
    if chosen := os.environ.get(LAKE_VARIABLE):
        return Path(chosen).absolute()
    folder = top / ".git"
    if folder.is_file():
        folder = top / os.fsdecode(folder.read_bytes()).removeprefix("gitdir: ").rstrip("\r\n")
    if (folder / "commondir").is_file():
        folder /= os.fsdecode((folder / "commondir").read_bytes()).rstrip("\r\n")
    return folder.resolve() / "mimir/lake"
