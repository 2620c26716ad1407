from pathlib import Path

import pytest

from harness.snapshots import snapshot as snapshot
from harness.workspaces import copy_workspace


@pytest.fixture(scope="session")
def root(tmp_path_factory):
    return copy_workspace(Path(__file__).parent / "fixture", tmp_path_factory.mktemp("rules") / "fixture")
