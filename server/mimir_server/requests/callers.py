"""`mimir/callers` and `mimir callers`"""

from argparse import Namespace

from mimir_server.requests.support.declaration import POSSIBLE, SYMBOL, Command, Question, limit
from mimir_server.requests.support.params import Subject
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.view import View
from mimir_server.terminal.call_tree import call_tree
from mimir_server.terminal.output import show
from mimir_server.text.documents import Json
from mimir_wrapper.facts.kinds import FUNCTIONS


def answer(view: View, params: Subject) -> Json:
    from mimir_graph.queries import completeness
    from mimir_graph.queries.calls import callers

    symbols = subjects(view, params, FUNCTIONS)
    found = callers(view.snapshot, symbols, possible=params.possible, limit=params.limit)
    return view.calls(symbols, found, completeness.of_users(view.snapshot, symbols))


def print_answer(args: Namespace, answer: Json) -> int:
    return show(args, answer, lambda answer: call_tree(answer, "caller", args.possible))


QUESTION = Question(
    Subject,
    answer,
    Command("list the functions that call a function", [SYMBOL, POSSIBLE, limit()], print_answer),
    in_package=True,
)
