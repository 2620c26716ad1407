"""What dispatch is asked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from xxhash import xxh3_128_digest

from mimir_graph.dispatch.dependencies import Bodies
from mimir_graph.facts import Facts
from mimir_wrapper.facts.stats import Stats


@dataclass(frozen=True, eq=False)
class Request:
    dump: Path
    units: Sequence[Stats]
    targets: Sequence[Facts]
    merged: Facts | None  # the targets as one, if dependencies are among them
    cancelled: Callable[[], bool]  # asked often; dispatch raises Cancelled once it is true

    @cached_property
    def keys(self) -> NDArray[np.uint64]:
        """Of the obligations, numbered by first appearance, as a merge of the targets numbers them."""
        return np.asarray(pa.chunked_array([target.obligations for target in self.targets], pa.uint64()).unique())

    @cached_property
    def digest(self) -> bytes:
        """Of what is asked. A body that only moves, or that gains a plain call, changes nothing here."""
        bodies = self.bodies()
        asked = [np.sort(self.keys), *((self.keys[bodies.first], self.keys[bodies.own]) if bodies else ())]
        return b"".join(xxh3_128_digest(keys.data) for keys in asked)

    def texts(self, keys: NDArray[np.uint64]) -> dict[int, str]:
        """Of these obligations."""
        units = (unit for target in self.targets for unit in target.units)
        return {key: text for unit in units for key, text in unit.obligations.among(keys)}

    def bodies(self) -> Bodies | None:
        return Bodies(self.merged) if self.merged else None
