"""Members, features, settings and the toolchain change under a running Indexer."""

import json
import shutil
import subprocess

import pytest

from mimir_wrapper.facts.files import stems
from mimir_wrapper.indexer import Indexer, Options, UnitReady
from wrapper.driver.crates import ONE, TWO, compiler, functions, indexed, manifest, write

FEATURES = {
    "Cargo.toml": ONE["Cargo.toml"] + '[features]\ndefault = ["a"]\na = []\nb = []\n',
    "src/lib.rs": '#[cfg(feature = "a")] pub fn a() {}\n#[cfg(feature = "b")] pub fn b() {}\npub fn put() {}\n',
}


def test_a_member_comes_and_goes_with_all_its_files(index, root):
    indexer = index(TWO)
    before = indexer.run()
    write(root / "crates/extra", {"Cargo.toml": manifest("extra"), "src/lib.rs": "pub fn more() {}"})
    assert indexed(indexer) == {"store::put", "app::run", "extra::more"}
    shutil.rmtree(root / "crates/extra")
    assert indexer.run().stems == stems(indexer.dump) == before.stems
    assert list(indexer.dump.glob("extra*")) == list(indexer.dump.parent.glob("spool/extra*")) == []


def test_a_target_that_is_gone_disappears_even_while_the_build_is_broken(index, root):
    indexer = index(ONE | {"tests/it.rs": "#[test] fn works() {}"})
    indexer.run()
    (root / "tests/it.rs").unlink()
    write(root, {"src/lib.rs": "fn ("})
    assert functions(indexer.dump, indexer.run().units) == {"store::put"}


def test_a_dependency_joins_the_workspace_and_leaves_it(index, root):
    def workspace(exclude):
        more = f'[dependencies]\nout = {{ path = "out" }}\n[workspace]\nexclude = [{exclude}]\n'
        write(root, {"Cargo.toml": ONE["Cargo.toml"] + more})

    outsider = {"out/Cargo.toml": ONE["Cargo.toml"].replace("store", "out"), "out/src/lib.rs": "pub fn side() {}"}
    indexer = index(ONE | outsider)
    for exclude, expected in (('"out"', set()), ("", {"out::side"}), ('"out"', set()), ("", {"out::side"})):
        workspace(exclude)
        assert indexed(indexer) == {"store::put", *expected}


def test_features_are_applied_and_replace_the_old_unit(index):
    [old] = index(FEATURES).run().stems
    events = []
    assert indexed(index({}, features=("b",), no_default_features=True), events.append) == {"store::b", "store::put"}
    assert [event.replaces for event in events if isinstance(event, UnitReady)] == [(old,)]
    assert indexed(index({}, all_features=True)) == {"store::a", "store::b", "store::put"}
    indexer = index({})
    assert indexed(indexer) == {"store::a", "store::put"}
    assert stems(indexer.dump) == [old]


def test_triple_arguments_environment_and_target_directory(index, root, tmp_path):
    host = index(ONE).toolchain().host
    indexer = index(
        FEATURES | {"src/lib.rs": FEATURES["src/lib.rs"] + "#[cfg(mine)] pub fn flagged() {}"},
        target=host,
        extra_args=("--features", "b", "--all-targets"),
        env={"RUSTFLAGS": "--cfg mine"},
        target_dir=str(tmp_path / "elsewhere"),
    )
    assert indexed(indexer) == {"store::a", "store::b", "store::put", "store::flagged"}
    assert indexer.dump.is_relative_to(tmp_path.resolve() / "elsewhere/mimir")
    assert (indexer.dump.parent / host).is_dir()
    assert not (root / "target").exists()


def test_two_checkouts_can_share_a_configured_target_directory(tmp_path):
    write(tmp_path, {".cargo/config.toml": '[build]\ntarget-dir = "shared"'})
    one, two = write(tmp_path / "one", ONE), write(tmp_path / "two", ONE | {"src/lib.rs": "pub fn other() {}"})
    with Indexer(one) as first, Indexer(two) as second:
        assert [indexed(each) for each in (first, second, first)] == [{"store::put"}, {"store::other"}, {"store::put"}]
        assert first.dump.is_relative_to(tmp_path.resolve() / "shared")


