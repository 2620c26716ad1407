"""Between the client's URIs and real paths, which differ where a folder is reached through a symbolic link."""

from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote, urlsplit


def path_of(uri: str) -> Path | None:
    """None for a URI that is not of a file."""
    try:
        parts = urlsplit(uri)
    except ValueError:
        return None
    path = unquote(parts.path, errors="surrogateescape")
    return Path(path) if parts.scheme == "file" and path.startswith("/") and "\0" not in path else None


class Spelling:
    def __init__(self, folders: Iterable[Path] = ()) -> None:
        # Ancestors count too, because the workspace's root may lie above the folder that was opened.
        pairs = {(spelled.resolve(), spelled) for folder in folders for spelled in (folder, *folder.parents)}
        self._pairs = sorted(pairs, key=lambda pair: (-len(pair[0].parts), pair[1]))

    def spelled(self, real: Path) -> Path:
        return next((ours / real.relative_to(base) for base, ours in self._pairs if real.is_relative_to(base)), real)

    def real(self, spelled: Path) -> Path:
        """Resolves the folder only: a source file may itself be a link, and rustc knows it by the link's name."""
        bases = (base / spelled.relative_to(ours) for base, ours in self._pairs if spelled.is_relative_to(ours))
        return next(bases, spelled)
