"""The tables of one linked artifact: `<stem>.binary.{nodes,edges,symbols}.arrow`.

Its nodes and edges have the columns of any unit's. Its symbols table has a row for each function symbol and import.
"""

from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path

import pyarrow as pa

from mimir_wrapper.atomic import replacing
from mimir_wrapper.facts.build import Artifact
from mimir_wrapper.facts.files import BadFactFile, table_path
from mimir_wrapper.facts.schema import VERSION_KEY
from mimir_wrapper.facts.stats import FORMAT_VERSION

CONTENT_KEY = b"mimir.content"
TABLE_NAMES = ("nodes", "edges", "symbols")


class Role(StrEnum):
    """What a symbol is to the function that it counts for."""

    BODY = "body"
    CLOSURE = "closure"  # async bodies too
    PART = "part"  # a shim, a closure's drop glue, or code that the optimiser split off
    DROP = "drop"  # the drop glue of a type, which it counts for


CODE_SYMBOLS = pa.schema(
    [
        ("id", pa.string()),  # of its node
        ("kind", pa.string()),  # mono_instance, ffi_import or unmatched
        ("symbol", pa.string()),
        ("name", pa.string()),  # demangled
        ("crate", pa.string()),  # that defines it; null unless the symbol says
        ("origin", pa.string()),  # local, library or lang; likewise
        ("address", pa.uint64()),  # null for an import that the loader resolves
        ("size", pa.int64()),
        ("targets", pa.list_(pa.string())),  # where its INSTANCE_OF edges go; only an import can have several
        ("function", pa.string()),  # of a mono_instance: the named item that it counts for
        ("role", pa.string()),
        ("generic", pa.bool_()),  # that item has type or const parameters
    ]
)


def write_tables(dump: Path, artifact: Artifact, tables: Mapping[str, pa.Table]) -> None:
    for name, table in tables.items():
        schema = table.schema.with_metadata(_metadata(artifact))
        with replacing(table_path(dump, artifact.stem, name)) as path, pa.ipc.new_file(str(path), schema) as writer:
            writer.write_table(table)


def read_table(dump: Path, artifact: Artifact, name: str = "symbols") -> pa.Table:
    path = table_path(dump, artifact.stem, name)
    try:
        with pa.memory_map(str(path)) as mapped:
            table = pa.ipc.open_file(mapped).read_all()
    except (OSError, pa.ArrowException) as error:
        raise BadFactFile(path, str(error)) from error
    if table.schema.metadata != _metadata(artifact):
        raise BadFactFile(path, "it is from another build")
    return table


def _metadata(artifact: Artifact) -> dict[bytes, bytes]:
    return {VERSION_KEY: str(FORMAT_VERSION).encode(), CONTENT_KEY: artifact.content.encode()}
