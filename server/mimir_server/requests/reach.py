"""`mimir/reach` and `mimir reach`"""

from argparse import Namespace
from collections.abc import Iterable
from itertools import groupby

from rich.text import Text

from mimir_graph.results import Direction
from mimir_server.requests.support.declaration import POSSIBLE, SYMBOL, Argument, Command, Question, limit
from mimir_server.requests.support.params import Count, Subject
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.view import View
from mimir_server.terminal.output import Node, heading, item_line, show, tree
from mimir_server.text.documents import Json
from mimir_server.wording import counted
from mimir_wrapper.facts.kinds import FUNCTIONS


class Params(Subject, frozen=True):
    direction: Direction = Direction.FORWARD
    depth: Count | None = None


def answer(view: View, params: Params) -> Json:
    from mimir_graph.queries import completeness
    from mimir_graph.queries.reach import reach

    symbols = subjects(view, params, FUNCTIONS)
    found = reach(
        view.snapshot, symbols, params.direction, depth=params.depth, limit=params.limit, possible=params.possible
    )
    items = (view.item(hit.symbol, depth=hit.depth, evidenced=hit.evidenced) for hit in found.items)
    gaps = completeness.of_reach(view.snapshot, symbols, params.direction, params.depth)
    return view.answer(symbols, items, found.total, gaps, widened=found.widened)


def print_answer(args: Namespace, answer: Json) -> int:
    def render(answer: Json) -> Iterable[Text]:
        levels = [
            Node(Text(f"{counted(depth, 'call')} away"), [Node(item_line(item)) for item in items])
            for depth, items in groupby(answer["items"], key=lambda item: item["depth"])
        ]
        verb = "is reached from" if args.direction == Direction.BACKWARD else "reaches"
        return tree(heading(answer, f"{verb} {counted(answer['total'], 'function')}"), levels)

    return show(args, answer, render)


QUESTION = Question(
    Params,
    answer,
    Command(
        "list all that a function can lead to, or all that can lead to it",
        [
            SYMBOL,
            POSSIBLE,
            limit(),
            Argument("--backward", "follow callers, not callees", "direction", const=Direction.BACKWARD),
            Argument("--depth", "the most calls to follow"),
        ],
        print_answer,
    ),
    slow=True,
    in_package=True,
)
