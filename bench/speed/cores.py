"""What a first index would take on more cores, from the times that one has left in its folder.

No schedule beats the critical path, or the processor time divided by the cores. The estimate is the larger of the two.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from bench.dump import find_dump, read_units
from mimir_wrapper.compiler.passes import Compile
from mimir_wrapper.extract.incremental.forking import MOST_PROCESSES
from mimir_wrapper.facts.files import STATS_SUFFIX
from mimir_wrapper.spool import read_invocation

# Of a unit's extraction, as profiled on ripgrep: what dependents wait for, and what forks share.
_DECLARING, _FORKED = 0.35, 0.55


class Estimate(NamedTuple):
    cores: int
    mimir: float
    cargo: float
    critical_path: float


def estimate(root: Path, cores: int, *, ready_at: float, cpu: float, cargo_cpu: float) -> Estimate:
    """`ready_at` is when the index was ready, by the clock that stamps files. `cpu` is all that it used."""
    dump = find_dump(root)
    spool, units = dump.parent / "spool", read_units(dump)
    compiles = {path.name: Compile(read_invocation(spool, path.name), {}) for path in spool.iterdir()}
    compiling = {name: _seconds(spool, name, each) for name, each in compiles.items()}
    extracting = {unit.unit: unit.seconds for unit in units}
    dispatch = ready_at - max(path.stat().st_mtime for path in dump.glob(f"*{STATS_SUFFIX}"))
    # Those are times on the clock, of processes that shared the cores.
    scale = min(1, (cpu - dispatch) / (sum(compiling.values()) + sum(extracting.values())))

    def needs(name: str) -> list[str]:
        below = (path.stem.removeprefix("lib") for path in compiles[name].externs().values())
        return [other for other in below if other in compiles]

    @cache
    def compiled(name: str) -> float:
        return max(map(compiled, needs(name)), default=0) + compiling[name]

    @cache
    def declared(name: str) -> float:
        return max([compiled(name), *map(declared, needs(name))]) + _DECLARING * extracting.get(name, 0)

    rest = 1 - _DECLARING - _FORKED + _FORKED / min(cores, MOST_PROCESSES)
    path = scale * max(declared(name) + rest * seconds for name, seconds in extracting.items())
    plain_path = max(map(compiled, compiles)) * cargo_cpu / sum(compiling.values())
    ours = max(path, (cpu - dispatch) / cores) + dispatch
    return Estimate(cores, ours, max(plain_path, cargo_cpu / cores), path + dispatch)


def _seconds(spool: Path, name: str, compile_: Compile) -> float:
    """From the record of its command line to its last output."""
    began = (spool / name / "invocation.json").stat().st_mtime
    outputs = compile_.dep_info().parent.glob(f"*{name}*")
    return max((path.stat().st_mtime for path in outputs), default=began) - began