def test_another_compiler_dumps_everything_again(index, tmp_path):
    indexer = index(ONE, env={"RUSTC": compiler(tmp_path / "rustc", 'exec "$real" "$@"')})
    indexer.run()
    compiler(tmp_path / "rustc", '[ "$1" = -vV ] && "$real" -vV && echo "vendor: other" || exec "$real" "$@"')
    report = indexer.run()
    assert len(report.compiled) == 1
    assert functions(indexer.dump, report.units) == {"store::put"}
    assert indexer.toolchain().description.endswith("vendor: other")


@pytest.mark.skipif(not shutil.which("rustup"), reason="rustup reads toolchain files")
def test_a_toolchain_file_is_followed(root, tmp_path, monkeypatch):
    sysroot = subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip()
    proxies = tmp_path / "proxies"
    for folder in (proxies, tmp_path / "custom/lib"):
        folder.mkdir(parents=True)
    compiler(tmp_path / "custom/bin/rustc", f'real="{sysroot}/bin/rustc"; "$real" "$@"; [ "$1" != -vV ] || echo custom')
    for name in ("cargo", "rustc"):
        (proxies / name).symlink_to(shutil.which("rustup"))
    (tmp_path / "custom/bin/cargo").symlink_to(f"{sysroot}/bin/cargo")
    monkeypatch.delenv("RUSTUP_TOOLCHAIN", raising=False)
    monkeypatch.setenv("PATH", str(proxies), prepend=":")
    with Indexer(write(root, ONE), Options()) as indexer:
        indexer.run()
        write(root, {"rust-toolchain.toml": f"[toolchain]\npath = '{tmp_path / 'custom'}'"})
        assert len(indexer.run().compiled) == 1
        assert indexer.toolchain().description.endswith("custom")


def test_sources_and_their_inputs_are_watched_but_no_target_directory(index, root):
    script = 'fn main() { println!("cargo::rerun-if-changed=../../protos"); }'
    files = {
        "crates/store/src/lib.rs": 'pub fn put() {}\npub const TEXT: &str = include_str!("../text.txt");',
        "crates/store/text.txt": "",
        "crates/store/build.rs": script,
        "crates/app/target/stale.rs": "",
        "protos/a.proto": "",
        "docs/page.md": "",
    }
    indexer = index(TWO | files)
    indexer.run()
    watched = indexer.watched()
    assert watched.trees == (root / "crates/app/src", root / "crates/store", root / "protos")
    assert watched.folders == (root, root / "crates", root / "crates/app")
    for name in (
        "Cargo.toml",
        "crates/store/text.txt",
        "crates/store/src/new.rs",
        "protos/b.proto",
        ".cargo/config.toml",
    ):
        assert watched.matters(root / name)
    for name in ("target/x.rs", "crates/app/target/stale.rs", "README.md", "crates/store/src/.#lib.rs"):
        assert not watched.matters(root / name)
    assert watched.matters(root / "crates/new", is_directory=True)
    assert not watched.matters(root / "target", is_directory=True)


def test_the_records_of_another_version_of_the_shim_are_not_read(index):
    indexer = index(TWO | {"Cargo.toml": '[workspace]\nmembers = ["crates/app"]\nexclude = ["crates/store"]\n'})
    assert indexed(indexer) == {"app::run"}
    home = indexer.dump.parent
    (record,) = home.glob("spool/store-*/invocation.json")
    record.write_text('{"argv": []}')
    stamp = json.loads((home / "stamp.json").read_text())
    (home / "stamp.json").write_text(json.dumps(stamp | {"shim": "older", "extractor": "older"}))
    assert indexed(index({})) == {"app::run"}
