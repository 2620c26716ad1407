from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from itertools import groupby

from rich.text import Text

from mimir_server.cli import options
from mimir_server.cli.asking import ask
from mimir_server.terminal.output import Node, heading, item_line, show, tree
from mimir_server.text.documents import Json
from mimir_server.wording import counted

HELP = "list all that a function can lead to, or all that can lead to it"


def configure(parser: ArgumentParser) -> None:
    options.add_symbol(parser)
    options.add_links(parser)
    parser.add_argument("--backward", action="store_true", help="follow callers, not callees")
    parser.add_argument("--depth", type=options.count, metavar="N", help="the most calls to follow")


def run(args: Namespace) -> int:
    def render(answer: Json) -> Iterable[Text]:
        levels = [
            Node(Text(f"{counted(depth, 'call')} away"), [Node(item_line(item)) for item in items])
            for depth, items in groupby(answer["items"], key=lambda item: item["depth"])
        ]
        verb = "is reached from" if args.backward else "reaches"
        return tree(heading(answer, f"{verb} {counted(answer['total'], 'function')}"), levels)

    answer = ask(
        args,
        "mimir/reach",
        symbol=args.symbol,
        direction="backward" if args.backward else "forward",
        depth=args.depth,
        possible=args.possible,
        limit=args.limit,
    )
    return show(args, answer, render)
