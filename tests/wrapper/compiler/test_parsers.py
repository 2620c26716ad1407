"""The parsers of compiler text refuse or count what they do not understand, and never crash or hang."""

import os
import random
import re
import subprocess

import pytest

from harness.workspaces import FIXTURES
from mimir_wrapper.compiler import mir, skeleton
from mimir_wrapper.compiler.cfg_macros import wrappers_in
from mimir_wrapper.compiler.source import SourceFile
from mimir_wrapper.compiler.tokens import Unparsable, tokenize
from mimir_wrapper.compiler.type_syntax import MAX_NESTING, TOO_DEEP, parse_type
from mimir_wrapper.extract.cfg.outline import Outline
from mimir_wrapper.extract.collect.body_owners import split_name
from mimir_wrapper.extract.resolve.pretty import brief
from mimir_wrapper.facts import cfg_predicate
from mimir_wrapper.spool import DUMP_FLAGS

ODD_CODE = r"""
#![allow(warnings)]
pub union U { a: u8, b: i8 }
pub struct W<T, const B: bool = true, const C: char = 'x', const I: i8 = -1>(pub T);
pub trait D: std::fmt::Debug {}
impl dyn D { fn own(&self) {} }
static mut M: u8 = 0;
extern "C" { fn printf(f: *const u8, ...) -> i32; static EX: u8; }
fn h() {}
pub unsafe fn odd(v: &mut [String; 3], s: &[u8], d: &(dyn D + 'static),
    it: &mut (dyn Iterator<Item = u8> + Send)) -> u8 {
    let [a, rest @ ..] = v;
    if let [x, .., y] = s { M = *x + s[2] + EX; }
    let _ = (U { b: 2 }, '"', "a\"; // scope 0 at x.rs:1:1: 1:2\n -> [return: bb1]", b"}\n", -1.5f32, h as usize);
    let _: W<u8, false, '>', -2> = W(1);
    let _ = (h, Some::<u8>, <u8 as Clone>::clone, const { 1 }, [0u8; 2], &raw const M, printf as *const ());
    match s.len() { 1 if d as *const dyn D as *const u8 as usize > 0 => d.own(), 2..=5 => {}, _ => {} }
    std::arch::asm!("nop", "/* {} */", in(reg) 1usize);
    let _ = async move { std::future::ready(|x: fn(u8) -> u8| x(1)).await };
    it.next().unwrap_or(u8::MAX)
}
"""


@pytest.fixture(scope="module")
def dumps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dumps")
    (folder / "odd.rs").write_text(ODD_CODE)
    command = ["rustc", "odd.rs", "--edition=2021", "--crate-type=lib", "--emit=metadata", *DUMP_FLAGS]
    subprocess.run(command, cwd=folder, env={**os.environ, "RUSTC_BOOTSTRAP": "1"}, check=True)
    return {
        mir.dump_name(path.name): mir.slim(path.read_text()) for path in sorted(folder.glob(f"mir_dump/*{mir.SUFFIX}"))
    }


def mangled(text, chance):
    pieces = re.findall(r"\w+|\s+|.", text)
    for _ in range(chance.randint(1, 3)):
        at, other = chance.randrange(len(pieces)), chance.choice(pieces)
        pieces[at : at + chance.choice((0, 1, 1, 5))] = chance.choice(
            ([], [other], [other] * 3, [chance.choice("<>()[]{}\"'")])
        )
        pieces = pieces or [other]
    return "".join(pieces)


def test_odd_but_real_mir_parses_whole(dumps):
    bodies = {name: mir.parse_body(text) for name, text in dumps.items()}
    assert [line for body in bodies.values() for line in body.unparsed] == []
    kinds = {line.statement.kind for block in bodies["odd"].blocks.values() for line in block.lines}
    assert kinds >= {"asm", "assert", "call", "cast", "closure", "ref", "struct", "switch", "tuple"}


def test_a_statement_of_a_newer_compiler_is_counted_and_the_rest_is_kept(dumps):
    whole = mir.parse_body(dumps["odd"])
    body = mir.parse_body(
        dumps["odd"].replace(" bb0: {\n", " bb0: {\n Teleport(_1 => _2); // scope 0 at odd.rs:1:1: 1:2\n")
    )
    assert len(body.unparsed) == 1
    assert body.blocks[0].lines[1:] == whole.blocks[0].lines
    assert body.reachable() == whole.reachable()


