"""The copy of the index that goes to `--out`. That is the user's folder, so only files of an earlier dump go."""

import os
import shutil
from argparse import Namespace
from collections import defaultdict
from pathlib import Path

import msgspec

from mimir_wrapper.atomic import replacing
from mimir_wrapper.driver import disk
from mimir_wrapper.driver.ledger import FACT_SUFFIXES, shared_files, shared_files_in
from mimir_wrapper.driver.processes import capture
from mimir_wrapper.driver.workspace.discovery import read_toml
from mimir_wrapper.dump.trim import Trimmed
from mimir_wrapper.facts import files
from mimir_wrapper.facts.schema import TABLES
from mimir_wrapper.facts.stats import Stats
from mimir_wrapper.indexer import Report, SetupError


def export(root: Path, dump: Path, report: Report, arguments: Namespace) -> None:
    out, cap = arguments.out, arguments.mir_blocks
    if out.resolve() == dump.resolve():
        raise SetupError(f"{out} is the index itself; give --out another folder.")
    earlier = [stats for path in out.glob(f"*{files.STATS_SUFFIX}") if (stats := disk.load(path, Stats))]
    units = [stats for stats in report.units if not arguments.incremental or stats.unit in report.compiled]
    stamp = {"repo": arguments.repo or root.name, "sha": arguments.sha or _head(root)}
    for name in shared_files(units):
        _copy(dump / name, out / name)
    for stats in units:
        trimmed = Trimmed(dump, stats.stem, arguments.mir, cap)
        for table in TABLES:
            if trimmed.differs and table in ("nodes", "edges"):
                files.write_batches(out, stats.stem, table, trimmed.batches(table))
            else:
                _copy(files.table_path(dump, stats.stem, table), files.table_path(out, stats.stem, table))
        over = [length - cap for length in trimmed.lengths if length > cap > 0]
        figures = {"mir_max_blocks": max(trimmed.lengths, default=0), "mir_bodies_capped": len(over)}
        files.write_stats(out, msgspec.structs.replace(stats, **stamp, **figures, mir_blocks_capped=sum(over)))
    with replacing(arguments.crate_versions) as path:
        path.write_bytes(msgspec.json.encode(_versions(root)))
    current = set(report.stems)
    kept = [*units, *(stats for stats in earlier if arguments.incremental and stats.stem in current)]
    kept = list({stats.stem: stats for stats in reversed(kept)}.values())
    gone = {f"{stats.stem}{suffix}" for stats in earlier if stats.stem not in current for suffix in FACT_SUFFIXES}
    for name in gone & set(disk.names_in(out)) | (shared_files(earlier) - shared_files(kept)) & shared_files_in(out):
        (out / name).unlink()


def _copy(source: Path, target: Path) -> None:
    original, copy = source.stat(), disk.stat(target)
    if not copy or (copy.st_size, copy.st_mtime_ns) != (original.st_size, original.st_mtime_ns):
        with replacing(target) as path:
            shutil.copy2(source, path)


def _head(root: Path) -> str:
    """Empty outside git, and before the first commit."""
    if not shutil.which("git"):
        return ""
    command = ["git", "rev-parse", "--verify", "--quiet", "HEAD"]
    answer = capture(command, root, os.environ, lambda: False)
    return "" if answer.returncode else answer.stdout.strip()


def _versions(root: Path) -> dict[str, list[str]]:
    versions = defaultdict(list)
    if (lock := read_toml(root / "Cargo.lock")) is None:
        raise SetupError(f"{root / 'Cargo.lock'} cannot be read; `cargo generate-lockfile` makes it again.")
    for package in lock.get("package", ()):
        versions[package["name"]].append(package["version"])
    return versions
