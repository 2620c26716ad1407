"""Reading and writing the files of a dump."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

import msgspec
import pyarrow as pa
import xxhash

from mimir_wrapper.atomic import replacing
from mimir_wrapper.facts.left_out import LEFT_OUT_FILE, LeftOut
from mimir_wrapper.facts.members import MEMBERS_FILE, Member
from mimir_wrapper.facts.schema import TABLES, VERSION_KEY
from mimir_wrapper.facts.stats import FORMAT_VERSION, LIBRARY_DIR, SOURCES_DIR, Stats

STATS_SUFFIX = ".stats.json"
Entry = TypeVar("Entry")


class BadFactFile(Exception):
    """A file is missing, cut short, not ours, or from another format version. The unit must be dumped again."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(path, reason)
        self.path, self.reason = path, reason

    def __str__(self) -> str:
        return f"{self.path} is not a usable fact file: {self.reason}"


def stems(dump: Path) -> list[str]:
    return sorted(path.name.removesuffix(STATS_SUFFIX) for path in dump.glob(f"*{STATS_SUFFIX}"))


def table_path(dump: Path, stem: str, table: str) -> Path:
    return dump / f"{stem}.{table}.arrow"


def read_stats(dump: Path, stem: str) -> Stats:
    path = dump / f"{stem}{STATS_SUFFIX}"
    try:
        stats = msgspec.json.decode(path.read_bytes(), type=Stats)
    except (OSError, msgspec.DecodeError) as error:
        raise BadFactFile(path, str(error)) from error
    if stats.format != FORMAT_VERSION:
        raise BadFactFile(path, f"its format is {stats.format}, not {FORMAT_VERSION}")
    return stats


def read_left_out(dump: Path) -> tuple[LeftOut, ...]:
    return _read_list(dump / LEFT_OUT_FILE, LeftOut)


def read_members(dump: Path) -> tuple[Member, ...]:
    return _read_list(dump / MEMBERS_FILE, Member)


def _read_list(path: Path, kind: type[Entry]) -> tuple[Entry, ...]:
    """Only a finished run writes these files."""
    try:
        return tuple(msgspec.convert(each, kind) for each in msgspec.json.decode(path.read_bytes(), type=list))
    except FileNotFoundError:
        return ()
    except (OSError, msgspec.DecodeError) as error:
        raise BadFactFile(path, str(error)) from error


def read_source(dump: Path, revision: str) -> str:
    path = dump / SOURCES_DIR / revision
    try:
        data = path.read_bytes()
    except OSError as error:
        raise BadFactFile(path, error.strerror or str(error)) from error
    if xxhash.xxh3_64_hexdigest(data) != revision:
        raise BadFactFile(path, "it is not the text that was compiled")
    return data.decode()


def damaged_files(dump: Path, units: Sequence[Stats]) -> list[BadFactFile]:
    """Tries every file that a question about these units may read."""
    readers: list[Callable[[], object]] = [partial(read_left_out, dump), partial(read_members, dump)]
    readers += [partial(read_batches, dump, stats.stem, table) for stats in units for table in TABLES]
    for stem in sorted({stem for stats in units for stem in stats.libraries}):
        readers.append(partial(read_batches, dump / LIBRARY_DIR, stem, "symbols"))
    for revision in sorted({revision for stats in units for revision in stats.sources.values()}):
        readers.append(partial(read_source, dump, revision))
    damaged = []
    for read in readers:
        try:
            read()
        except BadFactFile as error:
            damaged.append(error)
    return damaged


def read_batches(dump: Path, stem: str, table: str) -> list[pa.RecordBatch]:
    """The batches of one table, mapped into memory and not copied."""
    path = table_path(dump, stem, table)
    try:
        with pa.memory_map(str(path)) as mapped:
            reader = pa.ipc.open_file(mapped)
            if (reader.schema.metadata or {}).get(VERSION_KEY) != str(FORMAT_VERSION).encode():
                raise BadFactFile(path, f"it is not of format {FORMAT_VERSION}")
            if missing := set(TABLES[table].names) - set(reader.schema.names):
                raise BadFactFile(path, f"it lacks the columns {', '.join(sorted(missing))}")
            return [reader.get_batch(index) for index in range(reader.num_record_batches)]
    except (OSError, pa.ArrowException) as error:
        raise BadFactFile(path, str(error)) from error


def read_table(dump: Path, stem: str, table: str) -> pa.Table:
    batches = read_batches(dump, stem, table)
    return pa.Table.from_batches(batches) if batches else TABLES[table].empty_table()


def write_batches(dump: Path, stem: str, table: str, batches: Iterable[pa.RecordBatch]) -> None:
    with replacing(table_path(dump, stem, table)) as path, pa.ipc.new_file(str(path), TABLES[table]) as writer:
        for batch in batches:
            writer.write_batch(batch)


def write_stats(dump: Path, stats: Stats) -> None:
    with replacing(dump / f"{stats.stem}{STATS_SUFFIX}") as path:
        path.write_bytes(msgspec.json.encode(stats))
