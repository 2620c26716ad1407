"""How far the answers of an index can be trusted, in one sentence."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from mimir_server.wording import counted, listed
from mimir_wrapper.facts.stats import Stats
from mimir_wrapper.indexer import Report

_TOLERATED = 0.001  # the share of workspace callees that may be unresolved in an index that is `ready`
_NO_UNITS = (
    "cargo succeeded, but no unit was indexed; make sure that the features and arguments select a target, "
    "and that no script around cargo overrides RUSTC_WRAPPER."
)


class State(StrEnum):
    INDEXING = "indexing"
    READY = "ready"
    DEGRADED = "degraded"
    ERROR = "error"


class Health(NamedTuple):
    state: State
    message: str
    failed: tuple[str, ...] = ()
    percentage: int | None = None  # while indexing
    only_gaps: bool = False  # it is degraded by gaps alone, and each answer tells of those that it depends on

    @property
    def caveat(self) -> str | None:
        if self.state == State.INDEXING:
            return "Indexing is under way, so this answer may be stale or incomplete."
        return None if self.state == State.READY or self.only_gaps else self.message


def health_of(report: Report, unreadable: Sequence[str] = ()) -> Health:
    """`unreadable` holds the stems of units whose fact files could not be loaded."""
    if report.failures:
        causes = [failure for failure in report.failures if not failure.skipped] or list(report.failures)
        failed = tuple(dict.fromkeys(failure.unit for failure in causes))
        state = State.DEGRADED if report.units else State.ERROR
        effect = "answers may be stale or incomplete" if report.units else "there is nothing to answer from"
        return Health(state, f"{listed(failed)} failed, so {effect}: {causes[0].reason.rstrip('.')}.", failed)
    if not report.units:
        return Health(State.ERROR, _NO_UNITS)
    if unreadable:
        return Health(State.DEGRADED, f"Answers are incomplete: the facts of {listed(unreadable)} cannot be read.")
    if unit := next((unit for unit in report.units if unit.errors), None):
        return Health(State.DEGRADED, f"Answers are incomplete: for {unit_name(unit)}, {unit.errors[0].rstrip('.')}.")
    unresolved = sum(len(unit.unresolved_callees) for unit in report.units)
    many = unresolved > _TOLERATED * sum(unit.workspace_callees for unit in report.units)
    if lossy := [u for u in report.units if u.missing_bodies or u.unparsed_lines or (many and u.unresolved_callees)]:
        names = listed(list(dict.fromkeys(map(unit_name, lossy))))
        return Health(
            State.DEGRADED,
            f"Some answers are incomplete: not all that rustc {lossy[0].compiler} wrote for {names} was understood; "
            "`mimir doctor` lists it.",
            only_gaps=True,
        )
    warning = next((f" {text.rstrip('.')}." for unit in report.units for text in unit.warnings), "")
    losses = f", with {counted(unresolved, 'callee')} unresolved (see `mimir doctor`)" if unresolved else ""
    return Health(State.READY, f"Indexed {counted(len(report.units), 'unit')}{losses}.{warning}")


def is_partial(report: Report) -> bool:
    """Whether a target failed or was skipped that has no earlier facts to stand in for it."""
    failed = {failure.unit for failure in report.failures if not failure.unit.endswith(("cargo", "(dependency)"))}
    return not failed <= set(map(unit_name, report.units))


def unit_name(unit: Stats) -> str:
    """As a Failure names it."""
    if unit.kind in ("lib", "proc-macro", "build-script"):
        return f"{unit.package} ({unit.kind.replace('build-', 'build ')})"
    return f'{unit.package} ({unit.kind} "{unit.target}")'
