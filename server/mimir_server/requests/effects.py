"""`mimir/effects`"""

from mimir_graph.queries.effects import Summary, effect_summary, effects
from mimir_server.requests.support.params import Limit, Subject
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.view import View
from mimir_server.requests.support.witness import witnessed
from mimir_server.text.documents import Json
from mimir_wrapper.facts.kinds import FUNCTIONS

SLOW = True


class Params(Subject, frozen=True):
    limit: Limit = 200


def answer(view: View, params: Params) -> Json:
    symbols = subjects(view, params, FUNCTIONS)
    found = effects(view.snapshot, symbols, limit=params.limit)
    items = (witnessed(view, cause.found, effect=cause.effect, syscalls=cause.syscalls) for cause in found.items)
    summary = effects_line(effect_summary(view.snapshot, symbols))
    return view.answer(symbols, items, found.total, possible=found.possible, summary=summary)


def effects_line(summary: Summary) -> str:
    parts = [", ".join(summary.evidenced), f"possibly {', '.join(summary.possible)}" if summary.possible else ""]
    return " · ".join(filter(None, parts)) or "none found"
