"""The tests to run after a change, as `mimir diff --json` and `mimir test --json` print them."""

from collections.abc import Sequence
from typing import NamedTuple

from mimir_graph.config import read_config
from mimir_graph.history.selection.files import Files, ignored_files
from mimir_graph.history.selection.select import Reason, Selection, select
from mimir_graph.history.sides import Side
from mimir_graph.queries.tests import listed as listed_tests
from mimir_server.indexing.health import unit_name
from mimir_server.requests.support.cargo_test import commands, for_all
from mimir_server.requests.support.view import View
from mimir_server.requests.support.witness import witnessed
from mimir_server.text.documents import Json
from mimir_server.wording import listed


class Comparison(NamedTuple):
    before: View
    after: View
    failed: tuple[tuple[str, ...], tuple[str, ...]]  # the targets that did not compile, before and after
    files: Files

    def sides(self) -> tuple[Side, Side]:
        """Without the failed targets, whose facts are absent or stale."""
        failed = self.all_failed()
        old, new = (Side(view.snapshot, lambda stats: unit_name(stats) not in failed) for view in self[:2])
        return old, new

    def all_failed(self) -> list[str]:
        return list(dict.fromkeys((*self.failed[1], *self.failed[0])))


def selected(compared: Comparison, sides: Sequence[Side] = ()) -> Selection:
    """An editor asks again after each edit, when only the positions have changed."""
    memo, ignored = compared.after.published.memo, ignored_files(read_config(compared.after.rules))
    asked = compared.before.snapshot, compared.failed, compared.files, ignored
    if select not in memo or memo[select][0] != asked:
        old, new = sides or compared.sides()
        memo[select] = asked, select(old, new, compared.files, ignored, compared.failed)
    found: Selection = memo[select][1]
    return found


def tests_section(view: View, found: Selection, limit: int) -> Json:
    tests = listed_tests(view.snapshot, found.routes, found.tests, found.changed, limit)
    return {
        "items": [item for test in tests.items if (item := witnessed(view, test))],
        "total": tests.total,
        "possible": tests.possible,
        "doctests": [run.unit.package for run in found.runs if run.doctests],
        "reasons": [{"packages": each.packages, "all": each.whole, "message": _said(each)} for each in found.reasons],
        "runs": [for_all(view, "test")] if found.is_unknown else commands(view, found.runs),
    }


def _said(reason: Reason) -> str:
    tests = f"{'All' if reason.whole else 'Some'} tests of {listed(reason.packages) or 'the workspace'}"
    return f"{tests} are selected, because {reason.cause.format(listed(reason.subjects))}."
