"""The RUSTC_WRAPPER of a traced build. Like the recorder, it imports only the standard library.

A member is instrumented, and so is any crate that depends on one, since it can hold instances of the member's generic
functions. These go straight to rustc, so that no cache can answer for them. Other crates only get frame pointers.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import TypedDict

from mimir_wrapper.binary.recorder import READABLE, arguments, output_stem, pass_on, record
from mimir_wrapper.shim import checksum, values

SETTINGS = "MIMIR_TRACE"  # the path of a file that holds `Settings`
UNCAPTURED = ".uncaptured"  # beside a unit's outputs: why its edited copy did not compile
_INSTRUMENTED = ".instrumented"
_FRAME_POINTERS = "-Cforce-frame-pointers=yes"
_FLAGS = [
    *READABLE,
    _FRAME_POINTERS,
    "-Zinstrument-mcount",
    "-Copt-level=0",
    "-Cno-prepopulate-passes",  # or #[inline(always)] functions would be gone before they are instrumented
    "-Cpasses=name-anon-globals",
    "-Cdebuginfo=line-tables-only",
    "-Csplit-debuginfo=off",
    "-Ccollapse-macro-debuginfo=yes",  # places a macro's calls at its invocation, as the facts do
]


class Settings(TypedDict):
    folder: str  # the target directory
    members: list[str]  # their folders
    edited: list[str]  # those that are compiled from the mirror
    without_std: list[str]  # the root files of the programs that cannot link the runtime
    mirror: str
    counts: str  # the parts of the runtime
    idle: str
    values: str


def variable_of(package_folder: str) -> str:
    """Its value changes when the package must be compiled again for a reason that cargo cannot see."""
    return f"{SETTINGS}_{checksum('', package_folder)}"


def main() -> None:
    argv, settings = arguments(), json.loads(Path(os.environ[SETTINGS]).read_text())
    stem, package = output_stem(argv), os.environ.get("CARGO_MANIFEST_DIR", "")
    if not stem or not Path(stem).is_relative_to(settings["folder"]):  # a test can run a cargo of its own
        pass_on([])
    record(argv, stem)
    externs = (Path(value.partition("=")[2]) for value in values(argv, "--extern") if "=" in value)
    below = (path.with_name(path.stem.removeprefix("lib") + _INSTRUMENTED) for path in externs)
    if package not in settings["members"] and not any(map(Path.exists, below)):
        pass_on([*READABLE, _FRAME_POINTERS])
    Path(stem + _INSTRUMENTED).touch()
    Path(stem + UNCAPTURED).unlink(missing_ok=True)
    command = [*sys.argv[1:], *_flags(argv, settings)]
    if not (package in settings["edited"] and _compile_mirror(command, stem, settings)) and (
        status := _rustc(command).returncode
    ):
        sys.exit(status)
    variable = variable_of(package if package in settings["members"] else "")
    with Path(f"{stem}.d").open("a") as dep_info:
        dep_info.write(f"\n# env-dep:{variable}={os.environ[variable]}\n")


def _flags(argv: list[str], settings: Settings) -> list[str]:
    root_file = next(word for word in argv if word.endswith(".rs") and not word.startswith("-"))
    is_idle = os.path.realpath(root_file) in settings["without_std"] and "--test" not in argv
    flags = [*_FLAGS, f"-Zpre-link-arg={settings['idle' if is_idle else 'counts']}", "-Clink-arg=-Wl,--build-id=sha1"]
    options = dict(value.partition("=")[::2] for value in values(argv, "-C"))
    if options.get("opt-level", "0") != "0" and "debug-assertions" not in options:
        flags.append("-Cdebug-assertions=off")  # its default follows the level
    return flags


def _compile_mirror(command: list[str], stem: str, settings: Settings) -> bool:
    """Paths stay relative to the working directory, so that `file!()` and cargo's list of inputs are as ever."""
    # Every crate that depends on this one looks for its dependencies here, and so does rustdoc.
    library = Path(stem).with_name(Path(settings["values"]).name)
    if not library.exists():
        Path(shutil.copy(settings["values"], f"{stem}.tmp")).replace(library)
    moved = [settings["mirror"] + word if word.startswith("/") and word.endswith(".rs") else word for word in command]
    flags = [f"--extern=mimir_trace={library}", *([] if "--cap-lints" in command else ["--cap-lints=allow"])]
    done = _rustc([*moved, *flags], cwd=f"{settings['mirror']}{Path.cwd()}", stderr=subprocess.PIPE)
    if done.returncode:
        Path(stem + UNCAPTURED).write_bytes(done.stderr)
    else:
        sys.stderr.buffer.write(done.stderr)
    return not done.returncode


def _rustc(command: list[str], cwd: str | None = None, stderr: int | None = None) -> subprocess.CompletedProcess[bytes]:
    env = {**os.environ, "RUSTC_BOOTSTRAP": "1", "RUSTC_ICE": "0"}
    return subprocess.run(command, cwd=cwd, env=env, stderr=stderr, close_fds=False, check=False)
