"""What is timed in a running server."""

import itertools
import os
import random
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from bench.client import Client, Json, Name, document, is_idle
from bench.speed.edits import Copy, Edit

_PACE = 0.01  # seconds between queries that compete with indexing, so that they do not starve it
_FUNCTION = re.compile(r"^\s*(?:pub\S* )?(?:const |async |unsafe )*fn (\w+)")


def timed(action: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - began


def say(step: str) -> None:
    print(time.strftime("%H:%M:%S"), step, file=sys.stderr)


def check(root: Path, env: dict[str, str] | None = None) -> None:
    command = ["cargo", "check", "--workspace", "--all-targets", "--target-dir", "target"]
    done = subprocess.run(command, cwd=root, env=os.environ | (env or {}), capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"cargo check failed in {root}:\n{done.stderr}")


def shuffled_functions(root: Path, skipped: Sequence[str]) -> list[Name]:
    """Every `fn` in the sources, in a seeded order. Paths are relative to the root."""
    files = sorted(path.relative_to(root) for path in root.glob("*/**/*.rs"))
    names = [
        Name(file, number, found.start(1))
        for file in files
        if file.parts[0] != "target" and file.as_posix() not in skipped
        for number, line in enumerate((root / file).read_text(encoding="utf-8").split("\n"))
        if (found := _FUNCTION.match(line))
    ]
    random.Random(0).shuffle(names)
    return names


def called_functions(mimir: Client, root: Path, names: Sequence[Name]) -> Iterator[tuple[Name, float]]:
    """Those that have callers, each with the time of the first query about it."""
    for name in names:
        began = time.perf_counter()
        if mimir.callers(within(root, name)):
            yield name, time.perf_counter() - began


def within(root: Path, name: Name) -> Name:
    return name._replace(path=root / name.path)


def save(mimir: Client, copy: Copy, edit: Edit) -> tuple[float, float]:
    """Seconds from a save until an answer shows the edit, and until all indexing is done."""
    status = mimir.status
    stale = status["generation"]  # its answers leave out the calls that an edit has removed, and so can look fresh
    began = time.perf_counter()
    probe, calls = _send_save(mimir, copy, edit)
    fresh = None
    while fresh is None or not is_idle(status):
        status = _next_status(mimir, status)
        if fresh is None and status["generation"] > stale and _calls_to(mimir, probe) == calls:
            fresh = time.perf_counter() - began
        if is_idle(status) and status["failed"]:
            raise RuntimeError(f"the edit of {edit.value} broke the build: {status['message']}")
    return fresh, time.perf_counter() - began


def queries_while_indexing(mimir: Client, copy: Copy, names: Sequence[Name]) -> list[float]:
    generation = mimir.status["generation"]
    _send_save(mimir, copy, Edit.SIGNATURE)
    mimir.await_status(lambda status: not is_idle(status) or status["generation"] > generation)
    busy = itertools.takewhile(lambda _: not is_idle(mimir.status), itertools.cycle(names))
    return [paced_query(mimir, name) for name in busy]


def paced_query(mimir: Client, name: Name) -> float:
    time.sleep(_PACE)
    return timed(mimir.callers, name)


def resolve_all_lenses(mimir: Client, path: Path) -> None:
    """As an editor does it, the resolves are sent without waiting for each other."""
    lenses = mimir.ask("textDocument/codeLens", document(path))
    if not lenses:
        raise RuntimeError(f"{path} has no lenses")
    for reply in [mimir.send("codeLens/resolve", lens) for lens in lenses if not lens.get("command")]:
        reply.result()


def first_lens(mimir: Client, path: Path) -> float:
    """Seconds from the start of the process until a lens has its title."""
    mimir.open(path)
    status = mimir.status
    while not (lenses := mimir.ask("textDocument/codeLens", document(path))):
        status = _next_status(mimir, status)
    if not lenses[0].get("command"):
        mimir.ask("codeLens/resolve", lenses[0])
    return time.perf_counter() - mimir.started


def _send_save(mimir: Client, copy: Copy, edit: Edit) -> tuple[Name, int]:
    probe, calls = copy.apply(edit)
    mimir.notify("textDocument/didSave", document(probe.path))
    return probe, calls


def _next_status(mimir: Client, seen: Json) -> Json:
    """Wait for a new snapshot or a new state. Progress alone is no reason to ask again."""
    return mimir.await_status(lambda status: any(status.get(key) != seen.get(key) for key in ("generation", "state")))


def _calls_to(mimir: Client, probe: Name) -> int:
    place = document(probe.path) | {"position": {"line": probe.line, "character": probe.column}}
    return sum(len(caller["sites"]) for caller in mimir.ask("mimir/callers", place)["items"])
