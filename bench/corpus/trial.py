"""Mímir's command line on one crate, within limits."""

import json
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlparse

import msgspec

from bench.corpus.crates import Crate
from bench.corpus.reference import Reference, unit_key

LOSSES = ("unparsed_lines", "missing_bodies", "unresolved_callees", "unresolved_paths")
_WAITING = 20  # a command may take this many times its limit of CPU time, for a busy machine


class Limits(NamedTuple):
    index_seconds: int  # of CPU time, for each process
    graph_seconds: int
    memory: int  # bytes of address space, for each process


class Trial(msgspec.Struct):
    edition: str
    units: int = 0
    bodies: int = 0
    callees: int = 0  # in the workspace
    crashes: list[str] = []
    hangs: list[str] = []
    lost_units: list[str] = []  # cargo compiles them, and we have no facts of that compile
    losses: dict[str, list[str]] = {}  # by the names in LOSSES
    dead_in_both: int = 0
    dead_only_ours: list[str] = []
    dead_only_rustc: list[str] = []
    held_back: int = 0

    @property
    def is_clean(self) -> bool:
        return not (self.crashes or self.hangs or self.lost_units or any(self.losses.values()) or self.dead_only_ours)


def run_trial(root: Path, crate: Crate, reference: Reference, limits: Limits) -> Trial:
    trial = Trial(reference.edition)
    options = ["--json", *(["--features", crate.features] if crate.features else [])]
    index = _mimir(["index", *options], root, limits.index_seconds, limits.memory, trial)
    if index is None:
        return trial
    units = index["units"]
    indexed = {unit_key(unit["kind"], unit["target"], unit["harness"]) for unit in units if not unit["failed"]}
    trial.lost_units = [f"{unit}: {index['message']}" for unit in reference.units if unit not in indexed]
    trial.units = len(units)
    trial.bodies = sum(unit["bodies"] for unit in units)
    trial.callees = sum(unit["workspace_callees"] for unit in units)
    trial.losses = {loss: [line for unit in units for line in unit[loss]] for loss in LOSSES}
    dead = _mimir(["dead", "--cached", "--limit=10000", *options], root, limits.graph_seconds, limits.memory, trial)
    if dead is not None:
        ours = {_place(item, root): item for item in dead["items"]}
        trial.dead_only_ours = [
            f"{place} {item['path']} ({item['reason']})"
            for place, item in ours.items()
            if place not in reference.dead and set(item["path"].split("::")[:-1]).isdisjoint(reference.dead_names)
        ]
        trial.dead_in_both, trial.held_back = len(ours) - len(trial.dead_only_ours), dead["heldBack"]
        trial.dead_only_rustc = [place for place in reference.dead if place not in ours]
    return trial


def _place(item: dict[str, Any], root: Path) -> str:
    start = item["selectionRange"]["start"]
    return f"{os.path.relpath(unquote(urlparse(item['uri']).path), root)}:{start['line'] + 1}:{start['character'] + 1}"


def _mimir(arguments: list[str], root: Path, seconds: int, memory: int, trial: Trial) -> dict[str, Any] | None:
    """None after a crash or a hang, which the trial then holds."""
    command = [sys.executable, "-m", "mimir_server", *arguments]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=root, stdout=pipe, stderr=pipe, text=True, start_new_session=True) as child:
        resource.prlimit(child.pid, resource.RLIMIT_CPU, (seconds, seconds + 1))
        resource.prlimit(child.pid, resource.RLIMIT_AS, (memory, memory))
        resource.prlimit(child.pid, resource.RLIMIT_CORE, (0, 0))
        try:
            output, errors = child.communicate(timeout=seconds * _WAITING)
        except subprocess.TimeoutExpired:
            trial.hangs.append(f"{arguments[0]}: no answer in {seconds * _WAITING} s")
            return None
        finally:
            if child.poll() is None:
                os.killpg(child.pid, signal.SIGKILL)
    if child.returncode == -signal.SIGXCPU:
        trial.hangs.append(f"{arguments[0]}: more than {seconds} s of CPU time")
    elif child.returncode or "Traceback" in errors:
        trial.crashes.append(f"{arguments[0]}: status {child.returncode}: {errors.strip()[-1000:]}")
    else:
        answer: dict[str, Any] = json.loads(output)
        return answer
    return None
