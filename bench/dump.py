"""The fact files that a benchmark's server has written."""

from pathlib import Path

from mimir_wrapper.facts.files import read_stats, stems
from mimir_wrapper.facts.stats import Stats


def find_dump(root: Path) -> Path:
    return root / "target/mimir/dump"


def read_units(dump: Path) -> list[Stats]:
    return [read_stats(dump, stem) for stem in stems(dump)]
