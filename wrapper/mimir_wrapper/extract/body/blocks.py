"""The payloads, fingerprints and exact hash of a function's blocks."""

from functools import lru_cache
from typing import NamedTuple

import xxhash

from mimir_wrapper.compiler import statements as mir
from mimir_wrapper.compiler.mir import Body, Line
from mimir_wrapper.compiler.statements import Operand, Place, Statement
from mimir_wrapper.extract.body.constants import Constants
from mimir_wrapper.extract.resolve.mir_types import CONSTRUCTOR, Printed, describe_path
from mimir_wrapper.extract.resolve.pretty import Speller
from mimir_wrapper.extract.source_map.spans import Placer
from mimir_wrapper.facts import moniker, payload
from mimir_wrapper.facts.decls import Function
from mimir_wrapper.facts.payload import CALLEE, RECORD, UNIT, BlockEntry
from mimir_wrapper.facts.types import Ty

MAX_STATEMENTS = 128  # written for one block; its fingerprint covers them all
_LOCAL = "\x01"
_hash = lru_cache(maxsize=1 << 15)(payload.fnv64)


class Rendered(NamedTuple):
    template: str  # with `{}` for each local
    text: str
    locals: tuple[int, ...]
    flows: tuple[str, ...]
    constants: str


class Renderer:
    """Statements in the notation of payloads, for the bodies that share a `Printed`."""

    def __init__(self, printed: Printed, speller: Speller) -> None:
        self.printed, self.speller = printed, speller
        self._rendered: dict[Statement, Rendered] = {}

    def __call__(self, statement: Statement) -> Rendered:
        known = self._rendered.get(statement)
        if known is None:
            known = self._rendered[statement] = self._render(statement)
        return known

    def type(self, printed: Ty) -> str:
        return self.speller(self.printed.type(printed))

    def _render(self, statement: Statement) -> Rendered:
        used: list[int] = []
        constants: list[str] = []
        kind, operands = statement.kind, statement.operands
        is_direct = kind in ("call", "tailcall") and operands[0].kind == mir.FUNCTION
        texts = [self._operand(operand, used, constants) for operand in operands]
        texts += [_place(statement.place, used)] if statement.place else []
        read = list(used)
        dest = _place(statement.dest, used) if statement.dest else ""
        if kind in ("call", "tailcall"):
            text = f"{kind} {CALLEE if is_direct else texts[0]}⟨{','.join(texts[1:])}⟩{'->' if dest else ''}{dest}"
        elif not dest:
            text = f"{kind} {','.join(texts)}".rstrip()
        else:
            used = used[len(read) :] + read
            text = f"{dest}={self._rvalue(statement, texts)}"
        template = text.replace("{", "{{").replace("}", "}}").replace(_LOCAL, "{}")
        flows = []
        if statement.dest and not any(elem.kind == mir.DEREF for elem in statement.dest.projection):
            flows = [f"{local}>{statement.dest.local}" for local in read]
        return Rendered(
            template, template.format(*[f"_{n}" for n in used]), tuple(used), tuple(flows), "\n".join(constants)
        )

    def _rvalue(self, statement: Statement, texts: list[str]) -> str:
        if statement.kind == "use":
            return texts[0]
        if statement.kind == "ref":
            return f"&{statement.name} {texts[0]}" if statement.name else f"&{texts[0]}"
        if statement.kind == "cast":
            return f"{texts[0]} as {statement.name}"
        name = statement.name or statement.kind
        if statement.kind == "struct":
            name = self._value(statement.term, self.printed.aggregates(statement.term))
        return f"{name}⟨{','.join(texts)}⟩"

    def _operand(self, operand: Operand, used: list[int], constants: list[str]) -> str:
        if operand.place is not None:
            return ("^" if operand.kind == mir.MOVE else "") + _place(operand.place, used)
        if operand.kind in (mir.LITERAL, mir.ALLOCATION):
            constants.append(operand.text if operand.kind == mir.LITERAL else "")
            return f"k:{self.type(operand.term)}"
        values = self.printed.values(operand.term)
        constants.append(self.speller(values[0]) if values and values[0].kind != CONSTRUCTOR else "")
        constant = self.printed.catalog.get(values[0].name, Function) if values else None
        if constant and constant.is_value:
            return f"k:{self.speller(constant.output)}"
        return "k:_" if operand.kind == mir.NAMED else f"k:fn {self._value(operand.term, values)}"

    def _value(self, path: Ty, meanings: list[Ty]) -> str:
        for value in meanings or self.printed.values(path):
            if value.kind != CONSTRUCTOR:
                return self.speller.path(value.name)
            return "::".join(filter(None, (self.speller.path(value.args[0].name), value.name)))
        return describe_path(path)


