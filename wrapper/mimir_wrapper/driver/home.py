"""Our directory under `target/`: its layout, its lock, and the stamp that says what filled it.

<target>/mimir/              cargo's target directory, so `debug/` is here too
    lock  stamp.json  toolchain.json  project.json  last-run.json  shim
    spool/                   see `mimir_wrapper.spool`
    dump/                    the fact files
    workspaces/<hash>/       the same again for each workspace that is not the parent of `<target>`, and for `deps`
<target>/mimir-traces/       what `mimir trace` has recorded
"""

import functools
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
import xxhash
from filelock import FileLock, Timeout

import mimir_wrapper
from mimir_wrapper.driver import disk
from mimir_wrapper.driver.processes import POLL_SECONDS
from mimir_wrapper.driver.workspace.config import Config
from mimir_wrapper.facts.cache_folder import declared_name, dependencies_folder
from mimir_wrapper.spool import DUMP_FLAGS

_PACKAGE = Path(mimir_wrapper.__file__).parent
_CACHE_TAG = "Signature: 8a477f597d28d172789f06886806bc55\n"
_LONGEST_SHEBANG = 127
# All else counts as extraction, so that a new or moved module cannot be overlooked.
_NOT_EXTRACTION = ("binary", "driver", "dump", "indexer.py", "shim.py", "trace", "__pycache__")


class Stamp(msgspec.Struct, frozen=True):
    root: str
    compiler: str
    extractor: str
    shim: str  # a hash of the code that writes and reads the spool


class Home:
    def __init__(self, config: Config) -> None:
        self.root, self.target = config.root, config.target_dir()
        # Cargo gives two checkouts of one project the same hashes, so they cannot share a directory.
        self._deps, self._on_demand = config.options.deps, config.options.reads_on_demand
        name = disk.digest(str(self.root), *([config.options.deps_blocks, self._on_demand] if self._deps else []))
        own = self.target.parent == self.root and not self._deps
        self.path = self.target / "mimir" if own else self.target / "mimir/workspaces" / name
        # Beside our directory, which is emptied when Mímir or the compiler changes.
        is_parent = self.target.parent == self.root
        self.traces = self.target / "mimir-traces" / ("" if is_parent else disk.digest(str(self.root)))
        self.spool, self.dump, self.shim = self.path / "spool", self.path / "dump", self.path / "shim"
        self.stamp, self.last_run = self.path / "stamp.json", self.path / "last-run.json"
        self.toolchain, self.project = self.path / "toolchain.json", self.path / "project.json"
        self.compiler = ""  # as `restamp` was told
        self._lock = self.path / "lock"
        self._held: os.stat_result | None = None

    @contextmanager
    def locked(self, while_waiting: Callable[[], None]) -> Iterator[None]:
        """The system frees this lock when its holder dies."""
        if not self.target.exists():
            # Cargo tags only a directory that it makes itself, and `cargo clean` and backup tools look for the tag.
            self.target.mkdir(parents=True, exist_ok=True)
            (self.target / "CACHEDIR.TAG").write_text(_CACHE_TAG)
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._lock)
        while not lock.is_locked:
            try:
                lock.acquire(blocking=False)
            except Timeout:
                while_waiting()
                time.sleep(POLL_SECONDS)
        try:
            self._held = self._lock.stat()
            yield
        finally:
            lock.release()

    def was_removed(self) -> bool:
        """Whether `cargo clean`, or the like, came since the lock was taken."""
        now = disk.stat(self._lock)
        return self._held is not None and not (now and os.path.samestat(now, self._held))

    def is_ours(self) -> bool:
        """Whether this version of Mímir wrote the facts, for this workspace."""
        stamp = disk.load(self.stamp, Stamp)
        return stamp is not None and (stamp.root, stamp.extractor) == (str(self.root), extractor_version())

    def restamp(self, compiler: str) -> None:
        """Drop what another compiler, or another version of Mímir, left. Cargo itself tells options apart."""
        self.compiler = compiler
        old, new = disk.load(self.stamp, Stamp), Stamp(str(self.root), compiler, extractor_version(), _shim_version())
        if old is None or msgspec.structs.replace(old, extractor=new.extractor) != new or not self.spool.is_dir():
            self.stamp.unlink(missing_ok=True)
            for name in set(disk.names_in(self.path)) - {"lock", "workspaces", "toolchain.json", "project.json"}:
                disk.remove(self.path / name)
        elif old != new:
            self.forget_facts()
        self.spool.mkdir(exist_ok=True)
        self.dump.mkdir(exist_ok=True)
        disk.store(self.stamp, msgspec.json.encode(new))

    def forget_facts(self) -> None:
        """Compiled dependencies stay. Without its invocation, a dumped unit is compiled again."""
        for path in (self.last_run, self.dump, *(self.spool / unit for unit in self.dumped_units())):
            disk.remove(path)
        for path in list(self.spool.glob("*/*")):
            if path.name != "invocation.json":
                disk.remove(path)
        self.dump.mkdir()

    def dumped_units(self) -> list[str]:
        return [name for name in disk.names_in(self.spool) if disk.stat(f"{self.spool}/{name}/incremental")]

    def write_shim(self, members: list[str]) -> None:
        # No shell comes between cargo and the shim: it would drop variables such as CARGO_BIN_EXE_my-tool.
        shebang = f"#!{interpreter()} -ISXutf8"
        if len(shebang.split()) > 2 or len(os.fsencode(shebang)) > _LONGEST_SHEBANG:
            shebang = "#!/usr/bin/env -S ${MIMIR_PYTHON} -ISXutf8"
        declared = (str(dependencies_folder()), declared_name("", extractor_version())) if self._on_demand else None
        lines = [
            shebang,
            "import sys",
            f"sys.path.append({str(_PACKAGE.parent)!r})",
            "from mimir_wrapper.shim import main",
            f"main({str(self.spool)!r}, {list(DUMP_FLAGS)!r}, {members!r}, {self._deps}, {declared!r})",
        ]
        disk.store(self.shim, os.fsencode("\n".join(lines) + "\n"), mode=0o755)


def interpreter() -> str:
    """For the shim, which needs no virtual environment."""
    return os.path.realpath(sys.executable)


@functools.cache
def _shim_version() -> str:
    return disk.digest(*((_PACKAGE / name).read_bytes() for name in ("shim.py", "spool.py")))


@functools.cache
def extractor_version() -> str:
    """A hash of the code that decides what facts say."""
    parts = [path for path in _PACKAGE.iterdir() if path.name not in _NOT_EXTRACTION]
    files = [path for part in parts for path in (part.rglob("*.*") if part.is_dir() else [part])]
    hasher = xxhash.xxh3_64(repr(DUMP_FLAGS).encode())
    for path in sorted(path for path in files if path.parent.name != "__pycache__"):
        hasher.update(path.read_bytes())
    return hasher.hexdigest()
