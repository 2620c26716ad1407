import sys
from argparse import ArgumentParser, Namespace

from mimir_server.cli import ERROR, options
from mimir_server.cli.workspace import index, indexer_for, loaded
from mimir_server.doctor import MOST_LINES, Examined, diagnose
from mimir_server.errors import Refusal
from mimir_server.indexing.health import Health, State, health_of
from mimir_server.terminal.output import print_json
from mimir_wrapper.indexer import Indexer, SetupError

HELP = "check the set-up, and list what indexing failed at or did not understand"


def configure(parser: ArgumentParser) -> None:
    options.add_workspace(parser)
    parser.add_argument("--all", action="store_true", help=f"list every loss, not the first {MOST_LINES} of each kind")


def run(args: Namespace) -> int:
    try:
        with indexer_for(args) as indexer:
            examined = _examine(indexer, args)
            diagnosis = diagnose([examined], examined.health, sys.maxsize if args.all else MOST_LINES)
    except Refusal as error:
        diagnosis = diagnose([], Health(State.ERROR, str(error)))
    if args.json:
        print_json(diagnosis._asdict())
    else:
        print(diagnosis.text)
    return 0 if diagnosis.ok else ERROR


def _examine(indexer: Indexer, args: Namespace) -> Examined:
    try:
        report = index(indexer, args)
    except SetupError as error:
        return Examined(indexer, None, Health(State.ERROR, f"{error}\n\n{error.detail}".rstrip()))
    widened = loaded(indexer, report)[1].dispatched.widened if report.units else ()
    return Examined(indexer, report, health_of(report), widened)
