"""The source files of one unit, as they are on disk."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from pathlib import Path

import xxhash

from mimir_wrapper.atomic import replacing
from mimir_wrapper.compiler.mir import Span
from mimir_wrapper.compiler.passes import Compile
from mimir_wrapper.compiler.source import SourceFile, decode
from mimir_wrapper.extract.collect.crate_graph import CrateGraph
from mimir_wrapper.extract.source_map.folders import Folders
from mimir_wrapper.facts.stats import SOURCES_DIR
from mimir_wrapper.facts.unread import content_of, digest_of
from mimir_wrapper.spool import MIRROR, normalized
from mimir_wrapper.traversal import reachable

_RUST_SUFFIXES = (".rs", ".in", ".inc")


class Sources:
    def __init__(self, root: Path, compile_: Compile, folders: Folders) -> None:
        self.root, self._compile, self.folders = root, compile_, folders
        self.files: dict[str, SourceFile] = {}
        self.unread: dict[str, str] = {}  # the texts of modules that were not compiled
        self.looked_at: dict[str, str] = {}  # as `Stats.unread`
        self.revisions: dict[str, str] = {}
        self.modified: dict[str, int] = {}  # of all inputs: macros read other files too
        inputs = compile_.inputs()
        self.errors = [] if inputs else ["rustc's list of the files that it read is missing"]
        for path in inputs or [compile_.root_file]:
            name, is_rust = self.name_of(path), path.suffix in _RUST_SUFFIXES or path == compile_.root_file
            try:
                self.modified[name] = path.stat().st_mtime_ns
                if is_rust:
                    text = decode(path.read_bytes())
                    self.files[name], self.revisions[name] = _parse(name, text), _revision(text)
            except (FileNotFoundError, NotADirectoryError, IsADirectoryError) as error:
                self.modified.pop(name, None)
                if is_rust:
                    self.errors.append(f"{name} was compiled, but cannot be read: {error.strerror}")
        self._by_printed_name: dict[str, SourceFile | None] = {}
        self._leading: dict[tuple[str, str], set[str]] = {}

    @classmethod
    def of(cls, crates: CrateGraph) -> "Sources":
        root = Path(crates.job.root)
        return cls(root, crates.compile, Folders(root, crates.spool.parent, crates.job.env.get(MIRROR, "")))

    def name_of(self, path: Path) -> str:
        path = normalized(path)
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def read(self, name: str) -> SourceFile | None:
        """Any file: the unit's own, or one that holds a macro."""
        if name in self.files:
            return self.files[name]
        path = self.root / name
        return _parse(name, decode(path.read_bytes())) if path.is_file() else None

    def add_unread(self, name: str) -> bool:
        """Take in a file that rustc did not read, if it exists."""
        data = content_of(self.root / name)
        self.looked_at[name] = digest_of(data)
        if data is not None:
            text = self.unread[name] = decode(data)
            self.revisions[name] = _revision(text)
        return data is not None

    def named_by(self, span: Span) -> SourceFile | None:
        if span.file not in self._by_printed_name:
            name = self.name_of(self._compile.cwd / span.file)
            # Whether std's source is installed must not change an answer.
            is_std = name not in self.files and (self.root / name).resolve().is_relative_to(self._std)
            self._by_printed_name[span.file] = None if is_std else self.read(name)
        return self._by_printed_name[span.file]

    def macros_leading_to(self, macro: str, home: SourceFile | None) -> set[str]:
        """The macro, and those of this unit or of its own file that invoke it, at any remove."""
        key = (macro, home.name if home else "")
        if key not in self._leading:
            tables = [self._invokers, _invokers([home] if home else [])]
            found = reachable([macro], lambda name: (invoker for table in tables for invoker in table.get(name, ())))
            self._leading[key] = set(found)
        return self._leading[key]

    def store(self, dump: Path) -> None:
        for name, revision in self.revisions.items():
            path = dump / SOURCES_DIR / revision
            if not path.exists():
                with replacing(path) as temporary:
                    temporary.write_bytes((self.files[name].text if name in self.files else self.unread[name]).encode())

    @cached_property
    def _std(self) -> Path:
        return (self._compile.std_source() / "library").resolve()

    @cached_property
    def _invokers(self) -> dict[str, set[str]]:
        return _invokers(list(self.files.values()))


def _invokers(files: list[SourceFile]) -> dict[str, set[str]]:
    found = defaultdict(set)
    for file in files:
        for item in file.macros:
            for call in file.calls_between(item.body or item.start, item.end):
                found[call.name].add(item.name)
    return found


def _revision(text: str) -> str:
    return xxhash.xxh3_64_hexdigest(text.encode())


def _parse(name: str, text: str) -> SourceFile:
    return _parser(name)(text)


@lru_cache(maxsize=512)
def _parser(name: str) -> Callable[[str], SourceFile]:
    """It remembers the file's last revision alone."""
    return lru_cache(maxsize=1)(partial(SourceFile, name))
