from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from itertools import groupby

from rich.text import Text

from mimir_server.cli import options
from mimir_server.cli.asking import ask
from mimir_server.terminal.output import Node, heading, item_line, show, tree
from mimir_server.text.documents import Json
from mimir_server.wording import counted

HELP = "list the functions that have the same shape, or nearly"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("symbol", nargs="?", help="only the functions like this one")
    options.add_workspace(parser)
    options.add_limit(parser)


def run(args: Namespace) -> int:
    return show(args, ask(args, "mimir/clones", symbol=args.symbol, limit=args.limit), _render)


def _render(answer: Json) -> Iterable[Text]:
    groups = [
        Node(
            item_line(first, counted(first["blocks"], "block")),
            [Node(item_line(item, f"{int(item['similarity'] * 100)}%")) for item in rest],
        )
        for _, (first, *rest) in groupby(answer["items"], key=lambda item: item["group"])
    ]
    if answer["subjects"]:
        return tree(
            heading(answer, counted(max(answer["total"] - 1, 0), "clone")), groups[0].children if groups else ()
        )
    return tree(Text(f"{counted(answer['groups'], 'group')} of clones"), groups)
