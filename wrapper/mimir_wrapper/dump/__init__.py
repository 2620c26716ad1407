"""`cargo mimir-dump`: write the facts of a workspace to a folder, or print such a folder.

In come arguments and `MIMIR_*` variables, which `request.py` reads; out goes a copy of the index. Read `main` first.
"""

import sys
from argparse import Namespace
from pathlib import Path

from mimir_wrapper.dump import request
from mimir_wrapper.facts.build import BUILD_FILE
from mimir_wrapper.indexer import Event, Indexer, Progress, Report, SetupError, find_workspaces, use_utf8

ERROR, NO_DUMP, INTERRUPTED = 2, 4, 130


def main() -> int:
    use_utf8()
    words = sys.argv[1:]
    try:
        arguments = request.parse(words[1:] if words[:1] == ["mimir-dump"] else words)  # cargo repeats our name
        if not arguments.cat:
            return _dump(arguments)
        from mimir_wrapper.dump.cat import cat

        cat(arguments.cat)
    except SetupError as error:
        print(f"error: {error}", file=sys.stderr)
        return ERROR
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0


def _dump(arguments: Namespace) -> int:
    from mimir_wrapper.dump.export import export

    def copy(report: Report) -> None:
        if (arguments.out / BUILD_FILE).exists():
            from mimir_wrapper.binary import building  # its readers of object files take longer to load than all else

            building.remove_build(arguments.out)
        export(indexer.root, indexer.dump, report, arguments)

    show = None if arguments.quiet else _show
    with Indexer(_workspace(arguments.manifest_path), request.options_of(arguments)) as indexer:
        report = indexer.run(show, while_locked=copy)
        errors = [f"{failure.unit}: {failure.reason}" for failure in report.failures]
        if report.units and (arguments.build or arguments.release):
            from mimir_wrapper.binary import building

            made = building.build(indexer, report, show, release=arguments.release)
            building.copy_build(indexer.dump, made, arguments.out)
            errors += made.failures
    for error in errors:
        print(f"error: {error}", file=sys.stderr)
    if not report.units and not errors and not arguments.incremental:
        print(
            "error: cargo succeeded, but no unit was dumped; make sure that the arguments select a member and that "
            f"nothing overrides RUSTC_WRAPPER, or delete {indexer.dump.parent} and run this again.",
            file=sys.stderr,
        )
        return NO_DUMP
    if not arguments.quiet:
        count = sum(stats.unit in report.compiled or not arguments.incremental for stats in report.units)
        print(f"Dumped {count} unit(s) to {arguments.out} in {report.seconds:.1f} s", file=sys.stderr)
    return ERROR if errors else 0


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
