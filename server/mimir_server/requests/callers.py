"""`mimir/callers` and `mimir callers`"""

from argparse import Namespace

from mimir_server.requests.support.declaration import POSSIBLE, SYMBOL, Command, Question, limit
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.traced import RAN, Traced, calls_answer
from mimir_server.requests.support.view import View
from mimir_server.terminal.call_tree import call_tree
from mimir_server.terminal.output import show
from mimir_server.text.documents import Json
from mimir_wrapper.facts.kinds import FUNCTIONS


def answer(view: View, params: Traced) -> Json:
    from mimir_graph.queries import completeness
    from mimir_graph.queries.calls import callers

    symbols = subjects(view, params, FUNCTIONS)
    possible, most = params.searched()
    found = callers(view.snapshot, symbols, possible=possible, limit=most)
    return calls_answer(view, params, symbols, found, completeness.of_users(view.snapshot, symbols), incoming=True)


def print_answer(args: Namespace, answer: Json) -> int:
    return show(args, answer, lambda answer: call_tree(answer, "caller", args.possible, args.ran))


QUESTION = Question(
    Traced,
    answer,
    Command("list the functions that call a function", [SYMBOL, POSSIBLE, limit(), *RAN], print_answer),
    in_package=True,
)
