"""`mimir/impact`"""

from mimir_graph.queries.impact import SUBJECTS, impact
from mimir_server.requests.support.params import Limit, Subject
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.view import View
from mimir_server.requests.support.witness import witnessed
from mimir_server.text.documents import Json

SLOW = True


class Params(Subject, frozen=True):
    limit: Limit = 500


def answer(view: View, params: Params) -> Json:
    symbols = subjects(view, params, SUBJECTS)
    found, crate_of, crates = impact(view.snapshot, symbols, limit=params.limit)
    items = (witnessed(view, item, crate=crate_of[item.symbol.id]) for item in found.items)
    counts = [{"name": name, "count": sure + doubtful, "possible": doubtful} for name, sure, doubtful in crates]
    return view.answer(symbols, items, found.total, possible=found.possible, crates=counts)
