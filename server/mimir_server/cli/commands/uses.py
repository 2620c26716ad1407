from argparse import ArgumentParser, Namespace
from collections.abc import Iterable

from rich.text import Text

from mimir_server.cli import options
from mimir_server.cli.asking import ask
from mimir_server.terminal.output import Node, columns, item_line, note, show, tree
from mimir_server.terminal.witness import add_why, hop_nodes, with_possible
from mimir_server.text.documents import Json
from mimir_server.wording import counted, listed

HELP = "list the functions of a dependency that the workspace can reach, and why"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("crate", help="a package or its library, with @version where there are several")
    options.add_workspace(parser)
    options.add_limit(parser, 500)
    add_why(parser)
    parser.add_argument("--direct", action="store_true", help="list only those that the workspace itself calls")
    parser.add_argument("--evidenced", action="store_true", help="leave out those that it only possibly reaches")
    parser.set_defaults(deps=True)


def run(args: Namespace) -> int:
    def render(answer: Json) -> Iterable[Text]:
        names = listed([f"{package['name']} {package['version']}" for package in answer["packages"]])
        summary = f"{counted(answer['total'], 'function')} reached"
        head = columns((names, "bold"), summary if args.evidenced else with_possible(summary, answer))
        return tree(head, [_use(item, args.why) for item in answer["items"]])

    answer = ask(
        args, "mimir/uses", crate=args.crate, direct=args.direct, possible=not args.evidenced, limit=args.limit
    )
    status = show(args, answer, render)
    if not answer["total"] and not args.json:
        note("The workspace may still need the crate's types, traits, constants or macros.")
    return status


def _use(item: Json, why: bool) -> Node:
    """It stands at the site in the workspace where its path begins."""
    witness = item["witness"]
    shown = item | {"name": item["name" if item["name"].startswith("<") else "path"], "outside": False}
    line = item_line(
        shown, "only from tests" if item["onlyTests"] else "", at=witness[1]["site"] if witness[1:] else None
    )
    names = [hop["name"] for hop in witness[: 1 if why else -1]]
    origin = Text(f"from {' → '.join(names)}" if names else "", "dim")
    return Node(Text("  ").join([line, origin]), hop_nodes(witness) if why else ())
