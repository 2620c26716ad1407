"""`mimir/mir` and `mimir mir`"""

from argparse import Namespace
from collections.abc import Iterable

from rich.text import Text

from mimir_graph.results import Mir, MirBlock
from mimir_server.errors import BadQuestion
from mimir_server.requests.support.declaration import FORMAT, SYMBOL, Command, Question
from mimir_server.requests.support.params import Limit, Subject
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.view import View
from mimir_server.terminal.diagram import Arrow, Box, Diagram
from mimir_server.terminal.output import Node, columns, full_name, place, show, tree
from mimir_server.text.documents import Json
from mimir_server.wording import counted
from mimir_wrapper.facts.kinds import FUNCTIONS


class Params(Subject, frozen=True):
    limit: Limit = 100_000  # blocks of each body


def answer(view: View, params: Params) -> Json:
    from mimir_graph.queries import completeness
    from mimir_graph.queries.mir import mir

    symbols = subjects(view, params, FUNCTIONS)
    bodies = [body for symbol in symbols if (body := mir(view.snapshot, symbol, limit=params.limit))]
    items = (_item(view, body) for body in bodies)
    return view.answer(symbols, items, len(bodies), completeness.of_bodies(view.snapshot, symbols))


def _item(view: View, body: Mir) -> Json | None:
    item = view.item(body.symbol, fingerprint=body.fingerprint, exact=body.exact, totalBlocks=body.total)
    return item and {**item, "blocks": [_block(view, block, item["uri"]) for block in body.blocks]}


def _block(view: View, block: MirBlock, uri: str) -> Json:
    return {
        "name": block.name,
        "fingerprint": block.fingerprint,
        "kind": block.terminator,
        "callee": block.callee,
        "successors": block.successors,
        "branches": [{"label": label, "to": name} for label, name in block.branches],
        "destination": block.destination,
        "variable": block.variable,
        "statements": block.lines[:-1],
        "terminator": block.lines[-1],
        "ranges": [place["range"] for place in view.locations(block.spans) if place["uri"] == uri],
    }


def print_answer(args: Namespace, answer: Json) -> int:
    if not answer["items"] and not args.json:
        raise BadQuestion(f"{args.symbol} has no body in the workspace.")
    if args.format == "text":
        return show(args, answer, _text)
    return show(args, answer, lambda answer: map(Text, _diagram(answer["items"]).lines(args.format)))


def _text(answer: Json) -> Iterable[Text]:
    for body in answer["items"]:
        summary = f"{counted(body['totalBlocks'], 'block')}, fingerprint {body['fingerprint']}, exact {body['exact']}"
        head = columns((full_name(body), "bold"), (place(body), "cyan"), summary)
        yield from tree(head, [_block_node(block, body["uri"]) for block in body["blocks"]])


def _block_node(block: Json, uri: str) -> Node:
    where = place({"uri": uri, "range": block["ranges"][0]}) if block["ranges"] else ""
    after = ", ".join(f"bb{name} ({label})" if label else f"bb{name}" for name, label in _successors(block))
    head = columns(
        (f"bb{block['name']}", "bold"), (block["fingerprint"], "yellow"), (where, "cyan"), after and f"→ {after}"
    )
    return Node(head, [Node(Text(line)) for line in (*block["statements"], block["terminator"])])


def _successors(block: Json) -> list[tuple[str, str]]:
    """Each with the values or variants that lead to it."""
    labels: dict[str, list[str]] = {name: [] for name in block["successors"]}
    for branch in block["branches"]:
        labels.get(branch["to"], []).append(branch["label"])
    return [(name, " | ".join(each)) for name, each in labels.items()]


def _diagram(bodies: list[Json]) -> Diagram:
    boxes, arrows = [], []
    for body in bodies:
        for block in body["blocks"]:
            key = f"{body['symbol']} {block['name']}"
            lines = [f"bb{block['name']} · {block['fingerprint']}", *block["statements"], block["terminator"]]
            boxes.append(Box(key, lines, full_name(body), block["name"] == "0"))
            arrows += [Arrow(key, f"{body['symbol']} {name}", label) for name, label in _successors(block)]
    return Diagram(boxes, arrows, "TB")


QUESTION = Question(
    Params,
    answer,
    Command("print the blocks of a function's MIR, with their fingerprints", [SYMBOL, FORMAT], print_answer),
    slow=True,
    needs_mir=True,
    needs_dispatch=False,
)
