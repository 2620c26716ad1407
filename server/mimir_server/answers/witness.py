"""Witness paths as LSP values."""

from mimir_graph.questions.routes import Path, Witnessed
from mimir_graph.results import Symbol
from mimir_server.answers.view import View
from mimir_server.text.documents import Json


def hops(view: View, path: Path) -> list[Json]:
    """Empty if a function on the path has been edited away: a path with a gap would be a wrong one."""
    items: list[Json] = []
    for hop in path:
        place = view.location(hop.span) if hop.span else None
        if (item := view.item(hop.symbol, place)) is None:
            return []
        if hop.via:  # a hop with no site, such as from an impl to its trait, is shown at the item before it
            place = place or {"uri": items[-1]["uri"], "range": items[-1]["selectionRange"]}
            item["site"] = {**place, "via": hop.via, "evidenced": hop.evidenced}
        items.append(item)
    return items


def witnessed(view: View, found: Witnessed, **more: object) -> Json | None:
    witness = hops(view, found.path)
    used_at = _site_of(found.symbol, witness)
    return view.item(found.symbol, used_at, depth=found.depth, evidenced=found.evidenced, witness=witness, **more)


def _site_of(symbol: Symbol, witness: list[Json]) -> Json | None:
    return next((hop.get("site") for hop in witness if hop["symbol"] == symbol.id), None)
