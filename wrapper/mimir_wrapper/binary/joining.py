"""The tables of one artifact."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pycxxfilt

from mimir_wrapper.binary.known import Known
from mimir_wrapper.binary.mangled import DefPath, definition_of
from mimir_wrapper.binary.matching import Match, Matcher, source_of
from mimir_wrapper.binary.objects import Code
from mimir_wrapper.binary.units import BuiltUnit
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts.binary import CODE_SYMBOLS, Role
from mimir_wrapper.facts.kinds import EdgeKind, NodeKind, Origin
from mimir_wrapper.facts.schema import EDGES, NODES

_SPLIT_OFF = re.compile(r"\.(?:cold|part|specialized)\b")  # any other suffix only makes a local name unique


class Joined(NamedTuple):
    tables: dict[str, pa.Table]
    code_size: int
    workspace_symbols: int
    matched: int


def join(
    name: str, functions: Sequence[Code], units: Sequence[BuiltUnit], known: Callable[[BuiltUnit], Known]
) -> Joined:
    """The first of `units` is the artifact's own."""
    members = {(unit.crate, unit.crate_id): unit for unit in units if unit.prefix}
    libraries = {unit.crate for unit in units if not unit.prefix}
    sources = [path and source_of(path) for path in (definition_of(code.symbol) for code in functions)]
    named: dict[tuple[str, int], set[DefPath]] = defaultdict(set)
    for path in (source.path for source in sources if source):
        named[path[:2]].add(path._replace(subject=None))
    matchers = {key: Matcher(unit.defs, known(unit), named[key]) for key, unit in members.items()}
    unmangled = {
        symbol: (key[0], match) for key, each in matchers.items() for symbol, match in each.unmangled().items()
    }
    declared: dict[str, list[str]] = defaultdict(list)
    for symbol, key in (pair for matcher in matchers.values() for pair in matcher.imports()):
        declared[symbol].append(key)

    rows: list[dict[str, Any]] = []
    copies: Counter[str] = Counter()
    base = f"{units[0].prefix}{moniker.escape(f'artifact={name}')}:"
    for code, source in zip(functions, sources, strict=True):
        own = f"{code.symbol}${copies[code.symbol]}" if copies[code.symbol] else code.symbol
        copies[code.symbol] += 1
        row = {"id": f"{base}{moniker.escape(own)}:", **code._asdict(), "name": _demangled(code.symbol), "targets": []}
        row["kind"], match = NodeKind.UNMATCHED, None
        if code.address is not None and source:
            matcher = matchers.get(source.path[:2])
            outside = Origin.LIBRARY if source.path.crate in libraries else Origin.LANG
            row |= {"crate": source.path.crate, "origin": Origin.LOCAL if matcher else outside}
            match = matcher.match(source) if matcher else None
        elif code.address is not None and (exported := unmangled.get(code.symbol)):
            row |= {"crate": exported[0], "origin": Origin.LOCAL}
            match = exported[1]
        elif code.address is None or code.symbol in declared:
            row |= {"kind": NodeKind.FFI_IMPORT, "targets": declared.get(code.symbol, [])}
        rows.append(row | _instance(code, match) if match else row)

    local = [row for row in rows if row.get("origin") == Origin.LOCAL]
    code_size = sum({code.address: code.size for code in sorted(functions, key=lambda code: code.size)}.values())
    return Joined(_tables(rows), code_size, len(local), sum(bool(row["targets"]) for row in local))


def _instance(code: Code, match: Match) -> dict[str, object]:
    role = Role.PART if _SPLIT_OFF.search(code.symbol) else match.role
    counted = {"function": match.function, "role": role, "generic": match.generic}
    return {"kind": NodeKind.MONO_INSTANCE, "targets": [match.target], **counted}


def _demangled(symbol: str) -> str:
    try:
        return pycxxfilt.demangle(symbol.partition(".llvm.")[0]) or symbol
    except ValueError:
        return symbol


def _tables(rows: list[dict[str, Any]]) -> dict[str, pa.Table]:
    nodes = [
        {"id": row["id"], "kind": row["kind"], "name": row["symbol"], "path": row["name"], "label": row["name"]}
        | {"origin": row.get("origin"), "defined": row["address"] is not None}
        for row in rows
    ]
    edges = [
        {"source": row["id"], "target": target, "kind": EdgeKind.INSTANCE_OF, "count": 1}
        for row in rows
        for target in row["targets"]
    ]
    parts = (("nodes", nodes, NODES), ("edges", edges, EDGES), ("symbols", rows, CODE_SYMBOLS))
    return {name: pa.Table.from_pylist(table, schema) for name, table, schema in parts}
