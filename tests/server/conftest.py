import pytest

from harness.client import Client
from harness.shop import make_shop


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """An indexed workspace that no test edits."""
    root = make_shop(tmp_path_factory.mktemp("shop"))
    with Client(root) as client:
        assert client.settle()["state"] == "ready"
    return root


@pytest.fixture(scope="module")
def client(shop):
    with Client(shop) as client:
        client.settle()
        yield client


@pytest.fixture
def lib(shop):
    return shop / "stock/src/lib.rs"
