"""One request's view of one snapshot. Every position that enters or leaves the server is converted here."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from mimir_graph.config import CONFIG_FILE
from mimir_graph.results import Answer, Call, CallSite, Position, Span, Symbol
from mimir_server.indexing.published import Published
from mimir_server.requests.support import caveats
from mimir_server.requests.support.params import Cursor
from mimir_server.text.documents import Documents, Json, Layout
from mimir_wrapper.facts.kinds import NodeKind
from mimir_wrapper.facts.stats import SOURCES_DIR

if TYPE_CHECKING:
    from mimir_graph.queries.support.gaps import Gap
    from mimir_graph.queries.support.naming import Names

# LSP's SymbolKind. Anything else is a function.
_FUNCTION = 12
_SYMBOL_KINDS = {
    NodeKind.CRATE: 4,
    NodeKind.MODULE: 2,
    NodeKind.STRUCT: 23,
    NodeKind.UNION: 23,
    NodeKind.ENUM: 10,
    NodeKind.VARIANT: 22,
    NodeKind.FIELD: 8,
    NodeKind.TRAIT: 11,
    NodeKind.IMPL: 19,
    NodeKind.TYPE_ALIAS: 26,
    NodeKind.METHOD: 6,
    NodeKind.TRAIT_METHOD: 6,
    NodeKind.CONST: 14,
    NodeKind.STATIC: 13,
    NodeKind.TABLE: 18,
}
_EDITED = "Some results are left out, because their code has been edited since it was indexed."


class View:
    def __init__(self, published: Published, documents: Documents, rules: Path | None = None) -> None:
        """`rules` stands in for the workspace's own mimir.toml."""
        self.rules = rules or published.root / CONFIG_FILE
        self.published, self.snapshot, self.documents = published, published.snapshot, documents
        self._sources = self.snapshot.dump / SOURCES_DIR
        self._layouts: dict[tuple[str, str], Layout | None] = {}
        self._lost = False
        from mimir_graph.queries.support.naming import names_of  # by now the graph is loaded

        self._names_of = names_of

    def file(self, uri: str) -> str | None:
        """A document's name in the facts, if it is indexed."""
        return next(filter(None, map(self.file_at, self.documents.paths(uri))), None)

    def file_at(self, path: Path) -> str | None:
        name = path.as_posix().removeprefix(f"{self.published.root.as_posix()}/")
        return name if self.snapshot.revisions(name) else None

    def positions(self, uri: str, cursor: Cursor) -> Iterator[Position]:
        """A cursor in each revision of its file that the facts refer to, newest first."""
        if file := self.file(uri):
            for revision in self.snapshot.revisions(file):
                layout = self._layout(file, revision)
                if point := layout and layout.back(cursor.line, cursor.character):
                    yield Position(file, revision, *point)

    def location(self, span: Span) -> Json | None:
        """None if the span's text has been edited away, which the answer will then own up to."""
        layout = self._layout(span.file, span.revision)
        if layout and (place := layout.range(*span[2:])):
            return {"uri": layout.uri, "range": place}
        self._lost = True
        return None

    def locations(self, spans: Iterable[Span | None]) -> list[Json]:
        return [place for span in dict.fromkeys(spans) if span and (place := self.location(span))]

    def item(self, symbol: Symbol, used_at: Json | None = None, **more: object) -> Json | None:
        """`used_at` is a location that stands for a symbol outside the workspace."""
        if symbol.span is None:
            name = used_at or {"uri": None, "range": None}
            whole = name["range"]
        elif found := self._listed_at(symbol.name_span or symbol.span):
            name, whole = found, self._around(symbol.span, found)
        else:
            return None
        # An impl has the path of its type, so it goes by its header.
        short, full = (symbol.name, symbol.name) if symbol.kind == NodeKind.IMPL else self.names(symbol)
        return {
            "name": short,
            "kind": _SYMBOL_KINDS.get(symbol.kind, _FUNCTION),
            "uri": name["uri"],
            "range": whole,
            "selectionRange": name["range"],
            "symbol": symbol.id,
            "path": symbol.path,
            **({"fullName": full} if full != symbol.path else {}),
            "test": symbol.test,
            "outside": symbol.outside,
            **({"ignored": True} if symbol.ignored else {}),
            **more,
        }

    def names(self, symbol: Symbol) -> "Names":
        return self._names_of(self.snapshot, symbol)

    def site(self, site: CallSite) -> Json | None:
        place = self._listed_at(site.span)
        return place and {**place, "via": site.via, "evidenced": site.evidenced}

    def call(self, call: Call) -> Json | None:
        sites = [site for site in map(self.site, call.sites) if site]
        evidenced = any(site["evidenced"] for site in sites)
        return self.item(call.symbol, sites[0], sites=sites, evidenced=evidenced) if sites else None

    def calls(self, subjects: Iterable[Symbol], found: Answer[Call], gaps: "Sequence[Gap]") -> Json:
        return self.answer(subjects, map(self.call, found.items), found.total, gaps, possible=found.possible)

    def caveat(self, gaps: "Sequence[Gap] | None" = None) -> str | None:
        """`gaps` are those that the answer depends on. Without them, it depends on all."""
        from mimir_graph.queries.support.gaps import all_gaps

        reasons = (
            caveats.of_unread_files(self.snapshot),
            caveats.of_gaps(all_gaps(self.snapshot) if gaps is None else gaps),
        )
        return next(filter(None, (self.published.caveat, *reasons, _EDITED if self._lost else None)), None)

    def answer(
        self,
        subjects: Iterable[Symbol],
        items: Iterable[Json | None],
        total: int,
        gaps: "Sequence[Gap] | None" = None,
        **more: object,
    ) -> Json:
        """The result of a question. Items that are None have no place any more, and are not counted."""
        listed = list(items)
        kept = [item for item in listed if item]
        return {
            "subjects": [item for item in map(self.item, subjects) if item],
            "items": kept,
            "total": total - (len(listed) - len(kept)),
            "generation": self.published.generation,
            "incomplete": self.caveat(gaps),
            **more,
        }

    def _listed_at(self, span: Span) -> Json | None:
        """An emptied file has only one place, so that is never the wrong one."""
        place, layout = self.location(span), self._layout(span.file, span.revision)
        if place is None and layout and layout.is_emptied:
            start = {"line": 0, "character": 0}
            return {"uri": layout.uri, "range": {"start": start, "end": start}}
        return place

    def _layout(self, file: str, revision: str) -> Layout | None:
        if (file, revision) not in self._layouts:
            self._layouts[file, revision] = self.documents.layout(self.published.root, file, self._sources, revision)
            if self._layouts[file, revision] is None and revision:  # the user's file may be gone, but ours must not be
                from mimir_wrapper.facts.files import read_source

                with self.snapshot.reading():
                    read_source(self.snapshot.dump, revision)
        return self._layouts[file, revision]

    def _around(self, span: Span, name: Json) -> Json:
        """An item's full range. Clients reject one that does not hold its name."""
        layout = self._layout(span.file, span.revision)
        inner: Json = name["range"]
        outer = (layout.range(*span[2:]) if layout and layout.uri == name["uri"] else None) or inner
        return {
            "start": min(outer["start"], inner["start"], key=_in_order),
            "end": max(outer["end"], inner["end"], key=_in_order),
        }


def _in_order(position: Json) -> tuple[int, int]:
    return position["line"], position["character"]
