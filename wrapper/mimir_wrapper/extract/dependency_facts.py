"""The fact files of a dependency whose bodies are all read, as one entry of the user's cache."""

import shutil
from collections.abc import Callable
from pathlib import Path

import msgspec

from mimir_wrapper.atomic import replacing
from mimir_wrapper.extract.collect import user_cache
from mimir_wrapper.extract.collect.crate_graph import CrateGraph
from mimir_wrapper.facts import files
from mimir_wrapper.facts.schema import TABLES
from mimir_wrapper.facts.stats import SOURCES_DIR, Stats


class _Entry(msgspec.Struct):
    stats: Stats
    contents: dict[str, bytes]  # by path in the dump


def once_per_user(crates: CrateGraph, extract: Callable[[], Stats | None]) -> Stats | None:
    """Calls `extract` only if the cache lacks the unit."""
    job, made = crates.job, list[Stats | None]()

    def make() -> bytes | None:
        made.append(stats := extract())
        if stats is None or stats.failed or stats.errors or stats.libraries or stats.unread:
            return None
        names = [files.table_path(Path(), stats.stem, table).name for table in TABLES]
        names += [f"{SOURCES_DIR}/{revision}" for revision in stats.sources.values()]
        return msgspec.msgpack.encode(_Entry(stats, {name: (crates.out / name).read_bytes() for name in names}))

    data = user_cache.cached(job, job.unit, f"{crates.member.stem}+facts", make, (job.blocks, crates.input_names()))
    return made[0] if made or data is None else _restore(crates, msgspec.msgpack.decode(data, type=_Entry))


def _restore(crates: CrateGraph, entry: _Entry) -> Stats:
    for name in ("cache", "dumps"):  # without them, the shim has the next compile dump every body
        if (folder := crates.spool / crates.member.unit / name).exists():
            shutil.rmtree(folder)
    for name, content in entry.contents.items():
        with replacing(crates.out / name) as path:
            path.write_bytes(content)
    stats = msgspec.structs.replace(entry.stats, parsed_bodies=0, declarations_pass=False, seconds=0.0)
    files.write_stats(crates.out, stats)
    return stats
