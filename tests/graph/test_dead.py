"""`mimir dead`. A comment in the source gives the reason for the item that it names; no other item may be listed."""

import re
import subprocess

import pytest

from harness.workspaces import manifest, write_files
from history.repository import Repository

MAIN = """
    use std::{fmt, mem};

    struct Unused(u8); // unreached Unused
    impl Unused { fn new() -> Self { Unused(0) } } // unreached Unused::new
    #[derive(Clone, Debug, Default, PartialEq)]
    struct Derived { count: u8 } // unreached Derived
    #[repr(C)]
    struct ForC { _first: u8 } // unreached ForC
    type Alias = u8; // unreached Alias
    const SPARE: u8 = 1; // unreached SPARE
    static IDLE: u8 = SPARE; // unreached IDLE
    const LENGTH: usize = 2;
    mod other { pub const LENGTH: usize = 3; } // unreached other::LENGTH
    const IN_PATTERN: u8 = 7;
    const CHECKED: u8 = 1; // needed CHECKED
    const _: () = assert!(CHECKED == 1);

    trait Shape {
        type Unit; // unreached Shape::Unit
        const SIDES: u8; // unreached Shape::SIDES
        fn area(&self) -> u8;
        fn perimeter(&self) -> u8; // unreached Shape::perimeter
    }
    struct Square;
    impl Shape for Square {
        type Unit = u8; // unreached Square::Unit
        const SIDES: u8 = 4; // unreached Square::SIDES
        fn area(&self) -> u8 { 1 }
        fn perimeter(&self) -> u8 { 4 } // unreached Square::perimeter
    }
    impl fmt::Display for Square {
        fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result { f.write_str(label()) } // trait Square::fmt
    }
    fn label() -> &'static str { "" } // needed label
    trait Marker {} // unreached Marker
    impl Marker for Square {}
    trait Speak { fn speak(&self) {} }
    impl Speak for Square {}
    struct Mute; // unreached Mute
    impl Speak for Mute { fn speak(&self) {} } // unreached Mute::speak

    #[derive(Clone)]
    enum Mode {
        Fast,
        Slow(u8), // never_constructed Mode::Slow
        Tested, // tests_only Mode::Tested
    }
    enum Cast { First, Second } // layout Cast::First
    enum Number { Zero, One } // layout Number::Zero, layout Number::One

    struct Unlock;
    impl Drop for Unlock { fn drop(&mut self) {} }
    struct Fields<T> {
        read: [u8; LENGTH],
        unread: Vec<String>, // never_read Fields::unread
        by_dead_code: u8, // never_read Fields::by_dead_code
        by_tests: u8, // tests_only Fields::by_tests
        guard: Option<Box<Unlock>>, // drop Fields::guard
        file: Option<std::fs::File>, // drop Fields::file
        any: T, // drop Fields::any
    }
    fn peek(fields: Fields<u8>) -> u8 { fields.by_dead_code } // unreached peek
    fn fields() -> Fields<u8> {
        Fields { read: [0; 2], unread: vec![], by_dead_code: 0, by_tests: 0, guard: None, file: None, any: 0 }
    }
    struct Packet { head: u8, body: u32 } // layout Packet::head, layout Packet::body
    struct Padding(u64); // layout Padding::0
    #[derive(Debug)]
    struct Shown { id: u8 } // debug Shown::id

    macro_rules! getters { ($($name:ident),*) => { $(fn $name() {})* } }
    getters!(alone); // unreached alone
    getters!(one, two); // macro one, macro two
    macro_rules! later { () => { in_unexpanded_macro() } }
    fn in_unexpanded_macro() {} // uncompiled in_unexpanded_macro
    #[cfg(target_os = "haiku")]
    fn elsewhere() { later!(); Vec::new(); }
    #[allow(dead_code)]
    fn allowed() {} // allowed allowed

    fn apply(action: impl Fn()) { action() }
    fn with_closure() { apply(|| {}) } // unreached with_closure

    fn main() {
        apply(|| {});
        app::used();
        (&Square as &dyn Speak).speak();
        let cast = Cast::Second;
        let matched = match Mode::Fast.clone() { Mode::Slow(IN_PATTERN) => 1, _ => Square.area() };
        let sizes = mem::offset_of!(Packet, body) + mem::size_of::<Padding>();
        println!("{matched} {sizes} {:?} {} {} {}", Shown { id: 0 }, fields().read[0], cast as u8, Number::One as u8);
    }

    #[cfg(test)]
    mod tests {
        fn helper() {} // unreached tests::helper
        #[test]
        fn reads() { let _mode = super::Mode::Tested; assert_eq!(super::fields().by_tests, 0) }
    }
    """
