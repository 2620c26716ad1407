"""A dispatcher that lives through edits gives the result of a new one, and derives only what they have changed."""

import itertools
import os
import random

import numpy as np
import pytest

from harness.workspaces import manifest, write_files
from mimir_graph.dispatch.cache import CACHE_FILE, QUERIES_FILE
from mimir_graph.dispatch.collector import Collector
from mimir_graph.dispatch.incremental import query_cache
from mimir_graph.dispatch.result import Cancelled
from mimir_graph.dispatch.rules import Rules
from mimir_graph.load.loader import Loader
from mimir_graph.queries.calls import callees
from mimir_graph.queries.support.lookup import find
from mimir_wrapper.indexer import Indexer

SOURCE = """
pub trait Job { fn run(&self) {} }
pub struct Guard;
impl Drop for Guard { fn drop(&mut self) {} }
pub struct Task(u8);
impl Job for Task {}
pub fn plain(_: u8) {}
pub fn start(job: Box<dyn Job>) { job.run() }
pub fn make() -> Box<dyn Job> { Box::new(Task(Default::default())) }

pub trait Apart { fn stay(&self); }
pub struct Far;
impl Apart for Far { fn stay(&self) {} }
pub fn apart(far: &dyn Apart) { far.stay(); apart(&Far) }
"""
EDITS = [
    ("pub fn plain(_: u8) {}", "pub fn plain(_: u16) {}\npub fn other() {}", False, {"Job::run"}),
    ("impl Job for Task {}", "impl Job for Task { fn run(&self) {} }", True, {"<Task as Job>::run"}),
    ("Task(u8)", "Task(Option<Guard>)", True, {"Job::run", "<Guard as Drop>::drop"}),
    ("pub fn plain", "impl Drop for Task { fn drop(&mut self) {} } fn a", True, {"Job::run", "<Task as Drop>::drop"}),
]
# Any choice of one line from each list compiles.
CHOICES = [
    ["pub trait Job { type Out: Default; fn run(&self) {} fn out(&self) -> Self::Out { Default::default() } }"],
    ["pub trait Show { fn show(&self); }", "pub trait Show: std::fmt::Debug { fn show(&self); }"],
    ["#[derive(Debug, Default)] pub struct Guard;"],
    ["", "impl Drop for Guard { fn drop(&mut self) {} }"],
    [f"#[derive(Debug, Default)] pub struct Inner({each});" for each in ("u8", "Guard", "Option<Box<Outer>>")],
    [f"#[derive(Debug, Default)] pub struct Outer({each});" for each in ("u8", "Inner", "Option<fn()>, Vec<Inner>")],
    [f"impl Job for Outer {{ {each} }}" for each in ("type Out = u8;", "type Out = Inner; fn run(&self) {}")],
    ["", "impl Job for Guard { type Out = Guard; }", "impl<T: Job> Job for Vec<T> { type Out = T::Out; }"],
    [
        "impl Show for Outer { fn show(&self) {} } impl Show for Inner { fn show(&self) {} }",
        "impl<T: std::fmt::Debug> Show for T { fn show(&self) {} }",
    ],
    ["", "impl Clone for Inner { fn clone(&self) -> Self { todo!() } }"],
    [f"pub fn hidden() -> impl Show {{ {each}::default() }}" for each in ("Inner", "Outer")],
    [f"pub fn later() -> impl Fn() {{ let kept = {each}; move || {{ let _ = &kept; }} }}" for each in ("1", "Guard")],
    ["pub fn run<J: Job>(job: J) { job.run(); job.out(); }", "pub fn run<J: Job + Show>(job: J) { job.show() }"],
    ["", "pub fn one() { run(Outer::default()) }"],
    ["", "pub fn two() { hidden().show(); later()() }"],
    ["", "pub fn three(shown: Box<dyn Show>) { shown.show(); three(Box::new(hidden())) }"],
    ["", 'pub fn four(outer: Outer) { println!("{:?}", vec![outer]) }'],
    ["", "pub fn five(outer: &Outer) -> fn() { let _ = outer.out(); || drop(Guard) }"],
]
# `MIMIR_TEST_SEEDS=50 pytest tests/graph/test_redispatch.py` searches harder.
SEEDS = range(int(os.environ.get("MIMIR_TEST_SEEDS", "1")))


@pytest.fixture(scope="module")
def dumped(tmp_path_factory):
    """Saves a source, and gives what a loader takes."""
    root = tmp_path_factory.mktemp("jobs")
    write_files(root, {"Cargo.toml": manifest("jobs", "[lib]\ntest = false\nbench = false"), "src/lib.rs": ""})

    def save(text):
        write_files(root, {"src/lib.rs": text})
        report = indexer.run()
        assert not report.failures, report.log
        return indexer.dump, report.stems

    with Indexer(root) as indexer:
        yield save


