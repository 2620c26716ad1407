"""The rows that one source file contributes to a unit's tables."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import xxhash

from mimir_wrapper.extract.collect.definitions import Def
from mimir_wrapper.extract.function_facts import FunctionFacts, Stub, Where
from mimir_wrapper.extract.source_map.anchors import Anchor
from mimir_wrapper.facts import moniker, payload
from mimir_wrapper.facts.kinds import FUNCTIONS, EdgeKind, NodeKind, Origin
from mimir_wrapper.facts.schema import EDGES, NODES, SPANS

_RANGE = ("start_line", "start_col", "end_line", "end_col")
_COPIED = (
    "name",
    "path",
    "label",
    "test_name",
    "ignored",
    "public",
    "exported",
    "entry",
    "allow_dead",
    "foreign",
    "required",
    "ty",
)
_NODE = pa.struct(NODES)
_FLAGS_OFF = {field.name: False for field in NODES if field.type == pa.bool_()}
_CONTAINS, _USES_TYPE = EdgeKind.CONTAINS.value, EdgeKind.USES_TYPE.value


class Batches(NamedTuple):
    nodes: pa.RecordBatch
    blocks: pa.RecordBatch
    edges: pa.RecordBatch
    successors: pa.RecordBatch
    spans: pa.RecordBatch


class Place(NamedTuple):
    """What the rows of a body take from its anchor."""

    file: str
    first_line: int
    name: tuple[int, int, int, int]
    generated: bool
    floating: bool

    @classmethod
    def of(cls, anchor: Anchor, floating: bool) -> "Place":
        file = anchor.file
        first_line, name = file.range(anchor.first, anchor.last)[0], file.range(anchor.name_at, anchor.name_at)
        return cls(file.name, first_line, name, anchor.generated, anchor.floating or floating)


class Rows:
    def __init__(self, defs: list[Def], origin: Origin, *, is_test: bool, blocks: bool) -> None:
        self._defs, self._origin, self._is_test, self._wants_blocks = defs, origin.value, is_test, blocks
        self._nodes: list[dict[str, Any]] = []
        self._edges: dict[tuple[str, str, str], int] = defaultdict(int)
        self._spans: list[tuple[Any, ...]] = []
        self._blocks: dict[str, list[str | None]] = defaultdict(list)  # by column, like the next
        self._successors: dict[str, list[str]] = defaultdict(list)

    def add(self, definition: Def, anchor: Anchor) -> None:
        key, file = definition.moniker, anchor.file
        name_line, name_col, _, name_end_col = file.range(anchor.name_at, anchor.name_at)
        extent = file.range(anchor.first, anchor.last)
        place = {"file": file.name, **dict(zip(_RANGE, extent, strict=True)), "generated": anchor.generated}
        place |= {"name_line": name_line, "name_col": name_col, "name_end_col": name_end_col}
        if anchor.template:
            place |= dict(
                zip(
                    ("template_file", "template_line", "template_col", "template_end_col"), anchor.template, strict=True
                )
            )
        parent = None if definition.kind == NodeKind.CRATE else self._defs[definition.parent].moniker
        is_impl = definition.kind == NodeKind.IMPL
        details = {name: getattr(definition, name) for name in _COPIED}
        if definition.kind == NodeKind.CLOSURE:
            details |= _closure_names(definition, "{closure}")
        self._node(
            key, definition.kind, parent, **details, **place, implements=None if is_impl else definition.implements
        )
        for target, kind in ((definition.implements, EdgeKind.IMPLEMENTS), (definition.for_type, EdgeKind.FOR_TYPE)):
            if is_impl and target:
                self._edges[key, target, kind.value] = 1
        for target in definition.uses:
            self._edges[key, target, _USES_TYPE] = 1
        if definition.kind in FUNCTIONS:
            self._signature(definition)

    def batches(self) -> Batches:
        edges = [(*edge, count) for edge, count in self._edges.items()]
        blocks, successors = self._blocks, self._successors
        constant = {
            "kind": NodeKind.MIR_BLOCK.value,
            "origin": self._origin,
            "defined": True,
            "test": self._is_test,
        }
        return Batches(
            _nodes(self._nodes),
            _batch(NODES, len(blocks["id"]), blocks, constant),
            _batch(EDGES, len(edges), dict(zip(EDGES.names, zip(*edges, strict=True), strict=False)), {}),
            _batch(EDGES, len(successors["source"]), successors, {"kind": EdgeKind.CFG_SUCC.value, "count": 1}),
            _batch(SPANS, len(self._spans), dict(zip(SPANS.names, zip(*self._spans, strict=True), strict=False)), {}),
        )

    def _node(self, key: str, kind: NodeKind, parent: str | None, **columns: Any) -> None:
        shared = {"origin": self._origin, "defined": True, "test": self._is_test}
        self._nodes.append({"id": key, "kind": kind.value, "parent": parent, **shared, **columns})
        if parent:
            self._edges[parent, key, _CONTAINS] = 1

    def _signature(self, definition: Def) -> None:
        key = definition.moniker
        for index, (name, text) in enumerate(definition.inputs):
            self._node(
                f"{key}({moniker.escape(name if name != '_' else f'${index}')})",
                NodeKind.PARAM,
                key,
                name=name,
                ty=text,
            )
        if definition.ty:
            self._node(f"{key}`->`.", NodeKind.RET, key, name="->", ty=definition.ty)

    def add_body(self, definition: Def, at: Place, facts: FunctionFacts) -> None:
        key, (file, origin, own_name, generated, floating) = definition.moniker, at

        def position(where: Where) -> tuple[Any, ...]:
            if floating:
                return (file, *own_name)
            shift = 0 if where.file else origin
            return where.file or file, where.line + shift, where.column, where.end_line + shift, where.end_column

        for closure in facts.closures:
            place = dict(zip(("file", *_RANGE), position(closure.where), strict=True))
            place |= {
                "name_line": place["start_line"],
                "name_col": place["start_col"],
                "name_end_col": place["start_col"],
            }
            names = _closure_names(definition, closure.name)
            place["inputs"] = facts.inputs.get(closure.moniker)
            self._node(closure.moniker, NodeKind.CLOSURE, closure.parent, **names, **place, generated=generated)
        for site in facts.sites:
            where = site.where
            self._spans.append(
                (
                    site.source,
                    site.target,
                    site.kind,
                    site.how,
                    *position(where),
                    where.in_macro,
                    where.named,
                    site.block,
                    site.obligation,
                    site.handed,
                    " ".join(site.other_blocks) or None,
                    site.borrow,
                    site.generated,
                )
            )
            if site.target:
                self._edges[site.source, site.target, site.kind] += 1
        for source, target in facts.uses:
            self._edges[source, target, _USES_TYPE] = 1
        for source, target in facts.casts:
            self._edges[source, target, EdgeKind.CASTS.value] = 1
        self._mir(key, facts)

    def _mir(self, key: str, facts: FunctionFacts) -> None:
        fingerprint = xxhash.xxh3_64_hexdigest(facts.body.encode())
        self._node(
            moniker.mir_body(key),
            NodeKind.MIR_BODY,
            key,
            name="mir",
            ty=facts.body,
            fingerprint=fingerprint,
            exact=facts.exact,
        )
        if not self._wants_blocks:
            return
        entries = payload.split_body(facts.body)
        ids = {entry[0]: moniker.mir_block(key, entry[0]) for entry in entries}
        blocks = self._blocks
        blocks["id"] += ids.values()
        blocks["name"] += map("bb{}".format, ids)
        blocks["parent"] += [key] * len(ids)
        blocks["ty"] += facts.blocks
        blocks["fingerprint"] += [entry[1] for entry in entries]
        blocks["branches"] += map(facts.branches.get, ids)
        blocks["variable"] += map(facts.variables.get, ids)
        blocks["constants"] += map(facts.constants.get, ids)
        sources, targets = self._successors["source"], self._successors["target"]
        for name, _, _, successors in entries:
            for after in successors.split("+"):
                if after in ids:
                    sources.append(ids[name])
                    targets.append(ids[after])


def _closure_names(owner: Def, name: str) -> dict[str, str]:
    return {"name": name, "path": f"{owner.path}::{name}", "label": f"{owner.label}::{name}"}


def stub_batch(stubs: Mapping[str, Stub]) -> pa.RecordBatch:
    rows = [
        {"id": key, "kind": stub.kind.value, "name": stub.name, "path": stub.path, "label": stub.label}
        | {"origin": stub.origin.value, "defined": False, "foreign": stub.foreign, "implements": stub.implements}
        for key, stub in sorted(stubs.items())
    ]
    return _nodes(rows)


def _nodes(rows: list[dict[str, Any]]) -> pa.RecordBatch:
    return pa.record_batch(pa.array([_FLAGS_OFF | row for row in rows], _NODE).flatten(), schema=NODES)


def _default(field: pa.Field) -> bool | None:
    return False if field.type == pa.bool_() else None


def _batch(
    schema: pa.Schema, size: int, columns: Mapping[str, Sequence[Any]], constant: Mapping[str, Any]
) -> pa.RecordBatch:
    arrays = [
        pa.array(columns[field.name], field.type)
        if field.name in columns
        else _repeated(constant.get(field.name, _default(field)), field.type, size)
        for field in schema
    ]
    return pa.record_batch(arrays, schema=schema)


def _repeated(value: object, kind: pa.DataType, size: int) -> pa.Array:
    return pa.nulls(size, kind) if value is None else pa.repeat(pa.scalar(value, kind), size)
