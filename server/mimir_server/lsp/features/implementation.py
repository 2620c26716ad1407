"""`textDocument/implementation`"""

from mimir_graph.queries.calls import is_dynamic_at
from mimir_server.lsp.session import Session
from mimir_server.requests import targets
from mimir_server.requests.support.params import AtCursor, parse
from mimir_server.requests.support.traced import Traced
from mimir_server.text.documents import Json


def implementation(session: Session, params: object) -> list[Json]:
    where = parse(params, AtCursor)
    view = session.view(where.text_document.uri)
    if view is None:
        return []
    found = targets.answer(view, Traced(text_document=where.text_document, position=where.position))
    positions = view.positions(where.text_document.uri, where.position)
    if found["incomplete"] and any(is_dynamic_at(view.snapshot, each) for each in positions):
        session.client.warn_if_incomplete(found["incomplete"], found["generation"])
    return [{"uri": item["uri"], "range": item["selectionRange"]} for item in found["items"] if not item["outside"]]
