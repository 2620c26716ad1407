"""The gate rules of a workspace, checked: for `mimir/check` and for diagnostics."""

from collections.abc import Mapping

from mimir_graph.config import BASELINE_FILE
from mimir_graph.queries.check import Explained, Verdict, check
from mimir_graph.queries.gates.baseline import Accepted, read_baseline
from mimir_graph.queries.gates.passes import Doubt, Note, Pass
from mimir_graph.queries.support.routes import Witnessed
from mimir_graph.queries.support.rules import Rule, read_rules
from mimir_server.requests.support.view import View
from mimir_server.requests.support.witness import witnessed
from mimir_server.text.documents import Json
from mimir_server.wording import listed
from mimir_wrapper.facts.kinds import NodeKind

_NOTES = {
    Doubt.NOT_HANDED: "It is not handed to any builder.",
    Doubt.NOT_WRAPPED: "The builder that gets the handler{at} can be used without the middleware.",
    Doubt.NOT_FOLLOWED: "The value that holds the handler cannot be followed further{at}.",
    Doubt.ALSO_CALLED: "The handler is behind the middleware, but is also called{at}.",
    Doubt.IN_GUARD: "The guard{at} does so itself, before it succeeds. If it may, name it in `allow`.",
    Doubt.NEW_CALL: "The baseline has this entry, but not the call{at}.",
}


def baseline_of(view: View, file: str | None = None) -> Mapping[str, Accepted]:
    """Without `file`, the workspace's own, if it has one."""
    path = view.published.root / (file or BASELINE_FILE)
    return read_baseline(path) if file or path.exists() else {}


def verdicts(
    view: View, limit: int, baseline: Mapping[str, Accepted], *, explain: bool = False, record: bool = False
) -> tuple[Verdict, ...]:
    return check(view.snapshot, read_rules(view.rules), limit=limit, baseline=baseline, explain=explain, record=record)


def finding(view: View, rule: Rule, found: Witnessed, note: Note | None = None) -> Json | None:
    message = _message(view, rule, found)
    if note is None:
        return witnessed(view, found, rule=rule.name, message=message)
    place = view.location(note.span) if note.span else None
    at = f" at {note.span.file}:{place['range']['start']['line'] + 1}" if note.span and place else ""
    said = _NOTES[note.doubt].format(at=at)
    return witnessed(view, found, rule=rule.name, message=f"{message} {said}", note=said)


def explanation(view: View, rule: Rule, explained: Explained) -> Json | None:
    def gate(passed: Pass) -> Json:
        place = view.location(passed.span) if passed.span else None
        return {"form": passed.form, "gate": passed.gate.path, **(place or {"uri": None, "range": None})}

    return view.item(explained.entry, rule=rule.name, passes=[*map(gate, explained.passes)])


def _message(view: View, rule: Rule, found: Witnessed) -> str:
    entry, sink = view.names(found.symbol).short, found.path[-1].symbol
    gates = listed([each.text for each in (*rule.through, *rule.after, *rule.holding, *rule.wrapped_by)])
    if len(found.path) == 1:
        is_effect = all(each.text.startswith("effect:") for each in rule.sink)
        said = f"{entry} has that effect itself" if is_effect else f"{entry} is a sink that outside code can call"
    else:
        reaches = "reaches" if found.evidenced else "possibly reaches"
        access = {NodeKind.FIELD: "a write of ", NodeKind.TABLE: f"a {found.path[-1].via} of "}.get(sink.kind, "")
        said = f"{entry} {reaches} {access}{view.names(sink).full}"
    return f"{rule.name}: {said}{f' without passing {gates}' if gates else ''}."
