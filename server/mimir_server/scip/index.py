"""A snapshot as a SCIP index. Monikers are already SCIP symbols, so only places and roles need converting."""

from collections import defaultdict
from importlib.metadata import version
from pathlib import PurePath
from typing import Any, NamedTuple

from mimir_graph.queries.occurrences import definitions, implementations, references
from mimir_graph.results import Span, Symbol
from mimir_server.requests.support.view import View
from mimir_server.scip.schema import SYMBOL_KINDS, UTF8_FILES, UTF16_COLUMNS, Role, new_index
from mimir_wrapper.facts.kinds import Access, NodeKind

Range = tuple[int, ...]


class Export(NamedTuple):
    content: bytes
    documents: int
    definitions: int
    references: int
    outside_root: list[str]  # files that SCIP has no way to name
    edited: int  # places whose text has changed since it was indexed


class _Documents:
    def __init__(self, view: View) -> None:
        self.view = view
        self.roles = defaultdict[str, dict[tuple[Range, str], Role]](dict)
        self.defined = defaultdict[str, list[Symbol]](list)
        self.outside_root: set[str] = set()
        self.edited = 0

    def add(self, span: Span, symbol: Symbol, role: Role, within: Symbol) -> bool:
        """`within` is the item whose code this is."""
        path = PurePath(span.file)
        if path.is_absolute() or ".." in path.parts:
            self.outside_root.add(span.file)
            return False
        if (bounds := self.range(span)) is None:
            self.edited += 1
            return False
        if within.test:
            role |= Role.TEST
        if within.generated:
            role |= Role.GENERATED
        roles = self.roles[span.file]
        roles[bounds, symbol.id] = roles.get((bounds, symbol.id), role) | role
        return True

    def range(self, span: Span) -> Range | None:
        if (place := self.view.location(span)) is None:
            return None
        start, end = place["range"]["start"], place["range"]["end"]
        if start["line"] == end["line"]:
            return start["line"], start["character"], end["character"]
        return start["line"], start["character"], end["line"], end["character"]


def export(view: View) -> Export:
    documents, used = _Documents(view), set()
    for symbol in definitions(view.snapshot, *SYMBOL_KINDS):
        if symbol.name_span and documents.add(symbol.name_span, symbol, Role.DEFINITION, symbol):
            documents.defined[symbol.name_span.file].append(symbol)
    for source, target, span, access, in_macro in references(view.snapshot):
        role = Role(0) if access is None else Role.READ if access == Access.READ else Role.WRITE
        if documents.add(span, target, role | Role.GENERATED if in_macro else role, source):
            used.add(target)
    implemented = implementations(view.snapshot)

    index = new_index()
    index.metadata.tool_info.name, index.metadata.tool_info.version = "mimir", version("mimir-ls")
    index.metadata.project_root, index.metadata.text_document_encoding = view.published.root.as_uri(), UTF8_FILES
    for file in sorted(documents.roles):
        _write_document(index.documents.add(relative_path=file), documents, implemented)
    defined = {symbol for symbols in documents.defined.values() for symbol in symbols}
    for symbol in sorted(used.union(implemented, *implemented.values()) - defined, key=_moniker):
        _describe(index.external_symbols.add(), symbol, implemented)
    uses = sum(map(len, documents.roles.values())) - len(defined)
    content = index.SerializeToString(deterministic=True)
    return Export(content, len(index.documents), len(defined), uses, sorted(documents.outside_root), documents.edited)


def _write_document(document: Any, documents: _Documents, implemented: dict[Symbol, set[Symbol]]) -> None:
    document.language, document.position_encoding = "Rust", UTF16_COLUMNS
    defined = {symbol.id: symbol for symbol in documents.defined[document.relative_path]}
    for (bounds, moniker), role in sorted(documents.roles[document.relative_path].items()):
        whole = defined[moniker].span if Role.DEFINITION in role else None
        around = whole and documents.range(whole)
        document.occurrences.add(range=bounds, symbol=moniker, symbol_roles=role, enclosing_range=around)
    for symbol in sorted(defined.values(), key=_moniker):
        _describe(document.symbols.add(), symbol, implemented)


def _describe(information: Any, symbol: Symbol, implemented: dict[Symbol, set[Symbol]]) -> None:
    information.symbol, information.display_name = symbol.id, symbol.name
    information.kind = SYMBOL_KINDS.get(symbol.kind, 0)
    for other in sorted(implemented.get(symbol, ()), key=_moniker):
        # A call of a trait's method is a reference to its impls too, but a use of a trait is none to its types.
        is_reference = other.kind != NodeKind.TRAIT
        information.relationships.add(symbol=other.id, is_implementation=True, is_reference=is_reference)


def _moniker(symbol: Symbol) -> str:
    return symbol.id
