"""`mimir/path` and `mimir path`"""

from argparse import Namespace
from collections.abc import Iterable

import msgspec
from rich.text import Text

from mimir_server.requests.support.declaration import Argument, Command, Question
from mimir_server.requests.support.params import Subject
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.view import View
from mimir_server.requests.support.witness import hops
from mimir_server.terminal.output import full_name, show, tree
from mimir_server.terminal.witness import hop_nodes, named
from mimir_server.text.documents import Json
from mimir_wrapper.facts.kinds import FUNCTIONS


class Params(Subject, frozen=True, kw_only=True):
    start: Subject = msgspec.field(name="from")
    to: Subject
    possible: bool = True


def answer(view: View, params: Params) -> Json:
    from mimir_graph.queries import completeness
    from mimir_graph.queries.path import ENDS, path

    start, end = subjects(view, params.start, FUNCTIONS), subjects(view, params.to, ENDS)
    items = hops(view, path(view.snapshot, start, end, possible=params.possible))
    gaps = () if items else completeness.of_path(view.snapshot, start, end)  # a path that is found holds anyway
    return view.answer((*start, *end), items, len(items), gaps)


def print_answer(args: Namespace, answer: Json) -> int:
    return show(args, answer, _render)


def _render(answer: Json) -> Iterable[Text]:
    if answer["items"]:
        return tree(named(answer["items"][0]), hop_nodes(answer["items"]))
    ends = [full_name(item) for item in answer["subjects"]]
    verdict = "is known" if answer["incomplete"] else "leads"
    return [Text(f"No path {verdict} from {ends[0]} to {ends[-1]}, not even a possible one.")] if ends else []


def _subject(symbol: str) -> Json:
    return {"symbol": symbol}


QUESTION = Question(
    Params,
    answer,
    Command(
        "show a shortest path from one function to another, to a write of a field, or to a table",
        [
            Argument("from", "a Rust path or a unique suffix of one, a moniker, or file:line", "start", type=_subject),
            Argument("to", "the same, a field, or table:NAME", type=_subject),
        ],
        print_answer,
    ),
    slow=True,
    in_package=True,
)
