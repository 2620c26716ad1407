"""`mimir/impact` and `mimir impact`"""

from argparse import Namespace
from collections.abc import Iterable

from rich.text import Text

from mimir_server.requests.support.caveats import with_age
from mimir_server.requests.support.declaration import SYMBOL, WHY, Command, Question, limit
from mimir_server.requests.support.params import Limit, Subject
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.view import View
from mimir_server.requests.support.witness import witnessed
from mimir_server.terminal.output import Node, columns, heading, show, tree
from mimir_server.terminal.witness import with_possible, witnessed_node
from mimir_server.text.documents import Json
from mimir_server.wording import counted
from mimir_wrapper.facts.kinds import FUNCTIONS


class Params(Subject, frozen=True):
    limit: Limit = 500


def answer(view: View, params: Params) -> Json:
    from mimir_graph.queries import completeness
    from mimir_graph.queries.impact import SUBJECTS, impact

    symbols = subjects(view, params, SUBJECTS)
    found, crate_of, crates = impact(view.snapshot, symbols, limit=params.limit)
    items = (witnessed(view, item, crate=crate_of[item.symbol.id]) for item in found.items)
    counts = [{"name": name, "count": sure + doubtful, "possible": doubtful} for name, sure, doubtful in crates]
    gaps = completeness.of_impact(view.snapshot, symbols)
    more = {"possible": found.possible, "widened": found.widened, "crates": counts}
    answer = view.answer(symbols, items, found.total, gaps, **more)
    return answer if all(symbol.kind in FUNCTIONS for symbol in symbols) else with_age(view.snapshot, answer)


def print_answer(args: Namespace, answer: Json) -> int:
    def render(answer: Json) -> Iterable[Text]:
        crates = [
            Node(
                columns((crate["name"], "bold"), with_possible(counted(crate["count"], "item"), crate)),
                [witnessed_node(item, args.why) for item in answer["items"] if item["crate"] == crate["name"]],
            )
            for crate in answer["crates"]
        ]
        return tree(heading(answer, with_possible(f"can affect {counted(answer['total'], 'item')}", answer)), crates)

    return show(args, answer, render)


QUESTION = Question(
    Params,
    answer,
    Command(
        "list what a change to a function, type, trait or field can affect, by crate",
        [SYMBOL, limit(), WHY],
        print_answer,
    ),
    slow=True,
    in_package=True,
)
