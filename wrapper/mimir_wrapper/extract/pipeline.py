"""Bringing the fact files of one workspace unit up to date with its last compile.

`_Update.run` goes through the stages in this order. After a save, each does only what the edit calls for.

    incremental.dumps      take in the MIR files that rustc has written since the last run
    incremental.consulted  stop here if only a crate below has changed, in nothing that the facts rest on
    collect                expand the crate and list its declarations, unless none can have changed
    incremental.grouping   give each MIR file to its definition, and add the cached bodies that rustc left out
    source_map             find each definition in the source
    incremental.reuse      take a function's facts from the cache, or else have `body` make them from its MIR
    cfg                    read from the source what `cfg` removed, and what macros made
    emit                   write the tables, and last the stats, which mark the unit as whole

`resolve` serves `collect` and `body`. Where a cached body cannot be found again in the source, rustc dumps them all.
"""

import errno
import shutil
import sqlite3
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

import msgspec

from mimir_wrapper.extract.collect.crate_graph import CrateGraph, stored_symbols
from mimir_wrapper.extract.collect.definitions import Def
from mimir_wrapper.extract.dependency_facts import once_per_user
from mimir_wrapper.extract.emit.source_rows import SourceRows
from mimir_wrapper.extract.emit.tables import as_written, write_tables
from mimir_wrapper.extract.emit.unit_stats import unit_stats
from mimir_wrapper.extract.incremental import cache, consulted, declarations_pass
from mimir_wrapper.extract.incremental.cache import State, UnitCache
from mimir_wrapper.extract.incremental.dumps import Intake, dump_again, pending_folders, take_in
from mimir_wrapper.extract.incremental.grouping import Grouping, is_kept
from mimir_wrapper.extract.incremental.reuse import FactsProvider, basis_key
from mimir_wrapper.extract.on_demand.declared import declare
from mimir_wrapper.extract.source_map.locate import Locator
from mimir_wrapper.extract.source_map.sources import Sources
from mimir_wrapper.extract.summaries.dependencies import summarized
from mimir_wrapper.facts import files, unread
from mimir_wrapper.facts.stats import SOURCES_DIR, Stats
from mimir_wrapper.spool import Job
from mimir_wrapper.traits.catalog import SUMMARIES, SymbolTable


class _Overtaken(Exception):
    """A source file was saved after the compile began. Cargo will compile again, so the dumps can wait for that."""


def extract(job: Job, on_declared: Callable[[], None] = lambda: None) -> Stats | None:
    """None if the unit has never got as far as dumping a body, or if `on_demand` is still to write its facts.

    In a unit's first extraction, `on_declared` is called once all that its dependents read is on disk.
    """
    folder = Path(job.spool) / job.unit
    if not (folder / "invocation.json").exists():
        return None
    crates = CrateGraph(job, job.unit, job.kind)
    if crates.compile.invocation.on_demand:
        declare(crates, on_declared)
        return None
    if crates.member.in_workspace or crates.upstream:
        return _extract_with_sound_cache(job, folder, on_declared)
    return once_per_user(crates, lambda: _extract_with_sound_cache(job, folder, on_declared))


def _extract_with_sound_cache(job: Job, folder: Path, on_declared: Callable[[], None]) -> Stats | None:
    try:
        return _extract(job, folder, on_declared)
    except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            raise OSError(errno.ENOSPC, f"cannot write {cache.store_path(folder)}: {error}") from error
        cache.store_path(folder).unlink(missing_ok=True)
        return _extract(job, folder, on_declared)


def _extract(job: Job, folder: Path, on_declared: Callable[[], None]) -> Stats | None:
    folders = pending_folders(folder)
    crates = CrateGraph(job, job.unit, job.kind)
    with ExitStack() as stack:
        try:
            with cache.writing(folder) as own:
                update = _Update(crates, own, folders, stack, on_declared)
                stats = update.run()
        except _Overtaken:
            return update.last
    for each in folders:
        shutil.rmtree(each)
    if stats is not None and stats is not update.last:
        declarations_pass.publish_interface(folder, update.state)
        files.write_stats(crates.out, stats)
    return stats


def _summaries_among(stems: list[str]) -> set[str]:
    return {stem for stem in stems if stem.endswith(SUMMARIES)}


