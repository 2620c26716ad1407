"""One run on one workspace. Each tool works in its own copy, and only one of them works at a time."""

import itertools
import os
import subprocess
import sys
import time
from pathlib import Path

from bench import peer
from bench.catalog import Spots, Workspace
from bench.client import Client, Name, start_mimir
from bench.dump import find_dump, read_units
from bench.speed import session
from bench.speed.edits import Copy, Edit
from bench.speed.figures import Figures, Part, Plan
from bench.speed.session import timed, within

_EDITS = {
    Part.BODY: Edit.LEAF_BODY,
    Part.DISPATCH: Edit.COERCION,
    Part.SHARED: Edit.SHARED_BODY,
    Part.SIGNATURE: Edit.SIGNATURE,
}
_WITH_PEER = {Part.START, Part.CALLERS, Part.LENSES, Part.MEMORY}
_WITH_QUERIES = {Part.CALLERS, Part.LENSES, Part.BUSY, Part.MEMORY}
_SETTLE = 2  # seconds of idleness before memory is read


def measure(root: Path, workspace: Workspace, plan: Plan) -> Figures:
    spots = workspace.spots
    assert spots
    figures = Figures()
    ours, plain = Copy(root, spots, "mimir"), Copy(root, spots, "cargo")
    if Part.FIRST in plan.parts:
        _first_index(ours, plain, plan, figures)
    _say(f"{root.name}: bringing the index up to date")
    with start_mimir(ours.root) as mimir:
        mimir.await_idle()
    figures.bodies = sum(unit.bodies for unit in read_units(find_dump(ours.root)))
    for _ in range(plan.starts if Part.START in plan.parts else 0):
        with start_mimir(ours.root) as mimir:
            figures.mimir["start"].append(session.first_lens(mimir, ours.root / spots.long_file))
            mimir.await_idle()
    with start_mimir(ours.root) as mimir:
        mimir.await_idle()
        asked = _queries(mimir, ours, spots, plan, figures) if plan.parts & _WITH_QUERIES else []
        _edits(mimir, ours, plain, plan, figures)
        if Part.LENSES in plan.parts:
            _lenses(mimir, ours, spots, plan, figures)
        if Part.BUSY in plan.parts:
            _busy(mimir, ours, [within(ours.root, name) for name in asked], plan, figures)
        if Part.MEMORY in plan.parts:
            _memory(mimir, ours, plan, figures)
    if plan.parts & _WITH_PEER:
        _peer(Copy(root, spots, "peer").root, peer.fetch(root.parent), workspace, asked, plan, figures)
    return figures


def _first_index(ours: Copy, plain: Copy, plan: Plan, figures: Figures) -> None:
    for _ in range(plan.colds):
        _say("cold cargo check")
        plain.make_cold()
        before = sum(os.times()[2:4])
        figures.cargo["first"].append(timed(_check, plain.root))
        cargo_cpu = sum(os.times()[2:4]) - before
        _say("first index")
        ours.make_cold()
        with start_mimir(ours.root) as mimir:
            mimir.await_idle()
            figures.mimir["first"].append(time.perf_counter() - mimir.started)
            figures.mimir["own_cpu"].append(mimir.cpu_seconds() - cargo_cpu)


def _queries(mimir: Client, ours: Copy, spots: Spots, plan: Plan, figures: Figures) -> list[Name]:
    _say("callers queries")
    names = session.shuffled_functions(ours.root, [spots.leaf.file, spots.shared.file])
    seconds = dict(itertools.islice(session.called_functions(mimir, ours.root, names), plan.queries))
    figures.mimir["callers"] = list(seconds.values())
    return list(seconds)


def _edits(mimir: Client, ours: Copy, plain: Copy, plan: Plan, figures: Figures) -> None:
    parts = [part for part in _EDITS if part in plan.parts]
    if parts:
        _check(plain.root)
    for part in parts:
        _say(f"editing {_EDITS[part].value}")
        for _ in range(plan.repeats):
            plain.apply(_EDITS[part])
            figures.cargo[part].append(timed(_check, plain.root))
            fresh, done = session.save(mimir, ours, _EDITS[part])
            figures.mimir[f"{part}_own"].append(fresh)
            figures.mimir[part].append(done)


def _lenses(mimir: Client, ours: Copy, spots: Spots, plan: Plan, figures: Figures) -> None:
    """Each time on a new snapshot, so that no count is cached."""
    _say("lenses")
    mimir.open(path := ours.root / spots.long_file)
    for _ in range(plan.repeats):
        session.save(mimir, ours, Edit.LEAF_BODY)
        figures.mimir["lenses"].append(timed(session.resolve_all_lenses, mimir, path))


def _busy(mimir: Client, ours: Copy, names: list[Name], plan: Plan, figures: Figures) -> None:
    _say("queries while indexing")
    figures.mimir["idle"] = [session.paced_query(mimir, name) for name in names]
    while len(figures.mimir["busy"]) < plan.queries:
        figures.mimir["busy"] += session.queries_while_indexing(mimir, ours, names)


def _memory(mimir: Client, ours: Copy, plan: Plan, figures: Figures) -> None:
    """Read after the first tenth of the saves, and after the last."""
    _say(f"memory over {plan.saves} saves")
    for saves in (plan.saves // 10, plan.saves - plan.saves // 10):
        for _ in range(saves):
            session.save(mimir, ours, Edit.LEAF_BODY)
        figures.mimir["memory"].append(_idle_megabytes(mimir))


def _peer(root: Path, home: Path, workspace: Workspace, asked: list[Name], plan: Plan, figures: Figures) -> None:
    _say("rust-analyzer")
    starts = plan.starts if Part.START in plan.parts else 1
    if not (root / "target/rust-analyzer").exists():
        with peer.start(home, root, workspace.tests) as analyzer:
            analyzer.await_idle()
    for remaining in reversed(range(starts)):
        with peer.start(home, root, workspace.tests) as analyzer:
            analyzer.await_idle()
            figures.peer["start"].append(time.perf_counter() - analyzer.started)
            if not remaining:
                figures.peer["callers"] = [timed(analyzer.callers, within(root, name)) for name in asked]
                figures.peer["memory"].append(_idle_megabytes(analyzer))
                peer.require_std(analyzer)


def _check(root: Path) -> None:
    command = ["cargo", "check", "--workspace", "--all-targets", "--target-dir", "target"]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"cargo check failed in {root}:\n{done.stderr}")


def _idle_megabytes(server: Client) -> float:
    time.sleep(_SETTLE)
    return server.resident_bytes() / 1e6


def _say(step: str) -> None:
    print(time.strftime("%H:%M:%S"), step, file=sys.stderr)
