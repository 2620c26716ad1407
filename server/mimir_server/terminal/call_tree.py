"""What `callers` and `callees` print."""

from collections.abc import Iterable

from rich.text import Text

from mimir_server.terminal.output import Node, heading, ran_tag, tree, with_sites
from mimir_server.text.documents import Json
from mimir_server.wording import counted, times
from mimir_wrapper.facts.kinds import Via


def call_tree(answer: Json, noun: str, with_possible: bool, ran: bool = False) -> Iterable[Text]:
    if ran:
        return _that_ran(answer, noun)
    possible = answer["possible"]
    summary = counted(answer["total"] - possible if with_possible else answer["total"], noun)
    if possible:
        summary += f" · {possible} possible" + ("" if with_possible else " (--possible lists them)")
    if folded := answer.get("folded"):
        summary += f" · {folded} from attribute macros (--generated lists them)"
    return tree(heading(answer, summary), [with_sites(item, _how) for item in answer["items"]])


def _that_ran(answer: Json, noun: str) -> Iterable[Text]:
    """An item with one site has its count there."""
    nodes = []
    for item in answer["items"]:
        sites = [site for site in item["sites"] if site["ran"] != 0]
        several = len(sites) > 1
        line, below = with_sites(item | {"sites": sites}, _how_often if several else _how)
        nodes.append(Node(Text("  ").join([line, Text(ran_tag(item), "green")]), below))
    if other := answer.get("otherCalls"):
        nodes.append(Node(Text(f"{times(other)} from library code, or with no link", "dim")))
    return tree(heading(answer, " · ".join(filter(None, (ran_tag(answer), counted(answer["total"], noun))))), nodes)


def _how_often(site: Json) -> str:
    return ", ".join(filter(None, (_how(site), ran_tag(site))))


def _how(site: Json) -> str:
    return "" if site["via"] == Via.STATIC else str(site["via"])
