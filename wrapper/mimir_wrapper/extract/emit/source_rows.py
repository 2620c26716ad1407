"""The rows of a unit that come from its source and command line alone: cfg predicates, macros, tables and crates."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from mimir_wrapper.compiler.source import Range
from mimir_wrapper.extract.cfg.module_tree import ModuleTree, Removed
from mimir_wrapper.extract.cfg.origins import origins
from mimir_wrapper.extract.collect.crate_graph import CrateGraph
from mimir_wrapper.extract.emit.own_tokens import file_owners, source_texts
from mimir_wrapper.extract.emit.rows import Batches
from mimir_wrapper.extract.emit.table_attributes import TableAttributes
from mimir_wrapper.extract.incremental.cache import State
from mimir_wrapper.extract.source_map.locate import Locator
from mimir_wrapper.facts import cfg_predicate, moniker
from mimir_wrapper.facts.cfg_predicate import ALWAYS, Predicate
from mimir_wrapper.facts.kinds import EdgeKind, NodeKind, Origin
from mimir_wrapper.facts.schema import EDGES, NODES, SPANS

Row = dict[str, Any]


class SourceRows:
    def __init__(self, crates: CrateGraph, locator: Locator, state: State) -> None:
        self._crates, self._locator, self._defs = crates, locator, locator.defs
        self.module_tree, self.touches = ModuleTree(crates, locator), TableAttributes(crates, locator, state)
        self._origins = origins(locator, self.module_tree)
        self._macros = defaultdict(list)
        for definition in locator.defs:
            if definition.kind == NodeKind.MACRO:
                self._macros[f"{definition.name}!"].append(definition.moniker)

    def key(self, file: str, numbers: list[int]) -> object:
        """All that the rows of a file rest on, beside its text and its definitions."""
        context, _ = self.module_tree.files.get(file, (None, None))
        found = [self._origins[number] for number in numbers]
        macros = [self._macro(made_by) for _, made_by in found if made_by]
        is_unread = file in self._locator.sources.unread
        source = self._locator.sources.files.get(file)
        owners = source and [self._defs[number].moniker for number in file_owners(self._locator, source, numbers)]
        return context, is_unread, self._locator.wrappers, found, macros, self.touches.by_file.get(file), owners

    def disabled_names(self, name: str, numbers: list[int]) -> str:
        """Those in stretches that cfg removes, and in functions that a macro swallowed."""
        locator = self._locator
        file = locator.sources.files.get(name)
        if file is None:
            return self.module_tree.files[name][1].names
        claimed = {locator.anchors[number].first for number in numbers}
        swallowed = [
            (item.start, item.end)
            for item in file.walk()
            if item.kind == "fn"
            and item.start not in claimed
            and not any(macro.start <= item.start <= macro.end for macro in file.macros)
        ]
        return " ".join(
            sorted({word for each in (*locator.disabled(file), *swallowed) for word in file.mentions(*each)})
        )

    def added_to(self, batches: Batches, file: str, numbers: list[int]) -> Batches:
        found = {self._defs[number].moniker: self._origins[number] for number in numbers}
        nodes, edges, spans = self._tables(file)
        for key, (own, made_by) in found.items():
            edges += self._gated_by(key, own)
            if made_by:
                edges.append({"source": self._macro(made_by), "target": key, "kind": EdgeKind.EXPANDS, "count": 1})
        for key, path, written, whole, unmet in self._removed(file, numbers):
            names = {"name": written.name, "path": path, "label": written.label, "stands_for": written.kind}
            predicates = {"gate": cfg_predicate.text(whole), "unmet": cfg_predicate.text(unmet)}
            nodes.append(
                _node(key, NodeKind.CFG_GATED_OUT, **names, **predicates)
                | _place(file, written.extent, written.name_range)
            )
            edges += self._gated_by(key, whole)
        if source := self._locator.sources.files.get(file):
            nodes += [
                _node(key, NodeKind.SOURCE_TEXT, parent=owner, name=part, fingerprint=digest, ty=names)
                for key, (owner, part, digest, names) in source_texts(self._locator, source, numbers)
            ]
        if 0 in numbers:
            crate = {"source": self._defs[0].moniker, "kind": EdgeKind.DEPENDS_ON, "count": 1}
            edges += [crate | {"target": row["id"]} for row in self._dependencies()]
        own_rows = [found.get(key) for key in batches.nodes["id"].to_pylist()]
        columns = {
            "gate": [
                cfg_predicate.text(row.predicate) if row and row.predicate != ALWAYS else None for row in own_rows
            ],
            "made_by": [row and row.made_by for row in own_rows],
        }
        marked = batches.nodes
        for name, values in columns.items():
            marked = marked.set_column(NODES.get_field_index(name), NODES.field(name), pa.array(values, pa.string()))
        return batches._replace(
            nodes=_joined(marked, nodes, NODES),
            edges=_joined(batches.edges, edges, EDGES),
            spans=_joined(batches.spans, spans, SPANS),
        )

    def shared_nodes(self) -> pa.RecordBatch:
        """The nodes that are in no one file."""
        rows = [*self._options(), *self._dependencies()]
        for name in sorted({made_by for _, made_by in self._origins if made_by}):
            if len(self._macros.get(name, ())) != 1:
                rows.append(_node(self._macro(name), NodeKind.MACRO, name=name, path=name, label=name, origin=None))
        for table in sorted({touch.declared.table for each in self.touches.by_file.values() for touch in each} - {""}):
            rows.append(
                _node(moniker.table(table), NodeKind.TABLE, name=table, path=f"table:{table}", label=f"table:{table}")
            )
        return _batch(rows, NODES)

    def _removed(self, file: str, numbers: list[int]) -> list[Removed]:
        """A macro can strip a cfg predicate from what it is given, and then the compiler has the last word."""
        anchors = (self._locator.anchors[number] for number in numbers)
        compiled = {anchor.file.range(anchor.name_at, anchor.name_at) for anchor in anchors if not anchor.generated}
        found = self.module_tree.removed(file) if file in self.module_tree.files else ()
        return [each for each in found if each.written.name_range not in compiled]

    def _tables(self, file: str) -> tuple[list[Row], list[Row], list[Row]]:
        mistakes, spans = {}, []
        accesses = defaultdict(list)
        for function, declared, place in self.touches.by_file.get(file, ()):
            if declared.mistake:
                key = f"{self._crates.prefix}{moniker.escape(f'attribute={file}:{place[0] + 1}:{place[1] + 1}')}:"
                mistakes[key] = _node(key, NodeKind.BAD_ATTRIBUTE, label=declared.mistake) | _place(file, place, place)
            for access in declared.accesses:
                ends = {"source": function, "target": moniker.table(declared.table), "kind": EdgeKind.TOUCHES_TABLE}
                spans.append(ends | {"how": access} | _place(file, place, place))
                accesses[tuple(ends.items())].append(access)
        edges = [dict(ends, count=len(each), access="_".join(sorted(set(each)))) for ends, each in accesses.items()]
        return list(mistakes.values()), edges, spans

    def _gated_by(self, key: str, own: Predicate) -> Iterator[Row]:
        mentions = list(cfg_predicate.options(own))
        for option in dict(mentions):
            edge = {"source": key, "target": self._option_id(option), "kind": EdgeKind.GATED_BY, "count": 1}
            yield edge | {"negated": (option, False) not in mentions}

    def _options(self) -> Iterator[Row]:
        found = {cfg_predicate.feature(name).head for name in self._crates.compile.declared_features()}
        found.update(*(outline.options for _, outline in self.module_tree.files.values()))
        found.update(
            option for own in {origin.predicate for origin in self._origins} for option, _ in cfg_predicate.options(own)
        )
        for option in sorted(found - {cfg_predicate.UNKNOWN.head}):
            feature, shown = cfg_predicate.feature_name(option), cfg_predicate.text(Predicate(option))
            kind = NodeKind.CFG if feature is None else NodeKind.FEATURE
            names = {"name": feature or shown, "path": shown, "label": shown}
            yield _node(self._option_id(option), kind, **names, enabled=option in self._locator.options)

    def _option_id(self, option: str) -> str:
        """All targets of a package share it."""
        feature = cfg_predicate.feature_name(option)
        name = f"cfg={option}" if feature is None else f"feature={feature}"
        return f"{self._crates.member.prefix}{moniker.escape(name)}:"

    def _dependencies(self) -> list[Row]:
        return [
            _node(f"{member.prefix}crate/", NodeKind.CRATE, name=member.crate, path=member.crate, label=member.crate)
            | {"origin": Origin.LOCAL if member.in_workspace else Origin.LIBRARY}
            for member in self._crates.direct()
        ]

    def _macro(self, made_by: str) -> str:
        """One that this crate does not define, or defines twice, is known only by its spelling."""
        defined = self._macros.get(made_by, [])
        return defined[0] if len(defined) == 1 else f"{self._crates.prefix}{moniker.escape(f'macro={made_by}')}:"


def _node(key: str, kind: NodeKind, **columns: Any) -> Row:
    return {"id": key, "kind": kind, "origin": Origin.LOCAL, **columns}


def _place(file: str, extent: Range, name: Range) -> Row:
    row = dict(zip(("start_line", "start_col", "end_line", "end_col"), extent, strict=True))
    end = name[3] if name[2] == name[0] else name[1]
    return {"file": file, **row, "name_line": name[0], "name_col": name[1], "name_end_col": end}


def _joined(batch: pa.RecordBatch, rows: list[Row], schema: pa.Schema) -> pa.RecordBatch:
    return pa.concat_batches([batch, _batch(rows, schema)]) if rows else batch


def _batch(rows: list[Row], schema: pa.Schema) -> pa.RecordBatch:
    flags = {field.name: False for field in schema if field.type == pa.bool_()}
    return pa.RecordBatch.from_pylist([flags | row for row in rows], schema)