LIB = """
    pub fn used() { sdk::send() }
    pub fn forgotten() {} // unreached forgotten
    /// ```
    /// app::in_example();
    /// let private = 0;
    /// ```
    pub fn in_example() {} // doc_example in_example
    fn private() {} // unreached private
    """
SDK = "pub fn send() {}\npub fn receive() {} // published receive\n"
IMPLS = {"impl Unused", "impl Marker for Square", "impl Speak for Mute"}
REPORTED = ("unreached", "never_read", "never_constructed", "tests_only")
EXPECTED = {
    name: reason
    for comment in re.findall(r" // (.*)", MAIN + LIB + SDK)
    for reason, name in (each.split() for each in comment.split(", "))
}


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    files = {
        "Cargo.toml": manifest("app", '[dependencies]\nsdk = { path = "sdk" }\n[workspace]\n'),
        "src/main.rs": MAIN,
        "src/lib.rs": LIB,
        "sdk/Cargo.toml": manifest("sdk", 'description = "Sends."\n'),
        "sdk/src/lib.rs": SDK,
    }
    workspace = Repository(write_files(tmp_path_factory.mktemp("dead"), files))
    assert workspace.mimir("index").status == 0
    return workspace


def reasons(workspace, *arguments):
    items = workspace.json("dead", "--cached", *arguments)["items"]
    return {item["name"] if item["kind"] == 19 else item["path"].partition("::")[2]: item["reason"] for item in items}


def test_what_is_reported(workspace):
    reported = {name: reason for name, reason in EXPECTED.items() if reason in REPORTED}
    assert reasons(workspace) == reported | dict.fromkeys(IMPLS, "unreached")


def test_what_is_held_back_and_why(workspace):
    assert reasons(workspace, "--held-back") == {n: reason for n, reason in EXPECTED.items() if reason not in REPORTED}
    assert (
        "├─ named in a doc example\n│  └─ app::in_example  src/lib.rs:7\n" in workspace.mimir("dead", "--held-back").out
    )


def test_it_accounts_for_all_that_rustc_warns_of(workspace):
    said = subprocess.run(
        ["cargo", "check", "--message-format=short"], cwd=workspace.root, capture_output=True, text=True
    )
    lines = (line for line in said.stderr.split("\n") if re.search(r"never (used|read|constructed)", line))
    warned = {name for line in lines for name in re.findall(r"`(\w+)`", line)}
    assert len(warned) > 20
    assert warned - {name.rpartition("::")[2] for name in EXPECTED} == set()


@pytest.mark.parametrize(
    ("settings", "changed"),
    [
        (
            'entries = ["app::private", "app::Marker"]',
            {"private": None, "Marker": None, "impl Marker for Square": None},
        ),
        ("public = []", {"receive": "unreached"}),
        ('public = ["app", "sdk"]', {"forgotten": None}),
    ],
)
def test_settings_name_entries_and_public_libraries(workspace, settings, changed):
    before = reasons(workspace)
    (path := workspace.root / "mimir.toml").write_text(f"[dead]\n{settings}")
    after = reasons(workspace)
    path.unlink()
    assert {name: after.get(name) for name in {*before, *after} if before.get(name) != after.get(name)} == changed


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ('entries = ["app::gone"]', "matches no item"),
        ('public = ["skd"]', "It has app, sdk"),
        ("all = 1", "has no `all`"),
    ],
)
def test_a_setting_that_names_nothing_is_refused(workspace, settings, said):
    (path := workspace.root / "mimir.toml").write_text(f"[dead]\n{settings}")
    status, _, err = workspace.mimir("dead", "--cached")
    path.unlink()
    assert (status, err.startswith("mimir: mimir.toml:2: "), said in err) == (2, True, True), err
