"""`mimir/check`"""

from mimir_graph.queries.support.rules import RULES_FILE
from mimir_server.requests.support.gates import finding, verdicts
from mimir_server.requests.support.params import Limit, Subject
from mimir_server.requests.support.view import View
from mimir_server.text.documents import Json

SLOW = True


class Params(Subject, frozen=True):
    limit: Limit = 500  # findings of each rule


def answer(view: View, params: Params) -> Json:
    found = verdicts(view, params.limit)
    rules = [
        {"name": rule.name, "line": rule.line, "entries": entries, "findings": findings.total}
        for rule, entries, findings in found
    ]
    items = (finding(view, rule, item) for rule, _, findings in found for item in findings.items)
    total = sum(verdict.findings.total for verdict in found)
    return view.answer((), items, total, rules=rules, uri=view.documents.uri(view.published.root, RULES_FILE))
