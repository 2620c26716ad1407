"""A graph package: one zip of Arrow files and a manifest, from which questions are answered without a toolchain."""

import re
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

import msgspec
import pyarrow as pa

from mimir_graph.history.call_edges import call_edges, package_tables
from mimir_graph.history.portable import Portable, pack
from mimir_graph.history.stored import Damaged, Provenance, Unusable, check_formats, restore, source_texts
from mimir_graph.queries.dependence.texts import imports
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.atomic import replacing
from mimir_wrapper.facts.kinds import NodeKind
from mimir_wrapper.facts.source_text import IMPORTING, Part
from mimir_wrapper.facts.stats import FORMAT_VERSION, Stats

PACKAGE_FORMAT = 1
MANIFEST = "graph-package.json"
MAX_BYTES = 8 << 30  # unpacked
_FACTS, _LAYOUT = "facts/", "layout"
_NARROW, _WIDE = re.compile(r"[^\n\U00010000-\U0010ffff]"), re.compile(r"[\U00010000-\U0010ffff]")


class Manifest(Provenance, frozen=True, kw_only=True):
    format: int = PACKAGE_FORMAT
    rows: dict[str, int] = msgspec.field(default_factory=dict)  # of each Arrow file


class _Formats(msgspec.Struct):
    format: int
    facts: int


def write_package(path: Path, snapshot: Snapshot, manifest: Manifest, lock: str) -> Manifest:
    """`lock` is the text of Cargo.lock. The same facts give the same bytes."""
    units = [msgspec.structs.replace(stats, examples="") for stats in snapshot.units]
    portable = pack(snapshot.dump, units, bodies=False)
    portable.tables["nodes"] = _with_names_of_items(snapshot, portable.tables["nodes"])
    texts = source_texts(snapshot.dump, snapshot.units)
    layout = pa.table({"revision": list(texts), "text": [_blanked(text) for text in texts.values()]})
    tables = {"call_edges": call_edges(snapshot), **package_tables(snapshot, lock)}
    tables |= {f"{_FACTS}{name}": table for name, table in {**portable.tables, _LAYOUT: layout}.items()}
    rows = {f"{name}.arrow": len(table) for name, table in tables.items()}
    manifest = msgspec.structs.replace(manifest, versions=portable.versions, rows=rows)
    with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        _put(archive, MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)))
        for name, table in tables.items():
            sink = pa.BufferOutputStream()
            with pa.ipc.new_file(sink, table.schema) as writer:
                writer.write_table(table)
            _put(archive, f"{name}.arrow", bytes(sink.getvalue()))
    return manifest


def read_package(path: Path, dump: Path) -> tuple[Manifest, list[Stats]]:
    """Makes `dump` a dump of its facts."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise Unusable(f"{path} unpacks to more than the limit of {MAX_BYTES >> 30} GB.")
            formats = msgspec.json.decode(archive.read(MANIFEST), type=_Formats)
            check_formats(str(path), (formats.format, PACKAGE_FORMAT), (formats.facts, FORMAT_VERSION))
            manifest = msgspec.json.decode(archive.read(MANIFEST), type=Manifest)
            tables = _facts(archive, manifest.rows)
        texts = {row["revision"]: row["text"] for row in tables.pop(_LAYOUT).to_pylist()}
        return manifest, restore(Portable(tables, manifest.versions), texts, dump)
    except OSError as error:
        raise Unusable(f"{path} cannot be read: {error.strerror or error}.") from error
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, Damaged) as error:
        raise Unusable(f"{path} is not a whole graph package ({error}); `mimir graph-package` makes one.") from error


def _facts(archive: zipfile.ZipFile, rows: Mapping[str, int]) -> dict[str, pa.Table]:
    names = [name for name in rows if name.startswith(_FACTS)]
    tables = {Path(name).stem: pa.ipc.open_file(pa.py_buffer(archive.read(name))).read_all() for name in names}
    for table in tables.values():
        table.validate(full=True)
    return tables


def _with_names_of_items(snapshot: Snapshot, nodes: pa.Table) -> pa.Table:
    """Of the words in an item's source, only those that can mean another item are needed."""
    known = {IMPORTING, *snapshot.strings("name").to_pylist(), *(each.name for each in imports(snapshot))}

    def cut(kind: str, part: str, text: str | None) -> str | None:
        if kind != NodeKind.SOURCE_TEXT or part == Part.IMPORTS or not text:
            return text
        return " ".join(word for word in text.split() if word.endswith("!") or word.rpartition("::")[2] in known)

    texts = [cut(*row) for row in zip(*nodes.select(["kind", "name", "ty"]).to_pydict().values(), strict=True)]
    return nodes.set_column(nodes.column_names.index("ty"), "ty", pa.array(texts, pa.string()))


def _put(archive: zipfile.ZipFile, name: str, data: bytes) -> None:
    entry = zipfile.ZipInfo(name)  # with no date
    entry.external_attr = 0o644 << 16
    archive.writestr(entry, data, zipfile.ZIP_DEFLATED)


def _blanked(text: str) -> str:
    """No source, but all that it takes to count columns in UTF-16."""
    return _WIDE.sub("\U00010000", _NARROW.sub(" ", text))
