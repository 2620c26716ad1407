"""What extraction keeps of a unit between compiles: one SQLite file, changed in one transaction."""

import sqlite3
import struct
from collections.abc import Iterator, Set
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec
import pyarrow as pa
import xxhash

from mimir_wrapper.compiler.table_attribute import Declared
from mimir_wrapper.extract.function_facts import Stub, Tally
from mimir_wrapper.extract.source_map.anchors import Mark

T = TypeVar("T")
_PAGE_BYTES = 1 << 14
_CREATE = "create table if not exists cache (key text primary key, value blob)"
_CODEC = pa.Codec("lz4")
_HEADER = struct.Struct("<QQ")  # of a value: its size, and a hash of its compressed bytes


class Dumped(msgspec.Struct, array_like=True):
    """The MIR of one definition."""

    texts: dict[str, str]  # by what follows the definition in the dump name
    lines: dict[str, int]  # the first line of the anchor when each was dumped
    source: str  # the anchor's lines


class Group(msgspec.Struct, array_like=True):
    """The last that is known of one definition's bodies."""

    dumped: str  # the key of its Dumped
    mark: Mark | None  # None if it is placed by its parent
    has_own_body: bool
    line: int  # where its anchor began when it was last placed
    facts: str = ""  # the key of its FunctionFacts
    moniker: str = ""  # for which that was made
    is_entry: bool = False  # the runtime takes what it returns
    epoch: str = ""  # the declarations against which that was last checked


class Basis(msgspec.Struct, array_like=True):
    """The declarations that a FunctionFacts rests on."""

    facts: str
    keys: list[str]
    digest: str  # of their records; empty if something did not resolve, so that any change could matter


class FileFacts(msgspec.Struct, array_like=True):
    """What the record batches of one source file were made from, and what they add to the unit as a whole."""

    key: str
    stubs: dict[str, Stub]
    tally: Tally
    disabled: str


class State(msgspec.Struct):
    declared_from: str = ""  # a hash of all that the declarations pass read
    defs: str = ""  # the key of the list of definitions
    declarations: str = ""
    interface: str = ""  # a hash of all that can change the declarations of its dependents
    modified: dict[str, int] = {}  # of its inputs
    surroundings: str = ""  # a hash of its command line and of what it sees of other crates
    epoch: str = ""  # the declarations against which every FunctionFacts was last checked
    holders: dict[str, dict[int, int]] = {}  # by file and rank among its items: those with items in their bodies
    losses: Tally = msgspec.field(default_factory=Tally)  # of the declarations pass
    libraries: list[str] = []
    committed: dict[str, Group] = {}  # as of rustc's last successful compile, to which its next one is relative
    overlay: dict[str, Group] = {}  # from failed compiles since
    unowned: list[str] = []  # the dumps of items that the declarations pass did not find
    absent: list[str] = []  # definitions that even a full dump did not have
    files: dict[str, FileFacts] = {}  # in the order of their batches
    written: list[tuple[int, int]] = []  # the size and time of each table, as we left it
    tables_from: str = ""  # the declarations that `expanded_tables` was made for
    expanded_tables: dict[str, list[Declared]] = {}  # by function
    table_macros: bool = False
    compiled_ns: int = 0
    failed: bool = False
    has_errors: bool = False  # some of it was made while something could not be read


class UnitCache:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def get(self, key: str, kind: type[T]) -> T | None:
        data = self.raw(key)
        if data is None:
            return None
        (size, digest), packed = _HEADER.unpack_from(data), memoryview(data)[_HEADER.size :]
        if xxhash.xxh3_64_intdigest(packed) != digest:
            raise sqlite3.DatabaseError(f"{key} is damaged")
        return msgspec.msgpack.decode(_CODEC.decompress(packed, size), type=kind)

    def need(self, key: str, kind: type[T]) -> T:
        value = self.get(key, kind)
        if value is None:
            raise sqlite3.DatabaseError(f"{key} is missing")
        return value

    def put(self, key: str, value: object) -> None:
        data = msgspec.msgpack.encode(value)
        packed = _CODEC.compress(data, asbytes=True)
        self.put_raw(key, _HEADER.pack(len(data), xxhash.xxh3_64_intdigest(packed)) + packed)

    def has(self, key: str) -> bool:
        return self._db.execute("select 1 from cache where key = ?", (key,)).fetchone() is not None

    def raw(self, key: str) -> bytes | None:
        row = self._db.execute("select value from cache where key = ?", (key,)).fetchone()
        return row[0] if row else None

    def put_raw(self, key: str, data: bytes) -> None:
        self._db.execute("replace into cache values (?, ?)", (key, data))

    def keep_only(self, keys: Set[str]) -> None:
        unused = [row for row in self._db.execute("select key from cache") if row[0] not in keys]
        self._db.executemany("delete from cache where key = ?", unused)


def store_path(unit_folder: Path) -> Path:
    return unit_folder / "cache" / "facts.sqlite"


@contextmanager
def writing(unit_folder: Path) -> Iterator[UnitCache]:
    path = store_path(unit_folder)
    path.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("pragma synchronous = off")
        connection.execute(f"pragma page_size = {_PAGE_BYTES}")
        connection.execute(_CREATE)
        yield UnitCache(connection)


@contextmanager
def in_memory() -> Iterator[UnitCache]:
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(_CREATE)
        yield UnitCache(connection)


@contextmanager
def reading(unit_folder: Path) -> Iterator[UnitCache | None]:
    """Another unit's store, if it has one that can be read just now."""
    with closing(sqlite3.connect(":memory:", uri=True, timeout=0)) as connection:
        store = None
        with suppress(sqlite3.Error):
            connection.execute("attach ? as other", (f"{store_path(unit_folder).as_uri()}?mode=ro",))
            connection.execute("begin")
            connection.execute("select 1 from cache limit 1")
            store = UnitCache(connection)
        yield store
