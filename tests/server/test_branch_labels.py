"""What `mimir/mir` says of each switch's branches, and of where a call's result goes."""

import pytest

from harness.client import Client
from harness.command_line import mimir
from harness.workspaces import manifest, write_files

SOURCE = """
    pub enum Plain { A, B(u8), C { x: u8 }, D, E, F }
    #[repr(i16)]
    pub enum Numbered { Low = -2, Next, Hex = 0x1_0, Suffixed = 20i16, Last }
    #[repr(u8)]
    pub enum Byte { Open = b'(', Close }
    const SEVEN: isize = 7;
    pub enum Computed { First, Named = SEVEN, After, Literal = 20 }

    pub fn option(x: &Option<u8>) -> u8 { if let Some(n) = x { *n } else { 0 } }
    pub fn question(x: Result<u8, u8>) -> Result<u8, u8> { Ok(x? + 1) }
    pub fn plain(x: Plain) -> u8 { match x { Plain::B(_) | Plain::C { .. } => 1, _ => 2 } }
    pub fn few_left(x: Plain) -> u8 { match x { Plain::A | Plain::B(_) | Plain::D | Plain::F => 1, _ => 2 } }
    use Numbered::*;
    pub fn numbered(x: Numbered) -> u8 { match x { Next => 1, Hex => 2, Last => 3, _ => 4 } }
    pub fn byte(x: Byte) -> u8 { match x { Byte::Close => 1, _ => 2 } }
    pub fn computed(x: Computed) -> u8 { match x { Computed::After => 1, Computed::Literal => 2, _ => 3 } }
    pub fn order(x: u8) -> u8 { match x.cmp(&1) { std::cmp::Ordering::Less => 1, _ => 2 } }
    pub fn signed(x: i8) -> u8 { match x { -1 => 1, 127 => 2, _ => 3 } }
    pub fn letter(x: char) -> u8 { match x { 'é' => 1, '\\n' => 2, '>' => 3, '\\u{1f}' => 4, _ => 5 } }
    pub fn closure() -> impl Fn(bool) -> u8 { |x| if x { 1 } else { 2 } }
    pub fn results(x: u8) -> u8 { let first = signed(1); signed(2); first.min(x) }
    """


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("branches"), {"Cargo.toml": manifest("app"), "src/lib.rs": SOURCE})


@pytest.fixture(scope="module")
def blocks(root):
    with Client(root) as client:
        assert client.settle()["state"] == "ready"
        yield lambda name: client.request("mimir/mir", {"symbol": f"app::{name}"})["items"][0]["blocks"]


@pytest.mark.parametrize(
    ("function", "labels"),
    [
        ("option", ["Some", "None"]),
        ("question", ["Continue", "Break", "otherwise"]),
        ("plain", ["B", "C", "otherwise"]),
        ("few_left", ["A", "B", "D", "F", "C | E"]),
        ("numbered", ["Next", "Hex", "Last", "Low | Suffixed"]),
        ("byte", ["Close", "Open"]),
        ("computed", ["8", "Literal", "otherwise"]),
        ("order", ["Less", "Equal | Greater"]),
        ("signed", ["-1", "127", "otherwise"]),
        ("letter", ["'é'", r"'\n'", "'>'", r"'\u{1f}'", "otherwise"]),
        ("closure", ["false", "true"]),
    ],
)
def test_each_branch_has_its_value_or_variant(blocks, function, labels):
    (switch,) = (block for block in blocks(function) if block["branches"])
    assert [branch["label"] for branch in switch["branches"]] == labels
    assert list(dict.fromkeys(branch["to"] for branch in switch["branches"])) == switch["successors"]


def test_a_call_says_where_its_result_goes(blocks):
    calls = [(block["destination"], block["variable"]) for block in blocks("results") if block["kind"] == "call"]
    assert calls == [("_2", "first"), ("_3", None), ("_0", None)]


def test_the_command_line_labels_branches_too(root, blocks):
    assert "(Some), bb" in mimir(root, "mir", "app::option", "--cached").stdout
    assert 'label="None"' in mimir(root, "mir", "app::option", "--cached", "--format=dot").stdout