class _Update:
    def __init__(
        self, crates: CrateGraph, own: UnitCache, folders: list[Path], stack: ExitStack, on_declared: Callable[[], None]
    ) -> None:
        self.on_declared = on_declared
        self.crates, self.store, self.folders, self.stack = crates, own, folders, stack
        self.folder = crates.spool / crates.member.unit
        self.state = own.get("state", State) or State()
        self.last = self._last_stats()
        self.started = time.perf_counter()
        self.declared = False

    def run(self) -> Stats | None:
        is_outdated = self.last and (self.last.errors or unread.has_changed(Path(self.crates.job.root), self.last))
        if not self.folders and self.last and not is_outdated:
            return self.last
        state = self.state
        intake = take_in(self.folders) if self.folders else Intake(state.compiled_ns, state.failed)
        if state.has_errors and not intake.failed:  # what was kept may lack what could not be read then
            state = self.state = State()
        if intake.killed or not (intake.complete or state.defs):
            intake = dump_again(self.crates.compile, self.folder)
        if self.last and not is_outdated and self._is_untouched(intake):
            return self._restamp(self.last, intake)
        grouping = None if intake.failed and not intake.fresh and self.last else self._group(intake)
        if grouping is None:
            return self._keep_all()
        if self._needs_all(grouping):
            grouping = self._group(dump_again(self.crates.compile, self.folder))
        return self._write(grouping) if grouping else self._keep_all()

    def _is_untouched(self, intake: Intake) -> bool:
        """Whether cargo compiled it only because a crate below it changed, in nothing that its facts rest on."""
        crates, state = self.crates, self.state
        if intake.oversized or intake.failed or intake.complete or state.failed:
            return False
        root = Path(crates.job.root)
        if any(
            not (root / name).exists() or (root / name).stat().st_mtime_ns != at for name, at in state.modified.items()
        ):
            return False
        if state.surroundings != declarations_pass.surroundings(crates):
            return False
        fresh = ((name, each) for name, dumps in intake.fresh.items() for each in dumps)
        return all(is_kept(state, self.store, name, each) for name, each in fresh) and self._holds()

    def _holds(self) -> bool:
        """Whether its facts hold with today's declarations. If so, the state says that from now on."""
        crates, state = self.crates, self.state
        symbols = stored_symbols(crates.out, crates.member.stem)
        now = consulted.Consulted(crates, symbols)
        if now.epoch == state.epoch:
            return True
        if crates.errors or not now.are_unchanged(state, self.store):
            return False
        # A new impl below it can make a summary worth having.
        if _summaries_among(self._summarized(symbols)) != _summaries_among(state.libraries) or crates.warnings:
            crates.warnings.clear()
            return False
        state.epoch = now.epoch
        for group in state.committed.values():
            group.epoch = now.epoch
        return True

    def _library_bounds(self) -> set[tuple[str, str]]:
        return {pair for each in self.state.files.values() for pair in each.tally.library_bounds}

    def _summarized(self, symbols: SymbolTable) -> list[str]:
        return summarized(self.crates, self.crates.names(symbols).catalog, self._library_bounds())

    def _restamp(self, last: Stats, intake: Intake) -> Stats:
        self.state.compiled_ns = intake.started_ns
        self.store.put("state", self.state)
        return msgspec.structs.replace(
            last, compiled_ns=intake.started_ns, parsed_bodies=0, declarations_pass=False, seconds=self._seconds()
        )

    def _group(self, intake: Intake) -> Grouping | None:
        crates, state = self.crates, self.state
        self.sources = Sources.of(crates)
        self._check_overtaken(intake)
        root = self.sources.files.get(self.sources.name_of(crates.compile.root_file))
        inputs = declarations_pass.own_inputs(crates, self.sources)
        is_current = declarations_pass.is_current(state, inputs, self.sources)
        if not intake.failed:
            crates.errors += self.sources.errors
        if root is None or not (is_current or self._declare(inputs, intake)):
            if not intake.failed:
                raise ChildProcessError(crates.errors[-1])
            return None
        if not self.declared:
            self.defs, self.symbols = self.store.need(state.defs, list[Def]), self._kept_symbols()
        before = dict(state.committed), dict(state.overlay)
        locator = Locator(self.defs, self.sources, root, crates.compile.cfg())
        grouping = Grouping(state, self.store, locator, intake, declared=self.declared)
        if grouping.unowned and not self.declared:  # a macro in a body has begun to declare something
            state.committed, state.overlay = before
            state.declared_from = ""
            return self._group(intake)
        return grouping

    def _kept_symbols(self) -> SymbolTable:
        """If they are in the dump, this process may have read them already."""
        written = stored_symbols(self.crates.out, self.crates.member.stem) if self.last else None
        if written and written.digest == self.state.declarations:
            return written
        return SymbolTable.from_bytes(self.store.raw("symbols") or b"")

    def _declare(self, inputs: str, intake: Intake) -> bool:
        """False if the crate does not expand."""
        text, error = self.crates.compile.expanded(identified=True)
        self._check_overtaken(intake)
        if not intake.failed and (error or not text):
            self.crates.errors.append(f"its macros could not be expanded: {error or 'rustc printed nothing'}")
        if text:
            self.defs, self.symbols = declarations_pass.declare(self.crates, text, self.state, self.store, inputs)
            self.declared = True
        return bool(text)

    def _check_overtaken(self, intake: Intake) -> None:
        # Generated files are left out: a macro may write one during each compile.
        paths = [self.sources.root / name for name in self.sources.files]
        edited = [path for path in paths if not path.is_relative_to(self.crates.spool.parent) and path.exists()]
        if self.last and any(intake.started_ns < path.stat().st_mtime_ns <= time.time_ns() for path in edited):
            raise _Overtaken

    def _needs_all(self, grouping: Grouping) -> bool:
        intake = grouping.intake
        is_one_full_dump = intake.complete and len(self.folders) <= 1  # another would leave the same doubts
        is_doubtful = grouping.is_doubtful or (self.declared and bool(self.state.unowned))
        if is_doubtful and not intake.failed and not is_one_full_dump:
            return True
        if intake.complete:
            changed = max(self.sources.modified.values(), default=0)
            return not self.last and intake.started_ns < changed <= time.time_ns() and bool(self.folders)
        lacking = {self.defs[number].moniker for number in grouping.missing() + grouping.incomplete()}
        return not intake.failed and not lacking <= set(self.state.absent)

    def _keep_all(self) -> Stats | None:
        self.state = self.store.get("state", State) or State()
        self.state.failed = True
        if self.state.defs:
            self.store.put("state", self.state)
        return self.last and msgspec.structs.replace(self.last, failed=True, parsed_bodies=0, declarations_pass=False)

    def _write(self, grouping: Grouping) -> Stats:
        crates, state, intake, locator = self.crates, self.state, grouping.intake, grouping.locator
        if not intake.failed:
            lacking = sorted({*grouping.missing(), *grouping.incomplete()} | self._absent(intake))
            state.unowned = sorted({*grouping.unowned, *([] if intake.complete else state.unowned)})
            state.absent = [self.defs[number].moniker for number in lacking]
            if lacking and not intake.oversized:
                text, error = crates.compile.emitted_mir()
                grouping.add_emitted(text, lacking)
                if error:
                    crates.errors.append(f"the bodies that have no dump could not be printed: {error}")
        locator.locate_rest()
        source_rows = SourceRows(crates, locator, state) if crates.member.in_workspace else None
        if not self.last and not crates.compile.is_harness:
            files.write_batches(crates.out, crates.member.stem, "symbols", self.symbols.table.to_batches())
            declarations_pass.publish_interface(self.folder, state)
            self.on_declared()
        provider = FactsProvider(crates, self.symbols, locator, self.store, self._siblings())
        for number, placed in list(grouping.placed.items()):
            if placed.is_stale and placed.group.moniker != self.defs[number].moniker:
                del grouping.placed[number]
        provider.update(grouping.placed)
        self.sources.store(crates.out)
        is_settled = self.last and not self.last.warnings and state.epoch == provider.epoch
        bounds = self._library_bounds() if is_settled else None
        provider.consulted.save(state, self.store)
        state.modified = self.sources.modified
        state.surroundings = declarations_pass.surroundings(crates)
        is_test = crates.compile.is_harness or crates.job.kind in ("test", "bench")
        write_tables(state, provider, grouping.placed, source_rows, is_test=is_test, declared=self.declared)
        state.holders = declarations_pass.holders(locator)
        borrowed = [sibling.get("state", State) for sibling in provider.siblings] if provider.borrowed else []
        libraries = {
            *state.libraries,
            *crates.libraries,
            *(stem for each in borrowed if each for stem in each.libraries),
        }
        is_alike = bounds == self._library_bounds()
        summaries = _summaries_among(state.libraries) if is_alike else self._summarized(self.symbols)
        libraries &= {member.stem for member in crates.linked.values()}
        state.libraries = sorted({*libraries, *summaries})
        state.compiled_ns, state.failed = intake.started_ns, intake.failed
        state.has_errors |= bool(crates.errors)
        self.store.put("state", state)
        groups = [*state.committed.values(), *state.overlay.values()]
        self.store.keep_only(
            {"state", "symbols", consulted.KEY, state.defs}.union(*((g.dumped, g.facts, basis_key(g)) for g in groups))
        )
        return unit_stats(state, grouping, provider, declared=self.declared, seconds=self._seconds())

    def _absent(self, intake: Intake) -> set[int]:
        absent = set() if intake.complete else set(self.state.absent)
        return (
            {number for number, definition in enumerate(self.defs) if definition.moniker in absent} if absent else set()
        )

    def _siblings(self) -> list[UnitCache]:
        """Not another target of the same name: that can be extracted meanwhile, and could not commit while we read."""
        crates = self.crates
        named = [path for path in crates.spool.glob(f"{crates.member.crate}-*") if cache.store_path(path).exists()]
        others = [path for path in named if path != self.folder and crates.has_same_root(path.name)]
        found = [self.stack.enter_context(cache.reading(path)) for path in others]
        return [sibling for sibling in found if sibling]

    def _last_stats(self) -> Stats | None:
        """The stats on disk, if all that they name is as we left it."""
        out, stem = self.crates.out, self.crates.member.stem
        with suppress(files.BadFactFile):
            stats = files.read_stats(out, stem)
            named = [out / SOURCES_DIR / revision for revision in stats.sources.values()]
            is_ours = self.state.written == as_written(out, stem) and stats.compiled_ns == self.state.compiled_ns
            if is_ours and all(path.exists() for path in named) and self.crates.restore_libraries(stats.libraries):
                return stats
        return None

    def _seconds(self) -> float:
        return round(time.perf_counter() - self.started, 3)
