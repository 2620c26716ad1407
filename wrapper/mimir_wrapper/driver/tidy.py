"""Removes what no unit needs any more, and copies a dump to where the user wants it."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from mimir_wrapper.driver import disk
from mimir_wrapper.driver.home import Home
from mimir_wrapper.driver.ledger import FACT_SUFFIXES, Ledger, fact_files, shared_files, shared_files_in
from mimir_wrapper.driver.units import remove_outputs
from mimir_wrapper.facts.stats import LIBRARY_DIR, SOURCES_DIR, Stats
from mimir_wrapper.shim import values
from mimir_wrapper.spool import Invocation


def tidy(home: Home, ledger: Ledger, earlier: Iterable[Stats]) -> None:
    """The texts of the `earlier` units stay for one more run, as a reader may still answer from them."""
    for name in set(home.dumped_units()) - set(ledger.entries):
        invocation = disk.load(home.spool / name / "invocation.json", Invocation)
        if invocation and not invocation.dumped:  # it left the workspace, and is a dependency now
            for part in ("incremental", "dumps"):
                disk.remove(home.spool / name / part)
            continue
        if invocation:
            remove_outputs(values(invocation.argv, "--out-dir")[0], name)
        disk.remove(home.spool / name)
    units = ledger.units()
    _remove_other_units(home.dump, units, (*FACT_SUFFIXES, ".tmp"))
    for name in shared_files_in(home.dump) - shared_files([*units, *earlier]):
        disk.remove(home.dump / name)


def copy_dump(dump: Path, units: tuple[Stats, ...], out: Path) -> None:
    """Make `out` a dump of exactly these units. It is the user's folder, so only files of an earlier dump go."""
    earlier = [stats for path in out.glob("*.stats.json") if (stats := disk.load(path, Stats))]
    for folder in (SOURCES_DIR, LIBRARY_DIR):
        (out / folder).mkdir(parents=True, exist_ok=True)
    shared = shared_files(units)
    for name in (*shared, *(Path(path).name for stats in units for path in fact_files(dump, stats.stem))):
        source, copy = (dump / name).stat(), disk.stat(out / name)
        if not copy or (copy.st_size, copy.st_mtime_ns) != (source.st_size, source.st_mtime_ns):
            Path(shutil.copy2(dump / name, out / f"{name}.tmp")).replace(out / name)
    gone = {stats.stem for stats in earlier} - {stats.stem for stats in units}
    for name in (shared_files(earlier) - shared) & shared_files_in(out):
        (out / name).unlink()
    for name in {f"{stem}{suffix}" for stem in gone for suffix in FACT_SUFFIXES} & set(disk.names_in(out)):
        (out / name).unlink()


def _remove_other_units(dump: Path, units: Iterable[Stats], suffixes: tuple[str, ...]) -> None:
    wanted = {f"{stats.stem}{suffix}" for stats in units for suffix in FACT_SUFFIXES}
    for name in disk.names_in(dump):
        if name.endswith(suffixes) and name not in wanted:
            disk.remove(dump / name)
