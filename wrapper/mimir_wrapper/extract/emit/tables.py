"""Writing a unit's tables. Each source file has its own record batches, and those of unchanged files are copied."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import msgspec
import pyarrow as pa

from mimir_wrapper.extract.emit.rows import Batches, Place, Rows, stub_batch
from mimir_wrapper.extract.emit.source_rows import SourceRows
from mimir_wrapper.extract.function_facts import Stub, Tally, stub_for
from mimir_wrapper.extract.incremental.cache import FileFacts, State
from mimir_wrapper.extract.incremental.declarations_pass import hashed
from mimir_wrapper.extract.incremental.grouping import Placed
from mimir_wrapper.extract.incremental.reuse import FactsProvider
from mimir_wrapper.extract.source_map.locate import Locator
from mimir_wrapper.facts import files, moniker

_TABLES = ("nodes", "edges", "spans", "symbols")


def as_written(out: Path, stem: str) -> list[tuple[int, int]]:
    paths = [files.table_path(out, stem, table) for table in _TABLES]
    return [(path.stat().st_size, path.stat().st_mtime_ns) for path in paths if path.exists()]


def write_tables(
    state: State,
    provider: FactsProvider,
    placed: dict[int, Placed],
    source_rows: SourceRows | None,
    *,
    is_test: bool,
    declared: bool,
) -> None:
    locator, out, stem = provider.locator, provider.crates.out, provider.crates.member.stem
    is_intact = state.written == as_written(out, stem)
    old = _old_batches(out, stem, state) if is_intact else {}
    by_file: dict[str, list[int]] = {name: [] for name in sorted(locator.sources.revisions)}
    for number, definition in enumerate(locator.defs):
        if not definition.hidden:
            by_file[locator.anchors[number].file.name].append(number)
    facts, batches = {}, []
    for name, numbers in by_file.items():
        functions = [(placed[number].group.facts, placed[number].is_stale) for number in numbers if number in placed]
        places = [_summary(locator, number) for number in numbers]
        key = hashed(
            locator.sources.revisions[name],
            state.surroundings,
            places,
            functions,
            source_rows and source_rows.key(name, numbers),
        )
        if name in old and state.files[name].key == key:
            facts[name] = state.files[name]
            batches.append(old[name])
        else:
            facts[name] = FileFacts(key, {}, Tally(), source_rows.disabled_names(name, numbers) if source_rows else "")
            rows = rows_of(provider, placed, numbers, facts[name], is_test=is_test).batches()
            batches.append(source_rows.added_to(rows, name, numbers) if source_rows else rows)
    if not is_intact or list(facts.items()) != list(state.files.items()):
        stubs: dict[str, Stub] = {key: stub for each in facts.values() for key, stub in each.stubs.items()}
        shared = [stub_batch(stubs), *([source_rows.shared_nodes()] if source_rows else [])]
        tables = [
            [*(part for each in batches for part in each[:2]), *shared],
            [part for each in batches for part in each[2:4]],
            [each.spans for each in batches],
        ]
        with ThreadPoolExecutor(len(tables)) as threads:  # those of a large crate take 100 MB
            list(threads.map(partial(files.write_batches, out, stem), _TABLES, tables))
    if declared or not is_intact:
        files.write_batches(out, stem, "symbols", provider.symbols.table.to_batches())
    state.files, state.written = facts, as_written(out, stem)


def _summary(locator: Locator, number: int) -> tuple[object, ...]:
    """All that a definition's rows show. Its place among the unit's definitions is not among that."""
    definition, anchor = locator.defs[number], locator.anchors[number]
    shown = msgspec.structs.replace(definition, parent=0, order=0, container=0)
    place = (anchor.first, anchor.last, anchor.name_at, anchor.generated, anchor.floating, anchor.template)
    return shown, locator.defs[definition.parent].moniker, place


def _old_batches(out: Path, stem: str, state: State) -> dict[str, Batches]:
    if not state.files:
        return {}
    nodes, edges, spans = (files.read_batches(out, stem, table) for table in _TABLES[:3])
    parts: list[list[pa.RecordBatch]] = [nodes[0::2], nodes[1::2], edges[0::2], edges[1::2], spans]
    return {name: Batches(*each) for name, *each in zip(state.files, *parts, strict=False)}


def rows_of(
    provider: FactsProvider, placed: dict[int, Placed], numbers: list[int], facts: FileFacts, *, is_test: bool
) -> Rows:
    locator, own = provider.locator, provider.crates.prefix
    rows = Rows(locator.defs, provider.crates.origin, is_test=is_test, blocks=provider.crates.job.blocks)
    for number in numbers:
        definition = locator.defs[number]
        function = provider.facts(number, placed[number]) if number in placed else None
        anchor = locator.anchors[number]
        rows.add(definition, anchor)
        for key in (*definition.uses, definition.implements):
            if (
                key
                and key not in facts.stubs
                and moniker.prefix(key) != own
                and (stub := stub_for(provider.catalog, key))
            ):
                facts.stubs[key] = stub
        if function:
            # Without a mark, its facts are kept wherever the name goes.
            rows.add_body(definition, Place.of(anchor, placed[number].group.mark is None), function)
            facts.stubs |= function.stubs
            facts.tally.add(function.tally)
            facts.tally.gaps += [(definition.moniker, line) for line in function.tally.losses()]
    return rows
