"""A snapshot has sizes only while the last build is of its code."""

from pathlib import Path
from typing import TYPE_CHECKING

from mimir_server.text.documents import Json
from mimir_wrapper.facts.build import BUILD_DIR, BUILD_FILE, Build, current_build, stamps_of

if TYPE_CHECKING:
    from mimir_graph.snapshot import Snapshot


def with_build(snapshot: "Snapshot") -> "Snapshot":
    build = current_build(snapshot.dump, snapshot.units)
    return snapshot if build == snapshot.build else snapshot.built(build)


def last_built(dump: Path) -> dict[str, int]:
    """Changes with each build, whichever process made it."""
    return stamps_of([dump / BUILD_DIR / BUILD_FILE])


def describe(build: Build) -> Json:
    artifacts = [
        {"name": each.name, "kind": each.kind, "path": each.path, "fileSize": each.file_size}
        | {"codeSize": each.code_size, "workspaceSymbols": each.workspace_symbols, "matched": each.matched}
        for each in build.artifacts
    ]
    return {"profile": build.profile, "artifacts": artifacts, "failures": build.failures}
