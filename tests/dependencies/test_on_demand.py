"""Only the bodies that the workspace can reach are read, and it reaches the same as if all were."""

import json
import re
import shutil
from pathlib import Path

import pytest

from harness.workspaces import manifest, write_files
from mimir_graph.facts import Flag
from mimir_graph.load.loader import Loader
from mimir_graph.queries.support.gaps import all_gaps
from mimir_graph.queries.uses import uses
from mimir_server.cli import run
from mimir_wrapper.driver.workers.pool import Worker
from mimir_wrapper.facts.files import read_table
from mimir_wrapper.facts.schema import TABLES
from mimir_wrapper.indexer import Indexer, Options

# Each function `by_*` can be reached in one way, and no function `not_*` can.
KIT = """
use std::fmt;
macro_rules! leaves { ($($name:ident)*) => { $(fn $name() {})* } }
leaves!(by_call by_closure by_static by_const by_field_drop by_std_trait by_dyn by_projection by_default by_opaque);
leaves!(by_pointer by_handed_field by_handed_bound by_handed_std by_associated_const by_save not_called not_named);
leaves!(by_thread_local not_its_method not_initialised);

thread_local! { static USED: () = by_thread_local(); static UNUSED: () = not_initialised(); }
static TABLE: [fn(); 1] = [by_static];
const HOOK: fn() = by_const;
pub fn calls() { by_call(); (|| by_closure())(); TABLE[0](); HOOK(); USED.with(|_| ()) }
pub fn pointer() -> fn() { by_pointer }
pub fn later() { by_save() }
pub fn never() { not_called(); show(Unnamed) }

struct Guard;
impl Drop for Guard { fn drop(&mut self) { by_field_drop() } }
#[derive(Default)]
pub struct Holder(Vec<Guard>);

pub struct Shown;
struct Unnamed;
impl fmt::Display for Shown { fn fmt(&self, _: &mut fmt::Formatter) -> fmt::Result { by_std_trait(); Ok(()) } }
impl fmt::Display for Unnamed { fn fmt(&self, _: &mut fmt::Formatter) -> fmt::Result { not_named(); Ok(()) } }
pub fn show(it: impl fmt::Display) { it.to_string(); }

trait Step { const THEN: fn(); fn go(); fn other(); fn more() { by_default() } }
trait Plan { type First: Step; }
struct Only;
struct Hidden;
impl Step for Hidden {
    const THEN: fn() = by_associated_const;
    fn go() { by_projection() }
    fn other() { not_its_method() }
}
impl Plan for Only { type First = Hidden; }
fn follow<P: Plan>() { P::First::go(); P::First::more(); P::First::THEN() }
pub fn plan() { follow::<Only>() }

trait Job { fn run(&self); }
impl Job for Only { fn run(&self) { by_dyn() } }
pub fn boxed() { (Box::new(Only) as Box<dyn Job>).run() }

struct Counter;
impl Iterator for Counter { type Item = u8; fn next(&mut self) -> Option<u8> { by_opaque(); None } }
pub fn numbers() -> impl Iterator<Item = u8> { Counter }

trait Transport { fn send(&self); }
struct Wire;
impl Transport for Wire { fn send(&self) { by_handed_field() } }
pub struct Client(Box<dyn Transport>);
impl Client {
    pub fn new() -> Client { Client(Box::new(Wire)) }
    pub fn send(&self) { self.0.send() }
}

pub trait Base { fn base(&self); }
pub trait Derived: Base {}
pub struct Both;
impl Base for Both { fn base(&self) { by_handed_bound() } }
impl Derived for Both {}

pub struct Port;
impl std::io::Read for Port { fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> { by_handed_std(); Ok(0) } }
"""
APP = """
pub fn own() {
    kit::calls();
    kit::pointer()();
    let _holder = kit::Holder::default();
    kit::show(kit::Shown);
    kit::plan();
    kit::boxed();
    kit::numbers().count();
}
pub fn sends(client: &kit::Client) { client.send() }
pub fn bound(it: impl kit::Derived) { it.base() }
pub fn reads(from: &mut dyn std::io::Read) { let _ = from.read(&mut []); }
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """Cargo takes a vendored crate for one that it has downloaded."""
    sources = '[source.crates-io]\nreplace-with = "here"\n[source.here]\ndirectory = "vendor"\n'
    files = {
        ".cargo/config.toml": sources,
        "vendor/kit/Cargo.toml": manifest("kit"),
        "vendor/kit/.cargo-checksum.json": '{"files": {}}',
        "vendor/kit/src/lib.rs": KIT,
        "app/Cargo.toml": manifest("app", '[lib]\ntest = false\n[dependencies]\nkit = "0.1"\n[workspace]\n'),
        "app/src/lib.rs": APP,
    }
    return write_files(tmp_path_factory.mktemp("on demand"), files) / "app"


@pytest.fixture(scope="module")
def indexer(root):
    with Indexer(root, Options(deps=True)) as indexer:
        yield indexer


def indexed(indexer):
    report = indexer.run()
    assert not report.failures, report.log
    return Loader().load(indexer.dump, report.stems)


def leaves(snapshot):
    """Those that are reached, and whether by evidence."""
    found = (use.found for use in uses(snapshot, "kit").found.items)
    return {each.symbol.name: each.evidenced for each in found if each.symbol.name.startswith(("by_", "not_"))}


def kit_of(snapshot):
    stats = next(unit for unit in snapshot.units if unit.crate == "kit")
    return stats, {table: read_table(snapshot.dump, stats.stem, table).to_pylist() for table in TABLES}


def test_each_way_into_a_dependency_is_followed_and_nothing_else_is_read(root, indexer):
    snapshot = indexed(indexer)
    with Indexer(root, Options(deps=True, all_deps=True)) as other:
        whole = indexed(other)
    assert leaves(snapshot) == leaves(whole)
    assert set(leaves(snapshot)) == set(re.findall(r"by_\w+", KIT)) - {"by_save"}
    symbols = snapshot.symbols(snapshot.has(Flag.UNREACHED).nonzero()[0])
    unread = {symbol.name for symbol in symbols if "UNUSED" not in symbol.path} - {"not_initialised"}
    assert unread == {"later", "by_save", "never", "not_called", "fmt", "not_named", "other", "not_its_method", "new"}
    assert (all_gaps(snapshot), whole.has(Flag.UNREACHED).any()) == ((), False)


def test_a_question_says_what_it_cannot_know(root, indexer, capfd):
    def incomplete(*words):
        run([*words, "--deps", "--cached", "--json", "-C", str(root)])
        return json.loads(capfd.readouterr().out)["incomplete"]

    indexed(indexer)
    for question in ("callees", "reach", "effects", "graph"):
        assert "kit::never is not read" in incomplete(question, "kit::never")
    assert "--all-deps" in incomplete("path", "kit::never", "not_called")
    assert "kit::show may be used in bodies" in incomplete("callers", "kit::show")
    assert [incomplete("path", "own", "kit::never"), incomplete("effects", "kit::calls")] == [None, None]
    assert incomplete("callers", "sends") is None


def test_a_save_reads_what_it_comes_to_reach_and_another_target_directory_reads_nothing(root, indexer, monkeypatch):
    before = kit_of(indexed(indexer))[1]
    (root / "src/lib.rs").write_text(f"{APP}pub fn added() {{ kit::later() }}\n")
    after = indexed(indexer)
    assert (leaves(after)["by_save"], kit_of(after)[0].parsed_bodies) == (True, 2)
    (root / "src/lib.rs").write_text(APP)
    assert kit_of(indexed(indexer))[1] == before

    shutil.rmtree(root / "target")
    dumped, start = {}, Worker.start

    def starting(worker, job):
        dumped.setdefault(job.target, any(Path(job.spool, job.unit).glob("dumps/*/*.mir")))
        start(worker, job)

    monkeypatch.setattr(Worker, "start", starting)
    stats, again = kit_of(indexed(indexer))
    assert (again, stats.parsed_bodies, dumped) == (before, 0, {"kit": False, "app": True})
