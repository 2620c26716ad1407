"""The extraction processes, as the driver sees them. One stays warm between runs."""

import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
import psutil

from mimir_wrapper.driver import complaints
from mimir_wrapper.driver.processes import Child, describe_exit
from mimir_wrapper.facts.stats import Stats
from mimir_wrapper.spool import Job

REST = b"\n"  # in place of a job: the run is over, so give memory back
PREPARE = b"+"  # before a job: its unit is still compiling, so only get ready for it, and do not reply
MOST_WORKERS = min(os.cpu_count() or 1, 6)
MOST_IDLE_BYTES = 160 << 20  # body edits keep a worker below this; a first index leaves it at twice as much

# Arrow's own allocator keeps what is freed.
_LEAN = {"ARROW_DEFAULT_MEMORY_POOL": "system", "MALLOC_ARENA_MAX": "2"}


class Reply(msgspec.Struct, frozen=True):
    stats: Stats | None = None
    error: str = ""
    errno: int | None = None
    log: str = ""
    died: bool = False
    declared: bool = False  # the job goes on, but those of its dependents can start
    dependencies: list[Stats] = []  # for a job with `units`: all that are read on demand


@dataclass(frozen=True)
class Answer:
    worker: "Worker"
    reply: Reply


class Worker:
    def __init__(self, deliver: Callable[[Answer], None]) -> None:
        self.job: Job | None = None
        command = [sys.executable, "-P", "-Xutf8", "-m", "mimir_wrapper.driver.workers.worker"]
        self.child = Child(command, Path("/"), os.environ | _LEAN, stdin=subprocess.PIPE)
        self.child.lower_priority()

        def on_exit(status: int, errors: str) -> None:
            last_words = f": {complaints.summary(errors)}" if status > 0 else ""
            deliver(Answer(self, Reply(error=f"its worker {describe_exit(status)}{last_words}", log=errors, died=True)))

        def on_line(line: bytes) -> None:
            if line.endswith(b"\n"):  # else it died while it wrote, which `on_exit` tells
                deliver(Answer(self, msgspec.json.decode(line, type=Reply)))

        self.child.follow(on_line, on_exit)

    def start(self, job: Job) -> None:
        self.job = job
        self.send(msgspec.json.encode(job) + b"\n")

    def prepare(self, job: Job) -> None:
        self.send(PREPARE + msgspec.json.encode(job) + b"\n")

    def resident_bytes(self) -> int:
        with suppress(psutil.Error):
            return int(psutil.Process(self.child.process.pid).memory_info().rss)
        return 0

    def send(self, line: bytes) -> None:
        assert self.child.process.stdin
        with suppress(BrokenPipeError):  # its death is delivered as an answer
            self.child.process.stdin.write(line)
            self.child.process.stdin.flush()


class Workers:
    def __init__(self) -> None:
        self._deliver: Callable[[Answer], None] = lambda answer: None
        self._all: list[Worker] = []

    def report_to(self, deliver: Callable[[Answer], None]) -> None:
        self._deliver = deliver
        for worker in [worker for worker in self._all if worker.child.process.returncode is not None]:
            self.drop(worker)  # it died between runs, when no one was listening

    def warm_up(self) -> None:
        if not self._all:
            self._add()

    def idle(self, *, may_add: bool) -> Worker | None:
        """The oldest idle worker, as it has the fullest caches."""
        worker = next((worker for worker in self._all if worker.job is None), None)
        if worker is None and len(self._all) < (MOST_WORKERS if may_add else 1):
            return self._add()
        return worker

    def drop(self, worker: Worker) -> None:
        if worker in self._all:
            self._all.remove(worker)
            worker.job = None
            worker.child.end()

    def rest(self) -> None:
        """End all but the oldest idle worker. If that one has grown large, a new one waits in its place."""
        kept = next((worker for worker in self._all if worker.job is None), None)
        for worker in [worker for worker in self._all if worker is not kept]:
            self.drop(worker)
        if kept and kept.resident_bytes() > MOST_IDLE_BYTES:
            self.drop(kept)
            self._add()
        elif kept:
            kept.send(REST)

    def close(self) -> None:
        for worker in list(self._all):
            self.drop(worker)

    def _add(self) -> Worker:
        self._all.append(Worker(lambda answer: self._deliver(answer)))
        return self._all[-1]
