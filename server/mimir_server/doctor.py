"""What Mímir runs with, and everything that its last run failed at or did not understand."""

import platform
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import NamedTuple

from mimir_graph.trace.folder import TraceFile, traces_in
from mimir_server.indexing.health import Health, State, unit_name
from mimir_server.wording import counted, times
from mimir_wrapper.indexer import Indexer, Report, SetupError

MOST_LINES = 10  # of each kind of loss
_LOSSES = {
    "errors": "Errors",
    "missing_bodies": "Missing bodies",
    "stale_bodies": "Bodies that did not compile, and keep their last facts",
    "unparsed_lines": "Unparsed lines",
    "unresolved_callees": "Unresolved callees in the workspace",
    "unresolved_paths": "Unresolved types, fields and outside callees",
    "warnings": "Warnings",
}


class Examined(NamedTuple):
    indexer: Indexer
    report: Report | None
    health: Health
    widened: Sequence[str] = ()  # dispatch's lines
    damaged: tuple[str, ...] = ()


class Diagnosis(NamedTuple):
    ok: bool
    text: str


def diagnose(workspaces: Sequence[Examined], overall: Health, most: int = MOST_LINES) -> Diagnosis:
    lines = [f"mimir-ls {version('mimir-ls')}, Python {platform.python_version()}, {platform.platform()}"]
    workspaces = [_with_damage(workspace) for workspace in workspaces]
    for workspace in workspaces:
        lines += ["", *_workspace(workspace, most)]
    if not workspaces:
        lines += ["", overall.message]
    states = {overall.state, *(workspace.health.state for workspace in workspaces)}
    return Diagnosis(states <= {State.READY, State.INDEXING}, "\n".join(lines))


def _with_damage(workspace: Examined) -> Examined:
    """Questions read some files only when they need them, so a damaged one can hide behind `ready`."""
    from mimir_wrapper.facts.files import damaged_files

    indexer, report, health, *_ = workspace
    if report is None or health.state == State.INDEXING:  # a run is replacing them
        return workspace
    if not (damaged := tuple(map(str, damaged_files(indexer.dump, report.units)))):
        return workspace
    degraded = Health(State.DEGRADED, "Some fact files are damaged; `mimir index --clean` writes them again.")
    return workspace._replace(health=degraded if health.state == State.READY else health, damaged=damaged)


def _workspace(workspace: Examined, most: int) -> Iterator[str]:
    indexer, report, health, widened, damaged = workspace
    yield f"Workspace  {indexer.root}"
    try:
        yield f"Compiler   {indexer.toolchain().description.splitlines()[0]}"
    except SetupError as error:
        yield f"Compiler   {error}"
    yield f"Facts      {indexer.dump}"
    yield f"Status     {health.state}: {health.message}"
    if report is None:
        return
    units = report.units
    bodies, callees = sum(unit.bodies for unit in units), sum(unit.workspace_callees for unit in units)
    yield f"Indexed    {counted(len(units), 'unit')}, {bodies} bodies, {callees} workspace callees"
    failures = [f"{failure.unit}: {failure.reason}" for failure in report.failures]
    yield from _section("Units that failed", failures, most)
    yield from _section("Damaged files", damaged, most)
    yield from _section("Code that is left out", [f"{each.unit}: {each.reason}" for each in report.left_out], most)
    for field, title in _LOSSES.items():
        losses = (f"{unit_name(unit)}: {line}" for unit in units for line in getattr(unit, field))
        yield from _section(title, list(dict.fromkeys(losses)), most)
    yield from _section("Generic functions past a limit of dispatch, whose calls are only possible", widened, most)
    for trace in traces_in(indexer.traces):
        yield from _trace(trace, most)
    if report.log:
        yield from ("", report.log.rstrip())


def _trace(file: TraceFile, most: int) -> Iterator[str]:
    from mimir_graph.trace.stored import BadTrace, read_trace

    try:
        trace = read_trace(file)
    except BadTrace as error:
        yield from ("", str(error))
        return
    yield from _section(f"Gaps in the trace {trace.name}", trace.header.gaps, most)
    calls = [
        f"{each.place}: {each.caller or 'library code'} ran {each.callee} {times(each.calls)}"
        for each in trace.unlinked()
    ]
    yield from _section(f"Calls that ran in the trace {trace.name}, and had no static link", calls, most)


def _section(title: str, lines: Sequence[str], most: int) -> Iterator[str]:
    if lines:
        yield from ("", f"{title}: {len(lines)}")
        yield from (f"  {line}" for line in lines[:most])
        if len(lines) > most:
            yield f"  and {len(lines) - most} more (`mimir doctor --all` lists them)"
