"""The counts of a trace in an answer. Without a trace, nothing here loads more than the answer needs anyway."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from mimir_graph.errors import BadQuestion
from mimir_graph.results import MAX_ITEMS, Answer, Call, Symbol
from mimir_graph.trace.folder import chosen
from mimir_server.requests.support.declaration import Argument
from mimir_server.requests.support.params import Subject
from mimir_server.requests.support.view import View
from mimir_server.text.documents import Json

if TYPE_CHECKING:
    from mimir_graph.queries.support.gaps import Gap
    from mimir_graph.trace.questions import Weighed
    from mimir_graph.trace.ran import Count, Ran

TRACE = Argument("--trace", "the trace to read (default: the newest)", metavar="NAME")
RAN = [Argument("--ran", "list only what ran in a trace, with its counts"), TRACE]


class Traced(Subject, frozen=True):
    ran: bool = False
    trace: str | None = None

    def searched(self) -> tuple[bool, int]:
        """`possible` and `limit` for the graph: any link can have run, and the hottest can come last."""
        return (True, MAX_ITEMS) if self.ran else (self.possible, self.limit)


def required(view: View, name: str | None) -> Ran:
    from mimir_graph.trace.ran import Ran
    from mimir_graph.trace.stored import read_trace

    return Ran(view.snapshot, read_trace(chosen(view.published.traces, name)))


def newest(view: View) -> Ran | None:
    """For counts that were not asked for. `mimir doctor` tells of a trace that cannot be read."""
    with suppress(BadQuestion):
        return required(view, None) if view.published.traces else None
    return None


def trace_for(view: View, params: Traced) -> Ran | None:
    return required(view, params.trace) if params.ran or params.trace else newest(view)


def calls_answer(
    view: View, params: Traced, symbols: Sequence[Symbol], found: Answer[Call], gaps: Sequence[Gap], *, incoming: bool
) -> Json:
    """Of callers or of callees."""
    if (ran := trace_for(view, params)) is None:
        return view.calls(symbols, found, gaps)
    from mimir_graph.trace import questions

    weighed = (questions.weigh_callers if incoming else questions.weigh_callees)(ran, symbols, found.items)
    count = ran.count(ran.with_impls(symbols) if incoming else ran.nodes(symbols))
    more = {"trace": described(ran), **count_fields(count)}
    if not params.ran:
        items = (_item(view, each) for each in weighed)
        return view.answer(symbols, items, found.total, gaps, possible=found.possible, **more)
    weighed = [each for each in questions.hottest_first(weighed) if each.calls]
    if incoming and count:
        more["otherCalls"] = count.calls - sum(each.calls for each in weighed)
    items = (_item(view, each) for each in weighed[: params.limit])
    return doubted(view.answer(symbols, items, len(weighed), gaps, possible=0, **more), ran, symbols)


def count_fields(count: Count | None) -> Json:
    return {"ran": count and count.calls} | ({"stale": True} if count and count.stale else {})


def described(ran: Ran) -> Json:
    header = ran.trace.header
    return {"name": ran.trace.name, "commands": header.commands, "recorded": header.recorded}


def doubted(answer: Json, ran: Ran, symbols: Sequence[Symbol] = ()) -> Json:
    """Adds why an answer that lists what ran may lack something."""
    count, name = ran.count(ran.with_impls(symbols)), ran.trace.name
    reasons = [
        answer["incomplete"],
        symbols and not count and f"The trace {name} has no counts for it: it is newer, or not of the workspace.",
        count and count.stale and f"It has changed since the trace {name} was recorded.",
        *ran.trace.header.gaps,
    ]
    return answer | {"incomplete": next(filter(None, reasons), None)}


def _item(view: View, each: Weighed) -> Json | None:
    if item := view.call(each.call):
        listed = (site for site in each.call.sites if view.site(site))
        for site, shown in zip(listed, item["sites"], strict=True):
            shown["ran"] = each.weight and each.weight.at(site.span)
    return item and item | count_fields(each.ran)
