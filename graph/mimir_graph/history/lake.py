"""The lake: for each recorded commit, the rows by which it differs from an earlier record.

    lake.json                        the format
    records/record=<id>/record.json  a `Record`
    records/record=<id>/*.parquet    a file for each table that changed
    partial/                         a record that is being written. One rename makes it part of the lake

No record is ever changed or removed, so readers take no lock.
"""

import os
import secrets
import shutil
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock
from xxhash import xxh3_64_hexdigest

from mimir_graph.history.delta import CHANGE, difference, folded
from mimir_graph.history.stored import Damaged, Provenance, Unusable, check_formats
from mimir_wrapper.facts.stats import FORMAT_VERSION

LAKE_FORMAT = 1
LONGEST_CHAIN = 200  # a fold reads each record of its chain, so the next one is stored whole
_FOLDER, _RECORD = "record=", "record.json"
_SHORT = 12


class Record(Provenance, frozen=True, kw_only=True):
    commit: str
    workspace: str  # its folder in the repository
    recorded: str  # when, in ISO 8601
    id: str = ""
    base: str | None = None  # the record that its rows are changes to
    tables: dict[str, str] = msgspec.field(default_factory=dict)  # the hash of each table's file


class _Stamp(msgspec.Struct):
    format: int


class Lake:
    def __init__(self, path: Path) -> None:
        """Raises Unusable for a lake from a later Mímir. One that does not exist yet is empty."""
        self.path, self._records, self._stamp = path, path / "records", path / "lake.json"
        if self._records.is_dir():
            try:
                stamp = msgspec.json.decode(self._stamp.read_bytes(), type=_Stamp)
            except (OSError, msgspec.DecodeError) as error:
                raise Unusable(f"{self._stamp} cannot be read ({error}); restore it, or move the lake away.") from error
            check_formats(f"The lake {path}", (stamp.format, LAKE_FORMAT))

    def ids(self, commit: str = "") -> list[str]:
        """Of all records, or of those that can be this commit's."""
        return [path.name.removeprefix(_FOLDER) for path in self._records.glob(f"{_FOLDER}{commit[:_SHORT]}*")]

    def records(self, commit: str = "") -> list[Record]:
        """The latest first, without those that cannot be read."""
        found = []
        for name in self.ids(commit):
            with suppress(Damaged):
                found.append(self.record(name))
        return sorted((r for r in found if r.commit.startswith(commit)), key=lambda r: r.recorded, reverse=True)

    def record(self, name: str) -> Record:
        path = self._folder(name) / _RECORD
        try:
            return msgspec.json.decode(path.read_bytes(), type=Record)
        except (OSError, msgspec.DecodeError) as error:
            raise Damaged(f"{path} cannot be read: {error}") from error

    def verify(self, record: Record) -> None:
        """Raises Damaged unless all that a fold would read is as it was written."""
        for _ in self._files(record, lambda _: True):
            pass

    def fold(
        self, record: Record, wanted: Callable[[str], bool] = lambda _: True, columns: Collection[str] = ()
    ) -> dict[str, pa.Table]:
        """The wanted tables at a record: all their columns, or only these."""
        changes = defaultdict(list)
        try:
            for name, data in self._files(record, wanted):
                file = pq.ParquetFile(pa.BufferReader(data))
                changes[name].append(file.read([*columns, CHANGE] if columns else None))
            return {name: folded(each) for name, each in changes.items()}
        except ValueError as error:
            raise Damaged(f"the rows of {self._folder(record.id)} do not follow from its base: {error}") from error

    def add(self, record: Record, tables: Mapping[str, pa.Table], base: Record | None) -> Record:
        """Stores `tables` as changes to `base`, or whole if that is damaged or too far down a chain."""
        old: dict[str, pa.Table] = {}
        with suppress(Damaged):
            if base and len(self._chain(base)) < LONGEST_CHAIN:
                old = self.fold(base)
        changes = {name: difference(old.get(name), tables.get(name)) for name in sorted({*old, *tables})}
        contents = {name: _parquet(rows) for name, rows in changes.items() if len(rows)}
        record = msgspec.structs.replace(
            record,
            id=f"{record.commit[:_SHORT]}-{secrets.token_hex(4)}",
            base=base.id if base and old else None,
            tables={name: xxh3_64_hexdigest(data) for name, data in contents.items()},
        )
        self._publish(record, {f"{name}.parquet": data for name, data in contents.items()})
        return record

    def size(self, record: Record) -> int:
        return sum(path.stat().st_size for path in self._folder(record.id).iterdir())

    def _publish(self, record: Record, contents: Mapping[str, bytes]) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path / "lock"):
            if not self._records.is_dir():
                _write(self._stamp, msgspec.json.encode(_Stamp(LAKE_FORMAT)))
                self._records.mkdir()
                _sync(self.path)
            partial = self.path / "partial"
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            for name, data in {**contents, _RECORD: msgspec.json.encode(record)}.items():
                _write(partial / name, data)
            _sync(partial)
            partial.rename(self._folder(record.id))
            _sync(self._records)

    def _chain(self, record: Record) -> list[Record]:
        chain = {record.id: record}
        while record.base:
            if record.base in chain:
                raise Damaged(f"{self._folder(record.id)} is its own base")
            name, record = record.base, self.record(record.base)
            chain[name] = record
        return list(chain.values())[::-1]

    def _files(self, record: Record, wanted: Callable[[str], bool]) -> Iterator[tuple[str, bytes]]:
        check_formats(f"The record of {record.commit[:_SHORT]}", (record.facts, FORMAT_VERSION))
        for link in self._chain(record):
            for name in filter(wanted, link.tables):
                path = self._folder(link.id) / f"{name}.parquet"
                try:
                    data = path.read_bytes()
                except OSError as error:
                    raise Damaged(f"{path} cannot be read: {error.strerror}") from error
                if xxh3_64_hexdigest(data) != link.tables[name]:
                    raise Damaged(f"{path} is not as it was written")
                yield name, data

    def _folder(self, name: str) -> Path:
        return self._records / f"{_FOLDER}{name}"


def _parquet(rows: pa.Table) -> bytes:
    """Most files have a few rows, which statistics, dictionaries and a second schema would outweigh."""
    sink = pa.BufferOutputStream()
    plain = {"use_dictionary": False, "write_statistics": False, "store_schema": False}
    pq.write_table(rows, sink, compression="zstd", compression_level=9, use_compliant_nested_type=False, **plain)
    return bytes(sink.getvalue())


def _write(path: Path, data: bytes) -> None:
    path.write_bytes(data)
    _sync(path)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
