"""An incremental index equals a clean one, whatever was done to the workspace on the way."""

import os
import random
import shutil
import threading
from contextlib import suppress

import msgspec
import pytest

from harness.workspaces import manifest, write_files
from mimir_wrapper.driver.workers.extraction import Extraction
from mimir_wrapper.facts import files
from mimir_wrapper.facts.schema import TABLES
from mimir_wrapper.indexer import Cancelled, Indexer, Options
from wrapper.extract.editing import Workspace

# `MIMIR_TEST_SEEDS=50 pytest tests/wrapper/extract/test_incremental.py` searches harder.
SEEDS = range(int(os.environ.get("MIMIR_TEST_SEEDS", "2")))
ROUNDS, EDITS_PER_ROUND = 3, 4
OF_THE_RUN = {"compiled_ns": 0, "content": "", "parsed_bodies": 0, "declarations_pass": False, "seconds": 0.0}


def save(root, texts):
    for path in root.glob("base/src/*.rs"):
        if path.relative_to(root).as_posix() not in texts:
            path.unlink()
    for name, text in texts.items():
        path = root / name
        if not path.exists() or path.read_text() != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)


def facts(indexer, report):
    found = {}
    for stats in report.units:
        found[stats.stem, "stats"] = [msgspec.structs.replace(stats, **OF_THE_RUN)]
        for table in TABLES:
            found[stats.stem, table] = sorted(map(str, files.read_table(indexer.dump, stats.stem, table).to_pylist()))
    return found


def run_and_cancel(indexer, delay):
    cancel = threading.Event()
    timer = threading.Timer(delay, cancel.set)
    timer.start()
    with suppress(Cancelled):
        indexer.run(cancel=cancel)
    timer.cancel()


@pytest.mark.parametrize("seed", SEEDS)
def test_random_edits_give_the_facts_of_a_clean_index(tmp_path, seed):
    chance, root, history = random.Random(seed), tmp_path / "workspace", []
    model = Workspace(chance)
    save(root, model.files())
    with Indexer(root) as live, Indexer(root, Options(target_dir=str(tmp_path / "clean"))) as clean:
        assert not live.run().failures
        for _ in range(ROUNDS):
            for _ in range(EDITS_PER_ROUND):
                history.append(model.edit())
                fate = chance.random()
                if fate < 0.3:
                    model.break_build()
                    history.append("break")
                save(root, model.files())
                if fate > 0.8:
                    history.append("cancel")
                    run_and_cancel(live, chance.uniform(0.05, 0.4))
                else:
                    assert bool(live.run().failures) == bool(model.broken), history
                model.broken = None
            save(root, model.files())
            report = live.run()
            assert not report.failures, report.log
            shutil.rmtree(tmp_path / "clean", ignore_errors=True)
            got, expected = facts(live, report), facts(clean, clean.run())
            assert got.keys() == expected.keys()
            for key, rows in expected.items():
                assert got[key] == rows, (key, history)


SOURCE = """\
pub struct Door { pub open: bool }

pub fn first(door: &mut Door) {
    second();
    door.open = true;
}

pub fn second() {
    third();
}

pub fn third() {}
"""


@pytest.fixture
def crate(tmp_path):
    root = write_files(
        tmp_path, {"Cargo.toml": manifest("doors", "[lib]\ntest = false\nbench = false\n"), "src/lib.rs": SOURCE}
    )
    with Indexer(root) as indexer:
        indexer.run()

        def edit(text):
            (root / "src/lib.rs").write_text(text)
            stats = next(unit for unit in indexer.run().units if not unit.harness)
            rows = [row for row in files.read_table(indexer.dump, stats.stem, "spans").to_pylist() if row["target"]]
            return stats, {(row["source"].split()[-1], row["target"].split()[-1], row["start_line"]) for row in rows}

        yield edit


def test_a_body_edit_parses_one_body_and_moves_the_rest(crate):
    stats, sites = crate(SOURCE.replace("    second();\n", "    third();\n    second();\n"))
    assert (stats.parsed_bodies, stats.declarations_pass) == (1, False)
    assert sites == {
        ("first().", "third().", 3),
        ("first().", "second().", 4),
        ("first().", "Door#open.", 5),
        ("second().", "third().", 9),
    }


def test_a_new_declaration_parses_only_the_bodies_that_it_affects(crate):
    stats, sites = crate(SOURCE + "pub fn fourth() { third() }\n")
    assert (stats.parsed_bodies, stats.declarations_pass) == (1, True)
    assert ("fourth().", "third().", 12) in sites


HOLDER = """
macro_rules! hook { ($f:ident) => {{ static HOOK: fn() = $f; HOOK() }}; }
pub fn holder() {
    use crate::second as named;
    named();
    if true { third(); hook!(second) }
    hook!(third);
}
"""


