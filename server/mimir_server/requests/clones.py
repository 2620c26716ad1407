"""`mimir/clones`"""

from mimir_graph.queries.clones import clones, clones_of
from mimir_server.requests.support.params import Subject
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.view import View
from mimir_server.text.documents import Json
from mimir_wrapper.facts.kinds import FUNCTIONS

SLOW = True
Params = Subject


def answer(view: View, params: Params) -> Json:
    everywhere = params.symbol is None and params.position is None
    symbols = () if everywhere else subjects(view, params, FUNCTIONS)
    groups = clones(view.snapshot) if everywhere else clones_of(view.snapshot, symbols)
    members = [(number, clone) for number, group in enumerate(groups.items) for clone in group]
    items = (
        view.item(clone.symbol, group=number, similarity=clone.similarity, blocks=clone.blocks)
        for number, clone in members[: params.limit]
    )
    return view.answer(symbols, items, len(members), groups=groups.total)
