"""The arguments that subcommands share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from mimir_wrapper.indexer import Options


def add_workspace(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    group = parser.add_argument_group("workspace")
    group.add_argument("-C", "--workspace", type=Path, metavar="DIR", help="a folder of the workspace (default: .)")
    stored = group.add_mutually_exclusive_group()
    stored.add_argument("--at", metavar="REV", help="answer for a commit, in place of the working tree")
    stored.add_argument("--from-package", type=Path, metavar="FILE", help="answer from a graph package, without cargo")
    group.add_argument("--cached", action="store_true", help="use the last index as it is, without running cargo")
    group.add_argument("-F", "--features", action="append", default=[], help="features to turn on")
    group.add_argument("--all-features", action="store_true", help="turn on all features")
    group.add_argument("--no-default-features", action="store_true", help="turn off the default features")
    group.add_argument("--deps", action="store_true", help="index the dependencies too, and follow calls through them")
    group.add_argument("--all-deps", action="store_true", help="as --deps, with what the workspace cannot reach too")
    group.add_argument("--target", metavar="TRIPLE", help="the target to check for")
    group.add_argument("--target-dir", metavar="DIR", type=Path, help="a target directory in place of cargo's")
    group.add_argument("--cargo-arg", action="append", default=[], metavar="ARG", help="one more argument for cargo")


def add_limit(parser: ArgumentParser, limit: int = 10_000) -> None:
    parser.add_argument("--limit", type=count, default=limit, metavar="N", help=f"the most items (default: {limit})")


def count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text} is not a whole number")
    return int(text)


def cargo_options(args: Namespace) -> Options:
    return Options(
        features=tuple(feature for given in args.features for feature in given.replace(",", " ").split()),
        all_features=args.all_features,
        no_default_features=args.no_default_features,
        target=args.target,
        deps=args.deps or args.all_deps,
        all_deps=args.all_deps,
        extra_args=tuple(args.cargo_arg),
        target_dir=args.target_dir and str(args.target_dir.absolute()),
    )
