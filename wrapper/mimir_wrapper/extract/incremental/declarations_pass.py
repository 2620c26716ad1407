"""The declarations pass of a workspace unit, and when it can be skipped."""

from collections import defaultdict
from pathlib import Path

import msgspec
import xxhash

from mimir_wrapper.atomic import replacing
from mimir_wrapper.compiler import skeleton
from mimir_wrapper.extract.collect.crate_graph import CrateGraph
from mimir_wrapper.extract.collect.declarations import Declarations
from mimir_wrapper.extract.collect.definitions import BODY_KEYWORDS, Def
from mimir_wrapper.extract.collect.describe import describe
from mimir_wrapper.extract.function_facts import Tally
from mimir_wrapper.extract.incremental.cache import State, UnitCache
from mimir_wrapper.extract.source_map.locate import Locator
from mimir_wrapper.extract.source_map.sources import Sources
from mimir_wrapper.facts import decls
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import VALUES, Adt, Alias, Crate, Digest, Function, Impl, Scope, Trait
from mimir_wrapper.traits.catalog import SymbolTable, symbols_batch

# Files in a unit's cache, for its dependents to read.
_INTERFACE = "interface"
_NO_TABLE_MACROS = "no-table-macros"


def hashed(*parts: object) -> str:
    return xxhash.xxh3_64_hexdigest(msgspec.msgpack.encode(parts))


def surroundings(crates: CrateGraph) -> str:
    invocation = crates.compile.invocation
    interfaces = [_read_interface(crates.spool / member.unit) for member in crates.upstream]
    return hashed(invocation.argv, sorted(invocation.env.items()), interfaces, library_stamp(crates), crates.job.tested)


def own_inputs(crates: CrateGraph, sources: Sources) -> str:
    """A hash of all that the unit's expansion depends on, but for the bodies of its functions."""
    skeletons = [(name, skeleton.of_file(file)) for name, file in sorted(sources.files.items())]
    others = [item for item in sorted(sources.modified.items()) if item[0] not in sources.files]
    return hashed(surroundings(crates), skeletons, others)


def library_stamp(crates: CrateGraph) -> str:
    """Changes when a library or a proc macro has been compiled again under the same name."""
    libraries = [member.compiled_ns for member in crates.linked.values() if not member.in_workspace]
    return hashed(libraries, [path.stat().st_mtime_ns for path in crates.member.plugins if path.exists()])


def holders(locator: Locator) -> dict[str, dict[int, int]]:
    """As `State.holders`. An item's rank holds for as long as its file's skeleton does."""
    defs, by_file = locator.defs, defaultdict(set)
    for number in {definition.parent for definition in defs if defs[definition.parent].keyword in BODY_KEYWORDS}:
        if (anchor := locator.anchors[number]).item and not anchor.floating:
            by_file[anchor.file].add(anchor.item)
    return {
        file.name: {rank: skeleton.of_holder(file, item) for rank, item in enumerate(file.walk()) if item in items}
        for file, items in by_file.items()
    }


def is_current(state: State, inputs: str, sources: Sources) -> bool:
    if state.declared_from != inputs:
        return False
    for name, known in state.holders.items():
        file = sources.files[name]
        items = enumerate(file.walk())
        if {rank: skeleton.of_holder(file, item) for rank, item in items if rank in known} != known:
            return False
    return True


def declare(
    crates: CrateGraph, expansion: str, state: State, store: UnitCache, inputs: str
) -> tuple[list[Def], SymbolTable]:
    declared = crates.declare(expansion)
    has_main = crates.job.kind not in ("lib", "proc-macro") and "--test" not in crates.compile.invocation.argv
    defs = describe(declared, has_main=has_main)
    _add_digests(declared)
    table = SymbolTable.of(symbols_batch(declared.records))
    state.declared_from, state.declarations = inputs, table.digest
    state.interface = _interface(declared)
    state.defs = f"defs {hashed(defs)}"
    state.losses = Tally(
        unparsed_lines=declared.definitions.unparsed, unresolved_paths=sorted(set(declared.unresolved))
    )
    del declared.names  # which holds it in turn
    store.put(state.defs, defs)
    store.put_raw("symbols", table.to_bytes())
    return defs, table


def publish_interface(unit_folder: Path, state: State) -> None:
    if _read_interface(unit_folder) != state.interface:
        with replacing(unit_folder / "cache" / _INTERFACE) as path:
            path.write_text(state.interface)
    if state.table_macros:
        (unit_folder / "cache" / _NO_TABLE_MACROS).unlink(missing_ok=True)
    else:
        (unit_folder / "cache" / _NO_TABLE_MACROS).touch()


def may_have_table_macros(unit_folder: Path) -> bool:
    """As `Stats.table_macros`, which is written later."""
    return not (unit_folder / "cache" / _NO_TABLE_MACROS).exists()


def _interface(declared: Declarations) -> str:
    """Macros, and all that a header in another crate can name. Functions and fields are not among that."""
    words = declared.tokens.words
    parts: list[object] = [words[e.item.start : e.item.end] for e in declared.entries if e.item.kind == "macro"]
    for key, record in declared.records.items():
        if isinstance(record, Scope) and record.module == key:
            names = {
                name: [each for each in meanings if each.namespace != VALUES] for name, meanings in record.names.items()
            }
            parts.append((key, {name: meanings for name, meanings in names.items() if meanings}, record.globs))
        elif isinstance(record, Adt):
            parts.append(
                (
                    key,
                    decls.encode(Adt(params=record.params, defaults=record.defaults)),
                    [v.name for v in record.variants],
                )
            )
        elif isinstance(record, Function):
            is_of_trait = isinstance(declared.records.get(record.owner), Trait)
            if record.literal or is_of_trait:
                parts.append((key, record.literal, record.has_body))
        elif isinstance(record, Alias | Trait | Crate) or (isinstance(record, Impl) and record.types):
            parts.append((key, decls.encode(record)))
    return hashed(parts)


def _read_interface(unit_folder: Path) -> str:
    path = unit_folder / "cache" / _INTERFACE
    return path.read_text() if path.exists() else ""


def _add_digests(declared: Declarations) -> None:
    is_local, texts = declared.names.catalog.is_local, defaultdict(list)
    for record in declared.records.values():
        if isinstance(record, Impl) and record.trait:
            subjects = [key for arg in record.trait.args for key in t.monikers(arg) if is_local(key)]
            if not (record.self_ty.kind == t.ADT and is_local(record.self_ty.name)) and is_local(record.trait.name):
                subjects.append(record.trait.name)
            for subject in subjects:
                texts[subject].append(decls.encode(record))
    for subject, impls in texts.items():
        declared.records[decls.digest_key(subject)] = Digest(value=xxhash.xxh32_intdigest("".join(impls).encode()))
