"""Code that `cargo check --workspace --all-targets` passes over is indexed, or else named and allowed for."""

import pytest

from harness.client import Client
from harness.command_line import answer, mimir, paths
from harness.workspaces import manifest, write_files
from history.repository import Repository

USERS = "plug plug_unused deep script patched optional slow measure broken gated gated_module unharnessed nobody"
APP = """
[features]
extra = ["dep:optional"]
[dependencies]
base = { path = "../base" }
plug = { path = "../plug" }
patched = "0.1"
optional = { path = "../optional", optional = true }
[build-dependencies]
script = { path = "../script" }
[[test]]
name = "slow"
test = false
[[test]]
name = "broken"
test = false
[[bench]]
name = "measure"
bench = false
harness = false
[[example]]
name = "gated"
required-features = ["extra"]
"""
ON_BASE = '[dependencies]\nbase = { path = "../base" }\n'
FILES = {
    ".gitignore": "/target\n",
    "Cargo.toml": """
        [workspace]
        members = ["app", "base"]
        exclude = ["plug", "deep", "script", "patched", "optional"]
        resolver = "2"
        [patch.crates-io]
        patched = { path = "patched" }
        """,
    ".cargo/config.toml": "net.offline = true\n",
    "mimir.toml": '[[gate]]\nname = "deep"\nfrom = ["app::main"]\nsink = ["base::for_deep"]\n',
    "base/Cargo.toml": manifest("base", "[lib]\ntest = false\nbench = false\n"),
    "base/src/lib.rs": "".join(f"pub fn for_{user}() {{}}\n" for user in USERS.split())
    + "#[cfg(test)]\nmod tests {\n    #[test]\n    fn unharnessed() { super::for_unharnessed() }\n}\n",
    "app/Cargo.toml": manifest("app", APP),
    "app/build.rs": "fn main() { script::go() }",
    "app/src/main.rs": "fn main() { plug::go(); patched::go() }",
    "app/tests/slow.rs": "#[test] fn long_run() { base::for_slow() }",
    "app/tests/broken.rs": "#[test] fn wrong() -> u8 { base::for_broken() }",
    "app/benches/measure.rs": "fn main() { base::for_measure() }",
    "app/examples/gated/main.rs": "mod part; fn main() { base::for_gated(); part::go() }",
    "app/examples/gated/part.rs": "pub fn go() { base::for_gated_module() }",
    "plug/Cargo.toml": manifest("plug", ON_BASE + 'deep = { path = "../deep" }\n'),
    "plug/src/lib.rs": "pub fn go() { base::for_plug(); deep::go() }\npub fn idle() { base::for_plug_unused() }\n",
    **{f"{name}/Cargo.toml": manifest(name, ON_BASE) for name in ("deep", "script", "patched", "optional")},
    **{
        f"{name}/src/lib.rs": f"pub fn go() {{ base::for_{name}() }}\n"
        for name in ("deep", "script", "patched", "optional")
    },
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("left-out"), FILES)


@pytest.fixture(scope="module")
def client(root):
    with Client(root) as client:
        assert client.settle()["state"] == "ready"
        yield client


def ask(client, question, symbol=None):
    return client.request(f"mimir/{question}", {"symbol": symbol})


def test_only_what_nothing_uses_is_dead(client):
    found = ask(client, "dead")
    assert {item["path"]: item["reason"] for item in found["items"]} == {
        "base::for_nobody": "unreached",
        "base::for_slow": "tests_only",
        "base::for_measure": "tests_only",
    }
    assert found["incomplete"] is None


def test_calls_go_through_a_dependency_that_uses_a_member(client):
    for user in ("plug", "deep", "script", "patched"):
        assert paths(ask(client, "callers", f"for_{user}")) == [f"{user}::go"]
    (bypass,) = ask(client, "check")["items"]
    assert [hop["path"] for hop in bypass["witness"]] == ["app::main", "plug::go", "deep::go", "base::for_deep"]


def test_opt_in_targets_have_their_tests(client):
    found = ask(client, "tests", "for_slow")
    assert (paths(found), found["incomplete"]) == (["slow::long_run"], None)
    assert "--test=slow" in found["runs"][0]["args"]
    assert paths(ask(client, "callers", "for_measure")) == ["measure::main"]


def test_tests_that_are_left_out_are_owned_up_to(client):
    assert 'app (test "broken")' in ask(client, "tests", "for_broken")["incomplete"]
    assert "the tests in base (lib)" in ask(client, "tests", "for_unharnessed")["incomplete"]
    assert ask(client, "tests", "for_nobody")["incomplete"] is None


def test_the_doctor_names_what_is_left_out(client, root):
    section = mimir(root, "doctor", "--cached").stdout.partition("Code that is left out: ")[2].partition("\n\n")[0]
    assert sorted(line.strip().partition(":")[0] for line in section.splitlines()[1:]) == [
        'app (example "gated")',
        'app (test "broken")',
        "optional (dependency)",
        "the tests in base (lib)",
    ]


def test_edits_to_such_code_count(client, root):
    dead = paths(ask(client, "dead"))
    for name in ("deep/src/lib.rs", "app/examples/gated/part.rs", "app/tests/slow.rs"):
        before = client.status["generation"]
        (root / name).write_text(FILES[name] + "\n#[allow(unused)] pub fn more() { base::for_nobody() }\n")
        client.settle(before)
        found = ask(client, "dead")["items"]
        assert not [item for item in found if item["reason"] == "unreached"], name
        client.save(root / name, FILES[name])
    assert paths(ask(client, "dead")) == dead


def test_a_record_keeps_what_was_left_out(client, root, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    repository = Repository(root)
    repository.git("init")
    repository.commit("base")
    assert paths(answer(root, "dead", "--at", "HEAD")) == paths(ask(client, "dead"))
