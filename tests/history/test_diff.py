"""`mimir diff`, and the hover's comparison with HEAD."""

import shutil

import pytest

from harness.client import Client, at
from harness.workspaces import manifest, write_files
from history.repository import FILES, LIB, MAIN, Repository

SECTIONS = ("functions", "calls", "writers", "effects", "bypasses", "tests")
NOTHING = {section: set() for section in SECTIONS}


@pytest.fixture(scope="module")
def committed(tmp_path_factory):
    repository = Repository(tmp_path_factory.mktemp("diff"), FILES)
    repository.commit("base")
    return repository


@pytest.fixture
def repository(committed):
    yield committed
    committed.git("reset", "--hard", "base")
    committed.git("clean", "-fd", "--exclude=Cargo.lock")


def summary(answer):
    def row(item):
        what = item.get("change") or item.get("effect") or item.get("rule")
        return " ".join(filter(None, (what, item["name"], item.get("target") and item["target"]["path"])))

    assert [answer[key]["total"] for key in SECTIONS] == [len(answer[key]["items"]) for key in SECTIONS]
    return {key: set(map(row, answer[key]["items"])) for key in SECTIONS}


def all_but_ours(root):
    files = [path for path in root.rglob("*") if path.is_file() and not {"target", "mimir"} & set(path.parts)]
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def test_changes_as_json_text_and_markdown_with_the_checkout_untouched(repository):
    repository.edit(
        LIB,
        ("pub fn flush() {}", 'pub fn flush() { let _ = std::fs::write("log", ""); }'),
        ("pub fn widen(door: &mut Door) { door.width = 3 }", "pub fn force(door: &mut Door) { door.open = true }"),
    )
    repository.git("add", LIB)
    repository.edit(MAIN, ("stock::unlock", "stock::force"))
    assert repository.mimir("index").status == 0
    before, base = all_but_ours(repository.root), repository.hash("base")

    answer = repository.json("diff", "base")
    assert all_but_ours(repository.root) == before
    assert (answer["base"], answer["commit"], answer["incomplete"]) == (base, None, None)
    assert summary(answer) == {
        "functions": {"changed flush", "changed main", "added force", "removed widen"},
        "calls": {"added flush std::fs::write", "added main stock::force", "removed main stock::unlock"},
        "writers": {"added force stock::Door::open", "removed widen stock::Door::width"},
        "effects": {f"files {name}" for name in ("flush", "<Disk as Store>::put", "keep", "größe", "main")},
        "bypasses": {"a | *key* main"},
        "tests": {"flushes"},
    }

    text = repository.mimir("diff", "--cached", "--limit", 1).out
    assert text.startswith(f"Changes from {base[:7]} to the working tree\n├─ New gate bypasses: 1\n")
    assert f"│  ├─ changed  flush  {LIB}:13\n│  └─ 3 more; raise --limit to see them\n" in text
    assert f"files  flush → std::fs::write  {LIB}:13\n" in text

    markdown = repository.mimir("diff", "--cached", "--format", "markdown").out
    assert f"| a \\| \\*key\\* | `main` | `force` → `Door::open` | `{MAIN}:1` |\n" in markdown
    assert f"| removed | `widen` | `{LIB}:21` at {base[:7]} |\n" in markdown
    assert markdown.endswith("--exact flushes\n")


def test_moved_and_reformatted_code_and_a_new_version_are_no_change(repository):
    price = "pub fn price(count: u32) -> u32 { [count].iter().map(|each| each * 5).sum() }\n"
    spread = "/// Five each.\npub fn price(n: u32) -> u32 {\n  [n]\n  .iter()\n  .map(|one| one * 5)\n  .sum()\n}\n"
    repository.edit(LIB, (price, ""), ("pub trait Store", f"{spread}\npub trait Store"))
    repository.edit("stock/Cargo.toml", ("0.1.0", "0.1.1"))
    (path := repository.root / LIB).write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    base = repository.hash("base")[:7]
    assert repository.mimir("diff").out == f"No change in the workspace's MIR from {base} to the working tree\n"


def test_a_changed_constant_is_a_change_between_two_commits_too(repository):
    repository.edit(LIB, ("each * 5", "each * 6"), ("= 9", "= 8"), ("keep(&Disk)", "keep(&Disk); größe();"))
    expected = NOTHING | {
        "functions": {"changed price", "changed LIMIT", "changed flushes"},
        "calls": {"added flushes stock::größe"},
        "tests": {"prices", "fitting", "flushes"},
    }
    assert summary(repository.json("diff")) == expected
    repository.commit("constants")
    assert summary(repository.json("diff", "base", "--at", "constants")) == expected


