"""The gate rules of a workspace, checked: for `mimir/check` and for diagnostics."""

from mimir_graph.queries.check import Verdict, check
from mimir_graph.queries.support.routes import Witnessed
from mimir_graph.queries.support.rules import Rule, read_rules
from mimir_graph.results import MAX_ITEMS
from mimir_server.requests.support.view import View
from mimir_server.requests.support.witness import witnessed
from mimir_server.text.documents import Json
from mimir_server.wording import listed
from mimir_wrapper.facts.kinds import NodeKind


def verdicts(view: View, limit: int = MAX_ITEMS) -> tuple[Verdict, ...]:
    return check(view.snapshot, read_rules(view.rules), limit=limit)


def finding(view: View, rule: Rule, found: Witnessed) -> Json | None:
    return witnessed(view, found, rule=rule.name, message=_message(view, rule, found))


def _message(view: View, rule: Rule, found: Witnessed) -> str:
    entry, sink = view.names(found.symbol).short, found.path[-1].symbol
    gates = listed([pattern.text for pattern in rule.through])
    if len(found.path) == 1:
        said = f"{entry} is a sink that outside code can call"
    else:
        reaches = "reaches" if found.evidenced else "possibly reaches"
        access = {NodeKind.FIELD: "a write of ", NodeKind.TABLE: f"a {found.path[-1].via} of "}.get(sink.kind, "")
        said = f"{entry} {reaches} {access}{view.names(sink).full}"
    return f"{rule.name}: {said}{f' without passing {gates}' if gates else ''}."
