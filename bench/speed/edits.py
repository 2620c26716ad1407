"""A copy of a workspace for one tool to work in, and the edits that are timed there."""

import shutil
from enum import Enum
from pathlib import Path

from bench.catalog import Spot, Spots
from bench.client import Name

PROBE = "benchmark_probe"
_TYPE = "BenchmarkType"
_USE = f"let _: Box<dyn std::fmt::Debug> = Box::new({_TYPE}::default());"
_MOST_CALLS = 5


class Edit(Enum):
    LEAF_BODY = "a body in a leaf crate"
    COERCION = "a body in a leaf crate, with a new closure and coercion"
    SHARED_BODY = "a body in a shared crate"
    SIGNATURE = "a signature in a shared crate"
    IMPL = "the impls of a type in a shared crate"
    FIELD = "the fields of a type in a shared crate"


def working_copy(original: Path, tool: str) -> Path:
    root = original.parent / "speed" / f"{original.name}-{tool}"
    if not root.exists():
        shutil.copytree(original, root, ignore=shutil.ignore_patterns("target"))
    return root


def make_cold(root: Path) -> None:
    if (root / "target").exists():
        shutil.rmtree(root / "target")


class Copy:
    """The edited files get one more public function, the probe. Each edit changes how often a real function calls it,
    so an answer about the probe's callers shows whether it is fresh. The probe puts a type of its own behind a trait
    object. The target directory is kept between runs."""

    def __init__(self, original: Path, spots: Spots, tool: str) -> None:
        self.root = working_copy(original, tool)
        self._original, self._spots = original, spots
        self._calls = dict.fromkeys((spots.leaf, spots.shared), 0)
        self._types = dict.fromkeys(self._calls, "u32")
        self._serial = 0
        self._impls = dict.fromkeys(self._calls, "")
        self._fields = dict.fromkeys(self._calls, "")
        for spot in self._calls:
            self._write(spot)

    def apply(self, edit: Edit) -> tuple[Name, int]:
        """Save the edit. Gives the probe, and the number of calls to it that a fresh answer has."""
        spot = self._spots.leaf if edit in (Edit.LEAF_BODY, Edit.COERCION) else self._spots.shared
        self._serial += 1
        self._calls[spot] = self._calls[spot] % _MOST_CALLS + 1
        if edit is Edit.SIGNATURE:
            self._types[spot] = "u64" if self._types[spot] == "u32" else "u32"
        elif edit is Edit.IMPL:
            other = f"[u8; {self._serial}]"
            method = f"fn eq(&self, _: &{other}) -> bool {{ true }}"
            self._impls[spot] += f"impl PartialEq<{other}> for {_TYPE} {{ {method} }}\n"
        elif edit is Edit.FIELD:
            self._fields[spot] += f"field{self._serial}: Option<Vec<[u8; {self._serial}]>>, "
        coercion = f"\n        let _ = Some(&[0u8; {self._serial}]).map(|it| it as &dyn std::fmt::Debug);"
        return self._write(spot, coercion if edit is Edit.COERCION else ""), self._calls[spot]

    def _write(self, spot: Spot, more: str = "") -> Name:
        before, after = (self._original / spot.file).read_text(encoding="utf-8").split(spot.header)
        calls = f"\n        {PROBE}({self._serial});" * self._calls[spot]
        head = f"{before}{spot.header}{calls}{more}{after}\n/// Called by the benchmark's edits.\npub fn "
        text = f"{head}{PROBE}(_: {self._types[spot]}) {{ {_USE} }}\n"
        text += f"#[derive(Debug, Default)]\nstruct {_TYPE} {{ {self._fields[spot]}}}\n{self._impls[spot]}"
        path = self.root / spot.file
        if path.read_text(encoding="utf-8") != text:
            path.write_text(text, encoding="utf-8")
        return Name(path, head.count("\n"), len("pub fn "))
