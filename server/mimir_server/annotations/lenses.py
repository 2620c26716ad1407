"""The lenses of a file. They are sent resolved, because one with a zero count must not be sent at all."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from mimir_graph.queries.support import lookup, places
from mimir_graph.results import Lensed
from mimir_graph.snapshot import Snapshot
from mimir_server.annotations.lens_kinds import INCOMPLETE, KINDS
from mimir_server.annotations.staleness import may_be_stale
from mimir_server.errors import BadQuestion
from mimir_server.requests.support.params import Cursor
from mimir_server.requests.support.view import View
from mimir_server.settings import LensSettings
from mimir_server.text.documents import Json
from mimir_wrapper.facts.kinds import Via


class Peek(msgspec.Struct, frozen=True):
    """The argument of a lens's command."""

    uri: str
    position: Cursor
    lens: str
    symbols: tuple[str, ...] = ()


class _Lens(NamedTuple):
    at: Lensed
    kind: str
    title: str


def lenses(view: View, file: str, settings: LensSettings) -> list[Json]:
    # Editors ask again after each keystroke, when only the positions have changed.
    key = (lenses, file, settings, view.published.traces[:1])
    if key not in view.published.memo:
        view.published.memo[key] = sorted(_titled(view, file, settings), key=lambda lens: lens.at.span[2:])
    result, mark = [], _mark(view, file)
    for at, kind, title in view.published.memo[key]:
        if place := view.location(at.span):
            symbols = [symbol.id for symbol in at.symbols]
            peek = {"uri": place["uri"], "position": place["range"]["start"], "lens": kind, "symbols": symbols}
            peek |= {"traced": True} if view.published.traces else {}
            title = title.removesuffix(mark) + mark
            command = {"title": title, "command": KINDS[kind].command, "arguments": [peek]}
            result.append({"range": place["range"], "command": command})
    return result


def peek(view: View, click: Peek) -> list[Json]:
    if click.lens not in KINDS:
        raise BadQuestion(f"There is no lens `{click.lens}`. The kinds are {', '.join(KINDS)}.")
    kind = KINDS[click.lens]
    file = view.file(click.uri)
    # The name is the surer guide, as the text may have been edited since the lens was made.
    named = {symbol.id for moniker in click.symbols if (symbol := lookup.by_moniker(view.snapshot, moniker))}
    cursors = set(view.positions(click.uri, click.position))
    for at in _places(view.snapshot, file, LensSettings(on_tests=True, on_generated=True))[kind.on] if file else ():
        if any(symbol.id in named for symbol in at.symbols) if click.symbols else at.span[:4] in cursors:
            return view.locations(kind.spans(view, at))
    return []


def _mark(view: View, file: str) -> str:
    if view.published.partial:
        return INCOMPLETE
    failed = view.published.failed
    return " · stale" if failed and may_be_stale(view.snapshot.units, failed, file) else ""


def _titled(view: View, file: str, settings: LensSettings) -> Iterator[_Lens]:
    found = _places(view.snapshot, file, settings)
    for name, kind in KINDS.items():
        for at in found[kind.on] if getattr(settings, name) else ():
            title = kind.title(view, at)
            if title and (title.worth_showing or settings.zero_counts):
                yield _Lens(at, name, title.text)


def _places(snapshot: Snapshot, file: str, settings: LensSettings) -> dict[str, list[Lensed]]:
    def wanted(at: Lensed) -> bool:
        return any(
            (settings.on_tests or not symbol.test) and (settings.on_generated or not symbol.generated)
            for symbol in at.symbols
        )

    found = places.lensed(snapshot, file)
    sites = (site for site in found.sites if site.via == Via.DYN and (settings.on_tests or not site.test))
    return {
        "functions": list(filter(wanted, found.functions)),
        "fields": list(filter(wanted, found.fields)),
        "removed": list(found.removed),
        "sites": [Lensed(site.span, ()) for site in sites],
    }
