"""What `cargo mimir-dump` is asked for, by its arguments and the MIMIR_* variables."""

import argparse
import os
from enum import StrEnum
from pathlib import Path

from mimir_wrapper.indexer import Options, SetupError


class Mir(StrEnum):
    """Which functions get which rows."""

    DEFAULT = ""  # blocks for the workspace, and fingerprints for dependencies
    FULL = "full"
    FINGERPRINT = "fingerprint"
    OFF = "off"


def parse(words: list[str]) -> argparse.Namespace:
    """An argument wins over its variable."""
    arguments = _parser().parse_args(words)
    if arguments.cat:
        return arguments
    if not arguments.out:
        raise SetupError("Name a folder with --out DIR or MIMIR_OUT, or print one with --cat DIR.")
    if arguments.out.exists() and not arguments.out.is_dir():
        raise SetupError(f"{arguments.out} is not a folder; give --out a folder, new or existing.")
    if not arguments.mir_blocks.isdecimal():
        raise SetupError(f"--mir-blocks and MIMIR_MIR_BLOCKS take a whole number, not `{arguments.mir_blocks}`.")
    arguments.mir_blocks = int(arguments.mir_blocks)
    arguments.workspace_only |= _choice("MIMIR_DUMP", "workspace", "all") == "workspace"
    arguments.mir = Mir(_choice("MIMIR_MIR", *filter(None, Mir)))
    arguments.incremental = _choice("MIMIR_INCREMENTAL", "0", "1") == "1"
    arguments.sha = _variable("MIMIR_SHA")
    arguments.crate_versions = Path(_variable("MIMIR_CRATE_VERSIONS") or arguments.out / "crate-versions.json")
    return arguments


def options_of(arguments: argparse.Namespace) -> Options:
    return Options(
        features=tuple(arguments.features),
        all_features=arguments.all_features,
        no_default_features=arguments.no_default_features,
        target=arguments.target,
        target_dir=arguments.target_dir and str(arguments.target_dir.absolute()),
        extra_args=tuple(arguments.cargo_args),
        deps=not arguments.workspace_only,
        all_deps=not arguments.workspace_only,
        deps_blocks=arguments.mir == Mir.FULL,
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cargo mimir-dump",
        description="Check a workspace and write its facts as Arrow files, or print such files.",
        epilog="Exit status: 0 done, 2 an error or a unit that failed, 4 cargo succeeded but nothing was dumped.",
    )
    out, repo, blocks = map(_variable, ("MIMIR_OUT", "MIMIR_REPO", "MIMIR_MIR_BLOCKS"))
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--out", type=Path, metavar="DIR", default=out or None, help="write the dump to DIR")
    action.add_argument("--cat", type=Path, metavar="DIR", help="print the tables in DIR as TSV")
    parser.add_argument("--workspace-only", action="store_true", help="dump the members, and no dependencies")
    parser.add_argument("--build", action="store_true", help="link the workspace too, and dump its symbols")
    parser.add_argument("--release", action="store_true", help="as --build, with the release profile")
    parser.add_argument("--repo", metavar="NAME", default=repo, help="the name to stamp (default: the folder's)")
    parser.add_argument("--mir-blocks", metavar="N", default=blocks or "0", help="keep N blocks of a body (0: all)")
    parser.add_argument("--manifest-path", type=Path, metavar="PATH", help="a Cargo.toml of the workspace")
    parser.add_argument("-F", "--features", action="append", default=[], help="features to enable")
    parser.add_argument("--all-features", action="store_true", help="enable every feature")
    parser.add_argument("--no-default-features", action="store_true", help="leave out the default features")
    parser.add_argument("--target", metavar="TRIPLE", help="check for this target")
    parser.add_argument("--target-dir", type=Path, metavar="DIR", help="build in DIR/mimir")
    parser.add_argument("-q", "--quiet", action="store_true", help="print only errors")
    parser.add_argument("cargo_args", nargs="*", metavar="-- ARG", help="more arguments for `cargo check`")
    return parser


def _variable(name: str) -> str:
    return os.environ.get(name, "")


def _choice(name: str, *values: str) -> str:
    if (value := _variable(name)) and value not in values:
        raise SetupError(f"{name} is `{value}`; unset it, or make it {' or '.join(values)}.")
    return value
