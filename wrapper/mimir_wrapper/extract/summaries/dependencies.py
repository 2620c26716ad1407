"""Which dependencies of a unit get summaries, and the cache that keeps them for every workspace of one user."""

import os
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import xxhash
from filelock import FileLock

from mimir_wrapper.atomic import replacing
from mimir_wrapper.extract.collect.crate_graph import CrateGraph, Member, stored_symbols
from mimir_wrapper.extract.collect.declarations import Declarations
from mimir_wrapper.extract.collect.describe import name_all, own_public_paths
from mimir_wrapper.extract.summaries.bodies import summarize
from mimir_wrapper.facts import decls, files
from mimir_wrapper.facts.stats import LIBRARY_DIR
from mimir_wrapper.traits.catalog import SUMMARIES, Catalog, symbols_batch

MAX_CACHE_BYTES = 256 << 20


def summarized(crates: CrateGraph, catalog: Catalog, library_bounds: Iterable[tuple[str, str]]) -> list[str]:
    """Makes the summaries that can sharpen this unit's reach, and gives the stems of all that they rest on.

    A summary tells which methods of an impl a dependency runs. So it is worth its compile only if the dependency is
    handed a type under a trait for which the workspace has written an impl of several methods.
    """
    wanted = {
        crate
        for crate, trait in set(library_bounds)
        if any(len(impl.items) > 1 for impl in catalog.indexed(decls.impls_key(trait), sorted(catalog.own)).values())
    }
    stems = []
    for member in (member for prefix, member in crates.linked.items() if prefix in wanted):
        try:
            _ensure(crates, member)
            stem = member.stem + SUMMARIES
            stems += [stem, member.stem, *stored_symbols(crates.out / LIBRARY_DIR, stem).crate.libraries]
        except (files.BadFactFile, ChildProcessError) as error:
            crates.warnings.append(f"{member.package} is taken to call all that its bounds allow: {error}")
    return stems


def _ensure(crates: CrateGraph, member: Member) -> None:
    folder, stem = crates.out / LIBRARY_DIR, member.stem + SUMMARIES
    with FileLock(crates.spool / member.unit / "summaries.lock"):
        with suppress(FileNotFoundError, files.BadFactFile):
            if files.table_path(folder, stem, "symbols").stat().st_mtime_ns >= member.compiled_ns:
                stored_symbols(folder, stem)
                return
        library = CrateGraph(crates.job, member.unit)
        expansion, error = library.compile.expanded(identified=True)
        if error or not expansion:
            raise ChildProcessError(error or "rustc printed nothing")
        cache, key = files.user_cache() / "summaries", _key(library, expansion)
        try:
            table = stored_symbols(cache, key).table
        except files.BadFactFile:
            files.write_batches(folder, stem, "symbols", [symbols_batch(_made(crates, library, expansion))])
            _keep(files.table_path(folder, stem, "symbols"), files.table_path(cache, key, "symbols"))
        else:
            files.write_batches(folder, stem, "symbols", table.to_batches())
    crates.restore_libraries(stored_symbols(folder, stem).crate.libraries)


def _made(crates: CrateGraph, library: CrateGraph, expansion: str) -> dict[str, decls.Record]:
    known = crates.declarations_of(library.member)
    crate = library.new_crate()
    crate.local = True
    declared = Declarations(expansion, crate)
    declared.names = library.names(declared, reads_own=True)
    declared.finish()
    name_all(declared, own_public_paths(declared))
    with tempfile.TemporaryDirectory(dir=crates.spool / library.member.unit) as scratch:
        dumps = Path(scratch, "mir")
        dumps.mkdir()
        if library.compile.dump_all(dumps) != 0:
            raise ChildProcessError("rustc did not dump its MIR")
        records = summarize(declared, dumps, known)
    if library.errors:
        raise ChildProcessError(library.errors[0])
    crate.local, crate.libraries = False, sorted(library.libraries)
    return records | {decls.CRATE_KEY: crate}


def _key(library: CrateGraph, expansion: str) -> str:
    """The expansion covers the crate's source, features and target."""
    member = library.member
    around = library.compile.version(), library.job.extractor, sorted(each.stem for each in library.linked.values())
    return f"{member.crate}@{member.version}-{xxhash.xxh3_128_hexdigest(f'{around}{expansion}'.encode())}"


def _keep(made: Path, cached: Path) -> None:
    """The oldest go when the cache is full. One that cannot be written only costs time."""
    with suppress(OSError):
        with replacing(cached) as path:
            shutil.copyfile(made, path)
        total = 0
        for entry in sorted(os.scandir(cached.parent), key=lambda entry: -entry.stat().st_mtime_ns):
            total += entry.stat().st_size
            if total > MAX_CACHE_BYTES:
                Path(entry.path).unlink()
