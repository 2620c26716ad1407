"""One unit's Arrow files as `Facts`. Everything is copied out, so no file stays mapped."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mimir_graph import facts
from mimir_graph.dispatch.result import Outside
from mimir_graph.facts import Facts, Flag, Obligations, Rows, Unit, key_of, keys_of
from mimir_graph.load.library import as_library
from mimir_graph.room.index import Ints
from mimir_wrapper.facts import payload
from mimir_wrapper.facts.files import BadFactFile, read_batches, table_path
from mimir_wrapper.facts.kinds import EdgeKind, NodeKind
from mimir_wrapper.facts.schema import TABLES
from mimir_wrapper.facts.stats import Stats

_FLAG_COLUMNS = ("defined", "generated", "test", "public", "exported", "entry", "allow_dead", "foreign", "required")
_RANGE = ("start_line", "start_col", "end_line", "end_col")
_NAME = ("name_line", "name_col", "name_line", "name_end_col")
_TEMPLATE = ("template_line", "template_col", "template_line", "template_end_col")
_RELATIONS = (EdgeKind.IMPLEMENTS, EdgeKind.FOR_TYPE, EdgeKind.USES_TYPE, EdgeKind.CASTS)  # CONTAINS is `parent`
_PARTS = (NodeKind.PARAM, NodeKind.RET, NodeKind.MIR_BODY, NodeKind.SOURCE_TEXT)  # of an item, and not in the graph
_OPTIONS = (NodeKind.FEATURE, NodeKind.CFG)  # nor are these: the `gate` column says all that is asked of them
_WRITTEN = (NodeKind.CFG_GATED_OUT, NodeKind.BAD_ATTRIBUTE)
_UNPLACED = [facts.KIND[kind] for kind in (NodeKind.CLOSURE, NodeKind.IMPL, NodeKind.CRATE)]


def read_unit(dump: Path, stats: Stats) -> Facts:
    read_batches(dump, stats.stem, "symbols")  # dispatch reads it; here, a bad one costs only this unit
    tables = [read_rows(dump, stats.stem, name) for name in ("nodes", "spans", "edges")]
    encoded = _encode(stats, *tables)
    return encoded if stats.in_workspace else as_library(encoded)


def outside_unit(outside: Mapping[str, Outside]) -> Facts:
    rows = [{"id": moniker, "kind": NodeKind.METHOD, **names._asdict()} for moniker, names in outside.items()]
    nodes = pa.Table.from_pylist(rows, TABLES["nodes"])
    return _encode(None, nodes, TABLES["spans"].empty_table(), TABLES["edges"].empty_table())


def read_rows(dump: Path, stem: str, table: str) -> pa.Table:
    """A table without its blocks and their edges, whose pages are never touched."""
    schema = TABLES[table]
    try:
        batches = [
            batch if batch.schema.equals(schema) else batch.select(schema.names).cast(schema)
            for batch in read_batches(dump, stem, table)
            if len(batch) and batch["kind"][0].as_py() not in (NodeKind.MIR_BLOCK, EdgeKind.CFG_SUCC)
        ]
        rows = pa.Table.from_batches(batches, schema)
        rows.validate(full=True)
    except pa.ArrowException as error:
        raise BadFactFile(table_path(dump, stem, table), str(error)) from error
    return rows


def _encode(stats: Stats | None, nodes: pa.Table, spans: pa.Table, edges: pa.Table) -> Facts:
    kinds = pc.value_counts(edges["kind"]).to_pylist()
    unknown = {str(row["values"]): row["counts"] for row in kinds if row["values"] not in facts.EDGE}
    bodies = nodes.select(["parent", "fingerprint", "exact", "ty"]).filter(
        _codes(nodes["kind"], [NodeKind.MIR_BODY]) == 0
    )
    nodes = nodes.filter(_is_of_graph(nodes)).combine_chunks()
    edges = edges.filter(_codes(edges["kind"], _RELATIONS) >= 0)
    arguments = spans["handed"].combine_chunks()

    named = [nodes["id"], nodes["parent"], nodes["implements"], bodies["parent"], spans["source"], spans["target"]]
    monikers, numbers = _number([*named, edges["source"], edges["target"], pa.chunked_array([arguments.flatten()])])
    ids, parents, implements, owners, sources, targets, edge_sources, edge_targets, handed = numbers
    files, (node_files, template_files, site_files) = _number([nodes["file"], nodes["template_file"], spans["file"]])
    asked, (site_obligations,) = _number([spans["demand"]])
    obligations = Obligations.of(asked)

    described = _rows(facts.NODE, parent=parents, implements=implements, row=np.arange(len(ids)), text=node_files)
    described["kind"], described["flags"] = _codes(nodes["kind"], facts.NODE_KINDS), _flags(nodes)
    described["range"], described["name"] = _ranges(nodes, _RANGE), _ranges(nodes, _NAME)
    nameless = described["name"][:, 0] < 0
    described["name"][nameless] = described["range"][nameless][:, [0, 1, 0, 1]]
    all_nodes = np.zeros(len(monikers), facts.NODE)
    all_nodes[["parent", "implements", "row", "text", "kind"]] = -1
    order = np.argsort(described["flags"] & Flag.DEFINED, kind="stable")  # a definition overwrites a stub
    all_nodes[ids[order]] = described[order]
    all_nodes["key"] = keys_of(monikers)
    _add_bodies(all_nodes, owners, bodies)

    sites = _rows(facts.SITE, source=sources, target=targets, text=site_files, obligation=site_obligations)
    sites["range"], sites["kind"] = _ranges(spans, _RANGE), _codes(spans["kind"], facts.EDGE_KINDS)
    sites["how"] = _codes(spans["how"], facts.HOWS)
    sites["named"], sites["in_macro"] = _values(spans["named"], False), _values(spans["in_macro"], False)
    sites["generated"], sites["borrow"] = _values(spans["generated"], False), _codes(spans["borrow"], facts.BORROWS)
    calls = sites[pc.list_parent_indices(arguments).to_numpy()]
    handed_rows = _rows(facts.HANDED, handed=handed, **{c: calls[c] for c in ("source", "target", "text", "range")})

    names = _rows(facts.PLACE, source=ids, text=node_files, range=described["name"])
    templates = _rows(facts.PLACE, source=ids, text=template_files, range=_ranges(nodes, _TEMPLATE))
    templates["template"] = True
    placed = (described["flags"] & Flag.DEFINED > 0) & ~np.isin(described["kind"], _UNPLACED)
    placed |= described["kind"] == facts.KIND[NodeKind.CFG_GATED_OUT]
    places = np.concatenate([names[placed & ~nameless], templates[placed]])
    relations = _rows(facts.RELATION, source=edge_sources, target=edge_targets)
    relations["kind"] = _codes(edges["kind"], facts.EDGE_KINDS)

    strings = {name: pa.concat_arrays([_NO_TEXT, *nodes[name].chunks]) for name in facts.STRINGS}
    revisions = stats.sources if stats else {}
    return Facts(
        units=(Unit(stats, strings, _name_keys(strings), obligations, unknown),),
        texts=tuple((file, revisions.get(file, "")) for file in files.to_pylist()),
        obligations=obligations.keys,
        nodes=all_nodes,
        sites=sites[(sources >= 0) & (sites["kind"] >= 0)],
        handed=handed_rows[calls["source"] >= 0],
        places=places[places["text"] >= 0],
        relations=relations[(edge_sources >= 0) & (edge_targets >= 0)],
    )


def _name_keys(strings: Mapping[str, pa.StringArray]) -> Rows:
    labels, paths = (strings[name].fill_null("") for name in ("label", "path"))
    tails = [key_of("::".join(path.rsplit("::", 2)[-2:])) for path in paths.to_pylist()]
    return np.stack([keys_of(labels), keys_of(paths), np.array(tails, np.uint64)])


def _is_of_graph(nodes: pa.Table) -> Rows:
    """Nothing can be asked about a removed impl, or about another crate's root or macro."""
    named_only = (_codes(nodes["kind"], (NodeKind.CRATE, NodeKind.MACRO)) >= 0) & ~_values(nodes["defined"], False)
    left_out = (_codes(nodes["kind"], (*_PARTS, *_OPTIONS)) >= 0) | (_codes(nodes["stands_for"], [NodeKind.IMPL]) == 0)
    return np.asarray(_values(nodes["id"].is_valid(), False) & ~named_only & ~left_out)