class Blocks:
    """Add a function's own body, and then those of its closures."""

    def __init__(self, render: Renderer) -> None:
        self.render = render
        self.entries: list[BlockEntry] = []
        self.payloads: list[str] = []
        self._exact = xxhash.xxh3_64()

    @property
    def exact(self) -> str:
        return self._exact.hexdigest()

    def add(self, body: Body, reachable: list[int], prefix: str, placer: Placer, callees: dict[int, str]) -> None:
        """`callees` holds the moniker that each block calls."""
        types = {local: self.render.type(printed) for local, printed in body.locals.items()}
        statics = {name: describe_path(path) for name, path in body.statics.items()}
        constants = Constants(placer)
        exact = [types.get(local, "_") for local in range(body.arguments + 1)]
        for number in sorted(reachable):
            block = body.blocks[number]
            lines = [line for line in block.lines if line.statement.kind != "mention" and not line.statement.is_fake]
            rendered = [self.render(line.statement) for line in lines]
            ranks = {
                local: f"${rank}" for rank, local in enumerate(dict.fromkeys(n for r in rendered for n in r.locals))
            }
            canon = "".join([f"{r.template.format(*[ranks[n] for n in r.locals])}\n" for r in rendered])
            fingerprint = _hash(canon + "".join([f"{types.get(local, '_')};" for local in ranks]))
            callee = moniker.stable(callees[number]) if number in callees else "?"
            if number in callees:
                fingerprint = _hash(fingerprint + callee)
            texts = [f"{r.text}{_position(placer, line)}" for r, line in zip(rendered, lines, strict=True)]
            fields = (
                fingerprint,
                texts.pop().replace(CALLEE, callee),
                UNIT.join(texts[:MAX_STATEMENTS]),
                UNIT.join([f"{local}:{types.get(local, '_')}" for local in sorted(ranks)]),
                ",".join(dict.fromkeys(flow for r in rendered for flow in r.flows)),
            )
            self.payloads.append(RECORD.join(fields))
            successors = tuple(dict.fromkeys(f"{prefix}{after}" for _, after in block.successors))
            self.entries.append(BlockEntry(f"{prefix}{number}", fingerprint, lines[-1].statement.kind, successors))
            named = [statics.get(op.text) for line in lines for op in line.statement.operands] if statics else ""
            pairs = zip(rendered, lines, strict=True)
            code = UNIT.join([r.text + (r.constants and constants.placeless(line, r.constants)) for r, line in pairs])
            exact.append(f"{code}{callee}{fields[3]}{block.successors}{named}")
        self._exact.update(constants.completed(RECORD.join(exact)).encode())


def _place(place: Place, used: list[int]) -> str:
    used.append(place.local)
    text = _LOCAL
    for elem in place.projection:
        if elem.kind == mir.INDEX and elem.name.startswith("_"):
            used.append(int(elem.name[1:]))
            text += f"[{_LOCAL}]"
        elif elem.kind in (mir.INDEX, mir.SUBSLICE):
            text += f"[{elem.name.partition(' of ')[0].replace(' ', '').replace(':', '..')}]"
        else:
            text += {mir.DEREF: "*", mir.FIELD: f".{elem.name}", mir.VARIANT: f"~{elem.name}"}.get(elem.kind, "")
    return text


def _position(placer: Placer, line: Line) -> str:
    span = line.span
    if span is None:
        return ""
    if placer.tokens(span):
        return f"@{span.line - placer.span_origin}:{span.column + 1}"
    where = placer.where(line, span)
    return "" if where.file else f"@{where.line}:{where.column + 1}m"
