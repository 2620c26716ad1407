"""The CPU time of a cargo command, plain and traced, when all is built."""

import resource
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from bench.trace.running import TRACED, run_within

_TIMED = 'TIMEFORMAT="%U %S"; { time "$@" 2>&3; } 3>&2 2>>"$SCRATCH/times"'
_LOOP = """\
fn next(n: u64) -> u64 { n + 1 }
fn main() {
    let mut n = 0;
    while n < 500_000_000 { n = next(n); }
}
"""


class Times(NamedTuple):
    """Plain, and then traced."""

    programs: tuple[float, float]
    command: tuple[float, float]


def measure(root: Path, words: Sequence[str], repeats: int) -> Times:
    """Medians. The two take turns, after one run of each that builds."""
    turns = [[_once(root, [*program, *words]) for program in (["cargo"], TRACED)] for _ in range(repeats + 1)][1:]
    programs, command = ([median(turn[which][part] for turn in turns) for which in (0, 1)] for part in (0, 1))
    return Times((programs[0], programs[1]), (command[0], command[1]))


def write_loop(root: Path) -> Path:
    (root / "src").mkdir()
    (root / "Cargo.toml").write_text('[package]\nname = "calls"\nversion = "0.1.0"\nedition = "2021"\n')
    (root / "src/main.rs").write_text(_LOOP)
    return root


def _once(root: Path, command: Sequence[str]) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as scratch:
        before = _spent()
        run_within(_TIMED, Path(scratch), root, command)
        return sum(map(float, Path(scratch, "times").read_text().replace(",", ".").split())), _spent() - before


def _spent() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
