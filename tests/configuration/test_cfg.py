"""Gates, stubs, macros and crate dependencies, as the editor and the fact files show them."""

import shutil
from collections import defaultdict

import pytest

from harness.client import Client, ResponseError, at, source_lines
from harness.workspaces import manifest, write_files
from mimir_wrapper.facts import files
from mimir_wrapper.indexer import Indexer, Options
from wrapper.extract.test_incremental import facts

LIB = "net/src/lib.rs"


def titles(client, path):
    """By the text of their line."""
    lines, found = source_lines(path), defaultdict(list)
    for lens in client.lenses(path):
        found[lines[lens["range"]["start"]["line"]].strip()].append(lens["command"]["title"])
    return found


def hover(client, path, context, word):
    answer = client.request("textDocument/hover", at(path, context, word))
    return answer["contents"]["value"].split("\n\n") if answer else None


def rows(root, crate, table):
    dump = root / "target/mimir/dump"
    (stem,) = [s for s in files.stems(dump) if s.startswith(f"{crate}@") and not files.read_stats(dump, s).harness]
    return files.read_table(dump, stem, table).to_pylist()


def edges(root, crate, kind):
    found = [row for row in rows(root, crate, "edges") if row["kind"] == kind]
    assert {row[end] for row in found for end in ("source", "target")} <= {n["id"] for n in rows(root, crate, "nodes")}
    return {(*(row[end].split(" ", 4)[4] for end in ("source", "target")), row["negated"]) for row in found}


@pytest.mark.parametrize(
    ("file", "line", "reason"),
    [
        (LIB, "pub fn connect() -> u16 {", "needs feature tls"),
        (LIB, "pub fn either() {}", 'needs feature tls or (feature zip and cfg(target_os = "haiku"))'),
        (LIB, "pub fn bare() {}", "needs feature plain off"),
        (LIB, "pub fn never() {}", "its cfg is never true"),
        (LIB, "pub fn checked() {}", "needs cfg(debug_assertions)"),
        (LIB, "pub fn verify(&self) {}", "needs feature tls"),
        (LIB, "pub fn deflate() {}", "needs feature zip"),
        ("net/src/tls.rs", "pub fn handshake() {", "needs feature tls"),
        ("net/src/tls/roots.rs", "pub fn load_packed() {}", "needs feature tls and feature zip"),
        ("net/src/sys/haiku.rs", "pub fn page_size() {}", 'needs cfg(target_os = "haiku")'),
        ("net/src/zipped.rs", "pub fn inflate() {}", "needs feature zip"),
        ("net/src/tests.rs", "fn connects_safely() {", "needs feature tls"),
    ],
)
def test_a_removed_function_has_one_lens_that_says_what_it_needs(client, root, file, line, reason):
    assert titles(client, root / file)[line] == [f"not compiled: {reason}"]


@pytest.mark.parametrize(
    ("file", "line", "first"),
    [
        (LIB, "pub fn connect() -> u8 {", ["2 callers (1 in tests)"]),
        (LIB, "fn now() -> u8 {", ["1 caller"]),
        (LIB, "fn now() -> u8 { 2 }", ["1 caller"]),
        (LIB, "pub fn unchecked() {}", ["0 callers"]),
        (LIB, "pub fn fake() {}", []),
        (LIB, "pub fn _stripped() {}", ["0 callers"]),
        ("shared/both.rs", "pub fn in_one_crate() {}", ["0 callers"]),
        ("forge/src/lib.rs", "fn _only_in_a_plugin() {}", ["0 callers"]),
    ],
)
def test_what_any_unit_compiles_is_compiled(client, root, file, line, first):
    found = titles(client, root / file)[line]
    assert found[:1] == first
    assert not [title for title in found if "not compiled" in title]


@pytest.mark.parametrize(
    ("context", "word", "line"),
    [
        ("connect() -> u8", "connect", 'Gated by `cfg(all(feature = "plain", not(feature = "tls")))`'),
        ("connect() -> u16", "connect", 'Not compiled: needs feature tls · Gated by `cfg(feature = "tls")`'),
        ("pub key", "key", 'Not compiled: needs feature tls · Gated by `cfg(feature = "tls")`'),
        ("pub mod tls", "tls", 'Not compiled: needs feature tls · Gated by `cfg(feature = "tls")`'),
        ("now() -> u8 { 2 }", "now", "Gated by `cfg(not(test))` or `cfg(test)`"),
        ("pub port", "port", 'Gated by `cfg(feature = "plain")`'),
        ("fn flush", "flush", 'Gated by `cfg(feature = "plain")`'),
        ("getter!(timeout)", "timeout", 'Gated by `cfg(feature = "plain")` · Made by `getter!`'),
        ("fn $name", "name", "`_retries`: Made by `getter!`"),
        ("derive(Debug)", "Debug", 'Gated by `cfg(feature = "plain")` · Made by `#[derive(Debug)]`'),
        ("forge::Greet", "Greet", "Made by `#[derive(Greet)]`"),
    ],
)
def test_hover_shows_the_gate_and_the_macro(client, root, context, word, line):
    shown = hover(client, root / LIB, context, word)
    assert line in shown
    assert not (line.startswith("Not") and "caller" in "".join(shown))


