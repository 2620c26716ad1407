from pathlib import Path

import pytest

from harness.snapshots import snapshot as snapshot
from harness.workspaces import copy_workspace
from mimir_graph.queries.support.lookup import find


@pytest.fixture(scope="session")
def root(tmp_path_factory):
    return copy_workspace(Path(__file__).parent / "fixture", tmp_path_factory.mktemp("graph") / "fixture")


@pytest.fixture(scope="session")
def ask(snapshot):
    """Puts a question about the symbol with a name."""
    return lambda question, name, *more, **options: question(snapshot, find(snapshot, name), *more, **options)
