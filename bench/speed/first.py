"""Builds and indexes that start with no target directory."""

import os
import shlex
import shutil
import subprocess
import time
from pathlib import Path

from bench.client import mimir_command, start_mimir
from bench.speed.cores import estimate
from bench.speed.edits import make_cold, working_copy
from bench.speed.figures import Figures, Part, Plan
from bench.speed.session import check, say, timed
from mimir_wrapper.spool import DUMP_FLAGS

_CORES = (8, 16)


def first_index(ours: Path, plain: Path, plan: Plan, figures: Figures) -> None:
    for _ in range(plan.colds):
        if Part.FLOOR in plan.parts:
            say("cold cargo check with the dump flags")
            make_cold(plain)
            figures.mimir["floor"].append(timed(check, plain, {"RUSTC_WORKSPACE_WRAPPER": str(_dumping(plain))}))
        say("cold cargo check")
        make_cold(plain)
        before = _children_cpu()
        figures.cargo["first"].append(timed(check, plain))
        cargo_cpu = _children_cpu() - before
        _empty_cache(ours)
        for name in ("first", "cached") if Part.CACHED in plan.parts else ("first",):
            say(f"first index, cache {'empty' if name == 'first' else 'warm'}")
            make_cold(ours)
            with start_mimir(ours) as mimir:
                mimir.await_idle()
                figures.mimir[name].append(time.perf_counter() - mimir.started)
                ready_at, cpu = time.time(), mimir.cpu_seconds()
            if name == "first":
                figures.mimir["own_cpu"].append(cpu - cargo_cpu)
                figures.cores = [estimate(ours, n, ready_at=ready_at, cpu=cpu, cargo_cpu=cargo_cpu) for n in _CORES]


def with_dependencies(original: Path, plan: Plan, figures: Figures) -> None:
    root = working_copy(original, "mimir")
    for _ in range(plan.colds):
        for name, flags in (("plain", []), ("deps", ["--deps"]), ("deps_cached", ["--deps"])):
            say(f"first index: {name.replace('_', ', ')}")
            if name != "deps_cached":
                _empty_cache(root)
            make_cold(root)
            figures.mimir[name].append(timed(run_mimir, root, "index", *flags))


def run_mimir(root: Path, *arguments: str) -> None:
    env = os.environ | {"CARGO_TARGET_DIR": str(root / "target")}
    subprocess.run(mimir_command(*arguments), cwd=root, env=env, stdout=subprocess.DEVNULL, check=True)


def _empty_cache(root: Path) -> None:
    """From here on, Mímir has a cache beside the copies in place of the user's own."""
    folder = root.parent / "cache"
    shutil.rmtree(folder, ignore_errors=True)
    os.environ["XDG_CACHE_HOME"] = str(folder)


def _dumping(root: Path) -> Path:
    """A wrapper that has rustc dump what Mímir's does, for nobody to read."""
    script, flags = root / "target/dumping", shlex.join([*DUMP_FLAGS, "--cap-lints=allow"])
    script.parent.mkdir()
    script.write_text(f'#!/bin/sh\nRUSTC_BOOTSTRAP=1 exec "$@" {flags} "-Zdump-mir-dir=${{0%/*}}/mir/$$"\n')
    script.chmod(0o755)
    return script


def _children_cpu() -> float:
    return sum(os.times()[2:4])
