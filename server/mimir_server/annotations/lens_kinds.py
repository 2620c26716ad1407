"""Each kind of lens: where it stands, what it says, and what a click on it shows."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from mimir_graph.queries import calls, completeness, counts, fields, reach
from mimir_graph.results import CallerCount, Direction, Lensed, Span
from mimir_graph.unmet_cfg import not_compiled
from mimir_server.annotations import ran
from mimir_server.annotations.size import size_title
from mimir_server.requests.support.view import View
from mimir_server.wording import counted
from mimir_wrapper.facts.kinds import Via

INCOMPLETE = " · incomplete"
PEEK = "mimir.peek"
RUN_TESTS = "mimir.runTests"
INSTANCES = "mimir.listInstances"


class Title(NamedTuple):
    text: str
    worth_showing: bool  # false for a zero count, which is shown only on request


class LensKind(NamedTuple):
    """On a site, a `Lensed` has the site's span and no symbols."""

    on: Literal["functions", "fields", "sites", "removed"]
    title: Callable[[View, Lensed], Title | None]
    spans: Callable[[View, Lensed], Iterable[Span | None]]
    command: str = PEEK


def callers_title(count: CallerCount) -> str:
    parts = [f"{number} {via}" for via in Via if via != Via.STATIC and (number := count.by_via.get(via))]
    parts += [f"{count.in_tests} in tests"] if count.in_tests else []
    return counted(count.callers, "caller") + (f" ({', '.join(parts)})" if parts else "") + _possible(count.possible)


def _possible(number: int) -> str:
    return f" · {number} possible" if number else ""


def _callers(view: View, at: Lensed) -> Title:
    count = counts.caller_count(view.snapshot, at.symbols)
    in_doubt = not count.callers and completeness.of_users(view.snapshot, at.symbols)
    return Title(callers_title(count) + (INCOMPLETE if in_doubt else ""), True)


def _call_sites(view: View, at: Lensed) -> Iterable[Span]:
    found = (
        calls.callers(view.snapshot, at.symbols).items or calls.callers(view.snapshot, at.symbols, possible=True).items
    )
    return (site.span for call in found for site in call.sites)


def _reach(view: View, at: Lensed) -> Title:
    number = counts.reach_count(view.snapshot, at.symbols)
    return Title(f"reaches {number}", number > 0)


def _reached(view: View, at: Lensed) -> Iterable[Span | None]:
    return (hit.symbol.name_span for hit in reach.reach(view.snapshot, at.symbols, Direction.FORWARD).items)


def _tests(view: View, at: Lensed) -> Title:
    number = counts.test_count(view.snapshot, at.symbols)
    return Title(counted(number, "test"), number > 0)


def _test_names(view: View, at: Lensed) -> Iterable[Span | None]:
    from mimir_graph.queries.tests import tests  # it imports GraphBLAS, which no title needs

    return (test.symbol.name_span for test in tests(view.snapshot, at.symbols, possible=False).found.items)


def _size(view: View, at: Lensed) -> Title | None:
    text = size_title(view.snapshot, at)
    return Title(text, True) if text else None


def _ran(view: View, at: Lensed) -> Title | None:
    count = ran.count_of(view, at.symbols)
    return count and Title(ran.ran_title(count), count.calls > 0)


def _not_compiled(_: View, at: Lensed) -> Title:
    return Title(not_compiled(at.symbols[0].unmet), True)


def _writers(view: View, at: Lensed) -> Title:
    number = counts.writer_count(view.snapshot, at.symbols)
    return Title(counted(number, "writer"), number > 0)


def _writes(view: View, at: Lensed) -> Iterable[Span]:
    return (site.span for use in fields.writers(view.snapshot, at.symbols).items for site in use.sites)


def _targets(view: View, at: Lensed) -> Title:
    found = calls.site_targets(view.snapshot, at.span)
    # A target outside the workspace has nowhere to be shown, and a lens must lead somewhere.
    shown = found.possible > 0 or any(not call.symbol.outside for call in found.items)
    wider = calls.site_targets(view.snapshot, at.span, possible=True) if found.possible else found
    total, every = (counts.count_once(view.snapshot, [call.symbol for call in each.items]) for each in (found, wider))
    return Title(counted(total, "target") + _possible(every - total) + ran.targets_ran(view, wider.items), shown)


def _target_names(view: View, at: Lensed) -> Iterable[Span | None]:
    found = calls.site_targets(view.snapshot, at.span, possible=True).items
    inside = [call for call in found if not call.symbol.outside]
    listed = [*ran.hottest_targets(view, inside), *([call for call in inside if call.evidenced] or inside)]
    return (call.symbol.name_span for call in listed)


# Each key is also the kind's switch in LensSettings.
KINDS = {
    "callers": LensKind("functions", _callers, _call_sites),
    "reach": LensKind("functions", _reach, _reached),
    "tests": LensKind("functions", _tests, _test_names, RUN_TESTS),
    "ran": LensKind("functions", _ran, lambda view, at: ran.sites_that_ran(view, at.symbols)),
    "size": LensKind("functions", _size, lambda _, at: [at.span], INSTANCES),
    "cfg": LensKind("removed", _not_compiled, lambda _, at: [symbol.span for symbol in at.symbols]),
    "writers": LensKind("fields", _writers, _writes),
    "targets": LensKind("sites", _targets, _target_names),
}
