"""Runs the cases of one target, each under a limit of CPU time."""

import signal
import traceback
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from bench.fuzz.seeds import Seeds
from bench.fuzz.targets import TARGETS

HANG_SECONDS = 5.0  # a case of the largest size takes well under one


class Finding(NamedTuple):
    number: int  # with the target and the seed, it makes the input again
    what: str  # the exception, and where it was raised
    text: str


def findings(target: str, seeds: Seeds, seed: int, cases: int) -> Iterator[Finding]:
    def interrupt(*_: object) -> None:
        raise TimeoutError("a hang")

    earlier = signal.signal(signal.SIGVTALRM, interrupt)
    for number in range(cases):
        case = TARGETS[target](seeds, Random(f"{seed} {number}"))
        signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
        try:
            case.check()
        except Exception as error:
            frame = [each for each in traceback.extract_tb(error.__traceback__) if each.name != "interrupt"][-1]
            place = f"{frame.filename.rpartition('/')[2]}:{frame.lineno}"
            yield Finding(number, f"{type(error).__name__} at {place}: {str(error)[:40]}", case.text)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, earlier)
