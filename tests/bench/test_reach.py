"""The check of reach against the compiler: it accepts Mímir's answers, and objects to a graph without guards."""

from dataclasses import replace

from bench.reach.precision import precision
from bench.reach.references import References
from harness.workspaces import manifest, write_files
from mimir_graph.load.loader import Loader
from mimir_wrapper.indexer import Indexer

SOURCE = """
pub trait Job { fn work(&self); }
pub struct Disk;
pub struct Net;
impl Job for Disk {
    fn work(&self) {}
}
impl Job for Net {
    fn work(&self) {}
}
pub fn run(job: &dyn Job) { job.work() }
#[test]
fn with_disk() { run(&Disk) }
#[test]
fn with_net() { run(&Net) }
"""


def test_precision_falls_when_roots_share_their_coercions(tmp_path):
    root = write_files(tmp_path.resolve(), {"Cargo.toml": manifest("jobs"), "src/lib.rs": SOURCE})
    with Indexer(root) as indexer:
        exact, pooled = (Loader().load(indexer.dump, indexer.run().stems) for _ in range(2))
    edges = pooled.dispatched.edges
    pooled.dispatched = replace(pooled.dispatched, edges=edges._replace(guard=edges.guard * 0 - 1))
    references = References(root)
    assert precision(exact, references)[:5] == (2, 4, 4, 4, 4)
    assert precision(pooled, references)[:5] == (2, 4, 6, 6, 4)
