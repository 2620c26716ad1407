"""A worker process: reads one Job a line from stdin, extracts it, and writes one Reply a line."""

import ctypes
import gc
import os
import sys
import traceback

import msgspec

from mimir_wrapper.driver.workers.pool import REST, Reply
from mimir_wrapper.spool import Job

MOST_FRAMES = 5_000  # resolving a type takes about 15 for each level that it nests


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    jobs = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    sys.modules["numpy"] = None  # type: ignore[assignment]  # pyarrow does without it, and saves time and memory
    from mimir_wrapper.extract.pipeline import extract

    sys.setrecursionlimit(MOST_FRAMES)
    # Extraction makes millions of small objects and few cycles, so we collect between runs.
    gc.freeze()
    gc.set_threshold(200_000, 20, 50)
    for line in jobs:
        if line == REST:
            _release_memory()
            continue
        try:
            reply = Reply(stats=extract(msgspec.json.decode(line, type=Job)))
        except Exception as error:
            number = error.errno if isinstance(error, OSError) else None
            summary = f"{type(error).__name__}: {error}".partition("\n")[0]
            reply = Reply(error=summary, errno=number, log=traceback.format_exc())
        replies.write(msgspec.json.encode(reply) + b"\n")
        replies.flush()


def _release_memory() -> None:
    gc.collect()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


if __name__ == "__main__":
    main()
