"""`mimir trace` and `mimir traces` on small programs."""

import shutil
import subprocess
from pathlib import Path

import pyarrow as pa
import pytest

from bench.trace.agreement import compare
from harness.command_line import answer, mimir
from harness.workspaces import manifest, write_files

MAIN = """
    fn add(n: u8) -> u8 { n + 1 }
    fn main() {
        let ending = std::env::args().nth(1).unwrap_or_default();
        println!("{} {ending}", (0..3).map(|n| add(n)).sum::<u8>());
        if ending == "kill" {
            std::process::Command::new("sh").args(["-c", "kill -KILL $PPID"]).status().unwrap();
        }
    }
"""
BARE = """
    #![no_std]
    #![no_main]
    #[link(name = "c")]
    extern "C" {}
    #[no_mangle]
    extern "C" fn main() -> i32 { 0 }
    #[panic_handler]
    fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    files = {"Cargo.toml": manifest("small", '[profile.dev]\npanic = "abort"\n'), "src/main.rs": MAIN}
    return write_files(tmp_path_factory.mktemp("small"), files)


def test_output_and_status_are_passed_on_and_a_new_capture_rebuilds(root):
    done = mimir(root, "trace", "--", "run", "--", "kill")
    assert (done.stdout, done.returncode) == ("6 kill\n", 137)
    assert mimir(root, "trace", "--append", "--capture=add", "--capture-calls=2", "--", "run").returncode == 0
    (item,) = answer(root, "ran", "add", "--cached")["items"]
    assert (item["ran"], item["samples"]) == (6, [[{"name": "n", "value": "0"}], [{"name": "n", "value": "1"}]])


def test_counts_agree_with_callgrind(root):
    found = compare(root, ["run"])
    assert (found.pairs, found.calls, found.differences) == (1, 3, [])


def test_a_trace_of_format_1_is_read_exported_and_removed(root):
    folder = root / "target/mimir-traces"
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(Path(__file__).parent / "format-1.arrow", folder / "old.arrow")
    (item,) = answer(root, "ran", "add", "--trace=old")["items"]
    assert (item["ran"], item["samples"][0]) == (6, [{"name": "n", "value": "0"}])
    assert mimir(root, "traces", "--export=old").returncode == 0
    viewed = subprocess.check_output(["callgrind_annotate", "--tree=caller", "callgrind.out.old"], cwd=root, text=True)
    assert "src/main.rs:small::main (6x)" in viewed
    assert mimir(root, "traces", "--remove=old").returncode == 0
    assert not (folder / "old.arrow").exists()


def test_a_damaged_or_later_trace_is_listed_with_its_fault(root):
    folder = root / "target/mimir-traces"
    write_files(folder, {"cut.arrow": "ARROW1"})
    pa.ipc.new_file(str(folder / "later.arrow"), pa.schema([], {"mimir.trace.format": "2"})).close()
    errors = {item["name"]: item.get("error") for item in answer(root, "traces")["items"]}
    assert "mimir traces --remove cut" in errors["cut"]
    assert "update Mímir" in errors["later"]


@pytest.mark.parametrize(
    ("arguments", "sentence"),
    [
        (["--", "build"], "Say what to trace"),
        (["--", "run", "--target", "wasm32-wasip1"], "Code for wasm32-wasip1 cannot be traced"),
        (["--name=../up", "--", "run"], "A trace's name"),
        (["--capture=small::gone::*", "--", "run"], "matches no function"),
    ],
)
def test_a_mistake_gets_one_sentence(root, arguments, sentence):
    done = mimir(root, "trace", *arguments)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert sentence in done.stderr


def test_a_program_without_std_gets_one_sentence(root):
    write_files(root, {"src/main.rs": BARE})
    done = mimir(root, "trace", "--", "run")
    assert (done.returncode, done.stderr) == (2, "mimir: small is `no_std`, so it cannot be traced.\n")
