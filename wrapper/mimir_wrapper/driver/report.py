"""What a run tells its caller: events on the way, then a report or an exception."""

from dataclasses import dataclass

from mimir_wrapper.facts.left_out import LeftOut
from mimir_wrapper.facts.stats import Stats


class SetupError(Exception):
    """Nothing can be indexed until the user acts. The text is one sentence; `detail` is for a log."""

    def __init__(self, sentence: str, detail: str = "") -> None:
        super().__init__(sentence)
        self.detail = detail


class Cancelled(Exception):
    """The run was stopped. The facts on disk are usable, and the next run does what this one left."""


@dataclass(frozen=True)
class Progress:
    message: str
    done: int
    total: int  # an estimate, never below `done`; 0 when there is none
    stalled: bool = False  # a build script has run for a long time, so a newer request should not wait for this run


@dataclass(frozen=True)
class UnitReady:
    """The fact files of a unit are written, and differ from those that this Indexer last told of."""

    stats: Stats
    replaces: tuple[str, ...] = ()  # stems of the same target, built with other features, flags or versions


Event = Progress | UnitReady


@dataclass(frozen=True)
class Failure:
    unit: str  # for people: `store (lib)`, `app (test "cli")`, `app (build script)`
    reason: str  # one line
    skipped: bool = False  # cargo did not get to it, because something that it needs failed


@dataclass(frozen=True)
class Report:
    units: tuple[Stats, ...]  # every unit that has facts, by stem; a failed unit keeps its last ones
    failures: tuple[Failure, ...] = ()  # causes first, skipped units after them
    compiled: tuple[str, ...] = ()  # the dumped units that rustc ran on, as `Stats.unit` names them
    log: str = ""  # what cargo and the workers said about the failures
    seconds: float = 0.0
    cargo_seconds: float = 0.0
    left_out: tuple[LeftOut, ...] = ()

    @property
    def stems(self) -> list[str]:
        return [stats.stem for stats in self.units]
