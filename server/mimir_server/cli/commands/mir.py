from argparse import ArgumentParser, Namespace
from collections.abc import Iterable

from rich.text import Text

from mimir_server.cli import options
from mimir_server.cli.asking import ask
from mimir_server.errors import BadQuestion
from mimir_server.terminal.diagram import Arrow, Box, Diagram
from mimir_server.terminal.output import Node, columns, place, show, tree
from mimir_server.text.documents import Json
from mimir_server.wording import counted

HELP = "print the blocks of a function's MIR, with their fingerprints"


def configure(parser: ArgumentParser) -> None:
    options.add_symbol(parser)
    options.add_format(parser)


def run(args: Namespace) -> int:
    answer = ask(args, "mimir/mir", symbol=args.symbol)
    if not answer["items"] and not args.json:
        raise BadQuestion(f"{args.symbol} has no body in the workspace.")
    if args.format == "text":
        return show(args, answer, _text)
    return show(args, answer, lambda answer: map(Text, _diagram(answer["items"]).lines(args.format)))


def _text(answer: Json) -> Iterable[Text]:
    for body in answer["items"]:
        summary = f"{counted(body['totalBlocks'], 'block')}, fingerprint {body['fingerprint']}, exact {body['exact']}"
        head = columns((body["path"], "bold"), (place(body), "cyan"), summary)
        yield from tree(head, [_block(block, body["uri"]) for block in body["blocks"]])


def _block(block: Json, uri: str) -> Node:
    where = place({"uri": uri, "range": block["ranges"][0]}) if block["ranges"] else ""
    after = ", ".join(f"bb{name}" for name in block["successors"])
    head = columns(
        (f"bb{block['name']}", "bold"), (block["fingerprint"], "yellow"), (where, "cyan"), after and f"→ {after}"
    )
    return Node(head, [Node(Text(line)) for line in (*block["statements"], block["terminator"])])


def _diagram(bodies: list[Json]) -> Diagram:
    boxes, arrows = [], []
    for body in bodies:
        for block in body["blocks"]:
            key = f"{body['symbol']} {block['name']}"
            lines = [f"bb{block['name']} · {block['fingerprint']}", *block["statements"], block["terminator"]]
            boxes.append(Box(key, lines, body["path"], block["name"] == "0"))
            arrows += [Arrow(key, f"{body['symbol']} {name}") for name in block["successors"]]
    return Diagram(boxes, arrows, "TB")
