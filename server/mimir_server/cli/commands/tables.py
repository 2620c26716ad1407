from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from itertools import groupby

from rich.text import Text

from mimir_server.cli import options
from mimir_server.cli.asking import ask
from mimir_server.terminal.output import Node, columns, place, show, tree
from mimir_server.terminal.witness import add_why, witnessed_node
from mimir_server.text.documents import Json
from mimir_server.wording import counted

HELP = "list the functions that read and write each table, directly and through calls"
_NONE = 'No function names a table. Mark one with #[cfg_attr(mimir, mimir::table(name = "orders", read, write))].'


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("table", nargs="?", help="the name of one table (default: all)")
    options.add_workspace(parser)
    options.add_links(parser, 40)
    parser.add_argument("--tests", action="store_true", help="add test code")
    add_why(parser)


def run(args: Namespace) -> int:
    def users(answer: Json, row: Json) -> Node:
        summary = counted(row["total"], "writer" if row["access"] == "write" else "reader")
        if row["total"]:
            summary += f" ({row['direct']} direct)"
        if row["possible"] and not args.possible:
            summary += f" · {row['possible']} possible"
        own = [item for item in answer["items"] if (item["table"], item["access"]) == (row["name"], row["access"])]
        return Node(
            Text(summary), [witnessed_node(item, args.why, "direct" if item["depth"] == 1 else "") for item in own]
        )

    def render(answer: Json) -> Iterable[Text]:
        for name, rows in groupby(answer["tables"], key=lambda row: row["name"]):
            yield from tree(columns((name, "bold")), [users(answer, row) for row in rows])
        for mistake in answer["mistakes"]:
            yield columns((place(mistake), "cyan"), (mistake["message"], "red"))
        if not answer["tables"] and not answer["mistakes"]:
            yield Text(_NONE)

    symbol = None if args.table is None else f"table:{args.table}"
    answer = ask(args, "mimir/tables", symbol=symbol, possible=args.possible, tests=args.tests, limit=args.limit)
    return show(args, answer, render)
