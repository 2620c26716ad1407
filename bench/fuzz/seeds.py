"""What rustc prints of some crates, to start from."""

import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from mimir_wrapper.compiler import mir
from mimir_wrapper.spool import DUMP_FLAGS

SEED = Path(__file__).with_name("seed.rs")
_LOCAL_TYPE = re.compile(r" let (?:mut )?_\d+: (.*?)(?: as UserTypeProjection.*)?; +//")


class Seeds(NamedTuple):
    bodies: list[str]
    types: list[str]
    sources: list[str]
    expansions: list[str]


def seeds_of(roots: list[Path]) -> Seeds:
    """`roots` are the root files of libraries that need no other crate."""
    seeds = Seeds([], [], [], [])
    for root in roots:
        with tempfile.TemporaryDirectory() as scratch:
            _rustc(root, scratch, "--emit=metadata", *DUMP_FLAGS, "-Zdump-mir-dir=.")
            seeds.bodies.extend(path.read_text() for path in sorted(Path(scratch).glob(f"*{mir.SUFFIX}")))
            seeds.expansions.append(_rustc(root, scratch, "-Zunpretty=expanded,identified"))
        seeds.sources.extend(path.read_text() for path in sorted(root.parent.rglob("*.rs")))
    seeds.types.extend(sorted({text for body in seeds.bodies for text in _LOCAL_TYPE.findall(body)}))
    return seeds


def _rustc(root: Path, folder: str, *flags: str) -> str:
    command = ["rustc", str(root.resolve()), "--edition=2021", "--crate-type=lib", "--cap-lints=allow", *flags]
    return subprocess.check_output(command, cwd=folder, env={**os.environ, "RUSTC_BOOTSTRAP": "1"}, text=True)
