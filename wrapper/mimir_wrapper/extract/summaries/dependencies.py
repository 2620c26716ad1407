"""Which dependencies of a unit get summaries."""

import tempfile
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from filelock import FileLock

from mimir_wrapper.compiler import mir
from mimir_wrapper.extract.collect.crate_graph import CrateGraph, Member, stored_symbols
from mimir_wrapper.extract.collect.declarations import Declarations
from mimir_wrapper.extract.collect.describe import name_all, own_public_paths
from mimir_wrapper.extract.incremental.forking import SHARE_BYTES, in_shares
from mimir_wrapper.extract.summaries.bodies import summarize
from mimir_wrapper.facts import decls, files
from mimir_wrapper.facts.stats import LIBRARY_DIR
from mimir_wrapper.traits.catalog import SUMMARIES, Catalog, SymbolTable


def summarized(crates: CrateGraph, catalog: Catalog, library_bounds: Iterable[tuple[str, str]]) -> list[str]:
    """Makes the summaries that can sharpen this unit's reach, and gives the stems of all that they rest on.

    A summary tells which methods of an impl a dependency runs. So it is worth its compile only if the dependency is
    handed a type under a trait for which the workspace has written an impl of several methods.
    """
    has_choice, wanted = cache(partial(_has_impl_of_several_methods, catalog)), set()
    for crate, trait in sorted(set(library_bounds)):
        if crate not in wanted and has_choice(trait):
            wanted.add(crate)
    members = [member for prefix, member in crates.linked.items() if prefix in wanted]
    folder = crates.out / LIBRARY_DIR
    missing = [
        member for member in members if not files.table_path(folder, member.stem + SUMMARIES, "symbols").exists()
    ]
    failures: dict[str, str] = {}
    for share in in_shares(partial(_failures, crates), missing, lambda _: SHARE_BYTES):
        failures |= share
    failures |= _failures(crates, [member for member in members if member.unit not in failures])
    stems = []
    for member in members:
        if member.unit in failures:
            crates.warnings.append(
                f"{member.package} is taken to call all that its bounds allow: {failures[member.unit]}"
            )
        else:
            stem = member.stem + SUMMARIES
            stems += [stem, member.stem, *stored_symbols(folder, stem).crate.libraries]
    return stems


def _has_impl_of_several_methods(catalog: Catalog, trait: str) -> bool:
    impls = (impl for own in sorted(catalog.own) for impl in catalog.indexed(decls.impls_key(trait), [own]).values())
    return any(len(impl.items) > 1 for impl in impls)


def _failures(crates: CrateGraph, members: list[Member]) -> dict[str, str]:
    """Puts the summaries of each in the dump. By unit, why that could not be done."""
    failures = {}
    for member in members:
        try:
            _ensure(crates, member)
        except (files.BadFactFile, ChildProcessError) as error:
            failures[member.unit] = str(error)
    return failures


def _ensure(crates: CrateGraph, member: Member) -> None:
    folder, stem = crates.out / LIBRARY_DIR, member.stem + SUMMARIES
    with FileLock(crates.spool / member.unit / "summaries.lock"):
        with suppress(FileNotFoundError, files.BadFactFile):
            if files.table_path(folder, stem, "symbols").stat().st_mtime_ns >= member.compiled_ns:
                stored_symbols(folder, stem)
                return
        library, known = CrateGraph(crates.job, member.unit), crates.declarations_of(member)
        library.store_library(stem, lambda: _made(library, known))


def _made(library: CrateGraph, known: SymbolTable) -> dict[str, decls.Record]:
    crate = library.new_crate()
    crate.local = True
    declared = Declarations(library.expansion(identified=True), crate)
    declared.names = library.names(declared, reads_own=True)
    declared.finish()
    name_all(declared, own_public_paths(declared))
    with tempfile.TemporaryDirectory(dir=library.spool / library.member.unit) as scratch:
        dumps = Path(scratch, "mir")
        dumps.mkdir()
        if library.compile.dump_all(dumps, *mir.flags_without_spans(declared.tokens.words)) != 0:
            raise ChildProcessError("rustc did not dump its MIR")
        records = summarize(declared, dumps, known)
    del declared.names  # which holds it in turn
    crate.local, crate.libraries = False, sorted(library.libraries)
    return records | {decls.CRATE_KEY: crate}
