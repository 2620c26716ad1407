"""`mimir/targets`"""

from mimir_graph.results import Call
from mimir_server.requests.support.declaration import Question
from mimir_server.requests.support.params import Subject
from mimir_server.requests.support.subject import positions
from mimir_server.requests.support.view import View
from mimir_server.text.documents import Json


def answer(view: View, params: Subject) -> Json:
    from mimir_graph.queries import completeness
    from mimir_graph.queries.calls import targets
    from mimir_graph.queries.support import places

    gaps: completeness.Gaps = ()
    for position in positions(view, params):
        gaps = gaps or completeness.of_bodies(view.snapshot, places.around(view.snapshot, position))
        found = targets(view.snapshot, position, possible=params.possible)
        if found.total or found.possible:
            items = (_item(view, call) for call in found.items[: params.limit])
            return view.answer((), items, found.total, gaps, possible=found.possible)
    return view.answer((), (), 0, gaps, possible=0)


def _item(view: View, call: Call) -> Json | None:
    if not call.sites:  # an impl of the trait's method at the cursor
        return view.item(call.symbol, via=None, evidenced=True)
    site = max(call.sites, key=lambda site: site.evidenced)
    return view.item(call.symbol, view.location(site.span), via=site.via, evidenced=site.evidenced)


QUESTION = Question(Subject, answer)
