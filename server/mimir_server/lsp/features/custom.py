"""Hands each `mimir/...` question to its module in `mimir_server.requests`."""

from concurrent.futures import Future

from mimir_server.errors import Refusal
from mimir_server.indexing.health import State
from mimir_server.lsp.session import Session
from mimir_server.requests import question
from mimir_server.requests.support.asking import ask
from mimir_server.text.documents import Json


def question_asked(session: Session, params: object, method: str) -> Json | Future[Json]:
    views = session.views()
    if not views:
        health = session.projects.health
        raise Refusal("The first index is not ready yet." if health.state == State.INDEXING else health.message)
    if question(method).slow:
        return session.slow_lane.submit(ask, method, params, views)
    return ask(method, params, views)
