"""What one run is asked to measure, and what it found."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import StrEnum, auto

from bench.speed.cores import Estimate


class Part(StrEnum):
    FIRST = auto()
    CACHED = auto()
    FLOOR = auto()
    DEPS = auto()
    BODY = auto()
    DISPATCH = auto()
    SHARED = auto()
    SIGNATURE = auto()
    IMPL = auto()
    FIELD = auto()
    COMMAND = auto()
    START = auto()
    CALLERS = auto()
    LENSES = auto()
    BUSY = auto()
    MEMORY = auto()


@dataclass(frozen=True)
class Plan:
    parts: frozenset[Part]
    repeats: int  # of each edit, and of the lenses
    starts: int
    colds: int
    queries: int
    saves: int
    is_large: bool = False  # it has targets of its own


@dataclass
class Figures:
    """Samples by name, in seconds or megabytes. A name that was not measured has none."""

    mimir: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    cargo: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    peer: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    bodies: int = 0
    cores: list[Estimate] = field(default_factory=list)
