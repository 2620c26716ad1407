"""`mimir/clones` and `mimir clones`"""

from argparse import Namespace
from collections.abc import Iterable
from itertools import groupby

from rich.text import Text

from mimir_server.requests.support.declaration import Argument, Command, Question, limit
from mimir_server.requests.support.params import Subject
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.view import View
from mimir_server.terminal.output import Node, heading, item_line, show, tree
from mimir_server.text.documents import Json
from mimir_server.wording import counted
from mimir_wrapper.facts.kinds import FUNCTIONS


def answer(view: View, params: Subject) -> Json:
    from mimir_graph.queries.clones import clones, clones_of

    everywhere = params.symbol is None and params.position is None
    symbols = () if everywhere else subjects(view, params, FUNCTIONS)
    groups = clones(view.snapshot) if everywhere else clones_of(view.snapshot, symbols)
    members = [(number, clone) for number, group in enumerate(groups.items) for clone in group]
    items = (
        view.item(clone.symbol, group=number, similarity=clone.similarity, blocks=clone.blocks)
        for number, clone in members[: params.limit]
    )
    return view.answer(symbols, items, len(members), groups=groups.total)


def print_answer(args: Namespace, answer: Json) -> int:
    return show(args, answer, _render)


def _render(answer: Json) -> Iterable[Text]:
    groups = [
        Node(
            item_line(first, counted(first["blocks"], "block")),
            [Node(item_line(item, f"{int(item['similarity'] * 100)}%")) for item in rest],
        )
        for _, (first, *rest) in groupby(answer["items"], key=lambda item: item["group"])
    ]
    if answer["subjects"]:
        return tree(
            heading(answer, counted(max(answer["total"] - 1, 0), "clone")), groups[0].children if groups else ()
        )
    return tree(Text(f"{counted(answer['groups'], 'group')} of clones"), groups)


QUESTION = Question(
    Subject,
    answer,
    Command(
        "list the functions that have the same shape, or nearly",
        [Argument("symbol", "only the functions like this one", nargs="?"), limit()],
        print_answer,
    ),
    slow=True,
    needs_dispatch=False,
)
