"""A fixture for a `conftest.py` to import. Its folder then has one snapshot of its own `root`."""

import pytest

from mimir_graph.load.loader import Loader
from mimir_wrapper.indexer import Indexer


@pytest.fixture(scope="session")
def snapshot(root):
    with Indexer(root) as indexer:
        report = indexer.run()
        assert not report.failures, report.log
        return Loader().load(indexer.dump, report.stems)
