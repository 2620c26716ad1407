"""The call hierarchy, over evidenced links within the workspace."""

from collections.abc import Callable, Sequence

import msgspec

from mimir_graph.queries import calls, completeness
from mimir_graph.queries.support import lookup
from mimir_graph.results import Answer, Call, Symbol
from mimir_graph.snapshot import Snapshot
from mimir_server.lsp.session import Session
from mimir_server.requests.support.params import AtCursor, parse
from mimir_server.requests.support.subject import at_cursor
from mimir_server.text.documents import Json
from mimir_wrapper.facts.kinds import FUNCTIONS, NodeKind, Via

_CALLABLE = FUNCTIONS | {NodeKind.CONST, NodeKind.STATIC, NodeKind.CLOSURE}
_STANDARD = ("name", "kind", "uri", "range", "selectionRange")


class _Item(msgspec.Struct):
    uri: str
    data: str  # the moniker


class _Calls(msgspec.Struct):
    item: _Item


def prepare(session: Session, params: object) -> list[Json] | None:
    where = parse(params, AtCursor)
    view = session.view(where.text_document.uri) if session.settings.call_hierarchy.enable else None
    if view is None:
        return None
    point = msgspec.to_builtins(where.position)
    here = {"uri": where.text_document.uri, "range": {"start": point, "end": point}}
    items = (view.item(symbol, here) for symbol in at_cursor(view, where) if symbol.kind in _CALLABLE)
    return [_standard(item) for item in items if item] or None


def incoming(session: Session, params: object) -> list[Json]:
    found = _calls(session, parse(params, _Calls).item, calls.callers, completeness.of_users)
    return [{"from": _standard(item), "fromRanges": _ranges(session, item, item["uri"])} for item in found]


def outgoing(session: Session, params: object) -> list[Json]:
    caller = parse(params, _Calls).item
    found = _calls(session, caller, calls.callees, completeness.of_bodies)
    return [{"to": _standard(item), "fromRanges": _ranges(session, item, caller.uri)} for item in found]


def _calls(
    session: Session,
    item: _Item,
    lens: Callable[[Snapshot, Sequence[Symbol]], Answer[Call]],
    gaps: Callable[[Snapshot, Sequence[Symbol]], completeness.Gaps],
) -> list[Json]:
    view = session.view(item.uri)
    symbol = view and lookup.by_moniker(view.snapshot, item.data)
    if not view or not symbol:
        return []
    found = [view.call(call) for call in lens(view.snapshot, [symbol]).items if not call.symbol.outside]
    session.client.warn_if_incomplete(view.caveat(gaps(view.snapshot, [symbol])), view.published.generation)
    return list(filter(None, found))


def _ranges(session: Session, item: Json, uri: str) -> list[Json]:
    """The sites that lie in the caller's own file: LSP has no way to show one that `include!` brought in."""
    paths = session.documents.paths
    return [site["range"] for site in item["sites"] if site["uri"] == uri or paths(site["uri"]) == paths(uri)]


def _standard(item: Json) -> Json:
    vias = dict.fromkeys(site["via"] for site in item.get("sites", ()))
    how = f"{', '.join(vias)} · " if vias.keys() - {Via.STATIC} else ""
    return {key: item[key] for key in _STANDARD} | {"detail": how + item["path"], "data": item["symbol"]}