def test_a_function_that_goes_to_another_module_keeps_its_writes(repository):
    widen = "pub fn widen(door: &mut Door) { door.width = 3 }"
    repository.edit(LIB, (widen, f"pub mod tools {{ use super::Door; {widen} }}"))
    assert summary(repository.json("diff")) == NOTHING | {"functions": {"moved widen"}}


def test_what_does_not_compile_is_left_out_and_owned_up_to(repository):
    repository.edit(LIB, ("width = 3", "width = 4"))
    repository.edit(MAIN, ("fn main() {", "fn main() { missing();"))
    now = repository.json("diff")
    broken = repository.commit("broken")
    repository.edit(MAIN, ("missing();", ""))
    then = repository.json("diff", broken)
    assert (summary(now), summary(then)) == (NOTHING | {"functions": {"changed widen"}}, NOTHING)
    for answer in (now, then):
        assert answer["incomplete"].startswith('Changes in till (bin "till") are not listed.')


def test_hover_compares_a_function_with_the_recorded_head(repository):
    def said(name):
        text = client.request("textDocument/hover", at(lib, f"fn {name}(", name))["contents"]["value"]
        return next((line for line in text.split("\n") if "HEAD" in line), None)

    lib, base = repository.root / LIB, repository.hash("base")[:7]
    shutil.rmtree(repository.lake, ignore_errors=True)
    with Client(repository.root) as client:
        client.settle()
        assert said("price") is None
        assert repository.mimir("record").status == 0
        assert said("price") == f"As last saved, its MIR is the same as at HEAD ({base})"
        client.save(lib, "pub fn fresh() {}\n" + lib.read_text(encoding="utf-8").replace("each * 5", "each * 6"))
        assert [said(name) for name in ("price", "keep", "prices", "fresh")] == [
            f"As last saved, its MIR {words} HEAD ({base})"
            for words in ("differs from", "is the same as at", "is the same as at", "is not in")
        ]
        repository.commit("unrecorded")
        assert said("price") is None


def test_a_workspace_in_a_folder_with_a_dependency_outside_the_repository(tmp_path):
    write_files(tmp_path, {"sdk/Cargo.toml": manifest("sdk"), "sdk/src/lib.rs": "pub fn send() {}"})
    more = '[lib]\ntest = false\n[dependencies]\nsdk = { path = "../../sdk" }'
    top = Repository(tmp_path / "top", {"README": "Nothing yet.", ".gitignore": "target\n"})
    top.commit("empty")
    app = Repository(
        write_files(top.root / "app", {"Cargo.toml": manifest("app", more), "src/lib.rs": "pub fn f() {}"})
    )
    top.commit("base")
    app.edit("src/lib.rs", ("{}", "{ sdk::send() }"))
    changes = {"functions": {"changed f"}, "calls": {"added f sdk::send"}, "effects": {"unknown f"}}
    assert summary(app.json("diff")) == NOTHING | changes
    assert app.names("uses", "sdk", "--at", "base") == set()
    assert app.mimir("graph-package", "--deps").status == 0
    assert app.names("uses", "sdk", "--from-package", "target/graph-package.zip") == {"sdk::send"}
    assert "has no app/Cargo.toml" in app.mimir("diff", "empty").err


def test_a_build_script_sees_the_commit_that_is_being_recorded(tmp_path):
    script = """
        fn main() {
            let head = std::process::Command::new("git").args(["rev-parse", "HEAD"]).output().unwrap().stdout;
            println!("cargo:rustc-env=HEAD={}", String::from_utf8(head).unwrap());
        }"""
    files = {"Cargo.toml": manifest("app", "[lib]\ntest = false"), "build.rs": script}
    repository = Repository(tmp_path, files | {"src/lib.rs": 'pub const HEAD: &str = env!("HEAD");'})
    first, second = repository.commit("first"), repository.commit("second")
    assert summary(repository.json("diff", first, "--at", second)) == NOTHING | {"functions": {"changed HEAD"}}


def test_history_needs_a_repository(tmp_path):
    status, _, err = Repository(write_files(tmp_path, FILES)).mimir("diff")
    assert (status, "is not in a git repository" in err) == (2, True)
