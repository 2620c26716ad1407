import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable

from rich.text import Text

from mimir_server.cli import options
from mimir_server.cli.asking import ask
from mimir_server.terminal.output import heading, show, tree
from mimir_server.terminal.witness import add_why, with_possible, witnessed_node
from mimir_server.text.documents import Json
from mimir_server.wording import counted

HELP = "list the tests that reach a function, in any crate"


def configure(parser: ArgumentParser) -> None:
    options.add_symbol(parser)
    options.add_limit(parser, 500)
    add_why(parser)
    parser.add_argument("--evidenced", action="store_true", help="leave out the tests that only possibly reach it")
    parser.add_argument("--commands", action="store_true", help="print only the cargo commands that run those tests")


def run(args: Namespace) -> int:
    def render(answer: Json) -> Iterable[Text]:
        if args.commands:
            return [Text(shlex.join(["cargo", *each["args"]])) for each in answer["runs"]]
        summary = counted(answer["total"], "test")
        nodes = [witnessed_node(item | {"test": False}, args.why) for item in answer["items"]]
        return tree(heading(answer, summary if args.evidenced else with_possible(summary, answer)), nodes)

    answer = ask(args, "mimir/tests", symbol=args.symbol, possible=not args.evidenced, limit=args.limit)
    return show(args, answer | {"total": 0} if args.commands and not args.json else answer, render)
