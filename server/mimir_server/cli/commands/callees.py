from argparse import ArgumentParser, Namespace

from mimir_server.cli import options
from mimir_server.cli.asking import ask
from mimir_server.terminal.call_tree import call_tree
from mimir_server.terminal.output import show

HELP = "list the functions that a function calls"


def configure(parser: ArgumentParser) -> None:
    options.add_symbol(parser)
    options.add_links(parser)


def run(args: Namespace) -> int:
    answer = ask(args, "mimir/callees", symbol=args.symbol, possible=args.possible, limit=args.limit)
    return show(args, answer, lambda answer: call_tree(answer, "callee", args.possible))
