"""`--cat`: a dump as TSV. Each table has one header line, which starts with `#`."""

import signal
import sys
from pathlib import Path

import pyarrow as pa

from mimir_wrapper.facts import binary
from mimir_wrapper.facts.build import read_build
from mimir_wrapper.facts.files import BadFactFile, read_table, stems
from mimir_wrapper.facts.schema import TABLES
from mimir_wrapper.indexer import SetupError

# Payloads hold control characters, some of which readers take for the end of a line.
_ESCAPES = {code: f"\\u{code:04x}" for code in (*range(0x20), 0x85, 0x2028, 0x2029)}
_ESCAPES |= str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})


def cat(dump: Path) -> None:
    """Each row starts with its table and its unit."""
    try:
        tables = _tables(dump)
    except BadFactFile as error:
        raise SetupError(f"{error}; dump the workspace again.") from error
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # for `| head`
    for name, parts in tables.items():
        columns = (binary.CODE_SYMBOLS if name == "symbols" else TABLES[name]).names
        _print_row([f"#{name}", "unit", *columns])
        for stem, table in parts.items():
            for batch in table.select(columns).to_batches():
                for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                    _print_row([name, stem, *row])


def _tables(dump: Path) -> dict[str, dict[str, pa.Table]]:
    if not (units := stems(dump)):
        raise SetupError(f"{dump} holds no dump; make one with `cargo mimir-dump --out {dump}`.")
    tables = {name: {stem: read_table(dump, stem, name) for stem in units} for name in ("nodes", "edges", "spans")}
    build = read_build(dump)
    for artifact in build.artifacts if build else ():
        for name in binary.TABLE_NAMES:
            tables.setdefault(name, {})[artifact.stem] = binary.read_table(dump, artifact, name)
    return tables


def _print_row(values: list[object]) -> None:
    sys.stdout.buffer.write("\t".join(map(_cell, values)).encode() + b"\n")


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list):
        return "\\n".join(map(_cell, value))
    return "" if value is None else str(value).translate(_ESCAPES)
