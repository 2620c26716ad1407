"""Check test selection with seeded changes, and `dead` against the compiler: `python -m bench.mutation FOLDER`.

It goes on where an earlier run in FOLDER stopped. Exits with 1 if a check fails.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import msgspec
import numpy as np

from bench.accuracy.check import Measure
from bench.assemble import add_workspace_arguments, assemble
from bench.catalog import SMALL_WORKSPACES
from bench.markdown import table
from bench.mutation import lint
from bench.mutation.mutants import BODY, mutants
from bench.mutation.trial import Outcome, read_outcomes, trials
from bench.questions.probes import Test, probe
from bench.questions.removal import remove
from bench.questions.scratch import Scratch
from mimir_graph.facts import Flag
from mimir_graph.history.selection.select import reaching
from mimir_graph.load.loader import Loader
from mimir_graph.queries.counts import test_cases
from mimir_graph.queries.dead import Reason, dead
from mimir_graph.queries.liveness.roots import Settings
from mimir_graph.queries.support.places import defined_at
from mimir_graph.queries.tests import runs_of
from mimir_graph.results import Position, Symbol
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts.kinds import FUNCTIONS
from mimir_wrapper.indexer import Indexer

MOST_RATIO = 2
_CHANGES = {"semver": 60, "xml": 37, "csv-core": 103}  # fewer where each costs more
_EMPTIED = (0, 0.3)  # the shares of bodies


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.mutation", description=__doc__)
    add_workspace_arguments(parser, list(SMALL_WORKSPACES))
    parser.add_argument("--changes", type=int, help=f"how many that compile, in each workspace (default: {_CHANGES})")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=("selection", "dead"))
    args = parser.parse_args()

    met = True
    for name in args.workspaces:
        root = assemble(args.folder, name, SMALL_WORKSPACES[name])
        snapshot = _indexed(root)
        measures = (
            [] if args.only == "dead" else list(_selection(root, snapshot, args.changes or _CHANGES[name], args.seed))
        )
        measures += [] if args.only == "selection" else list(_dead(root, snapshot, args.seed))
        for measure in measures:
            print(*(f"{measure.title}: {miss}\n" for miss in measure.misses[:50]), sep="", end="")
        print(table([name, ""], ([measure.title, measure.value] for measure in measures)), "\n", flush=True)
        met &= all(measure.met for measure in measures)
    return 0 if met else 1


def _selection(root: Path, snapshot: Snapshot, wanted: int, seed: int) -> Iterator[Measure]:
    done = [each for each in _outcomes(root, snapshot, wanted, seed) if each.compiles]
    kinds = ", ".join(f"{count} {kind}" for kind, count in Counter(each.mutant.kind for each in done).most_common())
    yield Measure("Changes that compile", f"{len(done)}: {kinds}", len(done) >= wanted)
    yield Measure("… that make a selected test fail", str(sum(each.is_caught for each in done)))
    missed = [f"{test} after {each.mutant}" for each in done for test in each.missed]
    yield Measure("Tests that failed and were not selected", str(len(missed)), not missed, missed)

    written = snapshot.functions & ~snapshot.has(Flag.GENERATED | Flag.TEST) & (snapshot.nodes["blocks"] > 0)
    functions = {
        (s.name_span.file, *s.name_span[2:4]): s for s in snapshot.symbols(np.flatnonzero(written)) if s.name_span
    }
    ran = probe(root, list(functions.values()), ()).by_test
    unselected = [
        f"{test.name} ran {symbol.path}" for symbol, test in _unselected(snapshot, [*functions.values()], ran)
    ]
    pairs = sum(map(len, ran.values()))
    yield Measure(
        f"Of {pairs:,} pairs of a test and a function that it ran: no dependence",
        str(len(unselected)),
        not unselected,
        unselected,
    )
    counts = Counter(number for numbers in ran.values() for number in numbers)
    runners = {place: counts[number] for number, place in enumerate(functions) if counts[number]}
    bodies = [(each, (each.mutant.file, *each.mutant.name_at)) for each in done if each.mutant.kind == BODY]
    sizes = [(each.selected, runners[place]) for each, place in bodies if place in runners]
    selected, running = (median(column) for column in zip(*sizes, strict=True))
    ratio = median(selected / running for selected, running in sizes)
    yield Measure(f"Of {len(ran)} tests, for {len(sizes)} bodies: median selected, ran", f"{selected:g}, {running:g}")
    yield Measure("… median of selected ÷ ran", f"{ratio:.2f}", ratio <= MOST_RATIO)


def _unselected(
    snapshot: Snapshot, functions: list[Symbol], ran: dict[Test, set[int]]
) -> Iterator[tuple[Symbol, Test]]:
    for number, symbol in enumerate(functions):
        assert symbol.name_span
        copies = snapshot.subjects(defined_at(snapshot, Position(*symbol.name_span[:4])), FUNCTIONS, "a function")
        runs = runs_of(snapshot, np.flatnonzero(reaching(snapshot, copies) & test_cases(snapshot)))
        chosen = {Test(run.unit.package, run.unit.target, name) for run in runs for name in run.names}
        yield from ((symbol, test) for test, numbers in ran.items() if number in numbers and test not in chosen)


def _outcomes(root: Path, snapshot: Snapshot, wanted: int, seed: int) -> list[Outcome]:
    log = root.parent / f"{root.name}.{seed}.jsonl"
    outcomes = read_outcomes(log)
    if sum(each.compiles for each in outcomes) < wanted:
        tried = {each.mutant for each in outcomes}
        with trials(Scratch(root, "mutation")) as trial, log.open("wb", buffering=0) as lines:
            lines.write(msgspec.json.Encoder().encode_lines(outcomes))
            for mutant in (each for each in mutants(root, _sources(snapshot), seed) if each not in tried):
                outcomes.append(trial.run(mutant))
                lines.write(msgspec.json.encode(outcomes[-1]) + b"\n")
                if sum(each.compiles for each in outcomes) == wanted:
                    break
    return outcomes


def _dead(root: Path, snapshot: Snapshot, seed: int) -> Iterator[Measure]:
    for title, settings in (("as published", Settings()), ("with no public library", Settings(public=()))):
        found = [item.symbol for item in dead(snapshot, settings).found.items if item.reason != Reason.TESTS_ONLY]
        outcome = remove(root, found)
        wrong = [*outcome.errors, *outcome.newly_failed]
        value = f"{len(found)} items removed; {len(wrong)} errors or failures, {outcome.passed} tests pass"
        yield Measure(f"`dead`, {title}", value, not wrong, wrong)
    warned, held, missing = 0, Counter[str](), list[str]()
    for share in _EMPTIED:
        scratch = Scratch(root, "lint")
        lint.empty_bodies(scratch, _sources(snapshot), share, seed)
        compared = lint.compare(scratch, _indexed(scratch.root))
        warned, held, missing = warned + compared.warned, held + compared.held, missing + compared.missing
    yield Measure(f"Of {warned} items that rustc warns of: not listed", str(len(missing)), not missing, missing)
    yield Measure("… listed as held back", ", ".join(f"{count} {why}" for why, count in held.most_common()) or "0")


def _indexed(root: Path) -> Snapshot:
    with Indexer(root) as indexer:
        report = indexer.run()
    if report.failures:
        raise RuntimeError(f"{root} does not compile: {report.failures[0]}")
    return Loader().load(indexer.dump, report.stems)


def _sources(snapshot: Snapshot) -> list[str]:
    """Of the libraries, as they are compiled without their tests."""
    units = [stats for stats in snapshot.members if stats.kind == "lib" and not stats.harness]
    return sorted({name for stats in units for name in stats.sources.keys() - stats.unread.keys()})


if __name__ == "__main__":
    sys.exit(main())
