"""One run on one workspace. Each tool works in its own copy, and only one of them works at a time."""

import itertools
import time
from pathlib import Path

from bench import peer
from bench.catalog import Spots, Workspace
from bench.client import Client, Name, start_mimir
from bench.dump import find_dump, read_units
from bench.speed import session
from bench.speed.edits import Copy, Edit
from bench.speed.figures import Figures, Part, Plan
from bench.speed.first import first_index, run_mimir, with_dependencies
from bench.speed.session import check, say, timed, within

_EDITS = {
    Part.BODY: Edit.LEAF_BODY,
    Part.DISPATCH: Edit.COERCION,
    Part.SHARED: Edit.SHARED_BODY,
    Part.SIGNATURE: Edit.SIGNATURE,
    Part.IMPL: Edit.IMPL,
    Part.FIELD: Edit.FIELD,
}
_WITH_PEER = {Part.START, Part.CALLERS, Part.LENSES, Part.MEMORY}
_WITH_QUERIES = {Part.CALLERS, Part.LENSES, Part.BUSY, Part.MEMORY}
_SETTLE = 2  # seconds of idleness before memory is read


def measure(root: Path, workspace: Workspace, plan: Plan) -> Figures:
    """A workspace with no spots to edit serves for `--deps` alone."""
    spots, figures = workspace.spots, Figures()
    if spots is None:
        if Part.DEPS in plan.parts:
            with_dependencies(root, plan, figures)
        return figures
    ours, plain = Copy(root, spots, "mimir"), Copy(root, spots, "cargo")
    if plan.parts & {Part.FIRST, Part.CACHED, Part.FLOOR}:
        first_index(ours.root, plain.root, plan, figures)
    say(f"{root.name}: bringing the index up to date")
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
    if Part.COMMAND in plan.parts:
        _command(ours, plain, plan, figures)
    if plan.parts & _WITH_PEER:
        _peer(Copy(root, spots, "peer").root, peer.fetch(root.parent), workspace, asked, plan, figures)
    return figures


def _command(ours: Copy, plain: Copy, plan: Plan, figures: Figures) -> None:
    say("one-shot commands")
    probe, _ = ours.apply(Edit.LEAF_BODY)
    asked = ("callers", f"{probe.path}:{probe.line + 1}")
    run_mimir(ours.root, *asked)
    check(plain.root)
    for _ in range(plan.repeats):
        figures.cargo["command"].append(timed(check, plain.root))
        figures.mimir["command"].append(timed(run_mimir, ours.root, *asked))


def _queries(mimir: Client, ours: Copy, spots: Spots, plan: Plan, figures: Figures) -> list[Name]:
    say("callers queries")
    names = session.shuffled_functions(ours.root, [spots.leaf.file, spots.shared.file])
    seconds = dict(itertools.islice(session.called_functions(mimir, ours.root, names), plan.queries))
    figures.mimir["callers"] = list(seconds.values())
    return list(seconds)


def _edits(mimir: Client, ours: Copy, plain: Copy, plan: Plan, figures: Figures) -> None:
    parts = [part for part in _EDITS if part in plan.parts]
    if parts:
        check(plain.root)
    for part in parts:
        say(f"editing {_EDITS[part].value}")
        for _ in range(plan.repeats):
            plain.apply(_EDITS[part])
            figures.cargo[part].append(timed(check, plain.root))
            fresh, done = session.save(mimir, ours, _EDITS[part])
            figures.mimir[f"{part}_own"].append(fresh)
            figures.mimir[part].append(done)


def _lenses(mimir: Client, ours: Copy, spots: Spots, plan: Plan, figures: Figures) -> None:
    """Each time on a new snapshot, so that no count is cached."""
    say("lenses")
    mimir.open(path := ours.root / spots.long_file)
    for _ in range(plan.repeats):
        session.save(mimir, ours, Edit.LEAF_BODY)
        figures.mimir["lenses"].append(timed(session.resolve_all_lenses, mimir, path))


def _busy(mimir: Client, ours: Copy, names: list[Name], plan: Plan, figures: Figures) -> None:
    say("queries while indexing")
    figures.mimir["idle"] = [session.paced_query(mimir, name) for name in names]
    while len(figures.mimir["busy"]) < plan.queries:
        figures.mimir["busy"] += session.queries_while_indexing(mimir, ours, names)


def _memory(mimir: Client, ours: Copy, plan: Plan, figures: Figures) -> None:
    """Read after the first tenth of the saves, and after the last."""
    say(f"memory over {plan.saves} saves")
    for saves in (plan.saves // 10, plan.saves - plan.saves // 10):
        for _ in range(saves):
            session.save(mimir, ours, Edit.LEAF_BODY)
        figures.mimir["memory"].append(_idle_megabytes(mimir))


def _peer(root: Path, home: Path, workspace: Workspace, asked: list[Name], plan: Plan, figures: Figures) -> None:
    say("rust-analyzer")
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


def _idle_megabytes(server: Client) -> float:
    time.sleep(_SETTLE)
    return server.resident_bytes() / 1e6
