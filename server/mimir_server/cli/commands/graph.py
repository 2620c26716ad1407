from argparse import ArgumentParser, Namespace
from collections.abc import Iterable

from rich.text import Text

from mimir_server.cli import options
from mimir_server.cli.asking import ask
from mimir_server.terminal.diagram import Arrow, Box, Diagram
from mimir_server.terminal.output import Node, heading, item_line, show, tree
from mimir_server.text.documents import Json
from mimir_server.wording import counted
from mimir_wrapper.facts.kinds import Via

HELP = "print the call graph around a function"


def configure(parser: ArgumentParser) -> None:
    options.add_symbol(parser)
    options.add_format(parser)
    options.add_links(parser, limit=200)
    for direction in ("callers", "callees"):
        said = f"how many levels of {direction} (default: 1)"
        parser.add_argument(f"--{direction}", type=options.count, default=1, metavar="N", help=said)
    parser.add_argument("--no-tests", action="store_true", help="leave test code out")
    parser.add_argument("--outside", action="store_true", help="add callees outside the workspace")


def run(args: Namespace) -> int:
    answer = ask(
        args,
        "mimir/callGraph",
        symbol=args.symbol,
        callers=args.callers,
        callees=args.callees,
        possible=args.possible,
        tests=not args.no_tests,
        outside=args.outside,
        limit=args.limit,
    )
    if args.format == "text":
        return show(args, answer, _text)
    return show(args, answer, lambda answer: map(Text, _diagram(answer).lines(args.format)))


def _text(answer: Json) -> Iterable[Text]:
    """Each function, nearest the top of the graph first, above those that it calls."""
    items = {item["symbol"]: item for item in sorted(answer["items"], key=lambda item: item["depth"])}
    called: dict[str, list[Node]] = {symbol: [] for symbol in items}
    for edge in answer["edges"]:
        called[edge["from"]].append(Node(Text.assemble(("calls ", "dim"), item_line(items[edge["to"]], _how(edge)))))
    summary = f"{counted(len(items), 'function')}, {counted(len(answer['edges']), 'link')}"
    return tree(
        heading(answer, summary), [Node(item_line(items[key]), nodes) for key, nodes in called.items() if nodes]
    )


def _diagram(answer: Json) -> Diagram:
    boxes = [
        Box(item["symbol"], [item["name"]], "::".join(filter(None, (item["crate"], item["module"]))), not item["depth"])
        for item in answer["items"]
    ]
    return Diagram(boxes, [Arrow(edge["from"], edge["to"], _how(edge), _style(edge)) for edge in answer["edges"]], "LR")


def _how(edge: Json) -> str:
    words = [] if edge["via"] == Via.STATIC else [edge["via"]]
    return ", ".join(words if edge["evidenced"] else [*words, "possible"])


def _style(edge: Json) -> str:
    return "dashed" if not edge["evidenced"] else "bold" if edge["via"] == Via.DYN else "solid"
