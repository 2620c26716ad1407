"""Where that is kept which serves all of a user's workspaces."""

import os
from pathlib import Path


def user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "mimir"


def dependencies_folder() -> Path:
    return user_cache() / "dependencies"


def declared_name(unit: str, extractor: str) -> str:
    """How the entry of a dependency that is read on demand begins."""
    return f"{unit}+declared-{extractor}"
