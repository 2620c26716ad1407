"""A dispatcher that lives through edits gives the links of a new one, and starts over only if it must."""

import pytest

from harness.workspaces import manifest, write_files
from mimir_graph.dispatch import dispatcher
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
"""
EDITS = [
    ("pub fn plain(_: u8) {}", "pub fn plain(_: u16) {}\npub fn other() {}", False, {"Job::run"}),
    ("impl Job for Task {}", "impl Job for Task { fn run(&self) {} }", True, {"<Task as Job>::run"}),
    ("Task(u8)", "Task(Option<Guard>)", True, {"Job::run", "<Guard as Drop>::drop"}),
    ("pub fn plain", "impl Drop for Task { fn drop(&mut self) {} } fn a", True, {"Job::run", "<Task as Drop>::drop"}),
]


@pytest.mark.parametrize(("old", "new", "starts_over", "expected"), EDITS)
def test_an_edit_to_a_declaration(tmp_path, monkeypatch, old, new, starts_over, expected):
    def targets(loader, text):
        write_files(tmp_path, {"src/lib.rs": text})
        snapshot = loader.load(indexer.dump, indexer.run().stems)
        return {call.symbol.label for call in callees(snapshot, find(snapshot, "start")).items}

    made, rules, kept = [], dispatcher.Rules, Loader()
    monkeypatch.setattr(dispatcher, "Rules", lambda *given: made.append(given) or rules(*given))
    with Indexer(write_files(tmp_path, {"Cargo.toml": manifest("jobs", "[lib]\ntest = false")})) as indexer:
        assert targets(kept, SOURCE) == {"Job::run"}
        assert targets(kept, SOURCE.replace(old, new)) == expected
        assert len(made) == 1 + starts_over
        assert targets(Loader(), SOURCE.replace(old, new)) == expected
