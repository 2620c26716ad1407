import shlex
import sys
from argparse import REMAINDER, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from mimir_graph.errors import BadQuestion
from mimir_graph.trace.folder import TraceFile, path_for
from mimir_server.cli import options
from mimir_server.cli.workspace import indexer_for, refuse_stored, tree_view
from mimir_server.errors import Refusal
from mimir_server.terminal.output import note, print_json
from mimir_server.wording import counted
from mimir_wrapper.facts.run import DEFAULT_BYTES, DEFAULT_CALLS, MOST_BYTES, MOST_CALLS, Capture, Run
from mimir_wrapper.indexer import Indexer, Progress, Report

if TYPE_CHECKING:
    from mimir_graph.snapshot import Snapshot
    from mimir_graph.trace.stored import Header, Row
    from mimir_server.requests.support.view import View
    from mimir_wrapper.trace.tracing import Tracer

HELP = "run tests or a program, and record which functions call which, how often, and with what"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--name", help="what to call the trace (default: test or run)")
    parser.add_argument("--append", action="store_true", help="add to the trace of that name, in place of replacing it")
    group = parser.add_argument_group("arguments")
    about = "record the arguments of these functions"
    group.add_argument("--capture", action="append", default=[], metavar="PATTERN", help=about)
    about = "of the first N calls of each (default: %(default)s)"
    group.add_argument("--capture-calls", type=_up_to(MOST_CALLS), default=DEFAULT_CALLS, metavar="N", help=about)
    about = "up to N bytes of each argument (default: %(default)s)"
    group.add_argument("--capture-bytes", type=_up_to(MOST_BYTES), default=DEFAULT_BYTES, metavar="N", help=about)
    group.add_argument("--capture-debug", action="store_true", help="through Debug, which runs the program's code")
    options.add_workspace(parser)
    parser.add_argument("words", nargs=REMAINDER, metavar="-- test|run ARGS", help="the cargo command")


def run(args: Namespace) -> int:
    refuse_stored(args)
    if args.cached:
        raise Refusal("Tracing runs cargo; leave out --cached.")
    with indexer_for(args) as indexer:
        try:
            return _trace(args, indexer, args.words[1:] if args.words[:1] == ["--"] else args.words)
        except BadQuestion as error:
            raise Refusal(str(error)) from error


def _trace(args: Namespace, indexer: Indexer, words: list[str]) -> int:
    from mimir_graph.trace import recording, stored
    from mimir_wrapper.trace.tracing import Tracer

    cwd = (args.workspace or Path()).resolve()
    tracer = Tracer(indexer, words, cwd if cwd.is_dir() and cwd.is_relative_to(indexer.root) else indexer.root)
    path = path_for(indexer.traces, words[0] if args.name is None else args.name)
    report, view = tree_view(indexer, args)
    earlier, rows = _earlier(path, view.snapshot) if args.append and path.exists() else (None, [])
    made = _run(args, tracer, report, view)
    if isinstance(made, int):
        return made
    rows = rows or recording.empty_rows(view.snapshot)
    recording.add_run(rows, view.snapshot, made)
    header = stored.Header(
        commands=(*(earlier.commands if earlier else ()), shlex.join(words)),
        status=(earlier and earlier.status) or made.status,
        recorded=datetime.now(UTC).isoformat(timespec="seconds"),
        gaps=tuple(dict.fromkeys((*(earlier.gaps if earlier else ()), *made.gaps))),
    )
    try:
        stored.write_trace(path, header, rows)
    except OSError as error:
        raise Refusal(f"The trace cannot be written to {path}: {error.strerror or error}.") from error
    calls = sum(row.calls for row in rows)
    functions = sum(bool(row.calls) for number, row in enumerate(rows) if row.owner == number)
    if args.json:
        print_json({"name": path.stem, "path": str(path), "calls": calls, "functions": functions, "gaps": header.gaps})
    else:
        said = f"{calls:,} call{'s' * (calls != 1)} in {counted(functions, 'function')}"
        print(f"The trace {path.stem} has {said}; `mimir ran` lists them.", file=sys.stderr)
    return made.status


def _earlier(path: Path, snapshot: "Snapshot") -> tuple["Header", list["Row"]]:
    from mimir_graph.trace import recording, stored

    trace = stored.read_trace(TraceFile(path.stat().st_mtime_ns, path))
    if not recording.are_of(rows := trace.rows(), snapshot):
        raise Refusal(f"The code has changed since the trace {trace.name} was recorded; leave out --append.")
    return trace.header, rows


def _run(args: Namespace, tracer: "Tracer", report: Report, view: "View") -> Run | int:
    from mimir_graph.config import read_config
    from mimir_graph.queries.counts import test_cases
    from mimir_graph.trace import captures

    snapshot, capture = view.snapshot, Capture(args.capture_calls, args.capture_bytes, args.capture_debug)
    chosen = captures.configured(snapshot, read_config(view.rules)) | captures.asked_for(
        snapshot, args.capture, capture
    )
    tests = snapshot.column("id", test_cases(snapshot).nonzero()[0])
    with Console(stderr=True).status("") as status:

        def show(event: Progress | None) -> None:
            status.update(Text(event.message)) if event else status.stop()

        return tracer.run(report, tests, chosen, note, show)


def _up_to(most: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not 1 <= options.count(text) <= most:
            raise ArgumentTypeError(f"{text} is not from 1 to {most:,}")
        return int(text)

    return number
