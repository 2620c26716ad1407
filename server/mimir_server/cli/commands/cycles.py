from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from itertools import groupby

from rich.text import Text

from mimir_server.cli import options
from mimir_server.cli.asking import ask
from mimir_server.terminal.output import Node, item_line, show, tree
from mimir_server.terminal.witness import hop_nodes
from mimir_server.text.documents import Json
from mimir_server.wording import counted

HELP = "list the groups of functions that can call themselves or each other"


def configure(parser: ArgumentParser) -> None:
    options.add_workspace(parser)
    options.add_links(parser)


def run(args: Namespace) -> int:
    return show(args, ask(args, "mimir/cycles", possible=args.possible, limit=args.limit), _render)


def _render(answer: Json) -> Iterable[Text]:
    groups = []
    for _, (first, *rest) in groupby(answer["items"], key=lambda item: item["group"]):
        on_path = {hop["symbol"] for hop in first["witness"]}
        others = [Node(item_line(item)) for item in rest if item["symbol"] not in on_path]
        more = [Node(Text("also in this group"), others)] if others else []
        groups.append(Node(item_line(first, counted(first["size"], "function")), [*hop_nodes(first["witness"]), *more]))
    return tree(Text(counted(answer["groups"], "cycle")), groups)
