"""A copy of a workspace for one tool to work in, and the edits that are timed there."""

import shutil
from enum import Enum
from pathlib import Path

from bench.catalog import Spot, Spots
from bench.client import Name

PROBE = "benchmark_probe"
_MOST_CALLS = 5


class Edit(Enum):
    LEAF_BODY = "a body in a leaf crate"
    COERCION = "a body in a leaf crate, with a new coercion"
    SHARED_BODY = "a body in a shared crate"
    SIGNATURE = "a signature in a shared crate"


class Copy:
    """The edited files get one more public function, the probe. Each edit changes how often a real function calls it,
    so an answer about the probe's callers shows whether it is fresh. The target directory is kept between runs."""

    def __init__(self, original: Path, spots: Spots, tool: str) -> None:
        self.root = original.parent / "speed" / f"{original.name}-{tool}"
        self._original, self._spots = original, spots
        self._calls = dict.fromkeys((spots.leaf, spots.shared), 0)
        self._types = dict.fromkeys(self._calls, "u32")
        self._serial = 0
        if not self.root.exists():
            shutil.copytree(original, self.root, ignore=shutil.ignore_patterns("target"))
        for spot in self._calls:
            self._write(spot)

    def make_cold(self) -> None:
        if (self.root / "target").exists():
            shutil.rmtree(self.root / "target")

    def apply(self, edit: Edit) -> tuple[Name, int]:
        """Save the edit. Gives the probe, and the number of calls to it that a fresh answer has."""
        spot = self._spots.leaf if edit in (Edit.LEAF_BODY, Edit.COERCION) else self._spots.shared
        self._serial += 1
        self._calls[spot] = self._calls[spot] % _MOST_CALLS + 1
        if edit is Edit.SIGNATURE:
            self._types[spot] = "u64" if self._types[spot] == "u32" else "u32"
        coercion = f"\n        let _ = &[0u8; {self._serial}] as &dyn std::fmt::Debug;"
        return self._write(spot, coercion if edit is Edit.COERCION else ""), self._calls[spot]

    def _write(self, spot: Spot, more: str = "") -> Name:
        before, after = (self._original / spot.file).read_text(encoding="utf-8").split(spot.header)
        calls = f"\n        {PROBE}({self._serial});" * self._calls[spot]
        head = f"{before}{spot.header}{calls}{more}{after}\n/// Called by the benchmark's edits.\npub fn "
        text = f"{head}{PROBE}(_: {self._types[spot]}) {{}}\n"
        path = self.root / spot.file
        if path.read_text(encoding="utf-8") != text:
            path.write_text(text, encoding="utf-8")
        return Name(path, head.count("\n"), len("pub fn "))
