"""`mimir/cycles`"""

from mimir_graph.queries.cycles import cycles
from mimir_server.requests.support.params import Subject
from mimir_server.requests.support.view import View
from mimir_server.requests.support.witness import hops
from mimir_server.text.documents import Json

SLOW = True
Params = Subject


def answer(view: View, params: Params) -> Json:
    groups = cycles(view.snapshot, possible=params.possible)
    members = [
        (number, cycle, symbol, cycle.path if place == 0 else ())
        for number, cycle in enumerate(groups.items)
        for place, symbol in enumerate(cycle.members)
    ]
    items = (
        view.item(symbol, group=number, size=cycle.size, evidenced=cycle.evidenced, witness=hops(view, path))
        for number, cycle, symbol, path in members[: params.limit]
    )
    return view.answer((), items, sum(cycle.size for cycle in groups.items), groups=groups.total)
