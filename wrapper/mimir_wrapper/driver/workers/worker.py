"""A worker process: reads one Job a line from stdin, extracts it, and writes one Reply a line."""

import gc
import os
import sys
import traceback
from contextlib import suppress

import msgspec

from mimir_wrapper.driver.workers.pool import PREPARE, REST, Reply
from mimir_wrapper.memory import trim_heap
from mimir_wrapper.spool import Job

MOST_FRAMES = 5_000  # resolving a type takes about 15 for each level that it nests
MOST_UNCOLLECTED = 1_000_000  # objects


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    jobs = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    sys.modules["numpy"] = None  # type: ignore[assignment]  # pyarrow does without it, and saves time and memory
    from mimir_wrapper.extract.incremental.preparing import prepare
    from mimir_wrapper.extract.on_demand.update import update
    from mimir_wrapper.extract.pipeline import extract

    sys.setrecursionlimit(MOST_FRAMES)
    # Extraction makes millions of small objects and few cycles, so we collect only between jobs.
    gc.freeze()
    gc.disable()

    def send(reply: Reply) -> None:
        replies.write(msgspec.json.encode(reply) + b"\n")
        replies.flush()

    for line in jobs:
        if line == REST:
            _collect()
            trim_heap()
        elif line.startswith(PREPARE):
            with suppress(Exception):  # the job itself does the same, and reports what fails then
                prepare(msgspec.json.decode(line.removeprefix(PREPARE), type=Job))
        else:
            try:
                job = msgspec.json.decode(line, type=Job)
                if job.units:
                    reply = Reply(dependencies=update(job, job.units))
                else:
                    reply = Reply(extract(job, lambda: send(Reply(declared=True))))
            except Exception as error:
                number = error.errno if isinstance(error, OSError) else None
                summary = f"{type(error).__name__}: {error}".partition("\n")[0]
                reply = Reply(error=summary, errno=number, log=traceback.format_exc())
            send(reply)
            if gc.get_count()[0] > MOST_UNCOLLECTED:
                _collect()


def _collect() -> None:
    """What outlives a job is in a cache, and need never be looked at again."""
    gc.collect()
    gc.freeze()


if __name__ == "__main__":
    main()
