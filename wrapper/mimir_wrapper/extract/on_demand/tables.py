"""A dependency's fact files: the rows of its declarations, and those of the bodies that are reached."""

from collections.abc import Set

import msgspec
import pyarrow as pa

from mimir_wrapper.atomic import replacing
from mimir_wrapper.extract.emit.rows import Rows, stub_batch
from mimir_wrapper.extract.emit.unit_stats import with_losses
from mimir_wrapper.extract.function_facts import FunctionFacts, Tally
from mimir_wrapper.extract.incremental.declarations_pass import hashed
from mimir_wrapper.extract.on_demand.bodies import Bodies
from mimir_wrapper.facts import decls, files
from mimir_wrapper.facts.schema import NODES, SYMBOLS
from mimir_wrapper.facts.stats import SOURCES_DIR, Stats


def content_of(bodies: Bodies, named: Set[str], impls: Set[str]) -> str:
    """As `Stats.content`."""
    stats, unreached = bodies.declared.stats, sorted(bodies.impls.keys() - impls)
    return hashed(stats.compiled_ns, stats.failed, _reached(bodies, named), unreached, bodies.crates.errors)


def write_tables(bodies: Bodies, named: Set[str], impls: Set[str]) -> Stats:
    crates, declared, reached = bodies.crates, bodies.declared, _reached(bodies, named)
    out, stem = crates.out, declared.stats.stem
    rows, stubs, tally = Rows([], crates.origin, is_test=False, blocks=False), dict(declared.stubs), Tally()
    for key in reached:
        body, facts = declared.bodies[key], msgspec.msgpack.decode(bodies.read[key].facts, type=FunctionFacts)
        definition = bodies.defs[body.number]
        facts.uses = [(source, used) for source, used in facts.uses if source != key or used not in definition.uses]
        rows.add_body(definition, body.place, facts)
        stubs |= facts.stubs
        tally.add(facts.tally)
        tally.gaps += [(key, line) for line in facts.tally.losses()]
    made, nodes, unreached = rows.batches(), _batch(declared.nodes), declared.bodies.keys() - reached
    flags = pa.array([key in unreached for key in nodes["id"].to_pylist()], pa.bool_())
    nodes = nodes.set_column(NODES.get_field_index("unreached"), NODES.field("unreached"), flags)
    files.write_batches(out, stem, "nodes", [nodes, made.nodes, stub_batch(stubs)])
    files.write_batches(out, stem, "edges", [_batch(declared.edges), made.edges])
    files.write_batches(out, stem, "spans", [made.spans])
    files.write_batches(out, stem, "symbols", [_symbols(bodies, impls)])
    for revision, text in declared.texts.items():
        if not (out / SOURCES_DIR / revision).exists():
            with replacing(out / SOURCES_DIR / revision) as path:
                path.write_bytes(text)
    stats = msgspec.structs.replace(
        with_losses(declared.stats, tally),
        content=content_of(bodies, named, impls),
        errors=list(dict.fromkeys([*declared.stats.errors, *crates.errors])),
        libraries=sorted({*declared.stats.libraries, *crates.libraries}),
        parsed_bodies=bodies.parsed,
    )
    files.write_stats(out, stats)
    return stats


def _reached(bodies: Bodies, named: Set[str]) -> list[str]:
    return [key for key in bodies.declared.bodies if key in named and key in bodies.read]


def _symbols(bodies: Bodies, reached: Set[str]) -> pa.RecordBatch:
    keys, records = (bodies.symbols.table[name].to_pylist() for name in SYMBOLS.names)
    for row, key in enumerate(keys):
        if key in bodies.impls and key not in reached:
            records[row] = decls.encode(msgspec.structs.replace(bodies.impls[key], unreached=True))
    return pa.record_batch([keys, records], schema=SYMBOLS)


def _batch(data: memoryview) -> pa.RecordBatch:
    return pa.ipc.open_stream(pa.py_buffer(data)).read_next_batch()
