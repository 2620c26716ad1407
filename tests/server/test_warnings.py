"""Implementations and the call hierarchy have no place for `incomplete`, so the user is shown its sentence."""

import os

import pytest

from harness.client import Client, at, text_at
from harness.shop import STOCK, held, make_shop

WARNING = 2


def implementations(client, where):
    return client.request("textDocument/implementation", where)


def hierarchy(client, where, direction):
    (item,) = client.request("textDocument/prepareCallHierarchy", where)
    calls = client.request(f"callHierarchy/{direction}Calls", {"item": item})
    return [call["from" if direction == "incoming" else "to"]["name"] for call in calls]


def warnings(client):
    return [said["message"] for said in client.said("window/showMessage") if said["type"] == WARNING]


def ask_each(client, lib):
    return (
        [text_at(place) for place in implementations(client, at(lib, "store.put()", "put"))],
        hierarchy(client, at(lib, "fn keep", "keep"), "incoming"),
        hierarchy(client, at(lib, "fn keep", "keep"), "outgoing"),
    )


def test_a_first_index_warns_of_what_it_lacks_and_a_finished_one_does_not(tmp_path):
    root = make_shop(tmp_path, can_hold=True)
    lib, env = root / "stock/src/lib.rs", os.environ | {"CARGO_BUILD_JOBS": "4"}  # the held script takes a job
    with Client(env=env) as client:
        change = {"event": {"added": [{"uri": root.as_uri(), "name": "shop"}], "removed": []}}
        with held(root, lambda: client.notify("workspace/didChangeWorkspaceFolders", change)):
            client.until(lambda: client.lenses(lib))
            assert implementations(client, at(lib, "pub struct Disk", "Disk")) == []
            assert warnings(client) == []  # that question is rust-analyzer's
            assert implementations(client, at(lib, "store.put()", "put")) == []
            assert warnings(client) == ["Mímir: Indexing is under way, so this answer may be stale or incomplete."]
        assert client.settle()["state"] == "ready"
        assert ask_each(client, lib) == (["put"], ["main"], ["<Disk as Store>::put"])
        assert len(warnings(client)) == 1


@pytest.fixture(scope="module")
def broken(tmp_path_factory):
    root = make_shop(tmp_path_factory.mktemp("broken"))
    with Client(root) as client:
        client.settle()
        yield client, root / "stock/src/lib.rs"


@pytest.mark.parametrize(
    "ask",
    [
        lambda client, lib: implementations(client, at(lib, "store.put()", "put")),
        lambda client, lib: implementations(client, at(lib, "fn put(&self);", "put")),
        lambda client, lib: hierarchy(client, at(lib, "fn keep", "keep"), "incoming"),
        lambda client, lib: hierarchy(client, at(lib, "fn keep", "keep"), "outgoing"),
    ],
    ids=["targets", "impls", "incoming", "outgoing"],
)
def test_a_crate_that_does_not_compile_is_named_once_for_each_snapshot(broken, ask):
    client, lib = broken
    status = client.save(lib, f"{STOCK}fn ( // {client.status['generation']}\n")
    before = warnings(client)
    assert ask(client, lib) == ask(client, lib) != []
    assert warnings(client) == [*before, f"Mímir: {status['message']}"]
    assert "stock (lib) failed" in status["message"]
