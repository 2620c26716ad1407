"""Witness paths as LSP values."""

from __future__ import annotations

from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from mimir_graph.results import Symbol
from mimir_server.requests.support.view import View
from mimir_server.text.documents import Json

if TYPE_CHECKING:
    from mimir_graph.queries.support.routes import Hop, Path, Witnessed

_made: WeakKeyDictionary[View, dict[Hop, Json | None]] = WeakKeyDictionary()  # the paths of an answer share most hops


def hops(view: View, path: Path) -> list[Json]:
    """Empty if a function on the path has been edited away: a path with a gap would be a wrong one."""
    made = _made.setdefault(view, {})
    items: list[Json] = []
    for hop in path:
        item = made.get(hop) or made.setdefault(hop, _hop(view, hop))
        if item is None:
            return []
        if hop.via and "site" not in item:  # such as from an impl to its trait: shown at the item before it
            item = item | _site(hop, {"uri": items[-1]["uri"], "range": items[-1]["selectionRange"]})
        items.append(item)
    return items


def witnessed(view: View, found: Witnessed, **more: object) -> Json | None:
    witness = hops(view, found.path)
    used_at = _site_of(found.symbol, witness)
    return view.item(found.symbol, used_at, depth=found.depth, evidenced=found.evidenced, witness=witness, **more)


def _hop(view: View, hop: Hop) -> Json | None:
    place = view.location(hop.span) if hop.span else None
    instance = {"instance": f"{hop.symbol.label}::<{hop.arguments}>"} if hop.arguments else {}
    return view.item(hop.symbol, place, **instance, **(_site(hop, place) if place else {}))


def _site(hop: Hop, place: Json) -> Json:
    return {"site": {**place, "via": hop.via, "evidenced": hop.evidenced}}


def _site_of(symbol: Symbol, witness: list[Json]) -> Json | None:
    return next((hop.get("site") for hop in witness if hop["symbol"] == symbol.id), None)
