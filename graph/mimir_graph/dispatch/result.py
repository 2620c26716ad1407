"""What dispatch answers. Obligations are numbered as they were given, and functions by their place in `targets`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mimir_wrapper.facts.build import stamps_of
from mimir_wrapper.facts.kinds import Via
from mimir_wrapper.facts.stats import LIBRARY_DIR, Stats

VIAS = tuple(Via)  # a `via` array holds indices into this


class Links(NamedTuple):
    obligation: NDArray[np.int32]
    to: NDArray[np.int32]
    via: NDArray[np.int8]


class Outside(NamedTuple):
    """A target that is not in the workspace, and may have no stub."""

    name: str
    path: str
    label: str


@dataclass(frozen=True)
class Dispatched:
    targets: list[str]  # monikers
    outside: dict[str, Outside]
    evidenced: Links  # `to` is a target; each (obligation, target) pair stands once
    # Thousands of sites share "every impl of Debug", so possible links go through shared pools of targets.
    # A pool may hold targets that are evidenced too: the evidenced link wins.
    possible: Links  # `to` is a pool
    pool: NDArray[np.int32]
    pool_target: NDArray[np.int32]


def declarations_of(dump: Path, units: Sequence[Stats]) -> list[object]:
    """All that dispatch takes from a dump, besides the obligations. Of a dumped dependency, that is its bodies too."""
    # An edited path dependency keeps its stem.
    libraries = stamps_of(sorted((dump / LIBRARY_DIR).glob("*.arrow")))
    return [libraries, *((u.stem, u.declarations, u.libraries, u.in_workspace or u.content) for u in units)]
