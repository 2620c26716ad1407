"""`mimir graph-package` and `--from-package`."""

import json
import zipfile

import pyarrow as pa
import pytest

from harness.workspaces import manifest, write_files
from history.repository import FILES, Repository

ONE = "rust-analyzer cargo stock 0.1.0 "


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """It is in no git repository."""
    return Repository(write_files(tmp_path_factory.mktemp("package"), FILES))


@pytest.fixture(scope="module")
def package(workspace):
    assert workspace.mimir("graph-package").status == 0
    return workspace.root / "target/graph-package.zip"


def rows(package, name):
    with zipfile.ZipFile(package) as archive:
        return pa.ipc.open_file(archive.read(f"{name}.arrow")).read_all().to_pylist()


@pytest.mark.parametrize(
    "question",
    [
        ("callers", "Tape::put", "--possible"),
        ("callees", "stock/src/lib.rs:26"),
        ("reach", "flush", "--backward", "--possible"),
        ("writers", "Door.open", "--all"),
        ("graph", "keep"),
        ("path", "main", "flush"),
        ("tests", "flush"),
        ("impact", "flush"),
        ("effects", "price"),
        ("cycles",),
        ("tables",),
    ],
    ids=lambda question: question[0],
)
def test_it_answers_as_the_dump_does(workspace, package, question):
    assert workspace.json(*question, "--from-package", package) == workspace.json(*question, "--cached")


@pytest.mark.parametrize("question", [("callers", "flush"), ("reach", "main")], ids=lambda question: question[0])
def test_it_answers_with_no_toolchain_and_no_source(workspace, package, question, tmp_path):
    ran = Repository(tmp_path).without_rust(tmp_path, *question, "--from-package", package, "--json")
    assert ran.status == 0, ran.err
    answer = json.loads(ran.out.replace(tmp_path.as_uri(), workspace.root.as_uri()))
    assert answer["total"] and answer == workspace.json(*question, "--cached")


def test_call_edges_have_their_class_trait_method_test_flag_and_versions(package):
    edges = {(row["caller_path"], row["callee_path"]): row for row in rows(package, "call_edges")}
    through_dyn, in_test = edges["stock::keep", "stock::Disk::put"], edges["stock::flushes", "stock::keep"]
    across = edges["till::main", "stock::keep"]
    assert (through_dyn["site"], through_dyn["trait_method"]) == ("dyn", f"{ONE}Store#put().")
    assert (across["site"], across["trait_method"], across["count"]) == ("static", None, 1)
    assert (across["test"], in_test["test"]) == (False, True)
    assert (across["caller_package"], across["callee_package"], across["callee_version"]) == ("till", "stock", "0.1.0")
    assert ("stock::keep", "stock::Tape::put") not in edges
    assert [(row["name"], row["indexed"]) for row in rows(package, "packages")] == [("stock", True), ("till", True)]
    assert rows(package, "dependencies") == [
        {"name": "till", "version": "0.1.0", "dependency": "stock", "dependency_version": "0.1.0"}
    ]


def test_it_holds_no_source_and_is_the_same_each_time(workspace, package, tmp_path):
    with zipfile.ZipFile(package) as archive:
        assert [name for name in archive.namelist() if b"secret" in archive.read(name)] == []
    assert workspace.mimir("index", "--clean").status == 0
    assert workspace.json("graph-package", "--cached", "-o", tmp_path / "again.zip")["format"] == 1
    assert (tmp_path / "again.zip").read_bytes() == package.read_bytes()


def test_bad_packages_are_explained(workspace, package, tmp_path):
    (tmp_path / "cut.zip").write_bytes(package.read_bytes()[:-100])
    with zipfile.ZipFile(tmp_path / "later.zip", "w") as archive:
        archive.writestr("graph-package.json", '{"format": 2, "facts": 1}')
    for name, said in (("cut", "is not a whole graph package"), ("later", "update Mímir"), ("no", "cannot be read")):
        status, _, err = workspace.mimir("callers", "flush", "--from-package", tmp_path / f"{name}.zip")
        assert (status, said in err) == (2, True), err
    assert "is a folder" in workspace.mimir("graph-package", "-o", tmp_path).err
    assert "holds no source and no MIR" in workspace.mimir("dead", "--from-package", package).err


def test_a_test_harness_that_is_behind_stays_behind(tmp_path):
    files = {
        "src/lib.rs": "pub fn old() {}\npub fn run() { old() }\n#[cfg(test)]\nmod tests;\n",
        "src/tests.rs": "// ok",
    }
    workspace = Repository(write_files(tmp_path, files | {"Cargo.toml": manifest("app")}))
    assert workspace.names("callers", "old") == {"run"}
    workspace.edit("src/lib.rs", ("{ old() }", "{}"))
    workspace.edit("src/tests.rs", ("// ok", "fn unclosed( {"))
    assert "stale or incomplete" in workspace.mimir("graph-package", "-o", "app.zip").err
    answer = workspace.json("callers", "old", "--from-package", "app.zip")
    assert (answer["total"], answer) == (0, workspace.json("callers", "old", "--cached"))
