"""Runs cargo, or a trace of it, with a shell script around each program."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from mimir_wrapper.indexer import Indexer

TRACE_NAME = "bench"
TRACED = [sys.executable, "-m", "mimir_server", "trace", "--name", TRACE_NAME, "--"]


def run_within(script: str, scratch: Path, root: Path, command: Sequence[str]) -> None:
    """The script gets the program as its arguments, and `scratch` as $SCRATCH."""
    runner = scratch / "runner"
    runner.write_text(f"#!/usr/bin/env bash\n{script}\n")
    runner.chmod(0o755)
    with Indexer(root) as indexer:
        variable = f"CARGO_TARGET_{indexer.toolchain().host.upper().replace('-', '_')}_RUNNER"
    env = os.environ | {variable: str(runner), "SCRATCH": str(scratch), "RUST_BACKTRACE": "0"}
    done = subprocess.run(command, cwd=root, env=env, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
