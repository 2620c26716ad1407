from argparse import ArgumentParser, Namespace
from collections.abc import Iterable

from rich.text import Text

from mimir_server.cli import options
from mimir_server.cli.asking import ask
from mimir_server.terminal.output import Node, show, tree
from mimir_server.terminal.witness import named
from mimir_server.text.documents import Json
from mimir_server.wording import counted

HELP = "list the functions that no entry reaches, and the fields that are never read"
_GROUPS = {
    "unreached": ("function", "that nothing reaches"),
    "never_read": ("field", "written but never read"),
    "tests_only": ("function", "that only tests reach"),
}


def configure(parser: ArgumentParser) -> None:
    options.add_workspace(parser)
    options.add_limit(parser)


def run(args: Namespace) -> int:
    return show(args, ask(args, "mimir/dead", limit=args.limit), _render)


def _render(answer: Json) -> Iterable[Text]:
    groups = [
        Node(
            Text(f"{counted(answer['totals'][reason], noun)} {what}"),
            [Node(named(item)) for item in answer["items"] if item["reason"] == reason],
        )
        for reason, (noun, what) in _GROUPS.items()
        if answer["totals"][reason]
    ]
    head = f"{'Dead code' if groups else 'No dead code'} with {answer['configuration']}"
    return tree(Text(head + (f" · {answer['heldBack']} held back" if answer["heldBack"] else "")), groups)
