"""`mimir/fieldAccess`"""

import sys

from mimir_graph.queries.fields import field_access
from mimir_graph.results import FieldUse
from mimir_server.requests.support.params import Subject
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.view import View
from mimir_server.text.documents import Json
from mimir_wrapper.facts.kinds import Access, NodeKind


class Params(Subject, frozen=True):
    access: frozenset[Access] = frozenset(Access)


def answer(view: View, params: Params) -> Json:
    symbols = subjects(view, params, frozenset({NodeKind.FIELD}))
    uses = [
        FieldUse(use.symbol, sites)
        for use in field_access(view.snapshot, symbols, limit=sys.maxsize).items
        if (sites := tuple(site for site in use.sites if site.access in params.access))
    ]
    return view.answer(symbols, (_item(view, use) for use in uses[: params.limit]), len(uses))


def _item(view: View, use: FieldUse) -> Json | None:
    sites = [{**place, "access": site.access} for site in use.sites if (place := view.location(site.span))]
    return view.item(use.symbol, sites=sites) if sites else None
