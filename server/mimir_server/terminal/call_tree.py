"""What `callers` and `callees` print."""

from collections.abc import Iterable

from rich.text import Text

from mimir_server.terminal.output import heading, tree, with_sites
from mimir_server.text.documents import Json
from mimir_server.wording import counted
from mimir_wrapper.facts.kinds import Via


def call_tree(answer: Json, noun: str, with_possible: bool) -> Iterable[Text]:
    possible = answer["possible"]
    summary = counted(answer["total"] - possible if with_possible else answer["total"], noun)
    if possible:
        summary += f" · {possible} possible" + ("" if with_possible else " (--possible lists them)")
    if folded := answer.get("folded"):
        summary += f" · {folded} from attribute macros (--generated lists them)"
    return tree(heading(answer, summary), [with_sites(item, _how) for item in answer["items"]])


def _how(site: Json) -> str:
    return "" if site["via"] == Via.STATIC else str(site["via"])
