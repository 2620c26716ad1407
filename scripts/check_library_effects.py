"""Checks that each pattern in `library_effects.py` names a function of the real crate.

    python scripts/check_library_effects.py FOLDER

It writes a package that depends on those crates into FOLDER and indexes it, which takes some minutes the first time.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from mimir_graph.queries.support.library_effects import ROWS, patterns
from mimir_graph.queries.support.patterns import expression_of
from mimir_wrapper.facts import decls
from mimir_wrapper.facts.files import read_stats, read_table
from mimir_wrapper.facts.stats import LIBRARY_DIR
from mimir_wrapper.indexer import Indexer

MANIFEST = """\
[package]
name = "libs"
version = "0.1.0"
edition = "2021"
[workspace]
[dependencies]
tokio = { version = "1", features = ["full"] }
reqwest = { version = "0.12", default-features = false, features = ["blocking", "json"] }
hyper = { version = "1", features = ["client", "server", "http1"] }
hyper-util = { version = "0.1", features = ["client-legacy", "server", "http1", "tokio"] }
axum = { version = "0.8", default-features = false, features = ["json", "tokio", "http1", "query"] }
sqlx = { version = "0.8", default-features = false, features = ["postgres", "runtime-tokio"] }
tokio-postgres = "0.7"
redis = { version = "0.27", default-features = false, features = ["tokio-comp"] }
ureq = { version = "3", default-features = false }
futures = "0.3"
tracing = "0.1"
log = "0.4"
anyhow = "1"
serde_json = "1"
[profile.dev]
debug = false
"""
# Mímir reads a crate's declarations once a path leads into it.
SOURCE = """\
pub fn types(_: reqwest::Client, _: axum::Router, _: sqlx::PgPool, _: tokio_postgres::Client, _: redis::Client) {}
pub fn more(_: ureq::Agent, _: tracing::Span, _: log::Level, _: anyhow::Error, _: serde_json::Value) {}
pub fn blocks() { futures::executor::block_on(futures::future::ready(())) }
"""


def main(folder: Path) -> int:
    (folder / "src").mkdir(parents=True, exist_ok=True)
    (folder / "Cargo.toml").write_text(MANIFEST, encoding="utf-8")
    (folder / "src/lib.rs").write_text(SOURCE, encoding="utf-8")
    with Indexer(folder.resolve()) as indexer:
        stems = {library for stem in indexer.run().stems for library in read_stats(indexer.dump, stem).libraries}
        declared = "\n".join(path for stem in stems for path in _paths(indexer.dump / LIBRARY_DIR, stem))
    every = [pattern for _, text in ROWS for pattern in patterns(text)]
    missing = [pattern for pattern in every if not re.search(expression_of(pattern), declared, re.MULTILINE)]
    print(f"{len(every) - len(missing)} of {len(every)} patterns name a function", *missing, sep="\n")
    return bool(missing)


def _paths(folder: Path, stem: str) -> Iterator[str]:
    for record in map(decls.decode, read_table(folder, stem, "symbols")["record"].to_pylist()):
        if isinstance(record, decls.Function):
            yield record.path
        elif isinstance(record, decls.Impl):
            yield from (f"{record.path}::{name}" for name in record.items)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
