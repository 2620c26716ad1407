import time
from argparse import ArgumentParser, Namespace

from mimir_server.cli import ERROR, building, options
from mimir_server.cli.workspace import index, indexer_for
from mimir_server.errors import Refusal
from mimir_server.indexing.builds import describe
from mimir_server.indexing.health import State, health_of
from mimir_server.terminal.output import artifact_summary, note, print_json
from mimir_server.wording import counted

HELP = "bring the index up to date"


def configure(parser: ArgumentParser) -> None:
    options.add_workspace(parser)
    parser.add_argument("--clean", action="store_true", help="discard the facts first")
    building.add_build(parser)


def run(args: Namespace) -> int:
    started, is_wanted = time.monotonic(), building.wants_build(args)
    with indexer_for(args) as indexer:
        if args.clean:
            indexer.clean()
        report = index(indexer, args)
        health = health_of(report)
        if health.state == State.ERROR:
            raise Refusal(health.message)
        built = describe(building.build(indexer, report, args)) if is_wanted else None
    exit_status = ERROR if built and built["failures"] else 0
    if args.json:
        status = {"state": health.state, "message": health.message, "failed": health.failed}
        print_json({**status, "facts": str(indexer.dump), "units": report.units, "build": built})
        return exit_status
    bodies, seconds = sum(unit.bodies for unit in report.units), time.monotonic() - started
    print(f"Indexed {counted(len(report.units), 'unit')} with {bodies} bodies in {seconds:.1f} s.")
    if health.state != State.READY:
        note(health.message)
    if built:
        for artifact in built["artifacts"]:
            print(artifact_summary(artifact, built["profile"]))
        for failure in built["failures"]:
            note(failure)
    return exit_status
