"""The time and the peak memory of dispatch alone."""

import re
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from mimir_graph.dispatch.cache import CACHE_FILE, QUERIES_FILE, CachedDispatcher
from mimir_graph.load.loader import Loader


def dispatch_cost(dump: Path, stems: list[str]) -> tuple[float, int]:
    """Seconds, and the megabytes of a process that has done nothing but load the facts and dispatch."""
    with ProcessPoolExecutor(1, get_context("spawn")) as apart:
        return apart.submit(_dispatch, dump, stems).result()


def _dispatch(dump: Path, stems: list[str]) -> tuple[float, int]:
    for name in (CACHE_FILE, QUERIES_FILE):
        (dump / name).unlink(missing_ok=True)
    loader = Loader(CachedDispatcher())
    loader.load_without_dispatch(dump, stems)
    started = time.perf_counter()
    loader.load(dump, stems)
    seconds = time.perf_counter() - started
    # `getrusage` would count the peak of the parent process too.
    (peak,) = re.findall(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return seconds, int(peak) >> 10
