from argparse import ArgumentParser, Namespace
from pathlib import Path

from mimir_graph.errors import BadQuestion
from mimir_graph.trace.folder import TraceFile, chosen, traces_in
from mimir_server.cli import options
from mimir_server.cli.workspace import indexer_for, refuse_stored
from mimir_server.errors import Refusal
from mimir_server.terminal.output import columns, print_json, print_lines
from mimir_server.text.documents import Json
from mimir_wrapper.atomic import replacing

HELP = "list the traces, remove one, or export one for a profile viewer"


def configure(parser: ArgumentParser) -> None:
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--remove", metavar="NAME", help="delete a trace, with its captured values")
    action.add_argument("--export", metavar="NAME", help="write a trace's counts in the callgrind format")
    about = "where to export it (default: callgrind.out.NAME)"
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help=about)
    options.add_workspace(parser)


def run(args: Namespace) -> int:
    refuse_stored(args)
    if args.output and args.export is None:
        raise Refusal("--output needs --export NAME.")
    with indexer_for(args) as indexer:
        traces = traces_in(indexer.traces)
    try:
        if args.remove is not None:
            (path := chosen(traces, args.remove).path).unlink()
            print_json({"removed": str(path)}) if args.json else print(f"Removed {path}.")
        elif args.export is not None:
            _export(chosen(traces, args.export), path := args.output or Path(f"callgrind.out.{args.export}"))
            print_json({"path": str(path.absolute())}) if args.json else print(f"Wrote {path}.")
        else:
            _list([_described(trace) for trace in traces], args)
    except BadQuestion as error:
        raise Refusal(str(error)) from error
    except OSError as error:
        raise Refusal(f"{error.filename2 or error.filename} cannot be changed: {error.strerror}.") from error
    return 0


def _export(trace: TraceFile, path: Path) -> None:
    from mimir_graph.trace.callgrind import callgrind_lines
    from mimir_graph.trace.stored import read_trace

    with replacing(path) as partial:
        partial.write_text("".join(f"{line}\n" for line in callgrind_lines(read_trace(trace))), encoding="utf-8")


def _described(file: TraceFile) -> Json:
    from mimir_graph.trace.stored import BadTrace, read_trace

    item = {"name": file.name, "path": str(file.path)}
    try:
        trace = read_trace(file)
    except BadTrace as error:
        return item | {"error": str(error)}
    header, calls = trace.header, int(trace.table["calls"].to_numpy().sum())
    return item | {"recorded": header.recorded, "commands": header.commands, "status": header.status, "calls": calls}


def _list(items: list[Json], args: Namespace) -> None:
    def cells(item: Json) -> list[str]:
        if "error" in item:
            return [item["error"]]
        commands = "; ".join(f"cargo {command}" for command in item["commands"])
        return [
            item["recorded"],
            f"{item['calls']:,} calls",
            commands,
            f"status {item['status']}" * bool(item["status"]),
        ]

    if args.json:
        print_json({"items": items})
    elif items:
        print_lines(columns((item["name"], "bold"), *cells(item)) for item in items)
    else:
        print("There is no trace; `mimir trace -- test` records one.")
