"""Where the git working tree around a folder begins. This runs no git and imports nothing heavy, as each hover asks."""

import os
from pathlib import Path


def top_of(folder: Path) -> Path | None:
    return next((parent for parent in (folder, *folder.parents) if os.path.lexists(parent / ".git")), None)
