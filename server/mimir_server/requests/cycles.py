"""`mimir/cycles` and `mimir cycles`"""

from argparse import Namespace
from collections.abc import Iterable
from itertools import groupby

from rich.text import Text

from mimir_server.requests.support.declaration import POSSIBLE, Command, Question, limit
from mimir_server.requests.support.params import Subject
from mimir_server.requests.support.view import View
from mimir_server.requests.support.witness import hops
from mimir_server.terminal.output import Node, item_line, show, tree
from mimir_server.terminal.witness import hop_nodes
from mimir_server.text.documents import Json
from mimir_server.wording import counted


def answer(view: View, params: Subject) -> Json:
    from mimir_graph.queries.cycles import cycles

    groups = cycles(view.snapshot, possible=params.possible)
    members = [
        (number, cycle, symbol, cycle.path if place == 0 else ())
        for number, cycle in enumerate(groups.items)
        for place, symbol in enumerate(cycle.members)
    ]
    items = (
        view.item(symbol, group=number, size=cycle.size, evidenced=cycle.evidenced, witness=hops(view, path))
        for number, cycle, symbol, path in members[: params.limit]
    )
    return view.answer((), items, sum(cycle.size for cycle in groups.items), groups=groups.total)


def print_answer(args: Namespace, answer: Json) -> int:
    return show(args, answer, _render)


def _render(answer: Json) -> Iterable[Text]:
    groups = []
    for _, (first, *rest) in groupby(answer["items"], key=lambda item: item["group"]):
        on_path = {hop["symbol"] for hop in first["witness"]}
        others = [Node(item_line(item)) for item in rest if item["symbol"] not in on_path]
        more = [Node(Text("also in this group"), others)] if others else []
        groups.append(Node(item_line(first, counted(first["size"], "function")), [*hop_nodes(first["witness"]), *more]))
    return tree(Text(counted(answer["groups"], "cycle")), groups)


QUESTION = Question(
    Subject,
    answer,
    Command("list the groups of functions that can call themselves or each other", [POSSIBLE, limit()], print_answer),
    slow=True,
    in_package=True,
)
