"""The shim beside the user's own build: their flags, wrappers, probes and target directory."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from mimir_wrapper.spool import read_invocation
from wrapper.driver.crates import ONE, Latch, functions, indexed, manifest, program

OUTSIDER = {
    "Cargo.toml": ONE["Cargo.toml"] + '[dependencies]\nout = { path = "out" }\n[workspace]\nexclude = ["out"]\n',
    "src/lib.rs": "pub fn put() { out::side() }\n",
    "out/Cargo.toml": manifest("out"),
    "out/src/lib.rs": "pub fn side() {}\n",
}

PROBE = """
use std::{env, fs, process::Command};
fn main() {
    let out = env::var("OUT_DIR").unwrap();
    let accepts = |source: &str| {
        fs::write(format!("{out}/probe.rs"), source).unwrap();
        Command::new(env::var("RUSTC_WRAPPER").unwrap())
            .args([&env::var("RUSTC").unwrap(), "--crate-name", "store", "--crate-type=lib", "--emit=metadata"])
            .args(["--out-dir", &out, &format!("{out}/probe.rs")])
            .output().unwrap().status.success()
    };
    assert!(accepts(""));
    let nightly = accepts("#![feature(rustc_attrs)]") || env::var("RUSTC_BOOTSTRAP").is_ok();
    fs::write(format!("{out}/made.rs"), if nightly { "pub fn nightly() {}" } else { "pub fn stable() {}" }).unwrap();
}
"""


@pytest.fixture
def root(tmp_path):
    """Odder than the other tests' folder. Those list members by pattern, which cargo cannot do below brackets."""
    return tmp_path.resolve() / "mý 'crates' [1] $HOME"


def test_every_kind_of_unit_is_dumped_and_dependencies_are_recorded(index):
    dependencies = '[dependencies]\nout = { path = "out" }\nderive = { path = "derive" }\n'
    indexer = index(
        OUTSIDER
        | {
            "Cargo.toml": manifest("store", dependencies + '[workspace]\nexclude = ["out"]'),
            "build.rs": 'fn main() { println!("cargo::rustc-env=odd-name=kept"); }',
            "src/lib.rs": 'pub fn put() -> &\'static str { out::side(); env!("odd-name") }\n',
            "src/bin/my-tool.rs": "fn main() {}",
            "tests/it.rs": '#[test] fn finds() { let _ = env!("CARGO_BIN_EXE_my-tool"); }',
            "examples/shown.rs": "fn main() {}",
            "benches/timed.rs": "#[test] fn quick() {}",
            "derive/Cargo.toml": manifest("derive", "[lib]\nproc-macro = true\ntest = false\nbench = false"),
            "derive/src/lib.rs": "use proc_macro::TokenStream as T;\n#[proc_macro] pub fn same(t: T) -> T { t }",
        }
    )
    report = indexer.run()
    assert report.failures == (), report.log
    assert {(stats.kind, stats.target, stats.harness) for stats in report.units} == {
        ("lib", "store", False),
        ("lib", "store", True),
        ("bin", "my-tool", False),
        ("bin", "my-tool", True),
        ("test", "it", True),
        ("example", "shown", False),
        ("bench", "timed", True),
        ("proc-macro", "derive", False),
        ("build-script", "build-script-build", False),
    }
    spool = indexer.dump.parent / "spool"
    [outsider] = spool.glob("out-*")
    invocation = read_invocation(spool, outsider.name)
    assert (invocation.dumped, invocation.env["CARGO_PKG_NAME"]) == (False, "out")
    assert not {"HOME", "CARGO_MAKEFLAGS", "RUSTC_BOOTSTRAP"} & set(invocation.env)
    assert list(spool.rglob("*.mir")) == []
    assert indexer.run().compiled == ()


@pytest.fixture
def shim(index):
    indexer = index(ONE)
    indexer.run()
    return indexer.dump.parent / "shim"


