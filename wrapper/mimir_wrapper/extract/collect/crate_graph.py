"""The crates that one unit is compiled against, and their declarations.

A library's declarations are made when a path first leads into it, and kept in the dump for every later unit. The
user's cache keeps them for other workspaces.
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from mimir_wrapper.compiler.passes import Compile
from mimir_wrapper.extract.collect import user_cache
from mimir_wrapper.extract.collect.declarations import Declarations
from mimir_wrapper.extract.collect.describe import name_all, own_public_paths
from mimir_wrapper.extract.resolve.names import Names
from mimir_wrapper.facts import files, moniker
from mimir_wrapper.facts.decls import Crate, Record
from mimir_wrapper.facts.kinds import Origin
from mimir_wrapper.facts.stats import LIBRARY_DIR
from mimir_wrapper.spool import Invocation, Job, normalized, read_invocation
from mimir_wrapper.traits.catalog import (
    LANG_CRATES,
    LANG_PREFIXES,
    SUMMARIES,
    Catalog,
    Symbols,
    SymbolTable,
    lang_prefix,
    lang_table,
    symbols_batch,
)
from mimir_wrapper.traversal import reachable


class Member(NamedTuple):
    """A unit in the spool."""

    unit: str
    crate: str
    package: str
    version: str
    dumped: bool
    in_workspace: bool
    externs: dict[str, str]  # the name in its source -> a unit
    plugins: list[Path]  # its proc macros
    folder: str  # of its package
    compiled_ns: int = 0

    @property
    def stem(self) -> str:
        return f"{self.crate}@{self.version}-{self.unit.removeprefix(self.crate).lstrip('-') or 'nohash'}"

    @property
    def prefix(self) -> str:
        return moniker.root(self.package, self.version, "lib", self.crate)


class CrateGraph:
    def __init__(self, job: Job, unit: str, kind: str = "lib") -> None:
        self.job, self.spool, self.out = job, Path(job.spool), Path(job.out)
        self.compile = Compile(read_invocation(self.spool, unit), job.env)
        self.member = _describe(unit, self.compile.invocation)
        self.prefix = moniker.root(self.member.package, self.member.version, kind, self.member.crate)
        self.origin = Origin.LOCAL if self.member.in_workspace else Origin.LIBRARY
        self.libraries: dict[str, None] = {}  # the stems of those that were consulted
        self.errors: list[str] = []  # as `Stats.errors`
        self.warnings: list[str] = []

    @cached_property
    def linked(self) -> dict[str, Member]:
        """By prefix, the nearest first."""
        found: dict[str, Member] = {}

        def externs(unit: str) -> Iterable[str]:
            member = self._member(unit)
            return member.externs.values() if member else ()

        units = reachable(self.member.externs.values(), externs)
        for member in filter(None, map(self._member, units)):
            found.setdefault(member.prefix, member)
        return found

    @property
    def upstream(self) -> list[Member]:
        return [member for member in self.linked.values() if member.in_workspace]

    def direct(self) -> list[Member]:
        """The crates that its source can name, proc macros among them."""
        units = [*self.member.externs.values(), *(path.stem.removeprefix("lib") for path in self.member.plugins)]
        return list({member.prefix: member for member in map(self._member, units) if member}.values())

    def nameable_in(self, file: str | None) -> frozenset[str]:
        """The prefixes of the crates that code in a file can name: its package's own, and those that it depends on."""
        path = normalized(self.compile.cwd / (file or self.compile.root_file))
        homes = [member for member in (self.member, *self.linked.values()) if path.is_relative_to(member.folder)]
        home = max(homes, key=lambda member: len(member.folder), default=self.member)
        others = filter(None, map(self._member, home.externs.values()))
        return frozenset([self.prefix if home is self.member else home.prefix, *(other.prefix for other in others)])

    def has_same_root(self, unit: str) -> bool:
        with suppress(FileNotFoundError):
            return Compile(read_invocation(self.spool, unit), {}).root_file == self.compile.root_file
        return False

    def input_names(self) -> list[Path]:
        """Facts name a file from the workspace's root if it lies below that."""
        root, inputs = self.job.root, self.compile.inputs() or []
        return [path.relative_to(root) if path.is_relative_to(root) else path for path in inputs]

    def new_crate(self) -> Crate:
        externs = {name: lang_prefix(name) for name in LANG_CRATES}
        externs |= {name: other.prefix for name, unit in self.member.externs.items() if (other := self._member(unit))}
        edition = int(self.compile.value("--edition", "2015").replace("future", "9999"))
        return Crate(
            name=self.member.crate, prefix=self.prefix, edition=edition, local=self.member.dumped, externs=externs
        )

    def names(self, own: Symbols, *, reads_own: bool = False) -> Names:
        """`reads_own` is for reading the bodies of a crate that is not dumped."""
        crates = {**self.linked, self.prefix: self.member}
        catalog = Catalog(
            [prefix for prefix, member in crates.items() if member.in_workspace],
            lambda prefix: [own] if prefix == self.prefix else self._load(prefix),
            [prefix for prefix, member in crates.items() if member.dumped or (reads_own and prefix == self.prefix)],
        )
        return Names(catalog, cache(self._roots_named))

    def declare(self, expansion: str) -> Declarations:
        declared = Declarations(expansion, self.new_crate())
        declared.names = self.names(declared)
        declared.finish()
        return declared

    def restore_libraries(self, stems: list[str]) -> bool:
        """Make again the declarations of those libraries whose files are gone or damaged.

        Raises BadFactFile for such a file of summaries: only a unit's extraction can make that again.
        """
        for stem in (stem for stem in stems if stem.endswith(SUMMARIES)):
            stored_symbols(self.out / LIBRARY_DIR, stem)
        return all(self._load(prefix) for prefix, member in self.linked.items() if member.stem in stems)

    def store_library(self, stem: str, make: Callable[[], Mapping[str, Record]]) -> None:
        """Put a table of this crate's records in the dump, with those of the libraries that they mention.

        `make` is called only if the user's cache lacks the table.
        """

        def made() -> bytes:
            records = make()
            self._require_whole()
            return SymbolTable.of(symbols_batch(records)).to_bytes()

        table = SymbolTable.from_bytes(user_cache.cached(self.job, self.member.unit, stem, made))
        self.restore_libraries(table.crate.libraries)
        self._require_whole()
        files.write_batches(self.out / LIBRARY_DIR, stem, "symbols", table.table.to_batches())

    def expansion(self, *, identified: bool) -> str:
        """Of a library, which has compiled."""
        text, error = self.compile.expanded(identified=identified)
        if error or not text:
            raise ChildProcessError(error or "rustc printed nothing")
        return text

    def _library_records(self) -> Mapping[str, Record]:
        declared = self.declare(self.expansion(identified=False))
        name_all(declared, own_public_paths(declared))
        declared.crate.libraries = list(self.libraries)
        del declared.names  # which holds it in turn
        return declared.records

    def _require_whole(self) -> None:
        """Stored declarations are taken for whole."""
        if self.errors:
            raise ChildProcessError(self.errors[0])

    def _roots_named(self, name: str) -> list[str]:
        prefixes = [prefix for prefix, member in self.linked.items() if member.crate == name]
        return [f"{prefix}crate/" for prefix in prefixes + ([lang_prefix(name)] if name in LANG_CRATES else [])]

    def _member(self, unit: str) -> Member | None:
        try:
            return _read_member(self.spool, unit, (self.spool / unit / "invocation.json").stat().st_mtime_ns)
        except FileNotFoundError:
            return None

    def _load(self, prefix: str) -> list[Symbols]:
        if prefix in LANG_PREFIXES:
            return [lang_table(LANG_PREFIXES[prefix])]
        member = self.linked.get(prefix)
        if member is None:
            return []
        try:
            if member.dumped:
                return [stored_symbols(self.out, member.stem)]
            table = self.declarations_of(member)
        except (files.BadFactFile, ChildProcessError) as error:
            self.errors.append(f"the declarations of {member.package} {member.version} could not be read: {error}")
            return []
        self.libraries.update(dict.fromkeys([member.stem, *table.crate.libraries]))
        return [table]

    def declarations_of(self, member: Member) -> SymbolTable:
        folder = self.out / LIBRARY_DIR
        if table := _if_current(folder, member):
            return table
        with FileLock(self.spool / member.unit / "declarations.lock"):
            if table := _if_current(folder, member):  # another worker has just made it
                return table
            crates = CrateGraph(self.job, member.unit)
            crates.store_library(member.stem, crates._library_records)
        return stored_symbols(folder, member.stem)


