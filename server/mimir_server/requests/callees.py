"""`mimir/callees`"""

from mimir_graph.queries.calls import callees
from mimir_server.requests.support.params import Subject
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.view import View
from mimir_server.text.documents import Json
from mimir_wrapper.facts.kinds import FUNCTIONS

Params = Subject


def answer(view: View, params: Params) -> Json:
    symbols = subjects(view, params, FUNCTIONS)
    return view.calls(symbols, callees(view.snapshot, symbols, possible=params.possible, limit=params.limit))