def test_a_plain_item_has_no_such_line(client, root):
    assert hover(client, root / LIB, "struct Peer", "Peer") is None
    assert not [line for line in hover(client, root / LIB, "fn forgotten", "forgotten") if " by `" in line]


def test_a_question_about_a_stub_says_why_it_has_no_answer(client, root):
    for subject in ({"symbol": "handshake()"}, at(root / "net/src/tls.rs", "handshake")):
        with pytest.raises(ResponseError, match="net::tls::handshake is not compiled: needs feature tls"):
            client.request("mimir/callers", subject)


def test_stubs_are_no_callers_tests_or_dead_code_but_keep_alive_what_they_name(client):
    assert {item["name"] for item in client.request("mimir/callers", {"symbol": "connect"})["items"]} == {
        "main",
        "connects",
    }
    assert [item["name"] for item in client.request("mimir/tests", {"symbol": "connect"})["items"]] == ["connects"]
    dead = {item["path"] for item in client.request("mimir/dead", {})["items"] if item["path"].startswith("net::")}
    assert dead == {"net::unchecked", "net::forgotten", "net::timeout", "net::flush", "net::Peer::port"}


@pytest.mark.usefixtures("client")
def test_the_facts_hold_features_gates_macros_and_crates(root):
    features = {row["name"]: row["enabled"] for row in rows(root, "net", "nodes") if row["kind"] == "feature"}
    assert features == {"default": True, "plain": True, "tls": False, "zip": False, "unused": False}
    assert {edge for edge in edges(root, "net", "GATED_BY") if edge[0].startswith("connect()")} == {
        ("connect().", "`feature=plain`:", False),
        ("connect().", "`feature=tls`:", True),
        ('connect().`cfg=feature = "tls"`:', "`feature=tls`:", False),
    }
    assert edges(root, "net", "EXPANDS") >= {
        ("getter!", "timeout().", False),
        ("`macro=#[derive(Copy)]`:", "impl#[Peer][Copy]", False),
        ("`macro=#[derive(Greet)]`:", "impl#[Peer]greet().", False),
    }
    assert [row["kind"] for row in rows(root, "net", "nodes") if row["name"] == "_stripped"] == ["fn"]
    crates = {row["target"].split()[2] for row in rows(root, "app", "edges") if row["kind"] == "DEPENDS_ON"}
    assert crates == {"db", "forge", "net"}


def test_a_save_of_a_file_that_rustc_does_not_read_is_seen(client, root):
    path = root / "net/src/tls/roots.rs"
    before = path.read_text()
    client.save(path, f"{before}fn added() {{}}\n")
    assert titles(client, path)["fn added() {}"] == ["not compiled: needs feature tls"]
    client.save(path, before)
    assert list(titles(client, path)) == ["pub fn load_packed() {}"]


def test_edits_behind_a_gate_give_the_facts_of_a_clean_index(tmp_path):
    gated, tested = '#[cfg(feature = "x")]\nmod off;\n', "#[cfg(test)]\nmod tests;\n"
    table = '#[cfg_attr(mimir, mimir::table(name = "{}", read))]'
    made = "macro_rules! make {{ () => {{ {} fn made() {{}} }} }}\nmake!();\n"
    steps = [
        {"src/off.rs": "mod inner;\nfn first() {}\n", "src/tests.rs": "#[cfg(any())]\nfn test() { other() }\n"},
        {"src/off/inner.rs": "\ufefffn deep() {}\r\n"},
        {"src/lib.rs": f"{gated}{tested}{made.format(table.format('a'))}"},
        {"src/lib.rs": f"mod off;\n{tested}{made.format(table.format('b'))}"},
        {"src/lib.rs": gated.replace('feature = "x"', "any()"), "src/off/inner.rs": None},
    ]
    first = {"Cargo.toml": manifest("gated", "[features]\nx = []\n"), "src/lib.rs": gated + tested, "src/tests.rs": ""}
    root = write_files(tmp_path / "workspace", first)
    with Indexer(root) as live, Indexer(root, Options(target_dir=str(tmp_path / "clean"))) as clean:
        earlier = facts(live, live.run())
        for step in steps:
            write_files(root, {name: text for name, text in step.items() if text})
            for name in [name for name, text in step.items() if not text]:
                (root / name).unlink()
            shutil.rmtree(tmp_path / "clean", ignore_errors=True)
            report = live.run()
            assert not report.failures, report.log
            assert earlier != (earlier := facts(live, report)) == facts(clean, clean.run())


def test_a_test_module_that_is_never_compiled_keeps_alive_what_it_names(tmp_path):
    library = "fn probed() {}\nfn unused() {}\n#[cfg(test)]\nmod tests;\n"
    texts = {"src/lib.rs": library, "src/tests.rs": "#[test]\nfn probes() { super::probed() }\n"}
    write_files(tmp_path, texts | {"Cargo.toml": manifest("quiet", "[lib]\ntest = false\nbench = false")})
    with Client(tmp_path) as client:
        client.settle()
        assert [item["name"] for item in client.request("mimir/dead")["items"]] == ["unused"]
