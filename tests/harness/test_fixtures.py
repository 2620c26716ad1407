"""Every workspace in tests/fixtures/ is indexed once through the real server, and each of its markers is a test.

`pytest tests/harness -k NAME` runs one fixture, or one file, or one word.
"""

from typing import NamedTuple

import pytest

from harness.checks import check
from harness.client import Client
from harness.markers import markers_in
from harness.workspaces import FIXTURES, copy_workspace, fixture_names
from mimir_wrapper.indexer import Indexer, Options


class Served(NamedTuple):
    client: Client
    root: object


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A function from a fixture's name to its server. Only the last fixture asked for keeps its server running."""
    roots, running = {}, {}

    def stop():
        while running:
            running.popitem()[1].close()

    def serve(name):
        if name not in roots:
            roots[name] = copy_workspace(FIXTURES / name, tmp_path_factory.mktemp("fixture") / name)
        if name not in running:
            stop()
            running[name] = Client(roots[name])
            running[name].settle()
        return Served(running[name], roots[name])

    yield serve
    stop()


def cases():
    for name in fixture_names():
        together = pytest.mark.xdist_group(name)
        yield pytest.param(name, None, id=f"{name}/nothing-is-lost", marks=together)
        for marker in markers_in(FIXTURES / name):
            yield pytest.param(name, marker, id=f"{name}/{marker}", marks=together)


@pytest.mark.parametrize(("name", "marker"), list(cases()))
def test_fixture(served, name, marker):
    client, root = served(name)
    if marker:
        check(client, root, marker)
    else:
        assert_nothing_is_lost(client, root)


def assert_nothing_is_lost(client, root):
    assert client.status["state"] == "ready", client.request("mimir/doctor")["text"]
    with Indexer(root, Options()) as indexer:
        units = indexer.last_run().units
    assert units
    for loss in ("missing_bodies", "stale_bodies", "unparsed_lines", "unresolved_callees"):
        assert {unit.stem: getattr(unit, loss) for unit in units if getattr(unit, loss)} == {}, loss
