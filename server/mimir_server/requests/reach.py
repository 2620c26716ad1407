"""`mimir/reach`"""

from mimir_graph.queries.reach import reach
from mimir_graph.results import Direction
from mimir_server.requests.support.params import Count, Subject
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.view import View
from mimir_server.text.documents import Json
from mimir_wrapper.facts.kinds import FUNCTIONS

SLOW = True


class Params(Subject, frozen=True):
    direction: Direction = Direction.FORWARD
    depth: Count | None = None


def answer(view: View, params: Params) -> Json:
    symbols = subjects(view, params, FUNCTIONS)
    found = reach(
        view.snapshot, symbols, params.direction, depth=params.depth, limit=params.limit, possible=params.possible
    )
    items = (view.item(hit.symbol, depth=hit.depth, evidenced=hit.evidenced) for hit in found.items)
    return view.answer(symbols, items, found.total)
