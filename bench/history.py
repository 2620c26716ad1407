"""`python -m bench.history FOLDER`: whether the lake gives back each of 20 commits, and what they cost.

FOLDER is the `ripgrep` workspace of `bench.assemble`. Seeded edits of a copy make the commits. Each is indexed from
nothing in the working tree, and that dump is compared, row by row, with the one that the lake folds to.
"""

import argparse
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import msgspec

from mimir_graph.history.portable import OF_ONE_RUN
from mimir_server.history.git import git
from mimir_server.history.recording import History
from mimir_server.history.views import record_view
from mimir_wrapper.facts import files
from mimir_wrapper.facts.schema import TABLES
from mimir_wrapper.facts.stats import LIBRARY_DIR, SOURCES_DIR
from mimir_wrapper.indexer import Indexer

COMMITS, MOST_GROWTH = 20, 2.0
_BODIES_PER_COMMIT = 3
_HEADER = re.compile(r"^ *(pub )?fn \w+.*\{\n", re.MULTILINE)
_FIRST_ITEM = re.compile(r"^(?=use )", re.MULTILINE)
_RENAMED = ("with_end", "is_match_at", "line_terminator", "add_ignore")
_BUMPED = ("grep-matcher", "globset", "ignore", "grep-searcher")
_ITEMS = """\
#[derive(Clone, Debug, Default)]
struct Tally§ {
    seen: Vec<String>,
}

fn tally§(tally: &mut Tally§, name: &str) -> usize {
    tally.seen.push(format!("{}: {}", §, name));
    tally.seen.iter().filter(|each| each.contains(name)).count()
}

"""


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.history", description=__doc__)
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"XDG_CACHE_HOME": f"{scratch}/cache", "MIMIR_LAKE": f"{scratch}/lake"}
        root = shutil.copytree(args.folder, Path(scratch, "ripgrep"), ignore=shutil.ignore_patterns("target", ".git"))
        (root / ".gitignore").write_text("/target\n")
        git(root, "init")
        with Indexer(root) as indexer:
            sizes, ratios, wrong = zip(*_commits(indexer), strict=True)
    growth = sum(sizes) / sizes[0]
    print(f"\n{wrong.count(False)} of {COMMITS} commits fold to their clean index.")
    print(f"One commit takes {sizes[0] / 1e6:.2f} MB and all take {sum(sizes) / 1e6:.2f} MB: {growth:.2f} times.")
    print(f"A later commit takes {statistics.median(sizes[1:]) / 1e3:.0f} KB (median),", end=" ")
    print(f"and {statistics.median(ratios[1:]):.2f} of the time of its clean index.")
    return int(any(wrong) or growth >= MOST_GROWTH)


def differences(clean: Path, folded: Path) -> list[str]:
    """Where two dumps differ, but for the order of rows the stats of one run, and which libraries it consulted."""
    if (stems := files.stems(clean)) != files.stems(folded):
        return [f"the units {sorted(set(stems) ^ set(files.stems(folded)))}"]
    found, libraries = [], set()
    for stem in stems:
        ours, theirs = (files.read_stats(dump, stem) for dump in (clean, folded))
        fields = [name for name in msgspec.structs.asdict(ours) if name not in (*OF_ONE_RUN, "libraries")]
        found += [f"{stem}: {name}" for name in fields if getattr(ours, name) != getattr(theirs, name)]
        found += [f"{stem}: {name}" for name in TABLES if _rows(clean, stem, name) != _rows(folded, stem, name)]
        texts = [f"{SOURCES_DIR}/{revision}" for revision in ours.sources.values()]
        found += [text for text in texts if (clean / text).read_bytes() != (folded / text).read_bytes()]
        libraries.update(set(ours.libraries) & set(theirs.libraries))
    folders = clean / LIBRARY_DIR, folded / LIBRARY_DIR
    return found + [s for s in sorted(libraries) if _rows(folders[0], s, "symbols") != _rows(folders[1], s, "symbols")]


