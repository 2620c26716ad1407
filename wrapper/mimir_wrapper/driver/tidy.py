"""Removes what no unit needs any more."""

from collections.abc import Iterable
from pathlib import Path

from mimir_wrapper.driver import disk
from mimir_wrapper.driver.home import Home
from mimir_wrapper.driver.ledger import FACT_SUFFIXES, Ledger, shared_files, shared_files_in
from mimir_wrapper.driver.units import remove_outputs
from mimir_wrapper.facts.stats import Stats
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


def _remove_other_units(dump: Path, units: Iterable[Stats], suffixes: tuple[str, ...]) -> None:
    wanted = {f"{stats.stem}{suffix}" for stats in units for suffix in FACT_SUFFIXES}
    for name in disk.names_in(dump):
        if name.endswith(suffixes) and name not in wanted:
            disk.remove(dump / name)
