from argparse import ArgumentParser, Namespace
from collections.abc import Iterable

from rich.text import Text

from mimir_server.cli import options
from mimir_server.cli.asking import ask
from mimir_server.terminal.output import show, tree
from mimir_server.terminal.witness import hop_nodes, named
from mimir_server.text.documents import Json

HELP = "show a shortest path from one function to another, to a write of a field, or to a table"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("start", metavar="from", help="a Rust path or a unique suffix of one, a moniker, or file:line")
    parser.add_argument("to", help="the same, a field, or table:NAME")
    options.add_workspace(parser)


def run(args: Namespace) -> int:
    ends = {"from": {"symbol": args.start}, "to": {"symbol": args.to}}
    return show(args, ask(args, "mimir/path", **ends), _render)


def _render(answer: Json) -> Iterable[Text]:
    if answer["items"]:
        return tree(named(answer["items"][0]), hop_nodes(answer["items"]))
    ends = [item["path"] for item in answer["subjects"]]
    return [Text(f"No path leads from {ends[0]} to {ends[-1]}, not even a possible one.")] if ends else []
