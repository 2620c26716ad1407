#!/usr/bin/env python3
"""Regenerate the declarations of std that Mímir ships, from std's source.

    scripts/std_table.py LIBRARY

LIBRARY is `lib/rustlib/src/rust/library` of the `rust-src` component, of the same release as the `cargo` on PATH.
The tables hold no code: only signatures, bounds and impl headers, from which calls back into a workspace follow.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pyarrow as pa

from mimir_wrapper.compiler.items import Item, parse_items
from mimir_wrapper.compiler.tokens import Tokens
from mimir_wrapper.extract.collect.declarations import Declarations
from mimir_wrapper.extract.collect.describe import name_all, public_paths
from mimir_wrapper.extract.resolve.names import Names
from mimir_wrapper.facts import files
from mimir_wrapper.facts.decls import Crate
from mimir_wrapper.facts.schema import SYMBOLS
from mimir_wrapper.traits.catalog import LANG_CRATES, LANG_DIR, Catalog, lang_prefix, symbols_batch

# Unstable or private, and nothing in them takes a user's type.
SKIPPED_MODULES = frozenset({"core_simd", "simd", "std_float", "backtrace_rs"})
DOCUMENTED = "core for rustdoc"  # which has the modules of all architectures


def expand(library: Path, target: Path) -> dict[str, str]:
    env = {**os.environ, "RUSTC_BOOTSTRAP": "1", "RUSTFLAGS": "-Zforce-unstable-if-unmarked --cap-lints=allow"}
    host = subprocess.check_output(["rustc", "--print=host-tuple"], text=True).strip()
    command = ["cargo", "rustc", "--lib", "--profile=check", "--target", host, "--target-dir", str(target)]
    commands = {crate: [*command, "-p", crate, "--"] for crate in ("core", "alloc", "std")}
    for crate in ("proc_macro", "test"):  # cargo cannot build these outside a sysroot build
        commands[crate] = ["rustc", f"{crate}/src/lib.rs", "--crate-type=lib", "--edition=2024"]
    commands[DOCUMENTED] = [*commands["core"], "--cfg", "doc"]
    # They expand even where a dependency does not resolve, so only the output counts.
    results = {
        crate: subprocess.run([*words, "-Zunpretty=expanded"], cwd=library, env=env, capture_output=True, check=False)
        for crate, words in commands.items()
    }
    for crate, result in results.items():
        if not result.stdout:
            raise SystemExit(f"{result.stderr.decode()}{crate} did not expand: is it of the same release as cargo?")
    texts = {crate: result.stdout.decode() for crate, result in results.items()}
    texts["core"] = with_vector_types(texts["core"], texts.pop(DOCUMENTED))
    return texts


def with_vector_types(core: str, documented: str) -> str:
    """`core::arch` with the types and constants of every architecture, and without its thousands of intrinsics."""

    def find(text: str) -> tuple[Tokens, Item]:
        tokens = Tokens.of_source(text)
        return tokens, next(item for item in parse_items(tokens, inside_functions=False) if item.name == "core_arch")

    def pruned(item: Item) -> str:
        start = item.keyword if item.visibility is None else item.visibility
        if item.kind == "mod" and item.body:
            return f"{' '.join(full.words[start : item.body])} {{ {''.join(map(pruned, item.children))} }}\n"
        is_copy = item.kind == "impl" and "Copy" in full.words[start : item.body]
        is_offered = item.kind in ("struct", "type", "const", "use") and item.visibility is not None
        return " ".join(full.words[start : item.end + 1]) + "\n" if is_copy or is_offered else ""

    (own, old), (full, new) = find(core), find(documented)
    return core[: own.starts[old.start]] + pruned(new) + core[own.starts[old.end] + 1 :]


def declare(expansions: dict[str, str]) -> dict[str, Declarations]:
    crates = {}
    for name, text in expansions.items():
        externs = {other: lang_prefix(other) for other in LANG_CRATES}
        crate = Crate(name=name, prefix=lang_prefix(name), edition=2024, local=False, externs=externs)
        crates[crate.prefix] = Declarations(text, crate, SKIPPED_MODULES)
    catalog = Catalog([], lambda prefix: [crates[prefix]] if prefix in crates else [])
    names = Names(catalog, lambda name: [f"{lang_prefix(name)}crate/"] if name in LANG_CRATES else [])
    for declared in crates.values():
        declared.names = names
    paths: dict[str, str] = {}
    for name in ("std", "alloc", "core", "proc_macro", "test"):
        paths = public_paths(names, crates[lang_prefix(name)].crate, lambda scope, meaning: True) | paths
    for declared in crates.values():
        declared.finish()
        name_all(declared, paths)
    return {declared.crate.name: declared for declared in crates.values()}


def write(crates: dict[str, Declarations]) -> None:
    LANG_DIR.mkdir(exist_ok=True)
    options = pa.ipc.IpcWriteOptions(compression=pa.Codec("zstd", 19))
    for name, declared in crates.items():
        with pa.ipc.new_file(str(files.table_path(LANG_DIR, name, "symbols")), SYMBOLS, options=options) as writer:
            writer.write_batch(symbols_batch(declared.records))
        print(f"{name}: {len(declared.records)} records, {len(declared.definitions.unparsed)} headers not parsed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("library", type=Path)
    source = parser.parse_args().library
    with tempfile.TemporaryDirectory() as scratch:
        library = shutil.copytree(source, Path(scratch) / "library")
        write(declare(expand(library, Path(scratch) / "target")))


if __name__ == "__main__":
    main()