def test_queries_statuses_and_descriptors_pass_through(shim, root):
    assert subprocess.check_output([shim, "rustc", "-vV"]) == subprocess.check_output(["rustc", "-vV"])
    as_unit = ["--crate-name", "store", "--out-dir", shim.parent / "debug/deps", "-C", f"extra-filename=-{'0' * 16}"]
    env = os.environ | {"CARGO_CRATE_NAME": "store", "CARGO_MANIFEST_DIR": str(root)}
    for arguments, bootstrap in (([], b"None"), (as_unit, b"1")):
        reader, writer = os.pipe()  # as a jobserver's
        code = f"import os; os.write({writer}, str(os.getenv('RUSTC_BOOTSTRAP')).encode()); os._exit(37)"
        assert subprocess.call([shim, sys.executable, "-c", code, *arguments], env=env, pass_fds=[writer]) == 37
        os.close(writer)
        with os.fdopen(reader, "rb") as stream:
            assert stream.read() == bootstrap
        assert subprocess.call([shim, "sh", "-c", "kill $$", *arguments], env=env) == -15


def test_python_can_be_in_a_folder_with_spaces(index, tmp_path, monkeypatch):
    python = tmp_path / "ý [x] 'q'/python"
    python.parent.mkdir()
    shutil.copy(os.path.realpath(sys.executable), python)
    (python.parent / "lib").symlink_to(f"{sys.base_prefix}/lib")
    (python.parent.parent / "lib").symlink_to(f"{sys.base_prefix}/lib")
    for module in ("home", "cargo"):
        monkeypatch.setattr(f"mimir_wrapper.driver.{module}.interpreter", lambda: str(python))
    assert indexed(index(ONE)) == {"store::put"}


def test_arguments_in_a_file_are_expanded(index):
    indexer = index(ONE, env={"RUSTFLAGS": "@flags"})
    (indexer.root / "flags").write_text("--cfg\nfrom_file\n")
    [stats] = indexer.run().units
    assert "from_file" in read_invocation(indexer.dump.parent / "spool", stats.unit).argv


@pytest.mark.skipif(b"nightly" in subprocess.check_output(["rustc", "-V"]), reason="the probe would be right")
def test_a_probe_for_nightly_finds_stable(index):
    found = indexed(index(ONE | {"build.rs": PROBE, "src/lib.rs": 'include!(concat!(env!("OUT_DIR"), "/made.rs"));'}))
    assert "store::stable" in found and "store::nightly" not in found


def test_a_crate_that_reads_rustc_bootstrap_stays_fresh(index):
    indexer = index(ONE | {"src/lib.rs": 'pub fn put() -> bool { option_env!("RUSTC_BOOTSTRAP").is_some() }'})
    assert len(indexer.run().compiled) == 1
    assert indexer.run().compiled == ()


def test_the_users_flags_apply_but_denied_lints_fail_nothing(index):
    config = '[build]\nrustflags = ["--cfg", "mine", "-Dwarnings"]\nincremental = false\n[env]\nSET = "1"'
    source = '#![deny(warnings)]\n#[cfg(mine)] fn unused() { let x = env!("SET"); }'
    assert indexed(index(ONE | {".cargo/config.toml": config, "src/lib.rs": source})) == {"store::unused"}


def test_a_compiler_cache_sees_dependencies_but_no_dumped_unit(index, tmp_path):
    log = tmp_path / "log"
    cache = program(tmp_path / "sccache", f'echo "$CARGO_CRATE_NAME$RUSTC_BOOTSTRAP" >> "{log}"\nexec "$@"')
    config = f"[build]\nrustc-wrapper = '{cache}'\nrustc-workspace-wrapper = '{cache}'"
    assert indexed(index(OUTSIDER | {".cargo/config.toml": config})) == {"store::put"}
    assert log.read_text().split() == ["out"]


def test_the_users_build_neither_waits_nor_rebuilds(index, root, tmp_path):
    latch = Latch(tmp_path)
    script = latch.script.replace("fn main() {", 'fn main() { if std::env::var("HANG").is_err() { return }')
    indexer = index(ONE | {"build.rs": script}, env={"HANG": "1", "CARGO_BUILD_BUILD_DIR": str(root / "target")})

    def build():
        return subprocess.run(["cargo", "build"], cwd=root, check=True, capture_output=True, text=True).stderr

    assert "Compiling" in build()
    with ThreadPoolExecutor() as pool:
        run = pool.submit(indexer.run)
        latch.reached()
        try:
            assert "Compiling" not in build()
        finally:
            latch.open()
        assert "store::put" in functions(indexer.dump, run.result().units)
    assert "Compiling" not in build()
