"""`binary.json`: the artifacts that a build linked, and the code that their sizes are true of.

It is written after their tables. Importing this does not import pyarrow.
"""

from collections.abc import Iterable
from pathlib import Path

import msgspec
import xxhash

from mimir_wrapper.facts.stats import FORMAT_VERSION, Stats

BUILD_DIR = "binary"  # in the index's dump. A copy of the dump has the same files at its top
BUILD_FILE = "binary.json"
BINARY = ".binary"  # ends the stem of an artifact's tables
PRODUCTS = ("bin", "cdylib", "dylib")  # the kinds of artifact that are shipped


class Artifact(msgspec.Struct, frozen=True, kw_only=True):
    stem: str  # of its tables: `<crate>@<version>-<hash>.binary`
    name: str  # of its file
    package: str
    kind: str  # bin, cdylib, dylib, example, test or bench
    path: str
    content: str  # a hash of what its tables were made from, which they hold too
    file_size: int
    code_size: int  # of all its function symbols, each address once
    workspace_symbols: int  # the function symbols that are owed to a crate of the workspace
    matched: int  # those of them that have a node


class Build(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT_VERSION
    basis: str
    inputs: dict[str, int]  # the sources, manifests and settings that it read, with their times of change
    profile: str
    artifacts: tuple[Artifact, ...]  # products before examples and tests, and then the largest first
    failures: tuple[str, ...]  # a sentence for each thing that could not be built or read


def read_build(folder: Path) -> Build | None:
    try:
        build = msgspec.json.decode((folder / BUILD_FILE).read_bytes(), type=Build)
    except (OSError, ValueError):
        return None
    return build if build.format == FORMAT_VERSION else None


def current_build(dump: Path, units: Iterable[Stats]) -> Build | None:
    """The last build, if it is of these units and nothing that it read has changed since."""
    build = read_build(dump / BUILD_DIR)
    return build if build and build.basis == basis_of(units) and stamps_of(build.inputs) == build.inputs else None


def basis_of(units: Iterable[Stats]) -> str:
    """A unit is compiled anew when anything below it changes. One that fails is compiled anew by every run."""
    compiles = sorted(
        (unit.stem, 0 if unit.failed else unit.compiled_ns, sorted(unit.sources.items())) for unit in units
    )
    return xxhash.xxh3_64_hexdigest(repr(compiles).encode())


def stamps_of(paths: Iterable[str | Path]) -> dict[str, int]:
    return {str(path): _changed_ns(Path(path)) for path in paths}


def _changed_ns(path: Path) -> int:
    try:
        return path.stat().st_ctime_ns
    except OSError:
        return 0