@pytest.mark.parametrize("seed", range(3))
def test_mangled_mir_is_parsed_or_counted(dumps, seed):
    chance, lines, counted = random.Random(seed), dumps["odd"].split("\n"), 0
    for _ in range(40):
        text = "\n".join(mangled(line, chance) if line and chance.random() < 0.3 else line for line in lines)
        body = mir.parse_body(text)
        assert set(body.reachable()) <= set(body.blocks)
        counted += len(body.unparsed)
    assert counted


@pytest.mark.parametrize("seed", range(3))
def test_mangled_types_are_parsed_or_refused(dumps, seed):
    chance, outcomes = random.Random(seed), set()
    types = sorted(set(re.findall(r" let (?:mut )?_\d+: (.*?)(?: as User.*)?; //", "".join(dumps.values()))))
    for _ in range(3000):
        try:
            outcomes.add(bool(brief(parse_type(mangled(chance.choice(types), chance)))))
        except Unparsable:
            outcomes.add(None)
    assert outcomes >= {True, None}


@pytest.mark.parametrize("seed", range(3))
def test_mangled_source_gives_items_that_lie_in_it(seed):
    chance = random.Random(seed)
    texts = [path.read_text() for path in sorted(FIXTURES.glob("language/[ims]*/src/*.rs"))]
    texts += [path.read_text() for path in sorted(FIXTURES.parent.glob("configuration/fixture/*/src/lib.rs"))]
    for _ in range(60):
        text = mangled(mangled(chance.choice(texts), chance), chance)
        file = SourceFile("lib.rs", text[: chance.randint(len(text) // 2, len(text))])
        assert isinstance(skeleton.of_file(file), int)
        assert all(isinstance(skeleton.of_holder(file, item), int) for item in file.walk())
        predicates = [item.predicate for item in Outline(file, wrappers_in([file]), whole=True).items]
        assert [cfg_predicate.parse(cfg_predicate.text(each)) for each in predicates] == predicates
        assert all(
            file.range(item.start, item.end)[:2] <= file.range(item.name_at, item.name_at)[:2] for item in file.walk()
        )


@pytest.mark.parametrize(("opener", "closer"), [("Vec<", ">"), ("&", ""), ("(", ",)"), ("[", "]"), ("<", " as T>::A")])
def test_types_nest_up_to_the_limit_and_no_further(opener, closer):
    depth = MAX_NESTING - 2
    whole = parse_type(opener * depth + "u8" + closer * depth)
    assert whole.size > depth
    assert TOO_DEEP not in whole.kinds
    assert TOO_DEEP in parse_type(opener * 5_000 + "u8" + closer * 5_000).kinds


def test_comments_and_strings_hide_what_is_in_them():
    text = """a /* /* b */ c */ r##"d"#e"## '"' 'f b'\\'' "g\\"" // h\ni"""
    assert tokenize(text)[:7] == ["a", 'r##"d"#e"##', "'\"'", "'f", "b'\\''", '"g\\""', "i"]


def test_a_dump_without_spans_has_the_same_statements_and_closures(tmp_path):
    code = "pub fn nest<T: Clone>(it: T) -> impl Fn() -> T { let n = const { (|| 1) as fn() -> u8 }; n();"
    code += ' let _ = ";\\n"; move || (|| it.clone())() }'
    (tmp_path / "lib.rs").write_text(code)

    def read(folder, *flags):
        command = ["rustc", "lib.rs", "--edition=2021", "--crate-type=lib", "--emit=metadata", *DUMP_FLAGS, *flags]
        env = {**os.environ, "RUSTC_BOOTSTRAP": "1"}
        subprocess.run([*command, f"-Zdump-mir-dir={folder}"], cwd=tmp_path, env=env, check=True)
        for path in sorted((tmp_path / folder).glob(f"*{mir.SUFFIX}")):
            body = mir.parse_body(mir.with_empty_spans(mir.slim(path.read_text())))
            assert not body.unparsed
            lines = [line for block in body.blocks.values() for line in block.lines]
            yield body.locals, body.reachable(), [(line.statement, split_name(line.closure)[1]) for line in lines]

    flags = mir.flags_without_spans(tokenize(code))
    assert flags
    assert list(read("bare", *flags)) == list(read("whole"))
    assert not mir.flags_without_spans(tokenize("fn later() { async {}; }"))
