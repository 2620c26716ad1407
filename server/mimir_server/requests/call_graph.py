"""`mimir/callGraph`"""

from mimir_graph.queries.neighbourhood import neighbourhood
from mimir_server.requests.support.params import Count, Limit, Subject
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.view import View
from mimir_server.text.documents import Json
from mimir_wrapper.facts.kinds import FUNCTIONS

SLOW = True


class Params(Subject, frozen=True):
    callers: Count = 1
    callees: Count = 1
    tests: bool = True
    outside: bool = False
    limit: Limit = 200


def answer(view: View, params: Params) -> Json:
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
    # Only a node nearer than the depth asked for can have had neighbours cut off by the limit.
    cut = sum(node.more_callers for node in picture.nodes if -params.callers < node.depth <= 0)
    cut += sum(node.more_callees for node in picture.nodes if 0 <= node.depth < params.callees)
    return view.answer(symbols, nodes, len(nodes) + (cut if picture.truncated else 0), edges=edges)
