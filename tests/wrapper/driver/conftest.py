import os
from contextlib import ExitStack

import pytest

from mimir_wrapper.indexer import Indexer, Options
from wrapper.driver.crates import write


@pytest.fixture(autouse=True)
def plain_cargo(monkeypatch):
    """Leaves out the settings that the tests are about."""
    for name in list(os.environ):
        if name.endswith(("TARGET_DIR", "BUILD_DIR", "_WRAPPER", "RUSTFLAGS", "RUSTC_BOOTSTRAP")):
            monkeypatch.delenv(name)


@pytest.fixture
def root(tmp_path):
    return tmp_path.resolve() / "mý crates"


@pytest.fixture
def index(root):
    """Writes files into the workspace, and gives an Indexer for it."""
    with ExitStack() as stack:
        yield lambda files, **options: stack.enter_context(Indexer(write(root, files), Options(**options)))
