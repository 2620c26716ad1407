"""For each parser: how an input is made, and what must hold of the result. A check raises if it does not."""

import re
from collections.abc import Callable
from contextlib import suppress
from random import Random
from typing import NamedTuple

from bench.fuzz.mutations import mutated
from bench.fuzz.seeds import Seeds
from mimir_wrapper.compiler import mir, skeleton
from mimir_wrapper.compiler.cfg_macros import wrappers_in
from mimir_wrapper.compiler.source import SourceFile
from mimir_wrapper.compiler.statements import FUNCTION
from mimir_wrapper.compiler.tokens import Unparsable
from mimir_wrapper.compiler.type_syntax import parse_path, parse_type
from mimir_wrapper.extract.cfg.outline import Outline
from mimir_wrapper.extract.collect.declarations import Declarations
from mimir_wrapper.extract.collect.describe import describe
from mimir_wrapper.extract.resolve.names import Names
from mimir_wrapper.extract.resolve.pretty import brief
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts.decls import Crate
from mimir_wrapper.traits.catalog import LANG_CRATES, LANG_PREFIXES, Catalog, lang_prefix, lang_table

_STATEMENT = re.compile(r" {8}[^ /].*; +// scope \d+ at ")
_PLAIN_CALLEE = re.compile(r"(?m)^( {8}_\d+ = )[\w:]+(?=\(.*\) -> \[return)")
_MIR_WORDS = ("copy", "drop", "assert", "discriminant", "Len", "SizeOf", "Add", "no_retag", "deref_copy", "goto", "_1")
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n"})
_EXCERPT = 3000  # characters of a source file or an expansion


class Case(NamedTuple):
    text: str
    check: Callable[[], None]


def damaged_body(seeds: Seeds, chance: Random) -> Case:
    """Nothing raises."""
    text = mutated(chance.choice(seeds.bodies), chance)

    def check() -> None:
        slim = mir.slim(text)
        body = mir.parse_body(slim)
        _require(set(body.reachable()) <= set(body.blocks), "a block that is not there is reached")
        mir.without_position(slim, "lib.rs", 0, 100)
        _ = body.failed, body.nests_too_deep(), list(mir.spans_in(slim)), mir.closures_in(slim)
        _ = list(mir.split_emitted(text)), mir.name_of_content("a-b", text)

    return Case(text, check)


def damaged_statement(seeds: Seeds, chance: Random) -> Case:
    """No call is lost without a count, and none appears whose callee is not written there."""
    whole = chance.choice(seeds.bodies)
    lines = whole.split("\n")
    at = chance.choice([at for at, line in enumerate(lines) if _STATEMENT.match(line)])
    code, _, comment = lines[at].rpartition(";")
    lines[at] = line = f"{' ' * 8}{' '.join(mutated(code.strip(), chance).split())};{comment}"

    def check() -> None:
        before, after = _parsed(whole), _parsed("\n".join(lines))
        old, new = _callees(before), _callees(after)
        changed = [block for block in old.keys() | new.keys() if old.get(block) != new.get(block)]
        _require(len(changed) <= 1, "the callees of other lines changed")
        for block in changed:
            if block in new:
                _require(all(name.strip("{}") in line.replace(" ", "") for name in new[block]), "a wrong callee")
            else:
                is_call = re.match(r" *_\d+ = [\w:]+\(.*\) -> \[return", line) and "move" not in line.partition("(")[0]
                _require(bool(after.unparsed) or not is_call, "a call is lost and not counted")

    return Case(line, check)


def disguised_body(seeds: Seeds, chance: Random) -> Case:
    """Callees that are named like words of MIR, and a string that holds MIR, change nothing else."""
    whole, word = chance.choice(seeds.bodies), chance.choice(_MIR_WORDS)
    quoted = mutated(chance.choice(seeds.bodies), chance).translate(_ESCAPES)
    literal = f'        _0 = const "{quoted}"; // scope 0 at lib.rs:1:1: 1:2\n'
    text = _PLAIN_CALLEE.sub(rf"\1{word}", whole).replace("    bb0: {\n", f"    bb0: {{\n{literal}")

    def check() -> None:
        body, renamed = _parsed(text), _callees(_parsed(_PLAIN_CALLEE.sub(r"\1plain", whole)))
        _require(not body.unparsed, "a line is not parsed")
        wanted = {block: (word,) if names == ("plain",) else names for block, names in renamed.items()}
        _require(_callees(body) == wanted, "a wrong callee")

    return Case(text, check)


def damaged_type(seeds: Seeds, chance: Random) -> Case:
    """It is parsed or refused."""
    text = mutated(chance.choice(seeds.types), chance)

    def check() -> None:
        for parse in (parse_type, parse_path):
            with suppress(Unparsable):
                brief(parse(text))

    return Case(text, check)


def damaged_source(seeds: Seeds, chance: Random) -> Case:
    """Its items lie in it."""
    text = mutated(_excerpt(chance.choice(seeds.sources), chance), chance)

    def check() -> None:
        file = SourceFile("lib.rs", text)
        _ = skeleton.of_file(file), Outline(file, wrappers_in([file]), whole=True)
        for item in file.walk():
            skeleton.of_holder(file, item)
            is_inside = file.range(item.start, item.end)[:2] <= file.range(item.name_at, item.name_at)[:2]
            _require(is_inside, "an item's name lies before it")

    return Case(text, check)


def damaged_expansion(seeds: Seeds, chance: Random) -> Case:
    """Its items are declared or counted, each under a moniker of its own."""
    text = mutated(_excerpt(chance.choice(seeds.expansions), chance), chance)

    def check() -> None:
        prefix = moniker.root("fuzz", "0.1.0", "lib", "fuzz")
        externs = {name: lang_prefix(name) for name in LANG_CRATES}
        declared = Declarations(text, Crate(name="fuzz", prefix=prefix, edition=2021, local=True, externs=externs))
        catalog = Catalog([prefix], lambda key: [lang_table(LANG_PREFIXES[key]) if key != prefix else declared])
        declared.names = Names(catalog, lambda _: [])
        declared.finish()
        monikers = [definition.moniker for definition in describe(declared, has_main=False)]
        _require(len(monikers) == len(set(monikers)), "two items have one moniker")

    return Case(text, check)


TARGETS = {
    target.__name__: target
    for target in (damaged_body, damaged_statement, disguised_body, damaged_type, damaged_source, damaged_expansion)
}


def _parsed(text: str) -> mir.Body:
    return mir.parse_body(mir.slim(text))


def _callees(body: mir.Body) -> dict[int, tuple[str, ...]]:
    """The names in each block's direct callee."""
    ends = {number: block.lines[-1].statement for number, block in body.blocks.items()}
    return {
        number: tuple(segment.name for segment in end.operands[0].term.args)
        for number, end in ends.items()
        if end.kind == "call" and end.operands[0].kind == FUNCTION
    }


def _excerpt(text: str, chance: Random) -> str:
    start = text.rfind("\n", 0, chance.randint(0, len(text))) + 1
    return text[start : start + _EXCERPT]


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise AssertionError(otherwise)
