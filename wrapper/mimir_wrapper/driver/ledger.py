"""`last-run.json`: the units that have facts, and how to tell that their files are still those that we wrote."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from mimir_wrapper.driver import disk
from mimir_wrapper.driver.report import Failure
from mimir_wrapper.driver.units import Unit
from mimir_wrapper.facts.stats import LIBRARY_DIR, SOURCES_DIR, Stats

FACT_SUFFIXES = (".nodes.arrow", ".edges.arrow", ".spans.arrow", ".symbols.arrow", ".stats.json")


class Entry(msgspec.Struct, frozen=True):
    unit: Unit
    inputs: list[str] = []
    stats: Stats | None = None
    signature: str = ""  # of its fact files
    invocation: str = ""  # the signature of the invocation that they were extracted after


class Ledger(msgspec.Struct):
    options: str = ""  # a hash, as the environment can hold secrets
    entries: dict[str, Entry] = {}
    failures: tuple[Failure, ...] = ()
    script_inputs: list[str] = []
    total: int = 0  # units of all packages
    reached: str = ""  # a hash of the entries, as they were when the bodies that they reach had been read

    def units(self) -> tuple[Stats, ...]:
        return tuple(sorted((entry.stats for entry in self.entries.values() if entry.stats), key=lambda s: s.stem))


def fact_files(dump: Path, stem: str) -> list[str]:
    return [f"{dump}/{stem}{suffix}" for suffix in FACT_SUFFIXES]


def shared_files(units: Iterable[Stats]) -> set[str]:
    """The source texts and library declarations that these units rest on, relative to the dump."""
    names = set()
    for stats in units:
        names |= {f"{SOURCES_DIR}/{revision}" for revision in stats.sources.values()}
        names |= {f"{LIBRARY_DIR}/{stem}.symbols.arrow" for stem in stats.libraries}
    return names


def shared_files_in(dump: Path) -> set[str]:
    return {f"{folder}/{name}" for folder in (SOURCES_DIR, LIBRARY_DIR) for name in disk.names_in(dump / folder)}


def is_intact(entry: Entry, dump: Path, present: set[str]) -> bool:
    if entry.stats is None:
        return False
    return (
        entry.signature == disk.signature(fact_files(dump, entry.stats.stem)) and shared_files([entry.stats]) <= present
    )
