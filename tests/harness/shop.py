"""A workspace of two crates, for tests of the server itself."""

import os
from contextlib import contextmanager

from harness.workspaces import manifest, write_files

STOCK = """\
pub trait Store {
    fn put(&self);
}
pub struct Disk;
impl Store for Disk {
    fn put(&self) { flush() }
}
pub struct Tape;
impl Store for Tape {
    fn put(&self) {}
}
pub fn flush() {}
pub fn keep(store: &dyn Store) {
    store.put()
}
#[derive(Clone)]
pub struct Door {
    pub open: bool,
    pub width: u8,
}
pub fn unlock(door: &mut Door) { door.open = true }
pub fn is_open(door: &Door) -> bool { door.open }
pub fn größe() -> usize { let _ = "🦀é"; flush(); "x".len() }
#[cfg(feature = "extra")]
pub fn extra() { flush() }
#[test]
fn flushes() { flush() }
"""
TILL = """\
fn main() {
    stock::keep(&stock::Disk);
}
"""
# It reruns when `stock` changes, and waits for as long as a test holds the pipe open.
_BUILD = """\
fn main() {
    println!("cargo:rerun-if-changed=../stock/src/lib.rs");
    let _ = std::fs::read("../.hold");
}
"""


def make_shop(root, *, can_hold=False):
    files = {
        "Cargo.toml": '[workspace]\nmembers = ["stock", "till"]\nresolver = "2"\n',
        "stock/Cargo.toml": manifest("stock", "[features]\nextra = []\n"),
        "stock/src/lib.rs": STOCK,
        "till/Cargo.toml": manifest("till", '[dependencies]\nstock = { path = "../stock" }\n'),
        "till/src/main.rs": TILL,
    }
    return write_files(root, files | ({"till/build.rs": _BUILD} if can_hold else {}))


@contextmanager
def held(root, start):
    """Calls `start`, and keeps the run that follows from it waiting in `till`'s build script until the block ends."""
    pipe = root / ".hold"
    os.mkfifo(pipe)
    started = start()
    with pipe.open("wb"):  # returns once the script has opened the other end
        pipe.unlink()
        yield started


def callers(client, symbol, **more):
    return {item["name"] for item in client.request("mimir/callers", {"symbol": symbol, **more})["items"]}
