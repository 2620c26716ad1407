"""`textDocument/hover`"""

from mimir_server.annotations.hover import hover as markdown
from mimir_server.lsp.session import Session
from mimir_server.requests.support.params import AtCursor, parse
from mimir_server.requests.support.subject import at_cursor
from mimir_server.text.documents import Json
from mimir_server.text.markdown import as_plain_text


def hover(session: Session, params: object) -> Json | None:
    where = parse(params, AtCursor)
    view = session.view(where.text_document.uri) if session.settings.hover.enable else None
    text = view and markdown(view, at_cursor(view, where))
    if not text:
        return None
    if session.client.hover_takes_markdown:
        return {"contents": {"kind": "markdown", "value": text}}
    return {"contents": {"kind": "plaintext", "value": as_plain_text(text)}}
