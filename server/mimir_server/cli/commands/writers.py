from argparse import ArgumentParser, Namespace
from collections.abc import Iterable

from rich.text import Text

from mimir_server.cli import options
from mimir_server.cli.asking import ask
from mimir_server.terminal.output import heading, show, tree, with_sites
from mimir_server.text.documents import Json
from mimir_server.wording import counted
from mimir_wrapper.facts.kinds import Access

HELP = "list the functions that write a field"


def configure(parser: ArgumentParser) -> None:
    options.add_symbol(parser)
    options.add_limit(parser)
    parser.add_argument("--all", action="store_true", help="list those that read or initialise it too")


def run(args: Namespace) -> int:
    def render(answer: Json) -> Iterable[Text]:
        uses = [with_sites(item, lambda site: str(site["access"])) for item in answer["items"]]
        return tree(heading(answer, counted(answer["total"], "user" if args.all else "writer")), uses)

    access = list(Access) if args.all else [Access.WRITE, Access.INTERIOR]
    return show(args, ask(args, "mimir/fieldAccess", symbol=args.symbol, access=access, limit=args.limit), render)