def _rows(dump: Path, stem: str, table: str) -> Counter[bytes]:
    return Counter(map(msgspec.json.encode, files.read_table(dump, stem, table).to_pylist()))


def _commits(indexer: Indexer) -> Iterator[tuple[int, float, bool]]:
    """Of each: its bytes in the lake, the time to record it over that of its clean index, and whether it is wrong."""
    root, history, chance = indexer.root, History(indexer), random.Random(0)
    sources: list[Path] = []
    for number in range(COMMITS):
        what = _edit(root, sources, number, chance) if number else "the published crates"
        _commit(root, what)
        indexer.clean()
        report = indexer.run()
        if report.failures:
            sys.exit(f"Commit {number} does not compile: {report.failures[0].reason}")
        paths = {root / file for unit in report.units for file in unit.sources if unit.kind in ("lib", "bin")}
        sources = sorted(path for path in paths if path.is_relative_to(root) and _FIRST_ITEM.search(_text(path)))
        started = time.monotonic()
        record, _ = history.record(history.repository.commit("HEAD"))
        seconds, size = time.monotonic() - started, history.lake.size(record)
        with tempfile.TemporaryDirectory() as dump:
            record_view(history.lake, record, root, Path(dump), [], bodies=True)
            wrong = differences(indexer.dump, Path(dump))
        lines = git(root, "show", "--shortstat", "--format=").strip()
        print(f"{number:2} {size / 1e3:6,.0f} KB {seconds:5.1f} s  {what}: {lines}", *wrong, sep="\n   ", flush=True)
        yield size, seconds / report.seconds, bool(wrong)


def _commit(root: Path, message: str) -> None:
    subprocess.run(["cargo", "update", "--workspace", "--quiet"], cwd=root, check=True)  # the members' versions
    git(root, "add", "--all")
    git(root, "-c", "user.name=bench", "-c", "user.email=", "commit", "--no-gpg-sign", "-m", message)


def _edit(root: Path, sources: list[Path], number: int, chance: random.Random) -> str:
    """Adds a statement to a few functions, and makes one larger change."""
    headers = [(path, found[0]) for path in sources for found in _HEADER.finditer(_text(path))]
    for path, header in chance.sample(headers, _BODIES_PER_COMMIT):
        _replace(path, re.escape(header), rf"\g<0>        std::hint::black_box({number}.to_string());\n", 1)
    turn, kind = divmod(number - 1, 5)
    path, items = chance.choice(sources), _ITEMS.replace("§", str(turn))
    if kind == 0:
        _replace(path, _FIRST_ITEM.pattern, items, 1)
        return f"add items above the rest of {path.name}"
    if kind == 1:
        for each in root.glob("[!t]*/**/*.rs"):  # not target/
            _replace(each, rf"\b{_RENAMED[turn]}\b", f"{_RENAMED[turn]}_v2")
        return f"rename {_RENAMED[turn]} everywhere"
    if kind == 2:
        _replace(root / _BUMPED[turn] / "Cargo.toml", r'^(version = "\d+\.\d+\.\d+)', r"\g<1>0", 1)
        return f"bump the version of {_BUMPED[turn]}"
    if kind == 3:
        command = ["rustfmt", "--edition=2018", "--config=max_width=110"]
        done = subprocess.run(command, input=path.read_bytes(), capture_output=True, check=True, cwd=root)
        path.write_bytes(done.stdout)
        return f"reformat {path.name}"
    for each in sources:
        _replace(each, rf"(?s)^fn tally{turn}\(.*?^\}}\n", "")
    return "remove a function"


def _replace(path: Path, pattern: str, replacement: str, count: int = 0) -> None:
    text, times = re.subn(pattern, replacement, _text(path), count=count, flags=re.MULTILINE)
    if times:
        path.write_text(text, encoding="utf-8")


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8")


if __name__ == "__main__":
    sys.exit(main())
