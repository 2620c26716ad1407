"""`mimir/callGraph` and `mimir graph`"""

from argparse import Namespace
from collections.abc import Iterable

from rich.text import Text

from mimir_graph.results import Symbol
from mimir_server.requests.support import traced
from mimir_server.requests.support.declaration import FORMAT, POSSIBLE, SYMBOL, Argument, Command, Question, limit
from mimir_server.requests.support.params import Count, Limit, Subject
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.view import View
from mimir_server.terminal.diagram import Arrow, Box, Diagram
from mimir_server.terminal.output import Node, heading, item_line, ran_tag, show, tree
from mimir_server.text.documents import Json
from mimir_server.wording import counted
from mimir_wrapper.facts.kinds import FUNCTIONS, Via


class Params(Subject, frozen=True):
    callers: Count = 1
    callees: Count = 1
    tests: bool = True
    outside: bool = False
    trace: str | None = None
    limit: Limit = 200


def answer(view: View, params: Params) -> Json:
    from mimir_graph.queries import completeness
    from mimir_graph.queries.neighbourhood import neighbourhood

    symbols = subjects(view, params, FUNCTIONS)
    picture = neighbourhood(
        view.snapshot,
        symbols,
        callers=params.callers,
        callees=params.callees,
        possible=params.possible,
        tests=params.tests,
        outside=params.outside,
        limit=params.limit,
    )
    used_at = {edge.callee: edge.site.span for edge in picture.edges}
    nodes = [
        view.item(
            node.symbol,
            view.location(used_at[node.symbol.id]) if node.symbol.outside and node.symbol.id in used_at else None,
            crate=node.crate,
            module=node.module.partition("::")[2],
            depth=node.depth,
            moreCallers=node.more_callers,
            moreCallees=node.more_callees,
        )
        for node in picture.nodes
    ]
    shown = {node["symbol"] for node in nodes if node}
    edges = [
        {"from": edge.caller, "to": edge.callee, "via": edge.site.via, "evidenced": edge.site.evidenced}
        for edge in picture.edges
        if edge.caller in shown and edge.callee in shown
    ]
    if ran := traced.required(view, params.trace) if params.trace else traced.newest(view):
        from mimir_graph.trace.questions import weigh_edge

        drawn: dict[object, Symbol] = {node.symbol.id: node.symbol for node in picture.nodes}
        edges = [edge | traced.count_fields(weigh_edge(ran, drawn[edge["from"]], drawn[edge["to"]])) for edge in edges]
    # Only a node nearer than the depth asked for can have had neighbours cut off by the limit.
    cut = sum(node.more_callers for node in picture.nodes if -params.callers < node.depth <= 0)
    cut += sum(node.more_callees for node in picture.nodes if 0 <= node.depth < params.callees)
    gaps = completeness.of_neighbourhood(view.snapshot, symbols)
    return view.answer(symbols, nodes, len(nodes) + (cut if picture.truncated else 0), gaps, edges=edges)


def print_answer(args: Namespace, answer: Json) -> int:
    if args.format == "text":
        return show(args, answer, _text)
    return show(args, answer, lambda answer: map(Text, _diagram(answer).lines(args.format)))


def _text(answer: Json) -> Iterable[Text]:
    """Each function, nearest the top of the graph first, above those that it calls."""
    items = {item["symbol"]: item for item in sorted(answer["items"], key=lambda item: item["depth"])}
    called: dict[str, list[Node]] = {symbol: [] for symbol in items}
    for edge in answer["edges"]:
        called[edge["from"]].append(Node(Text.assemble(("calls ", "dim"), item_line(items[edge["to"]], _how(edge)))))
    summary = f"{counted(len(items), 'function')}, {counted(len(answer['edges']), 'link')}"
    return tree(
        heading(answer, summary), [Node(item_line(items[key]), nodes) for key, nodes in called.items() if nodes]
    )


def _diagram(answer: Json) -> Diagram:
    boxes = [
        Box(item["symbol"], [item["name"]], "::".join(filter(None, (item["crate"], item["module"]))), not item["depth"])
        for item in answer["items"]
    ]
    return Diagram(boxes, [Arrow(edge["from"], edge["to"], _how(edge), _style(edge)) for edge in answer["edges"]], "LR")


def _how(edge: Json) -> str:
    words = [] if edge["via"] == Via.STATIC else [edge["via"]]
    words += [] if edge["evidenced"] else ["possible"]
    return ", ".join([*words, ran_tag(edge)] if edge.get("ran") else words)


def _style(edge: Json) -> str:
    return "dashed" if not edge["evidenced"] else "bold" if edge["via"] == Via.DYN else "solid"


QUESTION = Question(
    Params,
    answer,
    Command(
        "print the call graph around a function",
        [
            SYMBOL,
            FORMAT,
            POSSIBLE,
            limit(),
            traced.TRACE,
            Argument("--callers", "how many levels of callers (default: 1)"),
            Argument("--callees", "how many levels of callees (default: 1)"),
            Argument("--no-tests", "leave test code out", "tests"),
            Argument("--outside", "add callees outside the workspace"),
        ],
        print_answer,
        name="graph",
    ),
    slow=True,
    in_package=True,
)
