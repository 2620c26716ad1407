from pathlib import Path

import pytest

from harness.client import Client
from harness.workspaces import copy_workspace


@pytest.fixture(scope="package")
def root(tmp_path_factory):
    """A test that edits it puts it back."""
    return copy_workspace(Path(__file__).parent / "fixture", tmp_path_factory.mktemp("configuration") / "workspace")


@pytest.fixture(scope="package")
def client(root):
    with Client(root) as client:
        assert client.settle()["state"] == "ready"
        yield client
