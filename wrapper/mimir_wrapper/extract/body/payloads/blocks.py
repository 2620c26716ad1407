"""The payloads, fingerprints and exact hash of a function's blocks."""

from collections import defaultdict
from functools import cache, lru_cache
from itertools import count
from typing import NamedTuple

import xxhash

from mimir_wrapper.compiler import statements as mir
from mimir_wrapper.compiler.mir import Body, Line, Span
from mimir_wrapper.compiler.statements import Operand, Place, Statement
from mimir_wrapper.extract.body.payloads.constants import Constants
from mimir_wrapper.extract.resolve.mir_types import CONSTRUCTOR, Printed, describe_path
from mimir_wrapper.extract.resolve.pretty import Speller
from mimir_wrapper.extract.source_map.spans import Placer
from mimir_wrapper.facts import moniker, payload
from mimir_wrapper.facts.decls import Function
from mimir_wrapper.facts.payload import CALLEE, RECORD, UNIT, BlockEntry
from mimir_wrapper.facts.types import Ty

_LOCAL = "\x01"


class Rendered(NamedTuple):
    template: str  # with `{}` for each local, and a line end
    text: str
    locals: tuple[int, ...]
    flows: tuple[str, ...]
    constants: str


class Renderer:
    """Statements in the notation of payloads, for the bodies that share a `Printed`."""

    def __init__(self, printed: Printed, speller: Speller) -> None:
        self.printed, self.speller = printed, speller
        # By identity, as the parser shares equal statements and hashing one is slow. An entry keeps its own alive.
        self._rendered: dict[int, tuple[Statement, Rendered | None]] = {}
        self.type = cache(self._type)

    def __call__(self, statement: Statement) -> Rendered | None:
        """None for one that only informs the borrow checker."""
        known = self._rendered.get(id(statement))
        if known is None:
            is_idle = statement.kind == "mention" or statement.is_fake
            known = self._rendered[id(statement)] = statement, None if is_idle else self._render(statement)
        return known[1]

    def _type(self, printed: Ty) -> str:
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
        text = template.format(*[f"_{n}" for n in used])
        return Rendered(f"{template}\n", text, tuple(used), tuple(flows), "\n".join(constants))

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
        types = defaultdict(lambda: "_", {local: self.render.type(printed) for local, printed in body.locals.items()})
        statics = {name: describe_path(path) for name, path in body.statics.items()}
        constants, position = Constants(placer), _Positions(placer)
        exact = [types[local] for local in range(body.arguments + 1)]
        for number in sorted(reachable):
            block = body.blocks[number]
            lines, template, texts, code = [], "", [], []
            used: list[int] = []
            flows: list[str] = []
            for line in block.lines:
                if rendered := self.render(line.statement):
                    lines.append(line)
                    template += rendered.template
                    used += rendered.locals
                    flows += rendered.flows
                    texts.append(rendered.text + position(line))
                    code.append(rendered.text + (rendered.constants and constants.placeless(line, rendered.constants)))
            distinct = dict(zip(dict.fromkeys(used), count()))
            target = callees.get(number)
            callee = "?" if target is None else moniker.stable(target)
            ranks, typed = tuple(map(distinct.__getitem__, used)), tuple(map(types.__getitem__, distinct))
            fingerprint = _fingerprint(template, ranks, typed, target and callee)
            locals_ = UNIT.join([f"{local}:{types[local]}" for local in sorted(distinct)])
            terminator, statements = texts.pop().replace(CALLEE, callee), UNIT.join(texts[: payload.MAX_STATEMENTS])
            self.payloads.append(
                RECORD.join((fingerprint, terminator, statements, locals_, ",".join(dict.fromkeys(flows))))
            )
            successors = tuple({f"{prefix}{after}": None for _, after in block.successors})
            self.entries.append(BlockEntry(f"{prefix}{number}", fingerprint, lines[-1].statement.kind, successors))
            named = [statics.get(op.text) for line in lines for op in line.statement.operands] if statics else ""
            exact.append(f"{UNIT.join(code)}{callee}{locals_}{block.successors}{named}")
        self._exact.update(constants.completed(RECORD.join(exact)).encode())


@lru_cache(maxsize=1 << 15)
def _fingerprint(template: str, ranks: tuple[int, ...], types: tuple[str, ...], callee: str | None) -> str:
    """`ranks` has the locals of the template, each numbered by its first use."""
    own = payload.fnv64(template.format(*[f"${rank}" for rank in ranks]) + "".join([f"{each};" for each in types]))
    return payload.fnv64(own + callee) if callee else own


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

    def __call__(self, line: Line) -> str:
        span, placer = line.span, self._placer
        if (known := self._own.get(span)) is not None:
            return known
        if span and placer.tokens(span):
            return self._own.setdefault(span, f"@{span.line - placer.span_origin}:{span.column + 1}")
        where = placer.where(line, span)
        return "" if where.file else f"@{where.line}:{where.column + 1}m"
