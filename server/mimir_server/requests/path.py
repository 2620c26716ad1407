"""`mimir/path`"""

import msgspec

from mimir_graph.queries.path import ENDS, path
from mimir_server.requests.support.params import Subject
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.view import View
from mimir_server.requests.support.witness import hops
from mimir_server.text.documents import Json
from mimir_wrapper.facts.kinds import FUNCTIONS

SLOW = True


class Params(Subject, frozen=True, kw_only=True):
    start: Subject = msgspec.field(name="from")
    to: Subject
    possible: bool = True


def answer(view: View, params: Params) -> Json:
    start, end = subjects(view, params.start, FUNCTIONS), subjects(view, params.to, ENDS)
    items = hops(view, path(view.snapshot, start, end, possible=params.possible))
    return view.answer((*start, *end), items, len(items))
