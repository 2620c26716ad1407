"""What a payload does not say: the meaning of a switch's branches, the variable of a call, and some constants.

MIR switches on raw bits: `switchInt(move _5) -> [255: bb2, otherwise: bb1]`. The operand's type says that they mean
`-1`, or the statement before it, `_5 = discriminant(_1)`, that they mean `Less`.
"""

from collections.abc import Iterator, Sequence

from mimir_wrapper.compiler import statements as mir
from mimir_wrapper.compiler.mir import Block, Line
from mimir_wrapper.compiler.statements import Operand
from mimir_wrapper.extract.body.closures import Closures
from mimir_wrapper.extract.body.recorder import Recorder
from mimir_wrapper.extract.collect.body_owners import split_name
from mimir_wrapper.facts import payload
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Adt

OTHERWISE = "otherwise"
_MOST_NAMED = 3  # of the variants that `otherwise` leaves


def record_block_labels(out: Recorder, reachable: Sequence[int], prefix: str, closures: Closures) -> None:
    body = out.types.body
    for number in reachable:
        block = body.blocks[number]
        last = block.lines[-1].statement
        if last.kind == "switch":
            labels = _labels(out, block, last.operands[0])
            branches = [(labels[value], f"{prefix}{after}") for value, after in block.successors]
            out.facts.branches[f"{prefix}{number}"] = payload.encode_branches(branches)
        elif last.kind == "call" and last.dest and not last.dest.projection and last.dest.local in body.names:
            out.facts.variables[f"{prefix}{number}"] = body.names[last.dest.local]
        if _has_constants(block) and (constants := list(_constants(out, block, closures))):
            out.facts.constants[f"{prefix}{number}"] = payload.encode_branches(constants)


def _has_constants(block: Block) -> bool:
    for line in block.lines:
        for operand in line.statement.operands:
            if operand.text in ("true", "false"):
                return True
        if line.closure:
            return True
    return False


def _constants(out: Recorder, block: Block, closures: Closures) -> Iterator[tuple[str, str]]:
    """`2.0` is the first operand of the third line in the payload, and `2` the closure that this line makes."""
    number = 0
    for line in block.lines:
        if line.statement.kind == "mention" or line.statement.is_fake:
            continue
        if line.closure:
            yield str(number), closures.moniker(split_name(line.closure)[1]).removeprefix(closures.moniker(""))
        for place, operand in enumerate(line.statement.operands):
            if operand.kind == mir.LITERAL and operand.text in ("true", "false") and not _is_cfg(out, line):
                yield f"{number}.{place}", operand.text
        number += 1


def _is_cfg(out: Recorder, line: Line) -> bool:
    """`cfg!(..)` has another value in another build."""
    own = out.placer.tokens(line.span)
    return own is not None and "cfg" in out.placer.file.words[own[0] : own[1] + 1]


def _labels(out: Recorder, block: Block, operand: Operand) -> dict[str, str]:
    """By the value as MIR prints it."""
    tested = out.types.operand(operand)
    primitive = tested.name if tested.kind == t.PRIM else ""
    numbers = {value: _signed(int(value), primitive) for value, _ in block.successors if value.isdecimal()}
    enum = _inspected_enum(out, block, operand)
    names = {0: "false", 1: "true"} if primitive == "bool" else _variants(enum) if enum else {}
    labels = {
        value: names.get(number) or (_char(number) if primitive == "char" else str(number))
        for value, number in numbers.items()
    }
    all_known = names.keys() >= set(numbers.values()) and (enum is None or len(names) == len(enum.variants))
    left = [name for number, name in names.items() if number not in numbers.values()] if all_known else []
    return {value: value for value, _ in block.successors} | labels | _otherwise(left)


def _otherwise(left: list[str]) -> dict[str, str]:
    return {OTHERWISE: " | ".join(left)} if 0 < len(left) <= _MOST_NAMED else {}


def _inspected_enum(out: Recorder, block: Block, operand: Operand) -> Adt | None:
    for line in reversed(block.lines):
        statement = line.statement
        if statement.name == "discriminant" and statement.place and statement.dest == operand.place:
            inspected = out.types.place(statement.place)
            if inspected.kind == t.ADT:
                out.keys.add(inspected.name)
                return out.catalog.get(inspected.name, Adt)
    return None


def _variants(enum: Adt) -> dict[int, str]:
    """By discriminant. A variant's is unknown if it, or the last explicit one before it, is not a literal."""
    if enum.numbered and not enum.discriminants:
        return {}
    names, value = {}, None if enum.variants and enum.variants[0].name in enum.discriminants else -1
    for variant in enum.variants:
        value = enum.discriminants.get(variant.name, None if value is None else value + 1)
        if value is not None:
            names[value] = variant.name
    return names


def _signed(bits: int, primitive: str) -> int:
    if not primitive.startswith("i"):
        return bits
    width = 64 if primitive == "isize" else int(primitive[1:])
    return bits - (1 << width) if bits >> (width - 1) else bits


def _char(code: int) -> str:
    character = chr(code)
    text = {"\n": r"\n", "\r": r"\r", "\t": r"\t", "\\": r"\\", "'": r"\'"}.get(character)
    return f"'{text or (character if character.isprintable() else f'{chr(92)}u{{{code:x}}}')}'"
