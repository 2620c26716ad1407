"""One seed: a new copy of the workspace, and one indexer and one loader that live through all its edits."""

import shutil
from pathlib import Path
from random import Random

import msgspec

from bench.incremental.compare import differences
from bench.incremental.edits import Crate, Editor
from mimir_graph.load.loader import Loader
from mimir_wrapper.indexer import Indexer, Options, Report

MOST_EDITS_IN_A_SAVE = 7
SAVES_BETWEEN_COMPARISONS = 8


class Outcome(msgspec.Struct):
    seed: int
    edits: list[str] = []  # the kinds of those that compiled
    saves: int = 0
    broken: int = 0  # the saves that did not compile, and were undone
    comparisons: int = 0
    differences: list[str] = []


def run_session(original: Path, root: Path, seed: int, edits: int) -> Outcome:
    """Stops at the first difference, and leaves both indexes in `root`."""
    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(original, root, ignore=shutil.ignore_patterns("target"))
    outcome, random, loader = Outcome(seed), Random(seed), Loader.with_caches()
    with Indexer(root, Options(target_dir="target/live")) as live:
        paths = sorted([*root.glob("*/Cargo.toml"), *root.glob("*/src/**/*.rs")])
        texts = {path.relative_to(root).as_posix(): path.read_text(encoding="utf-8") for path in paths}
        editor = Editor(texts, *_crates(live.run()), random)

        def save() -> Report:
            for name, text in editor.texts.items():
                if (root / name).read_text(encoding="utf-8") != text:
                    (root / name).write_text(text, encoding="utf-8")
            outcome.saves += 1
            loader.load(live.dump, (report := live.run()).stems)
            return report

        sound, compared = dict(editor.texts), 0
        while len(outcome.edits) < edits and not outcome.differences:
            size = min(random.randint(1, MOST_EDITS_IN_A_SAVE), edits - len(outcome.edits))
            made = [editor.edit() for _ in range(size)]
            if (report := save()).failures:
                editor.texts, outcome.broken = dict(sound), outcome.broken + 1
                if outcome.broken > edits:
                    raise RuntimeError(f"most edits break the build of {root}: {report.failures[0].reason}")
                continue
            sound, outcome.edits = dict(editor.texts), outcome.edits + made
            if outcome.saves - compared >= SAVES_BETWEEN_COMPARISONS or len(outcome.edits) == edits:
                compared, outcome.comparisons = outcome.saves, outcome.comparisons + 1
                with Indexer(root, Options(target_dir="target/clean")) as clean:
                    clean.clean()
                    stems = clean.run().stems
                    expected = Loader().load(clean.dump, stems)
                outcome.differences = differences(loader.load(live.dump, report.stems), expected)
    return outcome


def _crates(report: Report) -> tuple[Crate, Crate]:
    """The lower and the upper."""
    crates = []
    for unit in sorted(report.units, key=lambda unit: len(unit.dependencies)):
        if not unit.harness and unit.kind in ("lib", "bin"):
            root = next(name for name in unit.sources if name.endswith(("src/lib.rs", "src/main.rs")))
            files = sorted(name for name in unit.sources if name not in unit.unread)
            crates.append(Crate(unit.crate, f"{root.partition('/')[0]}/Cargo.toml", root, files))
    lower, upper = crates
    return lower, upper
