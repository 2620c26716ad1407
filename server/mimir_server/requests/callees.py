"""`mimir/callees` and `mimir callees`"""

from argparse import Namespace

from mimir_server.requests.support.declaration import POSSIBLE, SYMBOL, Argument, Command, Question, limit
from mimir_server.requests.support.params import Subject
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.view import View
from mimir_server.terminal.call_tree import call_tree
from mimir_server.terminal.output import show
from mimir_server.text.documents import Json
from mimir_wrapper.facts.kinds import FUNCTIONS


class Params(Subject, frozen=True):
    generated: bool = False


def answer(view: View, params: Params) -> Json:
    from mimir_graph.queries import completeness
    from mimir_graph.queries.calls import callees

    symbols = subjects(view, params, FUNCTIONS)
    found = callees(view.snapshot, symbols, possible=params.possible, generated=params.generated, limit=params.limit)
    return view.calls(symbols, found, completeness.of_bodies(view.snapshot, symbols)) | {"folded": found.folded}


def print_answer(args: Namespace, answer: Json) -> int:
    return show(args, answer, lambda answer: call_tree(answer, "callee", args.possible))


QUESTION = Question(
    Params,
    answer,
    Command(
        "list the functions that a function calls",
        [SYMBOL, POSSIBLE, Argument("--generated", "add the library calls that an attribute macro wrote"), limit()],
        print_answer,
    ),
    in_package=True,
)
