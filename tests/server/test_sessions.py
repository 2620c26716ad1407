"""Starting and ending: folders, warm starts, set-up errors, damaged facts and child processes."""

import os
import signal
import subprocess
from contextlib import ExitStack

import psutil
import pytest

from harness.client import MIMIR, PATIENCE, Client, ResponseError, at, text_at
from harness.shop import STOCK, TILL, callers, held, make_shop
from harness.workspaces import manifest, write_files

HIERARCHY = "textDocument/prepareCallHierarchy"


@pytest.fixture(scope="module")
def holdable(tmp_path_factory):
    root = make_shop(tmp_path_factory.mktemp("holdable"), can_hold=True)
    subprocess.run([*MIMIR, "index"], cwd=root, check=True)
    return root


def package(root, name):
    source = f"pub fn {name}() {{}}\npub fn calls_{name}() {{ {name}() }}\n"
    return write_files(root, {"Cargo.toml": manifest(name), "src/lib.rs": source})


def folder(path):
    return {"uri": path.as_uri(), "name": path.name}


def test_a_warm_start_answers_before_cargo_has_finished(holdable):
    lib, main = holdable / "stock/src/lib.rs", holdable / "till/src/main.rs"
    lib.write_text(f"// moved\n{STOCK}")
    main.write_text(f"{TILL}pub fn offline() {{ stock::flush() }}\n")
    with ExitStack() as stack:
        with held(holdable, lambda: stack.enter_context(Client(holdable))) as client:
            titles = {
                text_at(lens | {"uri": lib.as_uri()}): lens["command"]["title"] for lens in client.lenses(lib)[::-1]
            }
            assert (titles["keep"], titles["flush"]) == ("1 caller", "3 callers (1 in tests)")
            assert client.status["state"] == "indexing"
        assert client.settle()["state"] == "ready"
        assert "offline" in callers(client, "flush")


@pytest.mark.parametrize("ending", ["exit", "closed input", "SIGTERM", "SIGKILL"])
def test_no_child_outlives_the_server(holdable, ending):
    (holdable / "stock/src/lib.rs").write_text(f"{STOCK}// {ending}\n")
    with held(holdable, lambda: Client(holdable)) as client, client:
        children = psutil.Process(client.process.pid).children(recursive=True)
        assert children
        if ending == "exit":
            client.close()
        elif ending == "closed input":
            client.process.stdin.close()
        else:
            client.process.send_signal(getattr(signal, ending))
        client.process.wait(PATIENCE)
        # An orphan stays a zombie where no init process reaps it, so ask until each is gone or dead.
        for _ in range(PATIENCE * 10):
            children = [child for child in psutil.wait_procs(children, timeout=0.1)[1] if is_running(child)]
            if not children:
                break
        assert children == []


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_damaged_fact_files_are_rebuilt_by_two_servers_at_once(holdable):
    subprocess.run([*MIMIR, "index"], cwd=holdable, check=True)
    first, *others = sorted((holdable / "target/mimir/dump").glob("stock*.spans.arrow"))
    first.write_bytes(first.read_bytes()[:100])
    for other in others:
        other.write_bytes(b"?" * other.stat().st_size)
    with Client(holdable) as one, Client(holdable) as two:
        for client in (one, two):
            assert client.settle()["state"] == "ready"
            assert "größe" in callers(client, "flush")


def test_workspaces_below_a_folder_and_folders_that_come_and_go(tmp_path, shop):
    left, right = package(tmp_path / "left", "left"), package(tmp_path / "deep/right", "right")
    with Client(tmp_path) as client:
        assert client.settle()["state"] == "ready"
        assert (callers(client, "left::left"), callers(client, "right::right")) == ({"calls_left"}, {"calls_right"})
        where = at(right / "src/lib.rs", "fn right", "right")
        before = client.request("mimir/callers", where)
        assert client.save(left / "src/lib.rs", "fn (")["message"].startswith("left: ")
        assert client.request("mimir/callers", where) == before

        event = {"added": [folder(shop / "till/src")], "removed": [folder(tmp_path)]}
        client.notify("workspace/didChangeWorkspaceFolders", {"event": event})
        assert client.settle()["state"] == "ready"
        assert callers(client, "keep") == {"main"}
        assert client.lenses(right / "src/lib.rs") == []


def test_a_folder_without_a_manifest_is_an_error_until_it_has_one(tmp_path):
    with Client(tmp_path) as client:
        status = client.settle()
        assert (status["state"], status["generation"]) == ("error", 0)
        assert "no Cargo.toml" in status["message"]
        assert [said["message"] for said in client.said("window/showMessage")] == [status["message"]]
        with pytest.raises(ResponseError, match=r"no Cargo\.toml"):
            callers(client, "late")
        client.open(package(tmp_path, "late") / "src/lib.rs")
        assert client.settle()["state"] == "ready"
        assert callers(client, "late::late") == {"calls_late"}


def test_no_cargo_is_one_sentence(tmp_path):
    env = os.environ | {"PATH": str(tmp_path), "HOME": str(tmp_path), "CARGO_HOME": str(tmp_path)}
    with Client(
        package(tmp_path, "lonely"), env={k: v for k, v in env.items() if k not in ("CARGO", "RUSTC")}
    ) as client:
        status = client.settle()
        assert status["state"] == "error"
        assert "PATH" in status["message"]
        assert "\n" not in status["message"]


def test_lenses_say_so_while_a_crate_has_no_facts(tmp_path):
    root = make_shop(tmp_path)
    (root / "till/src/main.rs").write_text("fn (")
    with Client(root) as client:
        assert client.settle()["state"] == "degraded"
        assert "0 callers · incomplete" in [
            lens["command"]["title"] for lens in client.lenses(root / "stock/src/lib.rs")
        ]


def test_the_call_hierarchy_is_offered_only_while_it_is_turned_on(client):
    assert client.hello["capabilities"]["callHierarchyProvider"]
    off = {"callHierarchy": {"enable": False}}
    with Client(settings=off) as plain:
        assert "callHierarchyProvider" not in plain.hello["capabilities"]
    with Client(
        settings=off, capabilities={"textDocument": {"callHierarchy": {"dynamicRegistration": True}}}
    ) as dynamic:
        assert "callHierarchyProvider" not in dynamic.hello["capabilities"]
        for section in ({}, off):
            dynamic.notify("workspace/didChangeConfiguration", {"settings": {"mimir": section}})
        dynamic.catch_up()
        (added,), (removed,) = dynamic.said("client/registerCapability"), dynamic.said("client/unregisterCapability")
        assert added["registrations"][0]["method"] == removed["unregisterations"][0]["method"] == HIERARCHY
