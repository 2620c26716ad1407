"""What the shim leaves on disk for extraction.

    <spool>/<crate>-<hash>/            one folder per unit, named as cargo names its artifacts
        invocation.json                the last compile's Invocation, for dependencies too
        dumps/<started_ns>/*.mir       dumped units: the bodies that one compile built
        dumps/<started_ns>/done.json   its Outcome, written when rustc has ended
        cache/                         extraction's own

rustc dumps only the bodies that changed since its last successful incremental compile, so extraction must see every
dump folder, in order. It deletes those that it has taken in.
"""

import os
from pathlib import Path

import msgspec

# Added, with `-Zdump-mir-dir=<dump folder>` and RUSTC_BOOTSTRAP=1, to the compile of each dumped unit.
DUMP_FLAGS = (
    "-Zdump-mir=built",
    "-Zdump-mir-exclude-pass-number",
    "-Zmir-include-spans=on",
    "-Ztrim-diagnostic-paths=no",
    "-Zspan-free-formats",
)

MIRROR = "MIMIR_MIRROR"  # in cargo's environment: the folder below which an old commit has its workspace's own path


class Invocation(msgspec.Struct, frozen=True):
    argv: list[str]  # rustc and its arguments as cargo gave them, with `@file` arguments expanded
    env: dict[str, str]  # what cargo added to its own environment: CARGO_PKG_NAME, OUT_DIR, ...
    cwd: str
    dumped: bool
    in_workspace: bool
    on_demand: bool = False  # a dependency of which only the bodies that the workspace reaches are read


class Outcome(msgspec.Struct, frozen=True):
    status: int  # rustc's exit status; a folder with no Outcome, or a negative status, is from a killed compile
    complete: bool = False  # rustc began with no incremental state, so the folder has every body that it built


class Job(msgspec.Struct, frozen=True):
    """One dumped unit to bring up to date. The declarations of the dumped units that it depends on must be so."""

    spool: str
    unit: str  # the name of its folder in the spool
    out: str  # the dump: where fact files go
    root: str  # the workspace root
    kind: str  # lib, proc-macro, bin, test, example, bench or build-script
    target: str  # cargo's name for the target
    env: dict[str, str]  # cargo's own environment
    blocks: bool = True  # write a row for each MIR block
    tested: bool = True  # its target is sure to be compiled with `cfg(test)` too
    extractor: str = ""  # a hash of the code that decides what facts say
    compiler: str = ""  # all of `rustc -vV`
    units: list[str] = []  # in place of `unit`: all of a run, for reading what they reach in dependencies


def read_invocation(spool: Path, unit: str) -> Invocation:
    return msgspec.json.decode((spool / unit / "invocation.json").read_bytes(), type=Invocation)


def normalized(path: Path) -> Path:
    """A path that rustc names, without `..`. Links stay, unless a `..` leads out of one."""
    if ".." not in path.parts:
        return path
    kept = Path()
    for part in path.parts:
        if part != "..":
            kept /= part
        else:
            kept = (Path(os.path.realpath(kept)) if kept.is_symlink() else kept).parent
    return kept
