"""What a trace adds to lenses and hovers: `ran 1,204×`, `2 ran`, and sample arguments."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from mimir_graph.queries import calls, counts
from mimir_graph.results import Call, Span, Symbol
from mimir_server.requests.support.traced import newest
from mimir_server.requests.support.view import View
from mimir_server.text.markdown import code
from mimir_server.wording import arguments_line, times

if TYPE_CHECKING:
    from mimir_graph.trace.questions import Weighed
    from mimir_graph.trace.ran import Count

MOST_SAMPLES = 5


def count_of(view: View, symbols: Sequence[Symbol]) -> "Count | None":
    ran = newest(view)
    return ran.count(ran.with_impls(symbols)) if ran else None


def ran_title(count: "Count") -> str:
    return f"ran {times(count.calls)}" + " · stale" * count.stale


def sites_that_ran(view: View, symbols: Sequence[Symbol]) -> Iterable[Span]:
    from mimir_graph.trace.questions import hottest_first, weigh_callers

    ran = newest(view)
    callers = weigh_callers(ran, symbols, calls.callers(view.snapshot, symbols, possible=True).items) if ran else ()
    for call, count, weight in hottest_first(callers):
        if count and count.calls and weight:
            yield from (site.span for site in call.sites if weight.at(site.span) != 0)


def targets_ran(view: View, targets: Sequence[Call]) -> str:
    """The end of a dyn call's title. Only targets in the workspace are counted."""
    weighed = _weighed(view, targets)
    number = counts.count_once(view.snapshot, [each.call.symbol for each in weighed if each.calls])
    if weighed and all(each.ran for each in weighed):
        return f" · {number} ran"
    return f" · at least {number} ran" if number else ""


def hottest_targets(view: View, targets: Sequence[Call]) -> list[Call]:
    """Those that ran."""
    return [each.call for each in _weighed(view, targets) if each.calls]


def ran_section(view: View, symbols: Sequence[Symbol]) -> str | None:
    if not (ran := newest(view)) or not (count := ran.count(nodes := ran.with_impls(symbols))):
        return None
    head = f"Ran {times(count.calls)} in the trace {code(ran.trace.name)}" + ", and has changed since" * count.stale
    samples = (arguments_line((each.name, each.value) for each in sample) for sample in ran.samples(nodes))
    return "\n\n".join([head, *map(code, filter(None, samples))][: 1 + MOST_SAMPLES])


def _weighed(view: View, targets: Sequence[Call]) -> "list[Weighed]":
    if (ran := newest(view)) is None:
        return []
    from mimir_graph.trace.questions import hottest_first, weigh_targets

    return hottest_first(weigh_targets(ran, targets))
