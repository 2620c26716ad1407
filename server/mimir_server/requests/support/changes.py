"""The difference between two views, as `mimir diff --json` prints it."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeVar

from mimir_graph.config import BadConfig
from mimir_graph.history.diff import Change, Diff, Gained, declarations, diff
from mimir_graph.history.sides import Use
from mimir_graph.queries.effects import Cause, effects
from mimir_graph.queries.support.rules import read_rules
from mimir_graph.results import Symbol
from mimir_server.errors import BadQuestion
from mimir_server.requests.support.gates import finding
from mimir_server.requests.support.selection import Comparison, selected, tests_section
from mimir_server.requests.support.view import View
from mimir_server.requests.support.witness import hops
from mimir_server.text.documents import Json
from mimir_server.wording import listed

_CAUSES = 20  # enough for each effect to keep its nearest
Found = TypeVar("Found")


def changes(compared: Comparison, limit: int) -> Json:
    before, after, sides = compared.before, compared.after, compared.sides()
    try:
        selection, rules = selected(compared, sides), read_rules(after.rules) if after.rules.exists() else ()
        # An editor asks again after each edit, when only the positions have changed.
        memo, asked = after.published.memo, (before.snapshot, compared.failed, rules)
        if diff not in memo or memo[diff][0] != asked:
            memo[diff] = asked, diff(*sides, rules)
        found: Diff = memo[diff][1]
    except BadConfig as error:
        raise BadQuestion(str(error)) from error

    def section(items: Sequence[Found], convert: Callable[[Found], Json | None]) -> Json:
        return {"items": [item for item in map(convert, items[:limit]) if item], "total": len(items)}

    def side(change: Change) -> View:
        return before if change == Change.REMOVED else after

    @cache
    def causes(symbol: Symbol) -> tuple[Cause, ...]:
        return effects(after.snapshot, [symbol], limit=_CAUSES).items

    def gained(each: Gained) -> Json | None:
        path = next((cause.found.path for cause in causes(each.symbol) if cause.effect == each.effect), ())
        return after.item(each.symbol, effect=each.effect, evidenced=each.evidenced, witness=hops(after, path))

    def changed(each: tuple[Change, Symbol]) -> Json | None:
        return side(each[0]).item(each[1], change=each[0])

    return {
        "functions": section(found.functions, changed),
        "declarations": section(declarations(before.snapshot, after.snapshot, selection.items), changed),
        "calls": section(found.calls, lambda each: _use(side(each[0]), *each, "via")),
        "writers": section(found.writers, lambda each: _use(side(each[0]), *each, "access")),
        "effects": section(found.effects, gained),
        "bypasses": section(found.bypasses, lambda each: finding(after, *each)),
        "tests": tests_section(after, selection, limit),
        "incomplete": _caveat(before, after, compared.all_failed()),
    }


def _use(view: View, change: Change, use: Use, how: str) -> Json | None:
    place = view.location(use.span) if use.span else None
    return view.item(use.source, None, change=change, target=view.item(use.target, place), site=place, **{how: use.how})


def _caveat(before: View, after: View, failed: list[str]) -> str | None:
    now, then = after.caveat(), before.caveat()
    earlier = f"At the base: {then}" if then and then != now else None
    left_out = f"Changes in {listed(failed)} are not listed." if failed else None
    return " ".join(filter(None, (left_out, now, earlier))) or None
