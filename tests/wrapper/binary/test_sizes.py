"""The binary layer, on a workspace with two binaries, a cdylib, two versions of a crate and a profile that strips."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from bench.binary import BY_NAME, BY_PLACE, judge
from harness.client import MIMIR, Client, ResponseError, at
from harness.workspaces import copy_workspace, manifest, write_files
from mimir_wrapper.facts.build import current_build
from mimir_wrapper.indexer import Indexer

KIT = "kit/src/lib.rs"


def mimir(root, *arguments):
    return subprocess.run([*MIMIR, *arguments], cwd=root, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return copy_workspace(Path(__file__).parent / "fixture", tmp_path_factory.mktemp("sizes") / "mý kit")


@pytest.fixture(scope="module")
def client(root):
    with Client(root) as client:
        client.settle()
        with pytest.raises(ResponseError, match="Nothing has been built yet"):
            client.request("mimir/bloat")
        assert client.request("mimir/build")["failures"] == []
        yield client


def listed(client, **params):
    return client.request("mimir/bloat", params)["items"]


def one(client, symbol, artifact="app"):
    (item,) = listed(client, symbol=symbol, artifact=artifact)
    return item


def size_lenses(client, path):
    lenses = client.request("textDocument/codeLens", {"textDocument": {"uri": path.as_uri()}})
    sizes = (lens for lens in lenses if lens["command"]["command"] == "mimir.listInstances")
    return {lens["range"]["start"]["line"]: lens["command"]["title"] for lens in sizes}


def test_each_function_has_its_own_instances(client, root):
    expected, found = {}, {}
    for path in root.glob("*/src/**/*.rs"):
        for number, line in enumerate(path.read_text(encoding="utf-8").split("\n"), 1):
            if marker := re.search(r"fn (\S+?)[(<].*//= (\d+)$", line):
                place = f"{path.relative_to(root)}:{number}:{marker.start(1) + 1}"
                expected[place], found[place] = int(marker[2]), one(client, place)["instances"]
    assert len(expected) > 30
    assert found == expected


def test_every_symbol_is_matched_as_the_debug_info_has_it(client, root):
    with Indexer(root) as indexer:
        report = indexer.last_run()
        build = current_build(indexer.dump, report.units)
    assert {each.name.partition(".")[0]: each.kind for each in build.artifacts} == {
        "app": "bin",
        "second": "bin",
        "libplugin": "cdylib",
    }
    for artifact in build.artifacts:
        verdicts = judge(root, indexer.dump, report, artifact)
        assert len(verdicts) == artifact.matched == artifact.workspace_symbols > 0
        assert [pair for pair in verdicts if pair[0] not in (BY_PLACE, BY_NAME)] == []


def test_sizes_are_those_of_the_symbol_table(client):
    answer = client.request("mimir/bloat", {"artifact": "app"})
    (path,) = [each["path"] for each in answer["artifacts"] if each["name"] == "app"]
    table = subprocess.run(["nm", "-P", path], capture_output=True, text=True, check=True).stdout
    sizes = {words[0]: int(words[3], 16) for words in map(str.split, table.splitlines()) if len(words) == 4}
    assert [item["size"] for item in answer["items"]] == sorted(
        (sum(sizes[code["symbol"]] for code in item["code"]) for item in answer["items"]), reverse=True
    )
    names = {item["name"] for item in answer["items"]}
    assert names >= {"twice", "polled", "Speak::loud", "Owned"}
    assert names.isdisjoint({"main", "<Holder<u8> as Speak>::word"})


def test_closures_async_bodies_shims_and_drop_glue_count_for_what_they_are_written_in(client):
    def roles(symbol):
        return sorted(code["role"] for code in one(client, symbol)["code"])

    assert roles("with_closures") == ["body"] * 2 + ["closure"] * 4
    assert roles("kit::later")[:4] == ["body"] * 2 + ["closure"] * 2
    assert any("vtable" in code["name"] for code in one(client, "kit::boxed")["code"] if code["role"] == "part")
    assert roles("kit::Owned") == ["drop"]
    assert roles("Shape::Round")[0] == "body"
    assert "closure" in roles("HOOK")
    assert (roles("<Noisy as Speak>::word"), roles("<Quiet as Speak>::word")) == (["body"], [])


def test_each_artifact_has_its_own_figures(client):
    assert sorted(item["instances"] for item in listed(client, symbol="kit::twice")) == [1, 1, 3]
    assert one(client, "app/src/bin/second.rs:2", "second")["code"][0]["symbol"] == "entry"
    assert one(client, "plugin_start", "plugin")["instances"] == 1
    with pytest.raises(ResponseError, match=r"No artifact is called third\. The build has .*second"):
        listed(client, artifact="third")


def test_provenance(client):
    def names(show):
        return {item["name"]: item["provenance"] for item in listed(client, show=show, artifact="app")}

    absent, imports = names("source-only"), names("imports")
    assert absent["unused"] == "source_only"
    assert absent.keys().isdisjoint({"twice", "Speak::word", "getppid"})
    assert (imports["process_id"], imports["malloc"], "getppid" in imports) == ("both", "binary_only", False)
    assert names("binary-only")["kit::twice::<u64>"] == "binary_only"  # of the version outside the workspace
    assert one(client, "kit::twice")["provenance"] == "both"


def test_the_user_s_build_and_the_index_are_left_alone(client, root):
    assert {path.name for path in (root / "target").iterdir()} == {"CACHEDIR.TAG", "mimir"}
    with Indexer(root) as indexer:
        assert indexer.run().compiled == ()


def test_the_command_line_gives_the_same(client, root):
    printed = json.loads(mimir(root, "bloat", "--cached", "--json", "--artifact", "app").stdout)
    assert printed["items"] == listed(client, artifact="app")
    assert re.search(r"\d+ B +3 ×  twice  kit/src/lib.rs:7\n", mimir(root, "bloat", "--artifact=app").stdout)


def test_sizes_go_when_the_code_changes_and_come_back_with_a_build(client, root):
    lib, text = root / KIT, (root / KIT).read_text(encoding="utf-8")
    line = at(lib, "fn twice")["position"]["line"]
    assert re.fullmatch(r"3 instances · \d+ B in app", size_lenses(client, lib)[line])
    client.open(lib)
    client.type(lib, f"{text}\n")
    assert size_lenses(client, lib) == {}
    client.save(lib, f"{text}\n")
    assert size_lenses(client, lib) == size_lenses(client, root / "app/src/main.rs") == {}
    with pytest.raises(ResponseError, match="The code has changed since the last build"):
        listed(client)

    assert mimir(root, "index", "--release").returncode == 0
    client.until(lambda: line in size_lenses(client, lib))
    assert client.request("mimir/bloat")["profile"] == "release"

    with (root / "Cargo.toml").open("a") as settings:
        settings.write('[profile.release]\nopt-level = "z"\n')
    assert "The code has changed" in mimir(root, "bloat", "--cached").stderr


def test_libraries_are_measured_in_their_tests(tmp_path):
    source = "pub fn same<T>(value: T) -> T { value }\n#[test]\nfn both() { same(1u8); same(1u16); }\n"
    write_files(tmp_path, {"Cargo.toml": manifest("only"), "src/lib.rs": source})
    answer = json.loads(mimir(tmp_path, "bloat", "--json").stdout)
    assert [each["kind"] for each in answer["artifacts"]] == ["test"]
    assert [(item["name"], item["instances"]) for item in answer["items"]] == [("same", 2)]


def test_a_failed_link_is_named_and_spares_the_other_binary(tmp_path):
    broken = 'extern "C" { fn nowhere(); }\nfn main() { unsafe { nowhere() } }\n'
    files = {"Cargo.toml": manifest("pair"), "src/main.rs": "fn main() {}", "src/bin/broken.rs": "fn main() {}"}
    assert mimir(write_files(tmp_path, files), "index", "--build").returncode == 0
    done = mimir(write_files(tmp_path, {"src/bin/broken.rs": broken}), "index", "--build", "--json")
    build = json.loads(done.stdout)["build"]
    assert (done.returncode, [each["name"] for each in build["artifacts"]]) == (2, ["pair"])
    (failure,) = build["failures"]
    assert re.match(r"broken \(bin\) was not built: linking with .*nowhere", failure)
