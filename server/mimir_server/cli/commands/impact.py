from argparse import ArgumentParser, Namespace
from collections.abc import Iterable

from rich.text import Text

from mimir_server.cli import options
from mimir_server.cli.asking import ask
from mimir_server.terminal.output import Node, columns, heading, show, tree
from mimir_server.terminal.witness import add_why, with_possible, witnessed_node
from mimir_server.text.documents import Json
from mimir_server.wording import counted

HELP = "list what a change to a function, type, trait or field can affect, by crate"


def configure(parser: ArgumentParser) -> None:
    options.add_symbol(parser)
    options.add_limit(parser, 500)
    add_why(parser)


def run(args: Namespace) -> int:
    def render(answer: Json) -> Iterable[Text]:
        crates = [
            Node(
                columns((crate["name"], "bold"), with_possible(counted(crate["count"], "item"), crate)),
                [witnessed_node(item, args.why) for item in answer["items"] if item["crate"] == crate["name"]],
            )
            for crate in answer["crates"]
        ]
        return tree(heading(answer, with_possible(f"can affect {counted(answer['total'], 'item')}", answer)), crates)

    return show(args, ask(args, "mimir/impact", symbol=args.symbol, limit=args.limit), render)
