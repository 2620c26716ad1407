"""`mimir/tables`"""

from mimir_graph.queries.tables import bad_attributes, users
from mimir_server.requests.support.params import Limit, Subject
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.view import View
from mimir_server.requests.support.witness import witnessed
from mimir_server.text.documents import Json

SLOW = True


class Params(Subject, frozen=True):
    tests: bool = False
    limit: Limit = 200


def answer(view: View, params: Params) -> Json:
    chosen = subjects(view, params) if params.symbol is not None else ()
    lists = users(view.snapshot, chosen, possible=params.possible, tests=params.tests, limit=params.limit)
    items = (
        witnessed(view, user, table=table.name, access=access)
        for table, access, _, found in lists
        for user in found.items
    )
    tables = [
        {"name": table.name, "access": access, "direct": direct, "total": found.total, "possible": found.possible}
        for table, access, direct, found in lists
    ]
    places = ((bad.span and view.location(bad.span), bad.label) for bad in bad_attributes(view.snapshot))
    mistakes = [place | {"message": message} for place, message in places if place]
    result = view.answer(chosen, items, sum(each.found.total for each in lists), tables=tables, mistakes=mistakes)
    if mistakes and not result["incomplete"]:
        result["incomplete"] = "Some `mimir::table` attributes are not understood, so their functions are missing."
    return result
