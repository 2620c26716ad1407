from pathlib import Path

import pytest

from harness.workspaces import copy_workspace
from mimir_graph.load.loader import Loader
from mimir_wrapper.indexer import Indexer


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    return copy_workspace(Path(__file__).parent / "fixture", tmp_path_factory.mktemp("rules") / "fixture")


@pytest.fixture(scope="session")
def snapshot(shop):
    with Indexer(shop) as indexer:
        report = indexer.run()
        assert not report.failures
        return Loader().load(indexer.dump, report.stems)
