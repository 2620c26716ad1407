"""`dead` and `tests` against what the compiler and real runs say."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

import numpy as np

from bench.accuracy.check import Measure
from bench.catalog import Workspace
from bench.questions.probes import Test, probe
from bench.questions.removal import remove
from mimir_graph.facts import Flag
from mimir_graph.queries.dead import Reason, dead
from mimir_graph.queries.support.places import defined_at
from mimir_graph.queries.tests import tests
from mimir_graph.results import Position, Symbol
from mimir_graph.snapshot import Snapshot

SAMPLE = 20


def judge(root: Path, workspace: Workspace, snapshot: Snapshot) -> Iterator[Measure]:
    result = dead(snapshot)
    reasons = {item.symbol: item.reason for item in result.found.items}
    counts = ", ".join(f"{total} {reason}" for reason, total in result.totals.items())
    yield Measure("Reported by `dead`", f"{counts}; {result.held.total} held back")
    outcome = remove(root, [symbol for symbol, reason in reasons.items() if reason != Reason.TESTS_ONLY])
    yield _none("Compiler errors once the unreached and never read are removed", outcome.errors)
    yield _none(f"Tests that then fail ({outcome.passed:,} pass)", outcome.newly_failed)

    written = snapshot.functions & ~snapshot.has(Flag.GENERATED | Flag.TEST) & (snapshot.nodes["blocks"] > 0)
    # A probe is in the source, so a function that two crates compile is one function here.
    functions = sorted({symbol.name_span: symbol for symbol in snapshot.symbols(np.flatnonzero(written))}.values())
    ran = probe(root, functions, () if workspace.service else workspace.commands)
    runners: dict[Symbol, set[Test]] = defaultdict(set)
    for test, numbers in ran.by_test.items():
        for number in numbers:
            runners[functions[number]].add(test)
    in_program = {functions[number] for number in ran.by_commands}
    wrong = {symbol for symbol in runners if reasons.get(symbol) == Reason.UNREACHED} | (in_program & reasons.keys())
    yield _none(f"Called dead, of {len({*runners, *in_program}):,} functions that ran", [s.path for s in wrong])

    sample = random.Random(0).sample(sorted(runners), SAMPLE)
    yield from _tests(snapshot, f"{SAMPLE} sampled functions", {symbol: runners[symbol] for symbol in sample})
    yield from _tests(snapshot, f"all {len(runners):,} functions that a test ran", runners)


def _tests(snapshot: Snapshot, title: str, runners: dict[Symbol, set[Test]]) -> Iterator[Measure]:
    missed, unevidenced, sizes = [], 0, []
    for symbol, ran in runners.items():
        sure, every = (_listed(snapshot, symbol, possible) for possible in (False, True))
        missed += [f"{test.name} ran {symbol.path}" for test in sorted(ran - every)]
        unevidenced += len(ran - sure)
        sizes.append((len(ran), len(sure), len(every)))
    pairs = sum(map(len, runners.values()))
    yield _none(f"For {title}: tests that ran one and are not listed, of {pairs:,}", missed)
    yield Measure("… listed only as possible", f"{unevidenced - len(missed):,}")
    yield Measure(
        "… median tests that ran, evidenced, listed", ", ".join(f"{median(c):g}" for c in zip(*sizes, strict=True))
    )


def _listed(snapshot: Snapshot, symbol: Symbol, possible: bool) -> set[Test]:
    assert symbol.name_span
    runs = tests(snapshot, defined_at(snapshot, Position(*symbol.name_span[:4])), possible=possible, limit=0).runs
    return {Test(run.unit.package, run.unit.target, name) for run in runs for name in run.names}


def _none(title: str, misses: Sequence[str]) -> Measure:
    return Measure(title, f"{len(misses):,}", not misses, misses)
