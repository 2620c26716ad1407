"""Gate findings, and mistakes in mimir.toml and in our attributes, as diagnostics."""

from collections import defaultdict
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from lsprotocol import types

from mimir_graph.config import BASELINE_FILE, CONFIG_FILE, BadConfig
from mimir_graph.errors import BadQuestion
from mimir_graph.queries import completeness
from mimir_graph.queries.origins import bad_attributes
from mimir_server.lsp.session import Session
from mimir_server.requests.support.caveats import of_gaps
from mimir_server.requests.support.view import View
from mimir_server.text.documents import Json
from mimir_server.text.steps import steps

MOST_OF_A_RULE = 200
_ERROR, _WARNING = types.DiagnosticSeverity.Error, types.DiagnosticSeverity.Warning
_sent: WeakKeyDictionary[Session, set[str]] = WeakKeyDictionary()  # the documents that have some now
Related = types.DiagnosticRelatedInformation
_Diagnostic = tuple[types.Location, types.DiagnosticSeverity, str, list[Related]]


def after_publish(session: Session) -> None:
    found = defaultdict(list)
    for view in session.views():
        for place, severity, message, related in (*_of_attributes(view), *_of_rules(view)):
            found[place.uri].append(
                types.Diagnostic(
                    range=place.range, severity=severity, message=message, source="mimir", related_information=related
                )
            )
    for uri in sorted(_sent.get(session, set()) | found.keys()):
        notice = types.PublishDiagnosticsParams(uri=uri, diagnostics=found.get(uri, []))
        session.client.server.text_document_publish_diagnostics(notice)
    _sent[session] = set(found)


def _of_attributes(view: View) -> Iterator[_Diagnostic]:
    for bad in bad_attributes(view.snapshot):
        if place := bad.span and view.location(bad.span):
            yield _location(place["uri"], place["range"]), _ERROR, bad.label, []


def _of_rules(view: View) -> Iterator[_Diagnostic]:
    if not view.rules.exists():
        return
    from mimir_server.requests.support.gates import baseline_of, finding, verdicts  # it imports GraphBLAS

    def in_rules(line: int) -> types.Location:
        whole = {"start": {"line": line, "character": 0}, "end": {"line": line + 1, "character": 0}}
        return _location(view.documents.uri(view.published.root, CONFIG_FILE), whole)

    try:
        checked = verdicts(view, MOST_OF_A_RULE, baseline_of(view))
    except BadConfig as error:
        # While some crate has no facts yet, a pattern that matches nothing may be right.
        for line, message in () if view.published.partial else error.mistakes:
            yield in_rules(line), _ERROR, message, []
        return
    except BadQuestion as error:
        if (view.published.root / BASELINE_FILE).exists():
            yield in_rules(0), _ERROR, str(error), []
        return
    for rule, _, findings, notes, scope, *_ in checked:
        for item in filter(None, (finding(view, rule, found, notes.get(found)) for found in findings.items)):
            related = [*_path(item["witness"]), Related(location=in_rules(rule.line), message="The rule")]
            yield _location(item["uri"], item["selectionRange"]), _WARNING, item["message"], related
        if not findings.total and (doubt := of_gaps(completeness.of_rule(view.snapshot, *scope))):
            yield in_rules(rule.line), _WARNING, f"No bypass was found, but one cannot be ruled out. {doubt}", []
        if (rest := findings.total - len(findings.items)) > 0:
            yield in_rules(rule.line), _WARNING, f"{rest} more entries bypass this gate. `mimir check` lists them.", []


def _path(witness: list[Json]) -> Iterator[Related]:
    for site, said in steps(witness):
        yield Related(location=_location(site["uri"], site["range"]), message=said)


def _location(uri: str, place: Json) -> types.Location:
    start, end = (types.Position(**place[key]) for key in ("start", "end"))
    return types.Location(uri=uri, range=types.Range(start=start, end=end))
