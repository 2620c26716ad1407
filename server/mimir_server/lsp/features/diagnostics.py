"""Gate findings, and mistakes in mimir.toml, as diagnostics."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from weakref import WeakKeyDictionary

from mimir_graph.errors import BadQuestion
from mimir_graph.questions.rules import RULES_FILE, BadRules
from mimir_server.answers.gates import finding, verdicts
from mimir_server.answers.view import View
from mimir_server.lsp.session import Session
from mimir_server.text.documents import Json

MOST_OF_A_RULE = 200
_ERROR, _WARNING = 1, 2
_sent: WeakKeyDictionary[Session, set[str]] = WeakKeyDictionary()  # the documents that have some now


def after_publish(session: Session) -> None:
    found = defaultdict(list)
    for view in session.views():
        for uri, diagnostic in _diagnostics(view):
            found[uri].append({"source": "mimir", **diagnostic})
    for uri in sorted(_sent.get(session, set()) | found.keys()):
        notice = {"uri": uri, "diagnostics": found.get(uri, [])}
        session.client.server.protocol.notify("textDocument/publishDiagnostics", notice)
    _sent[session] = set(found)


def _diagnostics(view: View) -> Iterator[tuple[str, Json]]:
    rules_uri = view.documents.uri(view.published.root, RULES_FILE)
    try:
        checked = verdicts(view, MOST_OF_A_RULE)
    except BadRules as error:
        # While some crate has no facts yet, a pattern that matches nothing may be right.
        for line, message in () if view.published.partial else error.mistakes:
            yield rules_uri, {"range": _line(line), "severity": _ERROR, "message": message}
        return
    except BadQuestion:  # there is no such file
        return
    for rule, _, findings in checked:
        for item in filter(None, (finding(view, rule, found) for found in findings.items)):
            related = [*_path(item["witness"]), _related(rules_uri, _line(rule.line), "The rule")]
            said = {"severity": _WARNING, "code": "gate", "message": item["message"], "relatedInformation": related}
            yield item["uri"], {"range": item["selectionRange"], **said}
        if (rest := findings.total - len(findings.items)) > 0:
            message = f"{rest} more entries bypass this gate. `mimir check` lists them."
            yield rules_uri, {"range": _line(rule.line), "severity": _WARNING, "message": message}


def _path(witness: list[Json]) -> Iterator[Json]:
    for before, hop in pairwise(witness):
        site = hop["site"]
        how = site["via"] + ("" if site["evidenced"] else ", possible")
        yield _related(site["uri"], site["range"], f"{before['name']} → {hop['name']} ({how})")


def _related(uri: str, place: Json, message: str) -> Json:
    return {"location": {"uri": uri, "range": place}, "message": message}


def _line(line: int) -> Json:
    return {"start": {"line": line, "character": 0}, "end": {"line": line + 1, "character": 0}}
