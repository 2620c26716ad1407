"""Compares a trace with callgrind's profile of the same processes, so that chance plays no part.

A pair is a caller, a line and a callee, with no library code between. Callgrind's functions are identified as in the
accuracy check, which shares no code with the join that a trace uses.
"""

import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from bench.accuracy.observed import Body, observe
from bench.accuracy.record import Program, Recording
from bench.trace.running import TRACE_NAME, TRACED, run_within
from mimir_graph.trace.folder import chosen, traces_in
from mimir_graph.trace.stored import read_trace
from mimir_wrapper.facts.stats import Stats
from mimir_wrapper.indexer import Indexer

_PROFILED = """\
exec valgrind --quiet --tool=callgrind --separate-recs=1 --trace-children=yes --trace-children-skip='/usr/*,/bin/*' \
    --callgrind-out-file="$SCRATCH/$CARGO_PKG_NAME.%p.out" "$@"
"""
Pair = tuple[str, int, str]


class Agreement(NamedTuple):
    pairs: int  # that either has
    calls: int
    differences: list[str]
    unplaced: int
    unlinked: int


def compare(root: Path, words: Sequence[str]) -> Agreement:
    with tempfile.TemporaryDirectory() as scratch, Indexer(root) as indexer:
        run_within(_PROFILED, Path(scratch), root, [*TRACED, *words])
        units = indexer.run().units
        direct = observe(root, indexer.dump, units, list(_recordings(Path(scratch), units))).direct
        trace = read_trace(chosen(traces_in(indexer.traces), TRACE_NAME))
    rows = trace.rows()
    owners = {row.id: rows[row.owner].id for row in rows}
    alike = _alike([body for call in direct for body in (call.caller, call.callee)])

    def pair(caller: str, line: int, callee: str) -> Pair:
        caller = owners.get(caller, caller)
        return alike.get(caller, caller), line, alike.get(callee, callee)

    theirs, ours, unplaced = Counter[Pair](), Counter[Pair](), 0
    for call, count in direct.items():
        theirs[pair(_id(call.caller), call.site.line, _id(call.callee))] += count
    for row in rows:
        for arc in row.arcs:
            if arc.direct and arc.caller is not None:
                ours[pair(rows[arc.caller].id, 0 if arc.line is None else arc.line + 1, row.id)] += arc.calls
                unplaced += arc.site is None
    pairs = sorted({*ours, *theirs})
    differences = [f"{key}: {ours[key]}, and callgrind {theirs[key]}" for key in pairs if ours[key] != theirs[key]]
    return Agreement(len(pairs), theirs.total(), differences, unplaced, len(trace.unlinked()))


def _recordings(folder: Path, units: Sequence[Stats]) -> Iterator[Recording]:
    """A harness has a hash in its name, and a binary has none."""
    for profile in sorted(folder.glob("*.out")):
        with profile.open(errors="replace") as lines:
            executable = next((Path(line.split()[1]) for line in lines if line.startswith("cmd:")), Path())
        package, harness = profile.name.partition(".")[0], executable.parent.name == "deps"
        crate = executable.name.rpartition("-")[0] if harness else executable.name
        for unit in units:
            if (unit.package, unit.crate, unit.harness) == (package, crate, harness):
                yield Recording(Program(executable, Path(package), unit.kind, unit.target, harness), profile)


def _alike(bodies: list[Body]) -> dict[str, str]:
    """A demangled symbol can fit several functions of one macro, which then count as one."""
    return {node.id: _id(body) for body in sorted(set(bodies), key=lambda body: len(body.nodes)) for node in body.nodes}


def _id(body: Body) -> str:
    return min((node.id for node in body.nodes), default=str(body))