def _if_current(folder: Path, member: Member) -> SymbolTable | None:
    with suppress(FileNotFoundError, files.BadFactFile):
        if files.table_path(folder, member.stem, "symbols").stat().st_mtime_ns >= member.compiled_ns:
            return stored_symbols(folder, member.stem)
    return None


def stored_symbols(folder: Path, stem: str) -> SymbolTable:
    path = files.table_path(folder, stem, "symbols")
    try:
        status = path.stat()
    except FileNotFoundError as error:
        raise files.BadFactFile(path, "it is missing") from error
    return _reader(folder, stem)(status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=1024)
def _reader(folder: Path, stem: str) -> Callable[[int, int], SymbolTable]:
    """It remembers the file's last revision alone."""
    return lru_cache(maxsize=1)(lambda modified, size: SymbolTable.read(folder, stem))


@lru_cache(maxsize=4096)
def _read_member(spool: Path, unit: str, modified: int) -> Member:
    return _describe(unit, read_invocation(spool, unit))._replace(compiled_ns=modified)


def _describe(unit: str, invocation: Invocation) -> Member:
    compile_ = Compile(invocation, {})
    externs = compile_.externs()
    linked = {name: path for name, path in externs.items() if path.suffix in (".rmeta", ".rlib")}
    return Member(
        unit,
        compile_.value("--crate-name"),
        invocation.env.get("CARGO_PKG_NAME", ""),
        invocation.env.get("CARGO_PKG_VERSION", "0.0.0"),
        invocation.dumped,
        invocation.in_workspace,
        {name: path.stem.removeprefix("lib") for name, path in linked.items()},
        [path for name, path in externs.items() if name not in linked],
        invocation.env.get("CARGO_MANIFEST_DIR", ""),
    )