def _add_bodies(nodes: Rows, owners: Ints, bodies: pa.Table) -> None:
    bodies, owners = bodies.filter(owners >= 0), owners[owners >= 0]
    nodes["shape"][owners] = keys_of(bodies["fingerprint"].fill_null(""))
    nodes["code"][owners] = keys_of(bodies["exact"].fill_null(""))
    nodes["blocks"][owners] = _values(pc.count_substring(bodies["ty"], payload.UNIT), -1) + 1
    for terminator, flag in ((":assert>", Flag.ASSERTS), (":asm>", Flag.ASM)):
        nodes["flags"][owners[_values(pc.match_substring(bodies["ty"], terminator), False)]] |= flag.value


def _flags(nodes: pa.Table) -> Ints:
    columns = {Flag[name.upper()]: nodes[name] for name in _FLAG_COLUMNS}
    columns[Flag.TEST_CASE] = nodes["test_name"].is_valid()
    columns[Flag.IGNORED], columns[Flag.UNREACHED] = nodes["ignored"], nodes["unreached"]
    columns[Flag.ASYNC_BODY] = pc.is_in(nodes["name"], pa.array(["{async body}"], pa.string()))
    columns[Flag.WRITTEN] = pc.is_in(nodes["kind"], pa.array(map(str, _WRITTEN), pa.string()))
    columns[Flag.MARKER] = pc.match_substring_regex(nodes["ty"], r"Phantom|^\(\)$")
    flags: Ints = np.sum([_values(column, False) * flag.value for flag, column in columns.items()], axis=0)
    return flags


def _number(columns: Sequence[pa.ChunkedArray]) -> tuple[pa.StringArray, list[Ints]]:
    """The distinct strings of all the columns, and each column as places in that list."""
    encoded = pa.chunked_array([chunk for column in columns for chunk in column.chunks], pa.string())
    chunks = encoded.dictionary_encode().chunks
    numbers = np.concatenate([np.empty(0, np.int32), *(_values(chunk.indices, -1) for chunk in chunks)])
    ends = np.cumsum([len(column) for column in columns])
    return (chunks[-1].dictionary if chunks else _NO_TEXT), np.split(numbers, ends[:-1])


def _codes(column: pa.ChunkedArray, vocabulary: Sequence[str]) -> Ints:
    return _values(pc.index_in(column, value_set=pa.array(map(str, vocabulary), pa.string())), -1)


def _ranges(table: pa.Table, names: Sequence[str]) -> Ints:
    return np.stack([_values(table[name], -1) for name in names], axis=1)


def _values(column: pa.ChunkedArray, missing: int) -> Rows:
    return np.asarray((column.fill_null(missing) if column.null_count else column).to_numpy(zero_copy_only=False))


def _rows(dtype: np.dtype[np.void], **columns: Rows) -> Rows:
    rows = np.zeros(len(next(iter(columns.values()))), dtype)
    for name, values in columns.items():
        rows[name] = values
    return rows


_NO_TEXT = pa.array([], pa.string())