@pytest.mark.parametrize(
    ("old", "new", "declares"),
    [
        ("    named();", "    third(); named();", False),
        ("third(); hook!", "hook!", False),
        ("second as", "third as", True),
        ("hook!(second) }", "hook!(second); hook!(second) }", True),
        ("hook!(third);", "let _ = || hook!(third);", True),
        ("    use", "    #![allow(dead_code)]\n    use", True),
    ],
)
def test_in_a_body_with_items_only_an_edit_around_those_declares(crate, old, new, declares):
    crate(SOURCE + HOLDER)
    stats, _ = crate(SOURCE + HOLDER.replace(old, new))
    assert (stats.declarations_pass, stats.missing_bodies) == (declares, [])


def test_a_type_error_leaves_its_body_its_last_facts_on_the_right_lines(crate):
    text = SOURCE.replace("    second();\n", '    let _: u8 = "";\n    second();\n').replace("    third();\n", "")
    stats, sites = crate(text)
    assert (stats.failed, stats.stale_bodies) == (True, ["doors::first"])
    assert sites == {("first().", "second().", 4), ("first().", "Door#open.", 5)}


def test_an_edit_made_while_the_build_was_broken_can_be_undone(crate):
    crate(SOURCE.replace("    third();\n", "").replace("= true", "= 1"))
    stats, sites = crate(SOURCE)
    assert not stats.failed
    assert ("second().", "third().", 8) in sites


@pytest.mark.parametrize("is_complete", [False, True])
@pytest.mark.parametrize("between", ["pub fn broken() { missing() }\n", ""])
def test_dumps_that_waited_are_not_read_against_later_text(crate, monkeypatch, tmp_path, between, is_complete):
    edited = SOURCE.replace("    third();\n", "    third();\n    second();\n")
    if is_complete:
        shutil.rmtree(next(tmp_path.glob("target/mimir/spool/doors-*/incremental")))
    with monkeypatch.context() as patch:  # as when a run is cancelled after the compile
        patch.setattr(Extraction, "request", lambda *_: None)
        crate(edited)
    crate("\n" + edited + between)
    stats, sites = crate(edited)
    assert not stats.failed
    assert {site[1:] for site in sites if site[0] == "second()."} == {("third().", 8), ("second().", 9)}


def test_a_syntax_error_keeps_every_fact_and_the_text_that_they_refer_to(crate):
    before, sites = crate(SOURCE + "\n")
    after, kept = crate("\n\n" + SOURCE + "fn (")
    assert after.failed
    assert (after.sources, kept) == (before.sources, sites)


BELOW = """
pub struct Used { pub count: u8 }
impl Used { pub fn get(&self) -> u8 { self.count } }
pub trait Act { fn act(&self) {} }
impl Act for Used {}
pub struct Other;
"""
LOGGING = "#[macro_export]\nmacro_rules! note { () => {{ static LINE: u32 = line!(); LINE }}; }\n"
ABOVE = """
use below::Act;
pub fn top(it: &below::Used) -> bool { it.act(); it.get() == it.count && "a" == "b" }
pub fn noted() {
    logging::note!();
    top(&below::Used { count: 1 });
}
"""


@pytest.fixture
def pair(tmp_path):
    """Saves texts of two crates. Gives the stats of the upper one, whose facts must be those of a clean index."""
    plain = "[lib]\ntest = false\nbench = false\n"
    logging = write_files(tmp_path / "logging", {"Cargo.toml": manifest("logging"), "src/lib.rs": LOGGING})
    uses = f'[dependencies]\nbelow = {{ path = "../below" }}\nlogging = {{ path = "{logging}" }}\n'
    root = write_files(
        tmp_path / "workspace",
        {
            "Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["below", "above"]\n',
            "below/Cargo.toml": manifest("below", plain),
            "above/Cargo.toml": manifest("above", plain + uses),
        },
    )
    with Indexer(root) as live, Indexer(root, Options(target_dir=str(tmp_path / "clean"))) as clean:

        def edit(below=BELOW, above=ABOVE):
            save(root, {"below/src/lib.rs": below, "above/src/lib.rs": above})
            report = live.run()
            assert not report.failures
            shutil.rmtree(tmp_path / "clean", ignore_errors=True)
            assert facts(live, report) == facts(clean, clean.run())
            return next(unit for unit in report.units if unit.crate == "above" and not unit.harness)

        save(root, {"below/src/lib.rs": BELOW, "above/src/lib.rs": ABOVE})
        live.run()
        yield edit


def test_a_dependent_is_read_again_only_for_a_declaration_that_it_rests_on(pair):
    unused = BELOW + "impl Act for Other { fn act(&self) {} }\nimpl Other { pub fn new() {} }\n"
    assert pair(unused).parsed_bodies == 0
    assert pair(unused.replace("for Used {}", "for Used { fn act(&self) {} }")).parsed_bodies > 0


def test_an_edit_below_a_macro_that_declares_a_static_needs_no_second_compile(pair, tmp_path):
    stats = pair(above=ABOVE.replace("count: 1 });", "count: 1 });\n    noted();"))
    (compiled,) = (tmp_path / "workspace/target/mimir").glob(f"**/{stats.unit}.d")
    assert stats.compiled_ns < compiled.stat().st_mtime_ns
    assert not stats.declarations_pass
    pair(above=ABOVE.replace("    logging::note", "    noted();\n    logging::note"))
