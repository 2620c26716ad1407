"""The payloads, fingerprints and exact hash of a function's blocks."""

from collections import defaultdict
from functools import lru_cache
from itertools import count
from operator import add

import msgspec
import xxhash

from mimir_wrapper.compiler import statements as mir
from mimir_wrapper.compiler.mir import Body, Line, Span
from mimir_wrapper.compiler.statements import Operand, Place, Statement
from mimir_wrapper.extract.body.payloads.constants import Constants, may_be_place
from mimir_wrapper.extract.resolve.mir_types import CONSTRUCTOR, Printed, describe_path
from mimir_wrapper.extract.resolve.pretty import Speller
from mimir_wrapper.extract.source_map.spans import Placer
from mimir_wrapper.facts import moniker, payload
from mimir_wrapper.facts.decls import Function
from mimir_wrapper.facts.payload import CALLEE, RECORD, UNIT, BlockEntry
from mimir_wrapper.facts.types import Ty

_LOCAL = "\x01"


class _Rendered(msgspec.Struct, gc=False):
    template: str  # with `%s` for each local, and a line end
    text: str
    locals: list[int]
    flows: list[str]
    constants: str


class _Shape(msgspec.Struct, gc=False):
    """All of a block's payload that its statements alone decide."""

    kept: list[int]  # the places of those that do something
    texts: list[str]
    constants: list[str]
    code: str | None  # what the exact hash takes, unless that depends on where the block stands
    ranked: str  # with each local numbered by its first use
    locals: list[int]  # in that order
    flows: str


