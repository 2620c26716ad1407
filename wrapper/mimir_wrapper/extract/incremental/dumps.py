"""The dump folders that compiles have left for a unit."""

import os
import shutil
import time
from collections import defaultdict
from dataclasses import dataclass, field
from io import FileIO
from pathlib import Path

import msgspec

from mimir_wrapper.compiler import mir
from mimir_wrapper.compiler.passes import Compile
from mimir_wrapper.extract.collect.body_owners import split_name
from mimir_wrapper.spool import Outcome


@dataclass
class Fresh:
    """The bodies of one definition that have been dumped anew."""

    started_ns: int
    succeeded: bool
    texts: dict[str, str] = field(default_factory=dict)


@dataclass
class Intake:
    started_ns: int = 0  # of the last compile
    failed: bool = False
    complete: bool = False  # nothing that was known before is needed
    killed: bool = False  # so something may have been built and not dumped
    overwritten: bool = False  # two bodies had one file, on a disk that ignores case
    fresh: dict[str, list[Fresh]] = field(default_factory=lambda: defaultdict(list))  # by root name, oldest first
    oversized: list[str] = field(default_factory=list)


def pending_folders(unit_folder: Path) -> list[Path]:
    return sorted(
        (path for path in (unit_folder / "dumps").glob("*") if path.name.isdigit()), key=lambda path: int(path.name)
    )


def take_in(folders: list[Path]) -> Intake:
    intake = Intake()
    for folder in folders:
        try:
            outcome = msgspec.json.decode((folder / "done.json").read_bytes(), type=Outcome)
        except (FileNotFoundError, msgspec.DecodeError):
            outcome = Outcome(-1)
        intake.started_ns, intake.failed = int(folder.name), outcome.status != 0
        if outcome.complete and (outcome.status == 0 or (outcome.status > 0 and folder == folders[-1])):
            intake.fresh.clear()
            intake.complete, intake.killed = True, False
        intake.killed |= outcome.status < 0
        # rustc forgets a failed compile, so the next one dumps again whatever still differs.
        if outcome.status == 0 or (outcome.status > 0 and folder == folders[-1]):
            _read(folder, intake)
    return intake


def dump_again(compile_: Compile, unit_folder: Path) -> Intake:
    """For when what is known of the unit cannot be trusted."""
    folder, started = unit_folder / "cache" / "dump", time.time_ns()
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        intake = Intake(started, compile_.dump_all(folder) != 0, complete=True)
        _read(folder, intake)
    finally:
        shutil.rmtree(folder)
    return intake


def _read(folder: Path, intake: Intake) -> None:
    found: dict[str, Fresh] = {}
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        name = mir.dump_name(entry.name)
        if name is None or entry.is_dir():
            continue
        with FileIO(entry) as file:
            if os.fstat(file.fileno()).st_size > mir.MAX_BODY_BYTES:
                intake.oversized.append(name)
                continue
            text = file.readall().decode(errors="replace")
        held = mir.name_of_content(name, text)
        intake.overwritten |= held != name
        (root, tail), text = split_name(held), mir.slim(text)
        if not (tail.rpartition("-")[2].startswith("{constant") and mir.names_nothing(text)):
            found.setdefault(root, Fresh(intake.started_ns, not intake.failed)).texts[tail] = text
    for root, fresh in found.items():
        intake.fresh[root].append(fresh)
