#!/usr/bin/env python3
"""Regenerate the summaries of std's generic functions that Mímir ships, from std's MIR.

    scripts/std_summaries.py LIBRARY

LIBRARY is `lib/rustlib/src/rust/library` of the `rust-src` component, of the same release as the `cargo` on PATH.
Run it after `std_table.py`, whose declarations the summaries refer to.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pyarrow as pa

from mimir_wrapper.compiler import cyclic
from mimir_wrapper.extract.collect.declarations import Declarations
from mimir_wrapper.extract.collect.describe import name_all
from mimir_wrapper.extract.resolve.names import Names
from mimir_wrapper.extract.summaries.bodies import summarize
from mimir_wrapper.facts import files
from mimir_wrapper.facts.decls import Crate, Summary
from mimir_wrapper.facts.schema import SYMBOLS
from mimir_wrapper.spool import DUMP_FLAGS
from mimir_wrapper.traits.catalog import (
    LANG_CRATES,
    LANG_DIR,
    LANG_PREFIXES,
    SUMMARIES,
    SUMMARIZED_CRATES,
    Catalog,
    lang_prefix,
    lang_table,
    symbols_batch,
)

# Nine tenths of core's text, and nothing in them takes a user's type.
SKIPPED_MODULES = frozenset({"core_arch", "core_simd", "simd", "std_float", "backtrace_rs"})


def compile_crate(library: Path, scratch: Path, crate: str) -> tuple[str, Path]:
    """Its expansion, and the folder of its MIR."""
    env = {**os.environ, "RUSTC_BOOTSTRAP": "1", "RUSTFLAGS": "-Zforce-unstable-if-unmarked --cap-lints=allow"}
    host = subprocess.check_output(["rustc", "--print=host-tuple"], text=True).strip()
    command = ["cargo", "rustc", "--lib", "--profile=check", "--target", host, "--target-dir", str(scratch / "target")]
    features = ["--features=backtrace,panic-unwind"] if crate == "std" else []  # or it takes them from the sysroot
    command += ["--config", "build.incremental=false", "-p", crate, *features, "--"]
    dumps, expansion = scratch / crate, scratch / f"{crate}.rs"

    def dump() -> int:
        return subprocess.call([*command, *DUMP_FLAGS, f"-Zdump-mir-dir={dumps}"], cwd=library, env=env)

    if not expansion.exists():
        if cyclic.dump_around_cycles(dumps, dump(), dump):
            raise SystemExit(f"{crate} did not compile: is it of the same release as cargo?")
        expand = [*command, "-Zunpretty=expanded,identified"]
        expansion.write_bytes(subprocess.check_output(expand, cwd=library, env=env))
    return expansion.read_text(encoding="utf-8"), dumps


def write(name: str, expansion: str, dumps: Path) -> None:
    prefix, externs = lang_prefix(name), {other: lang_prefix(other) for other in LANG_CRATES}
    crate = Crate(name=name, prefix=prefix, edition=2024, local=True, externs=externs)
    declared = Declarations(expansion, crate, SKIPPED_MODULES)
    others = {other: [lang_table(each)] for other, each in LANG_PREFIXES.items()}
    catalog = Catalog([], lambda asked: [declared] if asked == prefix else [*others.get(asked, ())], [prefix])
    declared.names = Names(catalog, lambda root: [f"{lang_prefix(root)}crate/"] if root in LANG_CRATES else [])
    declared.finish()
    name_all(declared, {})
    records = summarize(declared, dumps, lang_table(name))
    options = pa.ipc.IpcWriteOptions(compression=pa.Codec("zstd", 19))
    path = files.table_path(LANG_DIR, name + SUMMARIES, "symbols")
    with pa.ipc.new_file(str(path), SYMBOLS, options=options) as writer:
        writer.write_batch(symbols_batch(records))
    print(f"{name}: {sum(isinstance(record, Summary) for record in records.values())} summaries")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("library", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the compiler's output for the next run")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = args.keep.resolve() if args.keep else Path(temporary)
        library = shutil.copytree(args.library, scratch / "library", dirs_exist_ok=True)
        for crate in SUMMARIZED_CRATES:
            write(crate, *compile_crate(library, scratch, crate))


if __name__ == "__main__":
    main()
