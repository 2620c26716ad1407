"""`mimir/check` and `mimir check`"""

from argparse import Namespace
from collections.abc import Iterable
from contextlib import suppress

from rich.text import Text

from mimir_graph.config import CONFIG_FILE
from mimir_server.errors import Refusal
from mimir_server.requests.support.declaration import Argument, Command, Question, limit
from mimir_server.requests.support.params import Limit, Subject
from mimir_server.requests.support.view import View
from mimir_server.terminal.output import columns, full_name, print_json, show, tree
from mimir_server.terminal.sarif import sarif
from mimir_server.terminal.witness import witnessed_node
from mimir_server.text.documents import Json

FINDING = 1


class Params(Subject, frozen=True):
    limit: Limit = 500  # findings of each rule


def answer(view: View, params: Params) -> Json:
    from mimir_graph.queries import completeness
    from mimir_server.requests.support.gates import finding, verdicts

    found = verdicts(view, params.limit)
    met = [completeness.of_rule(view.snapshot, verdict.rule) for verdict in found]
    rules = [
        {
            "name": rule.name,
            "line": rule.line,
            "entries": entries,
            "findings": findings.total,
            "incomplete": view.caveat(gaps),
        }
        for (rule, entries, findings), gaps in zip(found, met, strict=True)
    ]
    items = (finding(view, rule, item) for rule, _, findings in found for item in findings.items)
    total = sum(verdict.findings.total for verdict in found)
    uri = view.documents.uri(view.published.root, CONFIG_FILE)
    widened = sorted({name for verdict in found for name in verdict.findings.widened})
    return view.answer((), items, total, max(met, key=len, default=()), widened=widened, rules=rules, uri=uri)


def print_answer(args: Namespace, answer: Json) -> int:
    with suppress(BrokenPipeError):  # the status is the verdict, even if nobody reads to the end
        if args.sarif:
            print_json(sarif(answer))
        else:
            show(args, answer, _render)
    if answer["incomplete"] and not answer["total"]:
        raise Refusal(f"No bypass was found, but the index cannot rule one out. {answer['incomplete']}")
    return FINDING if answer["total"] else 0


def _render(answer: Json) -> Iterable[Text]:
    if not answer["rules"]:
        yield Text("mimir.toml has no [[gate]].")
    for rule in answer["rules"]:
        entries = "1 entry" if rule["entries"] == 1 else f"{rule['entries']} entries"
        if rule["findings"]:
            verdict = f"bypassed by {rule['findings']} of {entries}", "red"
        elif rule["incomplete"]:
            verdict = f"undecided for {entries}", "yellow"
        else:
            verdict = f"holds for {entries}", "green"
        found = [
            witnessed_node(item | {"name": full_name(item)}, True, "is itself a sink" if item["depth"] == 0 else "")
            for item in answer["items"]
            if item["rule"] == rule["name"]
        ]
        yield from tree(columns((rule["name"], "bold"), verdict), found)


QUESTION = Question(
    Params,
    answer,
    Command(
        "check the gate rules of mimir.toml; the exit status is 1 if an entry bypasses a gate",
        [limit(), Argument("--sarif", "print the findings as SARIF")],
        print_answer,
    ),
    slow=True,
)
