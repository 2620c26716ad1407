"""All that a dependency gives before any of its bodies is read. It is kept in the spool, and in the user's cache."""

import mmap
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa

from mimir_wrapper.atomic import replacing
from mimir_wrapper.extract.collect import user_cache
from mimir_wrapper.extract.collect.crate_graph import CrateGraph
from mimir_wrapper.extract.emit.rows import Place
from mimir_wrapper.extract.emit.tables import rows_of
from mimir_wrapper.extract.emit.unit_stats import unit_stats
from mimir_wrapper.extract.function_facts import Stub, Tally
from mimir_wrapper.extract.incremental import cache, declarations_pass
from mimir_wrapper.extract.incremental.cache import Dumped, FileFacts, State
from mimir_wrapper.extract.incremental.dumps import Intake, dump_again, pending_folders, take_in
from mimir_wrapper.extract.incremental.grouping import Grouping
from mimir_wrapper.extract.incremental.reuse import FactsProvider
from mimir_wrapper.extract.source_map import anchors
from mimir_wrapper.extract.source_map.locate import Locator
from mimir_wrapper.extract.source_map.sources import Sources
from mimir_wrapper.facts import files
from mimir_wrapper.facts.cache_folder import declared_name
from mimir_wrapper.facts.stats import Stats
from mimir_wrapper.traits.catalog import SymbolTable

_CODEC = pa.Codec("zstd", 1)


class Body(msgspec.Struct, array_like=True):
    """Of one definition, with its closures."""

    number: int  # of the definition
    place: Place
    size: int
    mir: memoryview  # a compressed Dumped

    def dumped(self) -> Dumped:
        return msgspec.msgpack.decode(_CODEC.decompress(self.mir, self.size), type=Dumped)


class Declared(msgspec.Struct):
    stats: Stats
    defs: msgspec.Raw  # a list of Def
    anchors: msgspec.Raw  # a list of anchors.Stored, in the same order
    symbols: memoryview
    nodes: memoryview  # a stream of one record batch, as are the edges
    edges: memoryview
    stubs: dict[str, Stub]
    texts: dict[str, memoryview]  # of its sources, by revision
    bodies: dict[str, Body]  # by moniker
    entries: list[str]  # what the linker or the runtime can call


def path_of(unit_folder: Path) -> Path:
    return unit_folder / "cache" / "declared"


def load(unit_folder: Path) -> Declared | None:
    """None if the unit has never compiled. Its file is mapped, as most of it is seldom needed."""
    path = path_of(unit_folder)
    if not path.exists():
        return None
    with path.open("rb") as file:
        return msgspec.msgpack.decode(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), type=Declared)


def declare(crates: CrateGraph, on_declared: Callable[[], None]) -> None:
    """Writes the unit's symbols, which its dependents read. A unit that does not compile keeps what it had."""
    job, folder = crates.job, crates.spool / crates.member.unit
    folders, made = pending_folders(folder), list[Declared | None]()

    def make() -> bytes | None:
        made.append(found := _made(crates, folders, on_declared))
        is_sound = found and not (found.stats.errors or found.stats.libraries)
        return msgspec.msgpack.encode(found) if is_sound else None

    name = declared_name(job.unit, job.extractor)
    data = user_cache.cached(job, job.unit, name, make, crates.input_names())
    declared = msgspec.msgpack.decode(data, type=Declared) if data else made[0]
    if declared is None and (declared := load(folder)):
        declared.stats = msgspec.structs.replace(declared.stats, failed=True)
    if declared:
        if not any(made):
            _write_symbols(crates, SymbolTable.from_bytes(bytes(declared.symbols)))
        with replacing(path_of(folder)) as path:
            path.write_bytes(data or msgspec.msgpack.encode(declared))
    for each in folders:
        shutil.rmtree(each)


def _made(crates: CrateGraph, folders: list[Path], on_declared: Callable[[], None]) -> Declared | None:
    started, state = time.perf_counter(), State()
    intake = _all_dumps(crates, folders)
    if intake.failed:
        return None
    sources = Sources.of(crates)
    root = sources.files.get(sources.name_of(crates.compile.root_file))
    crates.errors += sources.errors
    if root is None:
        raise ChildProcessError(crates.errors[-1])
    with cache.in_memory() as store:
        defs, symbols = declarations_pass.declare(crates, crates.expansion(identified=True), state, store, "")
        _write_symbols(crates, symbols)
        on_declared()
        locator = Locator(defs, sources, root, crates.compile.cfg())
        grouping = Grouping(state, store, locator, intake, keeps=False)
        if (lacking := sorted({*grouping.missing(), *grouping.incomplete()})) and not intake.oversized:
            text, error = crates.compile.emitted_mir()
            grouping.add_emitted(text, lacking)
            crates.errors += [f"the bodies that have no dump could not be printed: {error}"] if error else []
        by_spans = set(locator.anchors)
        locator.locate_rest()
        provider, facts = FactsProvider(crates, symbols, locator, store, []), FileFacts("", {}, Tally(), "")
    shown = [number for number, definition in enumerate(defs) if not definition.hidden]
    rows = rows_of(provider, {}, shown, facts, is_test=False).batches()
    state.unowned, state.libraries = sorted(set(grouping.unowned)), sorted(crates.libraries)
    state.compiled_ns = intake.started_ns
    return Declared(
        unit_stats(state, grouping, provider, declared=True, seconds=round(time.perf_counter() - started, 3)),
        _raw(defs),
        _raw([anchors.stored(locator.anchors[number]) for number in range(len(defs))]),
        memoryview(symbols.to_bytes()),
        _packed(rows.nodes),
        _packed(rows.edges),
        facts.stubs,
        {revision: memoryview(sources.files[name].text.encode()) for name, revision in sources.revisions.items()},
        {
            defs[number].moniker: _body(number, Place.of(locator.anchors[number], number not in by_spans), each.dumped)
            for number, each in sorted(grouping.placed.items())
        },
        [definition.moniker for definition in defs if definition.entry],
    )


def _all_dumps(crates: CrateGraph, folders: list[Path]) -> Intake:
    """The shim has rustc dump nothing if the user's cache seems to hold the unit."""
    intake = take_in(folders[-1:])
    if intake.killed or not (intake.failed or (intake.complete and intake.fresh)):
        return dump_again(crates.compile, crates.spool / crates.member.unit)
    return intake


def _write_symbols(crates: CrateGraph, symbols: SymbolTable) -> None:
    files.write_batches(crates.out, crates.member.stem, "symbols", symbols.table.to_batches())


def _body(number: int, place: Place, dumped: Dumped | None) -> Body:
    data = msgspec.msgpack.encode(dumped)
    return Body(number, place, len(data), memoryview(_CODEC.compress(data, asbytes=True)))


def _packed(batch: pa.RecordBatch) -> memoryview:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(
        sink, batch.schema, options=pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    ) as writer:
        writer.write_batch(batch)
    return memoryview(sink.getvalue().to_pybytes())


def _raw(value: Any) -> msgspec.Raw:
    return msgspec.Raw(msgspec.msgpack.encode(value))
