"""What was stored in format 1 still opens. The files in `format-1/` are never made again."""

import json
import shutil
from pathlib import Path

import msgspec
import pyarrow as pa
import pytest

from history.repository import Repository
from mimir_graph.history.lake import Lake

KEPT = Path(__file__).parent / "format-1"


@pytest.fixture
def repository(tmp_path):
    Repository(tmp_path).git("clone", str(KEPT / "commits.bundle"), "kept")
    repository = Repository(tmp_path / "kept")
    shutil.copytree(KEPT / "lake", repository.lake)
    return repository


def test_the_lake_answers_without_a_toolchain(repository, tmp_path):
    ran = repository.without_rust(tmp_path, "callers", "Disk::put", "--at", "first")
    assert ran.out == "kept::Disk::put  src/lib.rs:3  1 caller\n└─ keep  src/lib.rs:4  dyn\n", ran.err
    assert repository.names("writers", "used", "--at", "second", "--cached") == {"wipe", "<Disk as Store>::put"}
    assert "call keep" in repository.mimir("mir", "wipe", "--at", "second", "--cached").out


def test_the_lake_keeps_gates_and_tables(repository):
    assert repository.names("tables", "--at", "second", "--cached") == {"wipe"}
    assert "not compiled: needs feature extra" in repository.mimir("lenses", "src/lib.rs", "--at", "second").out
    dead = repository.json("dead", "--at", "second", "--cached")
    assert ([item["name"] for item in dead["items"]], dead["heldBack"]) == (["unused"], 1)


def test_the_package_answers(repository):
    assert repository.names("reach", "wipe", "--from-package", KEPT / "graph-package.zip") == {
        "keep",
        "<Disk as Store>::put",
    }


def test_today_s_records_can_rest_on_its_records(repository):
    repository.edit("src/lib.rs", ("disk.used = 0; ", ""))
    third = repository.commit("third")
    assert repository.names("writers", "used", "--at", third) == {"<Disk as Store>::put"}
    assert Lake(repository.lake).records(third)[0].base.startswith(repository.hash("second")[:12])


def test_columns_kinds_and_stats_that_it_does_not_know_are_kept_and_passed_over(repository):
    lake = Lake(repository.lake)
    (second,) = lake.records(repository.hash("second"))
    tables = lake.fold(second)
    more = {
        "edges": tables["edges"].to_pylist()[0] | {"kind": "LATER", "weights": [1, 2]},
        "units": tables["units"].to_pylist()[0] | {"field": "later", "entry": None, "value": json.dumps(1)},
    }
    for name, row in more.items():
        tables[name] = pa.concat_tables([tables[name], pa.Table.from_pylist([row])], promote_options="permissive")
    later = lake.add(msgspec.structs.replace(second, recorded="9999"), tables, second)
    assert more["edges"] in lake.fold(later)["edges"].to_pylist()
    assert repository.names("callers", "keep", "--at", "second", "--cached") == {"wipe"}
