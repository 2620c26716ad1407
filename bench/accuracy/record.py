"""Build a workspace with debug info, and record its tests and commands under callgrind."""

import hashlib
import json
import os
import shlex
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from bench.catalog import Workspace

_RUSTFLAGS = (
    "-Csymbol-mangling-version=v0",  # names tell closures and instances apart
    "-Ccollapse-macro-debuginfo=yes",  # code from a macro is placed at the invocation, as Mímir places it
    "-Cno-prepopulate-passes",  # not even #[inline(always)] is inlined, so every call leaves a trace
    "-Cpasses=name-anon-globals",
    "--cap-lints=allow",
)
# Property tests reach the same functions with few cases, and callgrind runs them some 50 times slower.
_FEW_CASES = {"QUICKCHECK_TESTS": "10", "PROPTEST_CASES": "10"}


class Program(NamedTuple):
    executable: Path
    package: Path  # the folder of its Cargo.toml
    kind: str  # lib, bin or test
    target: str
    harness: bool


class Recording(NamedTuple):
    program: Program
    profile: Path


def record(root: Path, workspace: Workspace) -> list[Recording]:
    """One profile per test binary and command. A profile is kept until its executable or its command changes."""
    programs = _build(root)
    binaries = {program.target: program for program in programs if not program.harness}
    recordings = []
    for program in programs:
        if program.harness:
            recordings.append(recording := _recording(root, program, ""))
            if not recording.profile.exists():
                with _running(recording, ["--test-threads=2"], program.package):
                    pass
    lines = [*filter(None, [workspace.service]), *workspace.commands]
    commands = {line: _recording(root, binaries[line.split()[0]], line) for line in lines}
    if not all(recording.profile.exists() for recording in commands.values()):
        _run_commands(root, workspace, commands)
    return [*recordings, *commands.values()]


def _build(root: Path) -> list[Program]:
    command = [
        "cargo",
        "build",
        "--quiet",
        "--workspace",
        "--bins",
        "--tests",
        "--message-format=json-render-diagnostics",
    ]
    env = os.environ | {"RUSTFLAGS": " ".join(_RUSTFLAGS), "CARGO_TARGET_DIR": str(root / "target/recorded")}
    output = subprocess.run(command, cwd=root, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout
    return sorted(_program(message) for message in map(json.loads, output.splitlines()) if message.get("executable"))


def _program(artifact: dict[str, Any]) -> Program:
    target, package = artifact["target"], Path(artifact["manifest_path"]).parent
    return Program(
        Path(artifact["executable"]), package, target["kind"][0], target["name"], artifact["profile"]["test"]
    )


def _recording(root: Path, program: Program, line: str) -> Recording:
    key = hashlib.sha256(program.executable.read_bytes() + line.encode()).hexdigest()[:12]
    return Recording(program, root / "target/recordings" / f"{program.target}-{key}.callgrind")


def _run_commands(root: Path, workspace: Workspace, commands: dict[str, Recording]) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def arguments(line: str) -> list[str]:
        return shlex.split(line.replace("{port}", str(port)))[1:]

    def run_all() -> None:
        for line in workspace.commands:
            with _running(commands[line], arguments(line), root):
                pass

    if workspace.service is None:
        return run_all()
    with _running(commands[workspace.service], arguments(workspace.service), root) as service:
        _await_port(port, service)
        run_all()
        service.send_signal(signal.SIGINT)
    return None


@contextmanager
def _running(recording: Recording, arguments: Sequence[str], cwd: Path) -> Iterator[subprocess.Popen[bytes]]:
    """The program under callgrind, awaited after the block. What a failing program ran counts like any other call."""
    print("recording", recording.program.executable.name, *arguments, file=sys.stderr)
    profile = recording.profile
    profile.parent.mkdir(parents=True, exist_ok=True)
    # A forked child writes a profile too, so each process gets a name of its own.
    valgrind = ["valgrind", "--tool=callgrind", "--separate-recs=1", f"--callgrind-out-file={profile}.%p"]
    env = os.environ | _FEW_CASES | {"CARGO_MANIFEST_DIR": str(recording.program.package), "RUST_BACKTRACE": "0"}
    with profile.with_suffix(".log").open("wb") as log:
        command = [*valgrind, str(recording.program.executable), *arguments]
        process = subprocess.Popen(command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    try:
        yield process
        process.wait()
    finally:
        process.kill()
    Path(f"{profile}.{process.pid}").replace(profile)
    for forked in profile.parent.glob(f"{profile.name}.*"):
        forked.unlink()


def _await_port(port: int, service: subprocess.Popen[bytes]) -> None:
    while service.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise RuntimeError(f"the service ended with status {service.returncode} before it listened")
