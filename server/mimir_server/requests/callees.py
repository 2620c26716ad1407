"""`mimir/callees` and `mimir callees`"""

from argparse import Namespace

from mimir_server.requests.support.declaration import POSSIBLE, SYMBOL, Argument, Command, Question, limit
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.traced import RAN, Traced, calls_answer
from mimir_server.requests.support.view import View
from mimir_server.terminal.call_tree import call_tree
from mimir_server.terminal.output import show
from mimir_server.text.documents import Json
from mimir_wrapper.facts.kinds import FUNCTIONS


class Params(Traced, frozen=True):
    generated: bool = False


def answer(view: View, params: Params) -> Json:
    from mimir_graph.queries import completeness
    from mimir_graph.queries.calls import callees

    symbols = subjects(view, params, FUNCTIONS)
    possible, most = params.searched()
    found = callees(view.snapshot, symbols, possible=possible, generated=params.generated, limit=most)
    gaps = completeness.of_bodies(view.snapshot, symbols)
    return calls_answer(view, params, symbols, found, gaps, incoming=False) | {"folded": found.folded}


def print_answer(args: Namespace, answer: Json) -> int:
    return show(args, answer, lambda answer: call_tree(answer, "callee", args.possible, args.ran))


QUESTION = Question(
    Params,
    answer,
    Command(
        "list the functions that a function calls",
        [
            SYMBOL,
            POSSIBLE,
            Argument("--generated", "add the library calls that an attribute macro wrote"),
            limit(),
            *RAN,
        ],
        print_answer,
    ),
    in_package=True,
)
