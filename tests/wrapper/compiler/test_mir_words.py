"""An item that is named like a word of MIR's syntax has the same facts as any other."""

import random

import pytest

from harness.workspaces import manifest, write_files
from mimir_wrapper.facts.files import read_table
from mimir_wrapper.indexer import Indexer

WORDS = """
    copy move const no_retag deref_copy discriminant Len CopyForDeref SizeOf AlignOf OffsetOf UbChecks ShallowInitBox
    Add AddWithOverflow Not Neg Eq Cmp Offset PtrMetadata PlaceMention StorageLive FakeRead nop assume assert drop
    switchInt goto return unreachable resume abort terminate unwind continue falseEdge tailcall yield asm sym_fn
    wrap_binder unwrap_binder ZeroSized alloc1 bb0 _0 _1 _2 raw fake shallow subtype is of as in let mut fn
    debug scope promoted built closure async dyn safe unsafe extern impl for where true false union auto default gen
    macro_rules ZST Transmute PointerCoercion Unsize u64 f32 char core alloc test
""".split()  # noqa: SIM905
# For each role: the item, a body that uses it, and the edges from that body.
ROLES = {
    "function": (
        "pub fn W(_: u8) -> u8 { 0 }",
        "W(1); W(n); let f = W; f(2); let _: fn(u8) -> u8 = W;",
        {("CALLS", "W"): 3, ("REFERS_FN", "W"): 2},
    ),
    "generic": ("pub fn W<T>(_: T, _: u8) {}", "W(n, 1); W(&n, n);", {("CALLS", "W"): 2}),
    "no_arguments": ("pub fn W() -> ! { loop {} }", "if n > 1 { W() }", {("CALLS", "W"): 1}),
    "tuple": (
        "pub struct W(pub u8); impl W { pub fn own(&self) {} }",
        "W(1).own(); let m = W(n); let _k = m.0 > n;",
        {("WRITES_FIELD", "W::0"): 2, ("READS_FIELD", "W::0"): 1, ("CALLS", "W::own"): 1},
    ),
    "braced": (
        "pub struct W { pub W: u8 } pub fn W(_: u8) {}",
        "let s = W { W: n }; W(s.W);",
        {("WRITES_FIELD", "W::W"): 1, ("READS_FIELD", "W::W"): 1, ("CALLS", "W"): 1},
    ),
    "unit": ("pub struct W; impl W { pub fn own(self) {} }", "let u = W; u.own();", {("CALLS", "W::own"): 1}),
    "const": ("pub const W: u8 = 1;", "let _k = [W]; if let W = n {}", {("REFERS_FN", "W"): 2}),
    "static": ("pub static W: u8 = 1;", "let _k = W;", {("REFERS_FN", "W"): 1}),
    "module": ("pub mod W { pub fn W(_: u8) {} }", "W::W(1); W::W(n);", {("CALLS", "W::W"): 2}),
    "variant": (
        "pub enum W { W(u8), Other }",
        "if let W::W(_k) = W::W(n) {}",
        {("WRITES_FIELD", "W::W::0"): 1, ("READS_FIELD", "W::W::0"): 1},
    ),
    "trait": ("pub trait W { fn W(&self) {} } impl W for u8 {}", "W::W(&n);", {("CALLS", "W::W"): 1}),
}
SEED = 12


def roles_by_crate():
    """Each word has each role in one crate, among other words in random roles."""
    chance = random.Random(SEED)
    orders = {word: chance.sample(list(ROLES), len(ROLES)) for word in WORDS}
    orders["move"][orders["move"].index("const")] = "static"  # Rust 1.85 cannot parse `const r#move`
    return {f"words{number}": {word: orders[word][number] for word in WORDS} for number in range(len(ROLES))}


def source(roles):
    lines = ["#![allow(warnings)]"]
    for word, role in roles.items():
        item, body, _ = ROLES[role]
        lines.append(f"{item} pub fn uses_@(n: u8) {{ {body} }}".replace("W", f"r#{word}").replace("@", word))
    return "\n".join(lines)


@pytest.fixture(scope="module")
def indexed(tmp_path_factory):
    crates = roles_by_crate()
    files = {"Cargo.toml": f'[workspace]\nresolver = "2"\nmembers = {list(crates)}\n'}
    for number, (name, roles) in enumerate(crates.items()):
        edition = ("2015", "2021", "2024")[number % 3]
        files[f"{name}/Cargo.toml"] = manifest(name).replace("2021", edition)
        files[f"{name}/src/lib.rs"] = source(roles)
    with Indexer(write_files(tmp_path_factory.mktemp("words"), files)) as indexer:
        report = indexer.run()
    assert report.failures == (), report.log
    return indexer.dump, {unit.crate: unit for unit in report.units if not unit.harness}


@pytest.mark.xdist_group("words")
@pytest.mark.parametrize("crate", roles_by_crate())
def test_an_item_named_like_a_word_of_mir_has_its_uses_and_no_others(indexed, crate):
    dump, unit = indexed[0], indexed[1][crate]
    assert (unit.missing_bodies, unit.unparsed_lines, unit.unresolved_callees, unit.unresolved_paths) == ([],) * 4
    nodes = read_table(dump, unit.stem, "nodes").to_pylist()
    paths = {row["id"]: (row["path"] or "").removeprefix(f"{crate}::") for row in nodes}
    found = {
        (paths[row["source"]], row["kind"], paths[row["target"]]): row["count"]
        for row in read_table(dump, unit.stem, "edges").to_pylist()
        if row["kind"] in ("CALLS", "REFERS_FN", "READS_FIELD", "WRITES_FIELD")
    }
    assert found == {
        (f"uses_{word}", kind, target.replace("W", word)): count
        for word, role in roles_by_crate()[crate].items()
        for (kind, target), count in ROLES[role][2].items()
    }
