"""A folder that looks like the whole file system, but for some edited files. All else in it is a link."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from mimir_wrapper.driver import disk


def write_mirror(mirror: Path, edited: Mapping[Path, str], sources: Iterable[Path]) -> None:
    """The folders of `sources` are real too, so that a `#[path = "../x.rs"]` does not lead out of the mirror."""
    disk.remove(mirror)
    folders = {folder for path in (*edited, *sources) for folder in path.parents}
    for folder in sorted(folders):
        copy = Path(f"{mirror}{folder}")
        copy.mkdir(parents=True, exist_ok=True)
        for name in disk.names_in(folder):
            if folder / name not in folders and folder / name not in edited:
                (copy / name).symlink_to(folder / name)
    for path, text in edited.items():
        Path(f"{mirror}{path}").write_text(text, encoding="utf-8")