@pytest.fixture
def derived(monkeypatch):
    """The goals that a rule has been run on."""
    goals, apply = [], Rules._apply
    monkeypatch.setattr(Rules, "_apply", lambda rules, goal: goals.append(str(goal)) or apply(rules, goal))
    return goals


def anew(dump, stems, cancelled=lambda: False):
    """As a new process would dispatch, with only the stored results of queries."""
    (dump / CACHE_FILE).unlink(missing_ok=True)
    return Loader.with_caches().load(dump, stems, cancelled)


def whole(snapshot):
    def plain(value):
        return [np.asarray(column).tolist() for column in value] if isinstance(value, tuple) else value

    return {name: plain(value) for name, value in vars(snapshot.dispatched).items() if name != "obligations"}


@pytest.mark.parametrize(("old", "new", "derives", "expected"), EDITS)
def test_an_edit_to_a_declaration_derives_only_what_read_it(dumped, derived, old, new, derives, expected):
    def targets(snapshot):
        return {call.symbol.label for call in callees(snapshot, find(snapshot, "start")).items}

    kept = Loader()
    assert targets(kept.load(*dumped(SOURCE))) == {"Job::run"}
    assert any("Apart" in goal for goal in derived)
    derived.clear()
    assert targets(kept.load(*dumped(SOURCE.replace(old, new)))) == expected
    assert bool(derived) == derives
    assert not any("Apart" in goal for goal in derived)
    assert targets(kept.load(*dumped(SOURCE))) == {"Job::run"}


@pytest.mark.parametrize(
    ("added", "walks"),
    [
        ("use std::fmt; pub fn other(_: u8) {}", False),
        ("pub fn other(_: &dyn Job) {}", True),
        ("impl Job for Far {}", True),
    ],
)
def test_the_goals_are_walked_again_only_if_the_edit_can_change_the_outcome(dumped, monkeypatch, added, walks):
    kept, walked, collect = Loader(), [], Collector._collect
    kept.load(*dumped(SOURCE))
    monkeypatch.setattr(Collector, "_collect", lambda collector: walked.append(collect(collector)))
    found = whole(kept.load(*(dump := dumped(SOURCE + added))))
    assert bool(walked) == walks
    assert found == whole(Loader().load(*dump))


def test_a_new_process_goes_on_from_a_cancelled_dispatch_and_starts_over_from_a_damaged_file(dumped, derived):
    dump = dumped(SOURCE)
    clean, every, stored = whole(Loader().load(*dump)), len(derived), dump[0] / QUERIES_FILE
    stored.unlink(missing_ok=True)
    derived.clear()
    with pytest.raises(Cancelled):
        anew(*dump, lambda: len(derived) > every // 2)
    counts = []
    for damaged in (False, False, True):
        stored.write_bytes(stored.read_bytes().replace(b"Apart", b"Aside" if damaged else b"Apart"))
        derived.clear()
        assert whole(anew(*dump)) == clean
        counts.append(len(derived))
    assert 0 < counts[0] < every
    assert counts[1:] == [0, every]


def test_nothing_is_kept_from_declarations_that_another_process_has_replaced(dumped):
    def replace():
        if not replaced:
            replaced.append(dumped(SOURCE.replace(*EDITS[1][:2])))

    dump, replaced = dumped(SOURCE), []
    anew(*dump)
    stale = Loader.with_caches()
    dump = dumped(SOURCE.replace("Task(u8)", "Task(Option<Guard>)"))
    read = stale._read
    stale._read = lambda *given: (read(*given), replace())[0]
    stale.load(*dump)
    dump = dumped(SOURCE.replace("Task(u8)", "Task(Option<Guard>)"))
    assert not Loader.with_caches().load_without_dispatch(*dump).is_dispatched
    assert whole(anew(*dump)) == whole(Loader().load(*dump))


def test_results_about_code_that_is_gone_do_not_pile_up(dumped, monkeypatch):
    monkeypatch.setattr(query_cache, "_SLACK", 0)
    sizes = []
    for name in "ABCD":
        dump = dumped(SOURCE.replace("Far", name * 3).replace("Task", name * 4).replace("Job", name * 5))
        if not sizes:
            (dump[0] / QUERIES_FILE).unlink(missing_ok=True)
        assert whole(anew(*dump)) == whole(Loader().load(*dump))
        sizes.append((dump[0] / QUERIES_FILE).stat().st_size)
    assert sizes[1] > sizes[0]
    assert any(later < earlier for earlier, later in itertools.pairwise(sizes))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_additions_and_removals_give_the_result_of_a_clean_run(dumped, seed):
    chance = random.Random(seed)
    lines = [options[-1] for options in CHOICES]
    for _ in range(24):
        place = chance.choice([place for place, options in enumerate(CHOICES) if len(options) > 1])
        lines[place] = chance.choice([option for option in CHOICES[place] if option != lines[place]])
        dump = dumped("\n".join(lines))
        assert whole(anew(*dump)) == whole(Loader().load(*dump)), lines
