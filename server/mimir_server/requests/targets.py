"""`mimir/targets` and `mimir targets`"""

from argparse import Namespace
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich.text import Text

from mimir_graph.results import Answer, Call, Position
from mimir_server.errors import BadQuestion
from mimir_server.requests.support import traced
from mimir_server.requests.support.declaration import POSSIBLE, Argument, Command, Question, limit
from mimir_server.requests.support.subject import is_line, is_place, positions
from mimir_server.requests.support.view import View
from mimir_server.terminal.output import Node, item_line, ran_tag, show, tree
from mimir_server.text.documents import Json
from mimir_server.wording import counted

if TYPE_CHECKING:
    from mimir_graph.queries.support.gaps import Gap

_UNCOUNTED = "The trace has no count for some targets: they are outside the workspace, or the code has changed since."


def answer(view: View, params: traced.Traced) -> Json:
    from mimir_graph.queries import completeness
    from mimir_graph.queries.calls import targets
    from mimir_graph.queries.support import places

    gaps: completeness.Gaps = ()
    found: Answer[Call] = Answer((), 0)
    for position in _positions(view, params):
        gaps = gaps or completeness.of_bodies(view.snapshot, places.around(view.snapshot, position))
        found = targets(view.snapshot, position, possible=params.searched()[0])
        if found.total or found.possible:
            break
    return _answer(view, params, found, gaps)


def _positions(view: View, params: traced.Traced) -> Iterable[Position]:
    """A line without a column means its one dyn, generic or pointer call."""
    from mimir_graph.queries.support import places

    if params.symbol is not None and not is_place(params.symbol):
        raise BadQuestion("Give the place of a call: file:line, or file:line:col.")
    for position in positions(view, params):
        if params.symbol is None or not is_line(params.symbol):
            yield position
            continue
        starts = {site.span[:4] for site in places.lensed(view.snapshot, position.file).sites}
        columns = sorted(start[3] for start in starts if start[:3] == position[:3])
        if len(columns) != 1:
            choices = " or ".join(f"{params.symbol}:{column + 1}" for column in columns) or "file:line:col"
            raise BadQuestion(f"That line has {len(columns) or 'no'} dyn, generic or pointer calls; give {choices}.")
        yield position._replace(col=columns[0])


def _answer(view: View, params: traced.Traced, found: Answer[Call], gaps: "Sequence[Gap]") -> Json:
    if (ran := traced.trace_for(view, params)) is None:
        items = (_item(view, call) for call in found.items[: params.limit])
        return view.answer((), items, found.total, gaps, possible=found.possible)
    from mimir_graph.trace.questions import hottest_first, weigh_targets

    weighed = hottest_first(weigh_targets(ran, found.items))
    listed = [each for each in weighed if each.calls] if params.ran else weighed
    items = (_item(view, each.call, **traced.count_fields(each.ran)) for each in listed[: params.limit])
    total, possible = (len(listed), 0) if params.ran else (found.total, found.possible)
    result = view.answer((), items, total, gaps, possible=possible, trace=traced.described(ran))
    if params.ran and not result["incomplete"] and any(each.ran is None for each in weighed):
        result["incomplete"] = _UNCOUNTED
    return traced.doubted(result, ran) if params.ran else result


def _item(view: View, call: Call, **more: object) -> Json | None:
    if not call.sites:  # an impl of the trait's method at the cursor
        return view.item(call.symbol, None, via=None, evidenced=True, **more)
    site = max(call.sites, key=lambda site: site.evidenced)
    return view.item(call.symbol, view.location(site.span), via=site.via, evidenced=site.evidenced, **more)


def print_answer(args: Namespace, answer: Json) -> int:
    def render(answer: Json) -> Iterable[Text]:
        possible = answer["possible"]
        summary = counted(answer["total"] - possible * args.possible, "target") + " ran" * args.ran
        if possible:
            summary += f" · {possible} possible" + ("" if args.possible else " (--possible lists them)")
        return tree(Text(summary), [Node(item_line(item, ran_tag(item))) for item in answer["items"]])

    return show(args, answer, render)


PLACE = Argument("place", "a call, as file:line or file:line:col", "symbol")
QUESTION = Question(
    traced.Traced,
    answer,
    Command("list the functions that one call can run", [PLACE, POSSIBLE, limit(), *traced.RAN], print_answer),
)
