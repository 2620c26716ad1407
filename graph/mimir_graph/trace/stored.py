"""Format 1 of a trace: one Arrow file, with a row for each function and closure of the workspace, run or not.

Rows name one another by number. Lines count from 0. docs/tracing.md describes the columns to users.
"""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec
import pyarrow as pa

from mimir_graph.errors import BadQuestion
from mimir_graph.trace.folder import TraceFile
from mimir_wrapper.atomic import replacing
from mimir_wrapper.facts.run import Argument, Sample

FORMAT = 1
_FORMAT_KEY, _HEADER_KEY = b"mimir.trace.format", b"mimir.trace"
_TEXT, _INT, _COUNT = pa.string(), pa.int32(), pa.int64()
_SITE = pa.struct([("via", _TEXT), ("names", _TEXT), ("ordinal", _INT)])
_ARC = [("caller", _INT), ("site", _SITE), ("line", _INT), ("direct", pa.bool_()), ("linked", pa.bool_())]
_SCHEMA = pa.schema(
    [
        ("id", _TEXT),
        ("name", _TEXT),
        ("label", _TEXT),
        ("file", _TEXT),
        ("line", _INT),
        ("owner", _INT),
        ("code", pa.uint64()),
        ("calls", _COUNT),
        ("arcs", pa.list_(pa.struct([*_ARC, ("calls", _COUNT)]))),
        ("tests", pa.list_(_INT)),
        ("samples", pa.list_(pa.list_(pa.struct([("name", _TEXT), ("value", _TEXT)])))),
    ]
)


class Header(msgspec.Struct, frozen=True):
    commands: tuple[str, ...]
    status: int  # the first that was not 0
    recorded: str  # ISO 8601
    gaps: tuple[str, ...]  # a sentence for each reason why counts may be too low


class Site(msgspec.Struct, frozen=True):
    """It has no position, so it is found again however its function is moved or formatted."""

    via: str
    names: str  # the stable moniker of the function that the source names there, if any
    ordinal: int  # among the caller's sites that agree in both, in the order of the source


class Arc(msgspec.Struct, frozen=True):
    """Calls of the row's function from one place."""

    caller: int | None  # a named function, if the workspace has one to show
    site: Site | None  # None if the calls could be those of several sites
    line: int | None
    direct: bool  # no library code lay between
    linked: bool  # the index could explain them
    calls: int


class Row(msgspec.Struct):
    id: str
    name: str
    label: str
    file: str
    line: int
    owner: int  # the named function around a closure, and else the row itself
    code: int  # changes with the owner's exact hash
    calls: int = 0
    arcs: list[Arc] = []
    tests: list[int] = []
    samples: list[list[Argument]] = []


class BadTrace(BadQuestion):
    pass


class Unlinked(NamedTuple):
    callee: str
    caller: str | None
    place: str
    calls: int


class Trace:
    def __init__(self, name: str, header: Header, table: pa.Table) -> None:
        self.name, self.header, self.table = name, header, table
        self._arcs: dict[int, list[Arc]] = {}

    @cached_property
    def ids(self) -> list[str]:
        return list(self.table["id"].to_pylist())

    def arcs(self, row: int) -> list[Arc]:
        if row not in self._arcs:
            self._arcs[row] = msgspec.convert(self.table["arcs"][row].as_py(), list[Arc])
        return self._arcs[row]

    def samples(self, row: int) -> list[Sample]:
        return msgspec.convert(self.table["samples"][row].as_py(), list[Sample])

    def rows(self) -> list[Row]:
        return msgspec.convert(self.table.to_pylist(), list[Row])

    def unlinked(self) -> list[Unlinked]:
        rows, found = self.rows(), []
        for row in rows:
            for arc in (arc for arc in row.arcs if not arc.linked):
                at = row if arc.caller is None else rows[arc.caller]
                place = f"{at.file}:{(at.line if arc.line is None else arc.line) + 1}"
                found.append(Unlinked(row.name, None if arc.caller is None else at.name, place, arc.calls))
        return sorted(found, key=lambda each: -each.calls)


def write_trace(path: Path, header: Header, rows: Sequence[Row]) -> None:
    schema = _SCHEMA.with_metadata({_FORMAT_KEY: str(FORMAT), _HEADER_KEY: msgspec.json.encode(header)})
    with replacing(path) as temporary:
        temporary.touch(mode=0o600)  # captured values can be secrets
        with pa.ipc.new_file(str(temporary), schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer:
            writer.write_table(pa.Table.from_pylist(msgspec.to_builtins(rows), schema))


@lru_cache(maxsize=2)
def read_trace(file: TraceFile) -> Trace:
    try:
        reader = pa.ipc.open_file(file.path.read_bytes())
        metadata = reader.schema.metadata or {}
        if (found := int(metadata.get(_FORMAT_KEY, FORMAT))) > FORMAT:
            raise BadTrace(f"The trace {file.name} has format {found}, and this Mímir reads {FORMAT}; update Mímir.")
        header = msgspec.json.decode(metadata[_HEADER_KEY], type=Header)
        table = reader.read_all().select(_SCHEMA.names)
        table.validate(full=True)
    except (OSError, ValueError, KeyError, pa.ArrowException) as error:
        fix = f"record it again, or run `mimir traces --remove {file.name}`"
        raise BadTrace(f"The trace {file.name} cannot be read ({error}); {fix}.") from error
    return Trace(file.name, header, table)