class Renderer:
    """Statements in the notation of payloads, for the bodies that share a `Printed`."""

    def __init__(self, printed: Printed, speller: Speller) -> None:
        self.printed, self.speller = printed, speller
        self._shapes: dict[tuple[Statement, ...], _Shape] = {}
        self._rendered: dict[Statement, _Rendered] = {}
        self._constants: dict[Operand, tuple[str, str]] = {}
        self._types: dict[Ty, str] = {}

    def shape(self, statements: tuple[Statement, ...]) -> _Shape:
        return self._shapes.get(statements) or self._shapes.setdefault(statements, self._shape(statements))

    def _shape(self, statements: tuple[Statement, ...]) -> _Shape:
        kept, texts, constants, code, template, known = [], [], [], [], "", self._rendered
        used: list[int] = []
        flows: list[str] = []
        for index, statement in enumerate(statements):
            if statement.kind != "mention" and not statement.is_fake:  # these only inform the borrow checker
                rendered = known.get(statement) or known.setdefault(statement, self._render(statement))
                kept.append(index)
                texts.append(rendered.text)
                constants.append(rendered.constants)
                code.append(rendered.text + rendered.constants)
                template += rendered.template
                used += rendered.locals
                flows += rendered.flows
        ranks = dict(zip(dict.fromkeys(used), map("${}".format, count()), strict=False))
        ranked = template % tuple(map(ranks.__getitem__, used))
        placeless = None if may_be_place("".join(constants)) else UNIT.join(code)
        return _Shape(kept, texts, constants, placeless, ranked, list(ranks), ",".join(dict.fromkeys(flows)))

    def type(self, printed: Ty) -> str:
        return self._types.get(printed) or self._types.setdefault(printed, self.speller(self.printed.type(printed)))

    def _render(self, statement: Statement) -> _Rendered:
        used: list[int] = []
        kind, operands, constants, texts = statement.kind, statement.operands, [], []
        for operand in operands:
            if operand.place is None:
                known = self._constants.get(operand) or self._constants.setdefault(operand, self._constant(operand))
                texts.append(known[0])
                constants.append(known[1])
            else:
                texts.append(("^" if operand.kind == mir.MOVE else "") + _place(operand.place, used))
        if statement.place:
            texts.append(_place(statement.place, used))
        flows, written = [], list[int]()
        dest = _place(statement.dest, written) if statement.dest else ""
        if dest and "*" not in dest:
            flows = [f"{local}>{written[0]}" for local in used]
        if kind in ("call", "tailcall"):
            callee = CALLEE if operands[0].kind == mir.FUNCTION else texts[0]
            text, used = f"{kind} {callee}⟨{','.join(texts[1:])}⟩{'->' if dest else ''}{dest}", used + written
        elif dest:
            text, used = f"{dest}={self._rvalue(statement, texts)}", written + used
        else:
            text = f"{kind} {','.join(texts)}".rstrip()
        template = text.replace("%", "%%").replace(_LOCAL, "%s")
        text = template % tuple(map("_{}".format, used))
        return _Rendered(f"{template}\n", text, used, flows, "\n".join(constants))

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

    def _constant(self, operand: Operand) -> tuple[str, str]:
        """Its text in a payload, and its value."""
        if operand.kind in (mir.LITERAL, mir.ALLOCATION):
            return f"k:{self.type(operand.term)}", operand.text if operand.kind == mir.LITERAL else ""
        values = self.printed.values(operand.term)
        value = self.speller(values[0]) if values and values[0].kind != CONSTRUCTOR else ""
        constant = self.printed.catalog.get(values[0].name, Function) if values else None
        if constant and constant.is_value:
            return f"k:{self.speller(constant.output)}", value
        return "k:_" if operand.kind == mir.NAMED else f"k:fn {self._value(operand.term, values)}", value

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
        types = defaultdict(lambda: "_", {local: self.render.type(printed) for local, printed in body.locals.items()})
        statics = {name: describe_path(path) for name, path in body.statics.items()}
        constants, positions = Constants(placer), _Positions(placer)
        exact = [types[local] for local in range(body.arguments + 1)]
        for number in sorted(reachable):
            block = body.blocks[number]
            shape = self.render.shape(tuple([line.statement for line in block.lines]))
            lines = block.lines if len(shape.kept) == len(block.lines) else [block.lines[at] for at in shape.kept]
            target = callees.get(number)
            callee = "?" if target is None else moniker.stable(target)
            fingerprint = _fingerprint(shape.ranked, target and callee, *map(types.__getitem__, shape.locals))
            locals_ = UNIT.join([f"{local}:{types[local]}" for local in sorted(shape.locals)])
            texts = list(map(add, shape.texts, positions.of(lines)))
            terminator, statements = texts.pop().replace(CALLEE, callee), UNIT.join(texts[: payload.MAX_STATEMENTS])
            self.payloads.append(RECORD.join((fingerprint, terminator, statements, locals_, shape.flows)))
            after, labelled = _successors(prefix, block.successors)
            self.entries.append(BlockEntry(f"{prefix}{number}", fingerprint, lines[-1].statement.kind, after))
            named = [statics.get(op.text) for line in lines for op in line.statement.operands] if statics else ""
            code = shape.code or UNIT.join(map(add, shape.texts, map(constants.placeless, lines, shape.constants)))
            exact.append(f"{code}{callee}{locals_}{labelled}{named}")
        self._exact.update(constants.completed(RECORD.join(exact)).encode())


@lru_cache(maxsize=1 << 15)
def _fingerprint(ranked: str, callee: str | None, *types: str) -> str:
    own = payload.fnv64(ranked + "".join([f"{each};" for each in types]))
    return payload.fnv64(own + callee) if callee else own


@lru_cache(maxsize=1 << 13)
def _successors(prefix: str, successors: tuple[tuple[str, int], ...]) -> tuple[tuple[str, ...], str]:
    return tuple({f"{prefix}{after}": None for _, after in successors}), str(successors)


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


class _Positions:
    """Where each statement of one body stands, as its payload says it."""

    def __init__(self, placer: Placer) -> None:
        self._placer = placer
        self._own: dict[Span | None, str] = {None: ""}

    def of(self, lines: list[Line]) -> list[str]:
        known = self._own
        return [known[line.span] if line.span in known else self._find(line) for line in lines]

    def _find(self, line: Line) -> str:
        span, placer = line.span, self._placer
        if span and placer.holds(span):
            return self._own.setdefault(span, f"@{span.line - placer.span_origin}:{span.column + 1}")
        where = placer.where(line, span)
        return "" if where.file else f"@{where.line}:{where.column + 1}m"
