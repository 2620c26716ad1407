"""`mimir/mir`"""

from mimir_graph.queries.mir import mir
from mimir_graph.results import Mir, MirBlock
from mimir_server.requests.support.params import Limit, Subject
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.view import View
from mimir_server.text.documents import Json
from mimir_wrapper.facts.kinds import FUNCTIONS

SLOW = True


class Params(Subject, frozen=True):
    limit: Limit = 100_000  # blocks of each body


def answer(view: View, params: Params) -> Json:
    symbols = subjects(view, params, FUNCTIONS)
    bodies = [body for symbol in symbols if (body := mir(view.snapshot, symbol, limit=params.limit))]
    return view.answer(symbols, (_item(view, body) for body in bodies), len(bodies))


def _item(view: View, body: Mir) -> Json | None:
    item = view.item(body.symbol, fingerprint=body.fingerprint, exact=body.exact, totalBlocks=body.total)
    return item and {**item, "blocks": [_block(view, block, item["uri"]) for block in body.blocks]}


def _block(view: View, block: MirBlock, uri: str) -> Json:
    return {
        "name": block.name,
        "fingerprint": block.fingerprint,
        "kind": block.terminator,
        "callee": block.callee,
        "successors": block.successors,
        "statements": block.lines[:-1],
        "terminator": block.lines[-1],
        "ranges": [place["range"] for place in view.locations(block.spans) if place["uri"] == uri],
    }
