"""A small workspace in a git repository, and the command line to ask about it."""

import io
import json
import os
import shutil
import subprocess
from contextlib import chdir, redirect_stderr, redirect_stdout
from typing import NamedTuple

from harness.client import MIMIR
from harness.workspaces import manifest, write_files
from mimir_server.cli import run

LIB, MAIN = "stock/src/lib.rs", "till/src/main.rs"
FILES = {
    ".gitignore": "/target\n",
    "Cargo.toml": '[workspace]\nmembers = ["stock", "till"]\nresolver = "2"\n',
    "mimir.toml": '[[gate]]\nname = "a | *key*"\nsink = ["stock::Door::open"]\nthrough = ["stock::unlock"]\n',
    "stock/Cargo.toml": manifest("stock"),
    LIB: """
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
        pub fn keep(store: &dyn Store) { store.put() }

        pub struct Door {
            pub open: bool,
            pub width: u8,
        }
        pub fn unlock(door: &mut Door) { door.open = true }
        pub fn widen(door: &mut Door) { door.width = 3 }

        pub const LIMIT: u8 = 9;
        pub fn fits(width: u8) -> bool { width < LIMIT }
        pub fn price(count: u32) -> u32 { [count].iter().map(|each| each * 5).sum() }
        pub fn größe() -> usize { let _ = "🦀é secret"; flush(); 1 }

        #[test]
        fn flushes() { keep(&Disk) }
        #[test]
        fn prices() { assert_eq!(price(0), 0) }
        #[test]
        fn fitting() { assert!(fits(1)) }

        #[cfg_attr(mimir, mimir::table(name = "orders", write))]
        pub fn order() {}
        #[cfg(feature = "extra")]
        pub fn extra() { order() }
        """,
    "till/Cargo.toml": manifest(
        "till", '[[bin]]\nname = "till"\ntest = false\n[dependencies]\nstock = { path = "../stock" }\n'
    ),
    MAIN: """
        fn main() {
            stock::keep(&stock::Disk);
            stock::unlock(&mut stock::Door { open: false, width: 1 });
        }
        """,
}


class Ran(NamedTuple):
    status: int
    out: str
    err: str


class Repository:
    def __init__(self, root, files=None):
        self.root, self.lake = root, root / ".git/mimir/lake"
        if files:
            write_files(root, files)
            self.git("init", "--initial-branch=main")

    def git(self, *arguments):
        return subprocess.run(["git", *arguments], cwd=self.root, check=True, capture_output=True, text=True).stdout

    def commit(self, tag):
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-m", tag)
        self.git("tag", tag)
        return self.hash(tag)

    def hash(self, revision):
        return self.git("rev-parse", revision).strip()

    def edit(self, file, *pairs):
        text = (self.root / file).read_text(encoding="utf-8")
        for old, new in pairs:
            assert text.count(old) == 1, old
            text = text.replace(old, new)
        (self.root / file).write_text(text, encoding="utf-8")

    def mimir(self, *arguments):
        out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
        with chdir(self.root), redirect_stdout(out), redirect_stderr(err):
            status = run([str(argument) for argument in arguments])
        out.seek(0)
        return Ran(status, out.read(), err.getvalue())

    def json(self, *arguments):
        ran = self.mimir(*arguments, "--json")
        assert ran.status in (0, 1), ran.err
        return json.loads(ran.out)

    def names(self, *arguments):
        return {item["name"] for item in self.json(*arguments)["items"]}

    def without_rust(self, tools, *arguments):
        """Runs a command in a process whose PATH is the folder `tools`, which holds only git."""
        if not (tools / "git").exists():
            (tools / "git").symlink_to(shutil.which("git"))
        env = {name: value for name, value in os.environ.items() if not name.startswith(("CARGO", "RUST"))}
        env |= {"PATH": str(tools), "HOME": str(tools)}
        done = subprocess.run([*MIMIR, *map(str, arguments)], cwd=self.root, env=env, capture_output=True, text=True)
        return Ran(done.returncode, done.stdout, done.stderr)
