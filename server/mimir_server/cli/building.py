"""`--build` and `--release`."""

from argparse import ArgumentParser, Namespace

from rich.console import Console
from rich.text import Text

from mimir_server.cli.workspace import index, indexer_for
from mimir_server.errors import Refusal
from mimir_wrapper.facts.build import Build, current_build
from mimir_wrapper.indexer import Event, Indexer, Progress, Report


def add_build(parser: ArgumentParser) -> None:
    parser.add_argument("--build", action="store_true", help="link the workspace too, and read the sizes of its code")
    parser.add_argument("--release", action="store_true", help="as --build, with the release profile")


def wants_build(args: Namespace) -> bool:
    if args.cached and (args.build or args.release):
        raise Refusal("A build runs cargo; leave out --cached.")
    return bool(args.build or args.release)


def build(indexer: Indexer, report: Report, args: Namespace) -> Build:
    from mimir_wrapper.binary import building

    with Console(stderr=True).status("") as status:

        def show(event: Event) -> None:
            if isinstance(event, Progress):
                status.update(Text(event.message))

        return building.build(indexer, report, show, release=args.release)


def ensure_build(args: Namespace) -> None:
    """Index, and build if that is asked for or no build is current. The rest of the command uses that index."""
    is_wanted = wants_build(args)
    with indexer_for(args) as indexer:
        report = index(indexer, args)
        last = current_build(indexer.dump, report.units)
        if is_wanted or not (args.cached or (last and not last.failures)):
            build(indexer, report, args)
    args.cached = True
