"""`mimir/dead` and `mimir dead`"""

from argparse import Namespace
from collections.abc import Iterable
from typing import TYPE_CHECKING

from rich.text import Text

from mimir_server.requests.support.declaration import Command, Question, limit
from mimir_server.requests.support.params import Subject
from mimir_server.requests.support.view import View
from mimir_server.terminal.output import Node, show, tree
from mimir_server.terminal.witness import named
from mimir_server.text.documents import Json
from mimir_server.wording import counted, listed
from mimir_wrapper.indexer import Options

if TYPE_CHECKING:
    from mimir_graph.queries.dead import Dead

_GROUPS = {
    "unreached": ("function", "that nothing reaches"),
    "never_read": ("field", "written but never read"),
    "tests_only": ("function", "that only tests reach"),
}


def answer(view: View, params: Subject) -> Json:
    from mimir_graph.queries.dead import dead

    result = dead(view.snapshot, limit=params.limit)
    found = view.answer(
        (),
        (view.item(unused.symbol, reason=unused.reason) for unused in result.found.items),
        result.found.total,
        totals={reason.value: total for reason, total in result.totals.items()},
        heldBack=result.held_back,
        configuration=_configuration(result, view.published.options),
        features=result.features,
    )
    if result.incomplete and not found["incomplete"]:
        crates = listed(result.incomplete)
        found["incomplete"] = f"Some code of {crates} was not understood, and may hide a use; see `mimir doctor`."
    return found


def _configuration(result: "Dead", options: Options) -> str:
    base = "all" if options.all_features else "no default" if options.no_default_features else "default"
    more = f" and {', '.join(options.features)}" if options.features and not options.all_features else ""
    return f"rustc {', '.join(result.compilers)} for {options.target or 'this machine'}, {base} features{more}"


def print_answer(args: Namespace, answer: Json) -> int:
    return show(args, answer, _render)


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


QUESTION = Question(
    Subject,
    answer,
    Command("list the functions that no entry reaches, and the fields that are never read", [limit()], print_answer),
    slow=True,
)
