"""Saves, changes on disk and broken code, with one server that lives through them all."""

import os
import shutil

import pytest

from harness.client import Client, text_at
from harness.shop import STOCK, callers, held, make_shop
from harness.workspaces import manifest, write_files

FLUSHERS = {"<Disk as Store>::put", "größe", "flushes"}
CAPABILITIES = {"workspace": {"codeLens": {"refreshSupport": True}, "configuration": True}}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return make_shop(tmp_path_factory.mktemp("live"), can_hold=True)


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("log") / "server.log"


@pytest.fixture(scope="module")
def client(root, log):
    env = os.environ | {"CARGO_BUILD_JOBS": "4"}  # a held build script must not take the only job
    with log.open("wb") as stream, Client(root, capabilities=CAPABILITIES, env=env, log=stream) as client:
        assert client.settle()["state"] == "ready"
        yield client


@pytest.fixture
def lib(root):
    return root / "stock/src/lib.rs"


def with_caller(name):
    return f"{STOCK}pub fn {name}() {{ flush() }}\n"


def runs(log):
    return log.read_text().count(" INFO Indexed ")


def replace(path, text):
    """Write a file in one step, as a checkout does, and tell nobody."""
    (path.parent / ".new").write_text(text)
    (path.parent / ".new").replace(path)


def until_ready_with(client, holds):
    client.until(lambda: client.settle()["state"] == "ready" and holds())


def test_a_save_and_its_echo_from_the_watcher_are_one_run(client, lib, log):
    before, generation, heard = runs(log), client.status["generation"], len(client.heard)
    replace(lib, with_caller("saved"))
    client.notify("textDocument/didSave", {"textDocument": {"uri": lib.as_uri()}})
    assert client.settle()["generation"] > generation
    assert callers(client, "flush") == FLUSHERS | {"saved"}
    # The watcher reports in order, so once it has seen this change it has seen the save too.
    replace(lib, with_caller("unseen"))
    until_ready_with(client, lambda: "unseen" in callers(client, "flush"))
    assert runs(log) == before + 2
    assert "workspace/codeLens/refresh" in [message["method"] for message in client.heard[heard:]]


def test_a_crate_is_published_before_its_dependents_and_later_saves_share_one_run(client, root, lib, log):
    before, main = runs(log), root / "till/src/main.rs"
    text = main.read_text()
    with held(root, lambda: replace(lib, with_caller("early"))):
        client.until(lambda: "early" in callers(client, "flush"))
        assert client.status["state"] == "indexing"
        assert "under way" in client.request("mimir/callers", {"symbol": "flush"})["incomplete"]
        for number in range(5):
            replace(main, f"{text}// {number}\n")
            client.notify("textDocument/didSave", {"textDocument": {"uri": main.as_uri()}})
        client.catch_up()
        heard = len(client.said("mimir/status"))
    client.settle()
    assert runs(log) == before + 2
    assert [status["state"] for status in client.said("mimir/status")[heard:]].count("ready") == 1


def test_a_type_error_keeps_the_bodies_that_compile_fresh(client, lib):
    status = client.save(lib, with_caller("fresh") + 'pub fn wrong() -> u8 { "x" }\n')
    assert (status["state"], status["failed"][0]) == ("degraded", "stock (lib)")
    assert "stock (lib)" in status["message"]
    answer = client.request("mimir/callers", {"symbol": "flush"})
    assert "fresh" in {item["name"] for item in answer["items"]}
    assert answer["incomplete"] == status["message"]
    assert callers(client, "keep") == {"main"}
    assert not client.request("mimir/doctor")["ok"]
    assert [lens for lens in client.lenses(lib) if "incomplete" in lens["command"]["title"]] == []


def test_a_syntax_error_keeps_the_last_facts_on_the_right_lines(client, lib):
    assert client.save(lib, STOCK)["state"] == "ready"
    assert client.save(lib, "fn (\n\n" + STOCK)["state"] == "degraded"
    items = client.request("mimir/callers", {"symbol": "flush"})["items"]
    assert [text_at(site) for item in items for site in item["sites"]] == ["flush"] * 3
    assert client.save(lib, STOCK)["state"] == "ready"


def test_members_come_and_go(client, root):
    workspace = (root / "Cargo.toml").read_text()
    more = {"Cargo.toml": manifest("van", '[dependencies]\nstock.path = "../stock"'), "src/lib.rs": "pub fn a() {}"}
    write_files(root / "van", more)
    replace(root / "Cargo.toml", workspace.replace('"till"', '"till", "van"'))
    until_ready_with(client, lambda: client.lenses(root / "van/src/lib.rs"))
    replace(root / "van/src/lib.rs", "pub fn deliver() { stock::flush() }")
    until_ready_with(client, lambda: "deliver" in callers(client, "flush"))
    client.save(root / "Cargo.toml", workspace)
    answer = client.request("mimir/callers", {"symbol": "flush"})
    assert "deliver" not in {item["name"] for item in answer["items"]}


def test_a_source_folder_that_is_replaced_is_watched_again(client, root, lib):
    shutil.rmtree(lib.parent)
    write_files(root, {"stock/src/lib.rs": with_caller("checked_out")})
    until_ready_with(client, lambda: "checked_out" in callers(client, "flush"))
    replace(lib, with_caller("edited"))
    until_ready_with(client, lambda: "edited" in callers(client, "flush"))


def test_a_broken_manifest_is_said_once_and_the_last_answers_stay(client, root):
    path = root / "stock/Cargo.toml"
    good, shown = path.read_text(), len(client.said("window/showMessage"))
    for _ in range(2):
        status = client.save(path, good + "[oops\n")
    assert status["state"] == "degraded"
    assert "Cargo.toml" in status["message"]
    assert [said["message"] for said in client.said("window/showMessage")[shown:]] == [status["message"]]
    assert callers(client, "flush") >= FLUSHERS
    assert client.save(path, good)["state"] == "ready"


def test_features_apply_without_a_restart_whether_pushed_or_pulled(client):
    client.notify("workspace/didChangeConfiguration", {"settings": {"mimir": {"cargo": {"features": ["stock/extra"]}}}})
    assert client.settle()["state"] == "ready"
    assert "extra" in callers(client, "flush")
    client.configuration = {"cargo": {"features": []}}
    client.notify("workspace/didChangeConfiguration", {"settings": None})
    until_ready_with(client, lambda: "extra" not in callers(client, "flush"))


def test_answers_come_back_after_the_target_directory_is_removed(client, root, lib):
    client.settle()
    before = [lens["command"]["title"] for lens in client.lenses(lib)]
    shutil.rmtree(root / "target")
    assert client.settle(client.status["generation"])["state"] == "ready"
    assert [lens["command"]["title"] for lens in client.lenses(lib)] == before


def test_a_clean_reindex_compiles_again(client, log):
    client.settle()
    before = callers(client, "flush")
    client.request("mimir/reindex", {"clean": True})
    assert client.settle()["state"] == "ready"
    assert callers(client, "flush") == before
    assert "; 0 units compiled" not in log.read_text().splitlines()[-1]
