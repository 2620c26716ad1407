"""The one way that a child process is started, so that none outlives us.

Every process gets an explicit environment. Without one, `exec` reads the C library's own, which another thread can move
meanwhile, as importing numpy does; the start then fails with "Bad address".
"""

import io
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from mimir_wrapper.driver.report import Cancelled

POLL_SECONDS = 0.05  # how soon a wait notices that it is cancelled
_NICENESS = 5


class Child:
    """A process with piped streams, in a process group of its own that a guard leads.

    The guard reads a pipe that only we hold. However we end, SIGKILL included, the pipe closes and the guard kills the
    group: the process and all that it started.
    """

    def __init__(self, argv: Sequence[str], cwd: Path, env: Mapping[str, str], stdin: int = subprocess.DEVNULL) -> None:
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", "read line; kill -s KILL 0"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={},
            process_group=0,
        )
        try:
            self.process = subprocess.Popen(
                argv,
                cwd=cwd,
                env=env,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                process_group=self._guard.pid,
            )
        except BaseException:
            self._guard.communicate()
            raise

    def lower_priority(self) -> None:
        """So that the editor and our answers need not wait for a core. A sandbox may refuse, which does no harm."""
        with suppress(OSError):
            os.setpriority(os.PRIO_PGRP, self._guard.pid, os.nice(0) + _NICENESS)

    def follow(self, on_line: Callable[[bytes], None], on_exit: Callable[[int, str], None]) -> None:
        """From other threads, pass on each line of stdout, and last the exit status with the text of stderr."""
        errors: list[bytes] = []

        def read(stream: IO[bytes], take: Callable[[bytes], None]) -> None:
            with stream:
                for line in stream:
                    take(line)

        def finish() -> None:
            for reader in readers:
                reader.join()
            on_exit(self.process.wait(), b"".join(errors).decode(errors="replace"))

        streams = ((self.process.stdout, on_line), (self.process.stderr, errors.append))
        readers = [threading.Thread(target=read, args=pair, daemon=True) for pair in streams]
        for thread in (*readers, threading.Thread(target=finish, daemon=True)):
            thread.start()

    def end(self) -> None:
        # Until the guard is reaped, its id cannot be another group's.
        if self._guard.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._guard.pid, signal.SIGKILL)
            self._guard.communicate()
        self.process.kill()
        self.process.wait()
        if self.process.stdin:
            with suppress(BrokenPipeError):
                self.process.stdin.close()


def capture(
    argv: Sequence[str], cwd: Path, env: Mapping[str, str], cancelled: Callable[[], bool]
) -> subprocess.CompletedProcess[str]:
    child = Child(argv, cwd, env)
    try:
        while not cancelled():
            with suppress(subprocess.TimeoutExpired):
                out, err = (data.decode(errors="replace") for data in child.process.communicate(timeout=POLL_SECONDS))
                return subprocess.CompletedProcess(argv, child.process.returncode, out, err)
        raise Cancelled
    finally:
        child.end()


def use_utf8() -> None:
    """Rust's names and cargo's paths are UTF-8 in any locale. Python takes that mode only as it starts."""
    if sys.getfilesystemencoding() != "utf-8" and "utf8" not in sys._xoptions:
        os.execv(sys.executable, [sys.executable, "-Xutf8", *sys.orig_argv[1:]])
    for stream, errors in ((sys.stdout, "surrogateescape"), (sys.stderr, "backslashreplace")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=errors)


def describe_exit(status: int) -> str:
    return f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
