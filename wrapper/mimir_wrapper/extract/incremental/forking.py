"""Spreading the functions of one large crate over the cores that would stand idle.

The work goes in rounds. In each, this process takes one share, and a fork of it takes another for each core that the
last round left idle. A fork starts with all the declarations and caches of its parent, so nothing is sent to it.
"""

import multiprocessing
import os
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from multiprocessing.connection import Connection
from typing import TypeVar

import psutil

Task = TypeVar("Task")
Result = TypeVar("Result")

SHARE_BYTES = 2 << 20  # of MIR: about a second of work, beside which a fork costs little
MOST_PROCESSES = 8


def in_shares(
    work: Callable[[list[Task]], Result], tasks: Sequence[Task], size: Callable[[Task], int]
) -> Iterator[Result]:
    """The results of `work` on consecutive shares of the tasks. Any other effect that it has may be lost."""
    shares, processes = deque(_shares(tasks, size)), 1
    while len(shares) > 1:
        began, before = time.monotonic(), _seconds_at_hand()
        yield from _round(work, [shares.popleft() for _ in range(min(processes, len(shares)))])
        processes = _processes((_seconds_at_hand() - before) / (time.monotonic() - began))
    yield from map(work, shares)


def _shares(tasks: Sequence[Task], size: Callable[[Task], int]) -> list[list[Task]]:
    shares: list[list[Task]] = []
    room = 0
    for task in tasks:
        if room <= 0:
            shares.append([])
            room = SHARE_BYTES
        shares[-1].append(task)
        room -= size(task)
    return shares


def _seconds_at_hand() -> float:
    """The processor time that we have used, and that nobody has."""
    return float(sum(os.times()[:4]) + psutil.cpu_times().idle)


def _processes(cores: float) -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else MOST_PROCESSES
    return max(1, min(round(cores), allowed, MOST_PROCESSES))


def _round(work: Callable[[list[Task]], Result], shares: list[list[Task]]) -> list[Result]:
    context, readers = multiprocessing.get_context("fork"), []
    with ExitStack() as stack:
        for share in shares[1:]:
            reader, writer = context.Pipe(duplex=False)
            fork = context.Process(target=_answer, args=(work, share, reader, writer))
            with writer:
                fork.start()
            stack.callback(fork.join)
            stack.callback(fork.kill)
            readers.append(stack.enter_context(reader))
        results = [work(shares[0])]
        for share, reader in zip(shares[1:], readers, strict=True):
            try:
                results.append(reader.recv())
            except (EOFError, OSError):  # it was killed, or has met an error that we will now meet and report
                results.append(work(share))
        return results


def _answer(work: Callable[[list[Task]], Result], share: list[Task], reader: Connection, writer: Connection) -> None:
    reader.close()  # so that the write fails if the parent has died
    writer.send(work(share))
