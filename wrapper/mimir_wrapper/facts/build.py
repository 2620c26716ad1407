"""`binary.json`: the artifacts that a build linked, and the index that their symbols were joined to.

It is written after their tables. Importing this does not import pyarrow.
"""

from collections.abc import Iterable

import msgspec
import xxhash

from mimir_wrapper.facts.stats import FORMAT_VERSION, Stats

BUILD_FILE = "binary.json"
BINARY = ".binary"  # follows the stem of an artifact's unit in the names of its tables


class Artifact(msgspec.Struct, frozen=True, kw_only=True):
    stem: str  # of its tables: `<crate>@<version>-<hash>.binary`
    name: str  # of its file
    package: str
    kind: str  # bin, cdylib, dylib, example, test or bench
    path: str
    profile: str
    content: str = ""  # a hash of what its tables were made from, which they hold too
    file_size: int = 0
    code_size: int = 0  # of all its function symbols, each address once
    workspace_symbols: int = 0  # the function symbols that name a crate of the workspace
    matched: int = 0  # those of them that have a node


class Build(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT_VERSION
    basis: str
    artifacts: tuple[Artifact, ...] = ()  # products before examples and tests, and then the largest first
    failures: tuple[str, ...] = ()  # a sentence for each thing that could not be built, read or joined
    started_ns: int = 0


def basis_of(units: Iterable[Stats]) -> str:
    """Sizes are current only for units with the same basis."""
    compiles = sorted((unit.stem, unit.compiled_ns, sorted(unit.sources.items())) for unit in units)
    return xxhash.xxh3_64_hexdigest(repr(compiles).encode())
