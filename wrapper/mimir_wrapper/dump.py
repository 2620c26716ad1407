"""`cargo mimir-dump`: write the facts of a workspace to a folder, or print such a folder."""

import argparse
import signal
import sys
from pathlib import Path

from mimir_wrapper.indexer import Event, Indexer, Options, Progress, SetupError, find_workspaces

ERROR, NO_DUMP, INTERRUPTED = 2, 4, 130
# Payloads hold control characters, some of which readers take for the end of a line.
_ESCAPES = {code: f"\\u{code:04x}" for code in (*range(0x20), 0x85, 0x2028, 0x2029)}
_ESCAPES |= str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})


def main() -> int:
    words = sys.argv[1:]
    arguments = _parser().parse_args(words[1:] if words[:1] == ["mimir-dump"] else words)  # cargo repeats our name
    try:
        return _cat(arguments.cat) if arguments.cat else _dump(arguments)
    except SetupError as error:
        print(f"error: {error}", file=sys.stderr)
        return ERROR
    except KeyboardInterrupt:
        return INTERRUPTED


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cargo mimir-dump",
        description="Check a workspace and write its facts as Arrow files, or print such files.",
        epilog="Exit status: 0 done, 2 an error or a unit that failed, 4 cargo succeeded but nothing was dumped.",
    )
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--out", type=Path, metavar="DIR", help="write the dump to DIR")
    action.add_argument("--cat", type=Path, metavar="DIR", help="print the nodes, edges and spans in DIR as TSV")
    parser.add_argument("--workspace-only", action="store_true", help="dump the members only (required with --out)")
    parser.add_argument("--manifest-path", type=Path, metavar="PATH", help="a Cargo.toml of the workspace")
    parser.add_argument("-F", "--features", action="append", default=[], help="features to enable")
    parser.add_argument("--all-features", action="store_true", help="enable every feature")
    parser.add_argument("--no-default-features", action="store_true", help="leave out the default features")
    parser.add_argument("--target", metavar="TRIPLE", help="check for this target")
    parser.add_argument("--target-dir", type=Path, metavar="DIR", help="build in DIR/mimir")
    parser.add_argument("-q", "--quiet", action="store_true", help="print only errors")
    parser.add_argument("cargo_args", nargs="*", metavar="-- ARG", help="more arguments for `cargo check`")
    return parser


def _dump(arguments: argparse.Namespace) -> int:
    if not arguments.workspace_only:
        raise SetupError("Dependencies cannot be dumped yet; pass --workspace-only to dump the workspace's members.")
    if arguments.out.exists() and not arguments.out.is_dir():
        raise SetupError(f"{arguments.out} is not a folder; give --out a folder, new or existing.")
    options = Options(
        features=tuple(arguments.features),
        all_features=arguments.all_features,
        no_default_features=arguments.no_default_features,
        target=arguments.target,
        target_dir=arguments.target_dir and str(arguments.target_dir.absolute()),
        extra_args=tuple(arguments.cargo_args),
    )
    with Indexer(_workspace(arguments.manifest_path), options, copy_to=arguments.out) as indexer:
        report = indexer.run(None if arguments.quiet else _show)
    for failure in report.failures:
        print(f"error: {failure.unit}: {failure.reason}", file=sys.stderr)
    if not report.units and not report.failures:
        print(
            "error: cargo succeeded, but no unit was dumped; make sure that the arguments select a member and that "
            f"nothing overrides RUSTC_WRAPPER, or delete {indexer.dump.parent} and run this again.",
            file=sys.stderr,
        )
        return NO_DUMP
    if not arguments.quiet:
        print(f"Dumped {len(report.units)} unit(s) to {arguments.out} in {report.seconds:.1f} s", file=sys.stderr)
    return ERROR if report.failures else 0


def _workspace(manifest: Path | None) -> Path:
    if manifest and not manifest.is_file():
        raise SetupError(f"{manifest} is not a file; give --manifest-path the path of a Cargo.toml.")
    roots = find_workspaces(manifest.parent if manifest else Path.cwd())
    if len(roots) > 1:
        raise SetupError(f"Choose one of these workspaces with --manifest-path: {', '.join(map(str, roots))}.")
    return roots[0]


def _show(event: Event) -> None:
    if isinstance(event, Progress):
        print(event.message, file=sys.stderr)


def _cat(dump: Path) -> int:
    """Each table has one header line, which starts with `#`. Each row starts with its table and its unit."""
    from mimir_wrapper.facts.files import BadFactFile, read_batches, stems
    from mimir_wrapper.facts.schema import TABLES

    if not (units := stems(dump)):
        raise SetupError(f"{dump} holds no dump; make one with `cargo mimir-dump --workspace-only --out {dump}`.")
    try:
        tables = {
            name: [(stem, batch) for stem in units for batch in read_batches(dump, stem, name)]
            for name in ("nodes", "edges", "spans")
        }
    except BadFactFile as error:
        raise SetupError(f"{error}; dump the workspace again.") from error
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # for `| head`
    for name, batches in tables.items():
        columns = TABLES[name].names
        _print_row([f"#{name}", "unit", *columns])
        for stem, batch in batches:
            for row in zip(*(batch.column(column).to_pylist() for column in columns), strict=True):
                _print_row([name, stem, *row])
    return 0


def _print_row(values: list[object]) -> None:
    sys.stdout.buffer.write("\t".join(map(_cell, values)).encode() + b"\n")


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list):
        return "\\n".join(map(_cell, value))
    return "" if value is None else str(value).translate(_ESCAPES)
