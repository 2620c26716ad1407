from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from itertools import groupby

from rich.text import Text

from mimir_server.cli import options
from mimir_server.cli.asking import ask
from mimir_server.terminal.output import Node, heading, show, tree
from mimir_server.terminal.witness import add_why, witnessed_node
from mimir_server.text.documents import Json

HELP = "show whether a function can touch files, the network, processes or the like, or can panic"


def configure(parser: ArgumentParser) -> None:
    options.add_symbol(parser)
    options.add_limit(parser, 40)
    add_why(parser)


def run(args: Namespace) -> int:
    def cause(item: Json) -> Node:
        checks = "run-time check" if item["effect"] == "panic" and not item["outside"] else ""
        shown = item | {"name": item["path"] if item["outside"] else item["name"], "outside": False}
        return witnessed_node(shown, args.why, " ".join(item["syscalls"]), checks)

    def render(answer: Json) -> Iterable[Text]:
        kinds = groupby(answer["items"], key=lambda item: item["effect"])
        return tree(heading(answer, answer["summary"]), [Node(Text(kind), [*map(cause, own)]) for kind, own in kinds])

    return show(args, ask(args, "mimir/effects", symbol=args.symbol, limit=args.limit), render)
