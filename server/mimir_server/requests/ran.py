"""`mimir/ran` and `mimir ran`"""

from argparse import Namespace
from collections.abc import Iterable

from rich.text import Text

from mimir_server.requests.support import traced
from mimir_server.requests.support.declaration import SYMBOL, Argument, Command, Question, limit
from mimir_server.requests.support.params import Limit, Subject
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.view import View
from mimir_server.terminal.output import Node, heading, item_line, ran_tag, show, tree
from mimir_server.text.documents import Json
from mimir_server.wording import arguments_line, counted
from mimir_wrapper.facts.kinds import FUNCTIONS


class Params(Subject, frozen=True):
    trace: str | None = None
    tests: bool = False
    limit: Limit = 200


def answer(view: View, params: Params) -> Json:
    from mimir_graph.trace.questions import overview

    ran = traced.required(view, params.trace)
    if params.symbol is None and params.position is None:
        hottest, never, unknown = overview(ran, with_tests=params.tests, limit=params.limit)
        items = [view.item(symbol, **traced.count_fields(count)) for symbol, count in (*hottest.items, *never.items)]
        totals = {"ran": hottest.total, "never": never.total, "unknown": unknown}
        result = view.answer((), items, hottest.total + never.total, totals=totals, trace=traced.described(ran))
        return traced.doubted(result, ran)
    symbols, items = subjects(view, params, FUNCTIONS), []
    for node in ran.with_impls(symbols)[:, None]:
        if count := ran.count(node):
            samples = [[{"name": each.name, "value": each.value} for each in sample] for sample in ran.samples(node)]
            items.append(view.item(view.snapshot.symbol(node.item()), **traced.count_fields(count), samples=samples))
    items.sort(key=lambda item: -item["ran"] if item else 0)
    result = view.answer(symbols, items[: params.limit], len(items), (), trace=traced.described(ran))
    return traced.doubted(result, ran, symbols)


def print_answer(args: Namespace, answer: Json) -> int:
    return show(args, answer, _of_function if answer["subjects"] else _of_workspace)


def _of_function(answer: Json) -> Iterable[Text]:
    def node(item: Json) -> Node:
        samples = (arguments_line((each["name"], each["value"]) for each in sample) for sample in item["samples"])
        return Node(item_line(item, ran_tag(item)), [Node(Text(sample)) for sample in samples])

    return tree(heading(answer, f"in the trace {answer['trace']['name']}"), list(map(node, answer["items"])))


def _of_workspace(answer: Json) -> Iterable[Text]:
    totals, trace = answer["totals"], answer["trace"]
    hottest = [Node(item_line(item, ran_tag(item))) for item in answer["items"] if item["ran"]]
    never = [Node(item_line(item)) for item in answer["items"] if not item["ran"]]
    groups = [Node(Text(f"{counted(totals['ran'], 'function')} ran"), hottest)]
    if totals["never"]:
        groups.append(Node(Text(f"{totals['never']} could be reached, and never ran"), never))
    if totals["unknown"]:
        groups.append(Node(Text(f"{totals['unknown']} more could be reached, and came or changed after the trace")))
    return tree(Text(f"The trace {trace['name']}, of cargo {trace['commands'][0]}"), groups)


QUESTION = Question(
    Params,
    answer,
    Command(
        "list the functions that ran most and those that never did, or one function's captured arguments",
        [
            Argument("symbol", SYMBOL.help, nargs="?"),
            traced.TRACE,
            limit(20),
            Argument("--tests", "list test code too"),
        ],
        print_answer,
    ),
    slow=True,
)
