"""`mimir/effects` and `mimir effects`"""

from argparse import Namespace
from collections.abc import Iterable
from itertools import groupby

from rich.text import Text

from mimir_graph.results import Direction
from mimir_server.requests.support.declaration import SYMBOL, WHY, Command, Question, limit
from mimir_server.requests.support.params import Limit, Subject
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.view import View
from mimir_server.requests.support.witness import witnessed
from mimir_server.terminal.output import Node, columns, full_name, heading, place, show, tree
from mimir_server.terminal.witness import witnessed_node
from mimir_server.text.documents import Json
from mimir_server.wording import effects_line
from mimir_wrapper.facts.kinds import FUNCTIONS


class Params(Subject, frozen=True):
    limit: Limit = 200


def answer(view: View, params: Params) -> Json:
    from mimir_graph.queries import completeness
    from mimir_graph.queries.effects import Cause, effect_summary, effects
    from mimir_graph.queries.support.rules import read_effects

    def item(cause: Cause) -> Json | None:
        """A function with run-time checks stands at the first."""
        shown = witnessed(view, cause.found, effect=cause.effect, syscalls=cause.syscalls)
        if shown and (checks := view.locations(cause.checks)):
            return shown | checks[0] | {"selectionRange": checks[0]["range"], "checks": checks}
        return shown

    symbols, declared = subjects(view, params, FUNCTIONS), read_effects(view.rules)
    found = effects(view.snapshot, symbols, declared, limit=params.limit)
    items = map(item, found.items)
    summary = effects_line(*effect_summary(view.snapshot, symbols, declared))
    gaps = completeness.of_reach(view.snapshot, symbols, Direction.FORWARD)
    return view.answer(
        symbols, items, found.total, gaps, possible=found.possible, widened=found.widened, summary=summary
    )


def print_answer(args: Namespace, answer: Json) -> int:
    def cause(item: Json) -> Node:
        checks = "run-time check" if item["effect"] == "panic" and not item["outside"] else ""
        shown = item | {"name": full_name(item) if item["outside"] else item["name"], "outside": False}
        line, hops = witnessed_node(shown, args.why, " ".join(item["syscalls"]), checks)
        more = [Node(columns((place(each), "cyan"), (checks, "yellow"))) for each in item.get("checks", ())[1:]]
        return Node(line, [*hops, *more])

    def render(answer: Json) -> Iterable[Text]:
        kinds = groupby(answer["items"], key=lambda item: item["effect"])
        return tree(heading(answer, answer["summary"]), [Node(Text(kind), [*map(cause, own)]) for kind, own in kinds])

    return show(args, answer, render)


QUESTION = Question(
    Params,
    answer,
    Command(
        "show whether a function can touch files, the network, processes or the like, or can panic",
        [SYMBOL, limit(40), WHY],
        print_answer,
    ),
    slow=True,
    in_package=True,
    needs_mir=True,
)
