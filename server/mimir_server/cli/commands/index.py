import time
from argparse import ArgumentParser, Namespace

from mimir_server.cli import options
from mimir_server.cli.output import note, print_json
from mimir_server.cli.workspace import index, indexer_for
from mimir_server.errors import Refusal
from mimir_server.indexing.health import State, health_of
from mimir_server.wording import counted

HELP = "bring the index up to date"


def configure(parser: ArgumentParser) -> None:
    options.add_workspace(parser)
    parser.add_argument("--clean", action="store_true", help="discard the facts first")


def run(args: Namespace) -> int:
    started = time.monotonic()
    with indexer_for(args) as indexer:
        if args.clean:
            indexer.clean()
        report = index(indexer, args)
    health = health_of(report)
    if health.state == State.ERROR:
        raise Refusal(health.message)
    if args.json:
        status = {"state": health.state, "message": health.message, "failed": health.failed}
        print_json({**status, "facts": str(indexer.dump), "units": report.units})
        return 0
    bodies, seconds = sum(unit.bodies for unit in report.units), time.monotonic() - started
    print(f"Indexed {counted(len(report.units), 'unit')} with {bodies} bodies in {seconds:.1f} s.")
    if health.caveat:
        note(health.caveat)
    return 0
