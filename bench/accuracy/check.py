"""All the measures, for one workspace."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from bench import peer
from bench.accuracy import hierarchy, judge
from bench.accuracy.answers import Answers
from bench.accuracy.observed import Direct, Observed, observe
from bench.accuracy.record import record
from bench.catalog import Workspace
from bench.client import Client, Name, start_mimir
from bench.dump import find_dump, read_units
from mimir_wrapper.facts.stats import Stats


class Measure(NamedTuple):
    title: str
    value: str
    met: bool = True
    misses: Sequence[str] = ()

    @property
    def cell(self) -> str:
        return self.value if self.met else f"**{self.value}**"


def check(root: Path, workspace: Workspace, *, with_peer: bool) -> list[Measure]:
    recordings = record(root, workspace)
    with start_mimir(root) as mimir:
        mimir.await_idle()
        dump = find_dump(root)
        units = read_units(dump)
        observed = observe(root, dump, units, recordings)
        questions = hierarchy.askable(root, observed.direct)
        ours = _call_hierarchy("Mímir", mimir, root, questions)
    answers = Answers(dump, units)
    measures = [*_recall(observed, answers), *_precision(observed, answers), *_completeness(units), *ours]
    if with_peer:
        with peer.start(peer.fetch(root.parent), root, workspace.tests) as analyzer:
            analyzer.await_idle()
            peer.require_std(analyzer)
            theirs = _call_hierarchy("rust-analyzer", analyzer, root, questions)
            measures += [measure._replace(met=True, misses=()) for measure in theirs]  # the targets are for Mímir
    return measures


def _recall(observed: Observed, answers: Answers) -> Iterator[Measure]:
    calls, functions = len(observed.direct), judge.functions_that_ran(observed)
    yield Measure("Direct calls that ran", f"{calls:,}")
    vague = sum(len(call.caller.nodes) > 1 or len(call.callee.nodes) > 1 for call in observed.direct)
    yield Measure("… with an end that is one of several namesakes", f"{vague:,}")
    yield Measure("… that await an async function", f"{judge.awaits(observed):,}")
    yield Measure("… that need a link from their own line", f"{sum(map(judge.has_line, observed.direct)):,}")
    yield _share("… with an evidenced link", calls, judge.missed_calls(observed, answers, possible=False), 0.99)
    yield _share("… with an evidenced or possible link", calls, judge.missed_calls(observed, answers, possible=True), 1)
    yield Measure("Functions that ran, summed over programs", f"{functions:,}")
    yield _share("… reached by evidenced links", functions, [*judge.unreached(observed, answers, possible=False)], 0.99)
    yield _share("… reached by any links", functions, [*judge.unreached(observed, answers, possible=True)], 1)


def _precision(observed: Observed, answers: Answers) -> Iterator[Measure]:
    yield _none("Static links that contradict a run", [*judge.contradictions(observed, answers)])
    breadths = answers.breadths()
    yield Measure("Dyn and generic sites with an impl in the workspace", f"{len(breadths):,}")
    titles = ("… mean evidenced targets", "… mean evidenced or possible targets", "… mean of every impl")
    for column, title in enumerate(titles):
        yield Measure(title, f"{mean(breadth[column] for breadth in breadths):.2f}" if breadths else "none")


def _completeness(units: Sequence[Stats]) -> Iterator[Measure]:
    def losses(column: str) -> list[str]:
        return [f"{unit.stem}: {line}" for unit in units for line in getattr(unit, column)]

    yield _none("Units that failed", [unit.stem for unit in units if unit.failed])
    yield _none("Missing bodies", losses("missing_bodies"))
    yield _none("Unparsed lines", losses("unparsed_lines"))
    unresolved, callees = losses("unresolved_callees"), sum(unit.workspace_callees for unit in units)
    share = len(unresolved) / callees
    yield Measure(
        "Unresolved workspace callees", f"{share:.2%} ({len(unresolved)} of {callees:,})", share < 0.001, unresolved
    )


def _call_hierarchy(name: str, server: Client, root: Path, questions: dict[Name, list[Direct]]) -> list[Measure]:
    found = hierarchy.recall(server, root, questions)
    return [
        _share(f"Call hierarchy of {name}: recall", found.calls, found.missed, 0.98),
        Measure(f"Call hierarchy of {name}: callers per function", f"{found.callers:.1f}"),
    ]


def _share(title: str, total: int, misses: Sequence[str], least: float) -> Measure:
    """Rounded down, so that 100% means all."""
    found = total - len(misses)
    value = f"{found * 10_000 // total / 100:g}%" + (f" ({len(misses):,} of {total:,} missed)" if misses else "")
    return Measure(title, value, found >= least * total, misses)


def _none(title: str, misses: Sequence[str]) -> Measure:
    return Measure(title, f"{len(misses):,}", not misses, misses)
