"""`mimir/check` and `mimir check`"""

import os
from argparse import Namespace
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec
from rich.text import Text

from mimir_graph.config import BASELINE_FILE, CONFIG_FILE
from mimir_server.errors import Refusal
from mimir_server.requests.support.declaration import Argument, Command, Question, limit
from mimir_server.requests.support.params import Limit, Subject
from mimir_server.requests.support.view import View
from mimir_server.terminal.output import Node, columns, full_name, item_line, note, place, print_json, show, tree
from mimir_server.terminal.sarif import sarif
from mimir_server.terminal.witness import witnessed_node
from mimir_server.text.documents import Json
from mimir_server.text.spelling import path_of
from mimir_server.wording import counted
from mimir_wrapper.atomic import replacing

FINDING = 1
_FORMS = {"wrapped_by": "wrapped by", "allow": "allowed in"}


class Params(Subject, frozen=True):
    limit: Limit = 500  # findings of each rule
    explain: bool = False
    baseline: str | None = None
    use_baseline: bool = True
    new_baseline: bool = False


def answer(view: View, params: Params) -> Json:
    from mimir_graph.queries import completeness
    from mimir_graph.queries.gates.baseline import baseline_document
    from mimir_server.requests.support.gates import baseline_of, explanation, finding, verdicts

    baseline = baseline_of(view, params.baseline) if params.use_baseline and not params.new_baseline else {}
    found = verdicts(view, params.limit, baseline, explain=params.explain, record=params.new_baseline)
    met = [completeness.of_rule(view.snapshot, *verdict.scope) for verdict in found]
    rules = [
        {
            "name": each.rule.name,
            "line": each.rule.line,
            "entries": each.entries,
            "findings": each.findings.total,
            "accepted": each.accepted,
            "fixed": each.fixed,
            "unknown": each.unknown,
            "incomplete": view.caveat(gaps),
        }
        for each, gaps in zip(found, met, strict=True)
    ]
    items = (finding(view, each.rule, item, each.notes.get(item)) for each in found for item in each.findings.items)
    more: Json = {"rules": rules, "uri": view.documents.uri(view.published.root, CONFIG_FILE)}
    if params.explain:
        passed = (explanation(view, each.rule, entry) for each in found for entry in each.explained)
        more["passed"] = [item for item in passed if item]
    if params.new_baseline:
        accepted = {each.rule.name: each.baseline for each in found if each.baseline and each.baseline.entries}
        more["baseline"] = baseline_document(accepted)
    total = sum(verdict.findings.total for verdict in found)
    widened = sorted({name for verdict in found for name in verdict.findings.widened})
    return view.answer((), items, total, max(met, key=len, default=()), widened=widened, **more)


def print_answer(args: Namespace, answer: Json) -> int:
    with suppress(BrokenPipeError):  # the status is the verdict, even if nobody reads to the end
        if args.sarif:
            print_json(sarif(answer))
        else:
            show(args, answer, _render)
    if args.new_baseline:
        _write_baseline(args, answer)
        return 0
    if answer["incomplete"] and not answer["total"]:
        raise Refusal(f"No bypass was found, but the index cannot rule one out. {answer['incomplete']}")
    return FINDING if answer["total"] else 0


def _write_baseline(args: Namespace, answer: Json) -> None:
    if answer["incomplete"]:
        raise Refusal(f"No baseline was written, as it could lack findings. {answer['incomplete']}")
    path = Path(args.baseline) if args.baseline else (path_of(answer["uri"]) or Path()).with_name(BASELINE_FILE)
    try:
        with replacing(path) as temporary:
            temporary.write_bytes(msgspec.json.format(msgspec.json.encode(answer["baseline"])) + b"\n")
    except OSError as error:
        raise Refusal(f"{path} cannot be written: {error.strerror}.") from error
    note(f"{path} now accepts {counted(answer['total'], 'finding')}. Commit it.")


def _render(answer: Json) -> Iterable[Text]:
    if not answer["rules"]:
        yield Text("mimir.toml has no [[gate]].")
    for rule in answer["rules"]:
        found = [_finding(item) for item in answer["items"] if item["rule"] == rule["name"]]
        found += [_passed(item) for item in answer.get("passed", ()) if item["rule"] == rule["name"]]
        yield from tree(columns((rule["name"], "bold"), _verdict(rule), (_remarks(rule), "dim")), found)


def _verdict(rule: Json) -> tuple[str, str]:
    entries = "1 entry" if rule["entries"] == 1 else f"{rule['entries']} entries"
    if rule["findings"]:
        return f"bypassed by {rule['findings']} of {entries}", "red"
    if rule["incomplete"]:
        return f"undecided for {entries}", "yellow"
    return f"no new bypass in {entries}" if rule["accepted"] else f"holds for {entries}", "green"


def _remarks(rule: Json) -> str:
    remarks = {
        "accepted": f"{counted(rule['accepted'], 'old finding')} in the baseline",
        "fixed": f"{rule['fixed']} fixed since the baseline (--write-baseline removes them)",
        "unknown": f"not judged: {counted(rule['unknown'], 'function')} with unknown effects",
    }
    return "; ".join(text for key, text in remarks.items() if rule[key])


def _finding(item: Json) -> Node:
    line, hops = witnessed_node(
        item | {"name": full_name(item)}, True, "is itself a sink" if item["depth"] == 0 else ""
    )
    return Node(line, [*hops, *([Node(Text(item["note"], "yellow"))] if "note" in item else [])])


def _passed(item: Json) -> Node:
    line = item_line(item | {"name": full_name(item)})
    gates = [
        columns((f"{_FORMS.get(each['form'], each['form'])} {each['gate']}", "green"), (place(each), "cyan"))
        for each in item["passes"]
    ]
    verdict = Text("passes" if gates else "reaches no sink", "green")
    return Node(Text("  ").join([line, verdict]), [*map(Node, gates)])


QUESTION = Question(
    Params,
    answer,
    Command(
        "check the gate rules of mimir.toml; the exit status is 1 if an entry bypasses a gate",
        [
            limit(),
            Argument("--sarif", "print the findings as SARIF"),
            Argument("--explain", "also show how each of the other entries passes"),
            Argument(
                "--baseline", f"the accepted findings (default: {BASELINE_FILE})", type=os.path.abspath, metavar="FILE"
            ),
            Argument("--no-baseline", "report the accepted findings too", "use_baseline"),
            Argument("--write-baseline", "accept all of today's findings", "new_baseline"),
        ],
        print_answer,
    ),
    slow=True,
    needs_mir=True,
)
