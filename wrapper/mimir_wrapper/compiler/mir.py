"""The files of `-Zdump-mir=built`: their names, and their bodies as locals and blocks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from mimir_wrapper.compiler.statements import MARKERS, Statement, parse_statement
from mimir_wrapper.compiler.tokens import plain, tokenize
from mimir_wrapper.compiler.type_syntax import TOO_DEEP, Cursor, Unparsable, parse_path, parse_type
from mimir_wrapper.facts.types import ANY_TY, Ty

SUFFIX = ".built.after.mir"
MAX_BODY_BYTES = 256 << 20  # a body of 12,000 blocks prints about 10 MB
NEWEST_KNOWN = (1, 97)

# Each starts with a literal, which `re` finds much faster than the start of a line.
_NOISE = re.compile(rf"\n(?: {{8}}(?:{MARKERS})\b|\|| ++(?:// (?!\+ span|\+ def_id)|scope \d|\}}(?=\n))|//|(?=\n)).*")
_CLEANUP = re.compile(r"\n    bb\d+ \(cleanup\): \{(?:\n     .*)*")
_IMPL_SPAN = re.compile(r"<impl at .{1,4096}?:\d+:\d+: \d+:\d+>")
_EMITTED_START = re.compile(r"\n(?=(?:fn|const|static) |[^\s/][^\n]*\{constant#\d+\}: )")
_TITLE = re.compile(r"// MIR for `(.*)` ")
_PADDING = re.compile(r"  (?:(?<=\n  ) *+| *+(?=// [\w ]*scope \d))")  # spaces inside a constant are part of it
_DEF_ID = re.compile(r"DefId\(\d+:\d+ ~ \w+\[\w+\]")
_SPAN = re.compile(r"(.*):(\d{1,9}):(\d{1,9}): (\d{1,9}):(\d{1,9})")
_LOCAL = re.compile(r" let (?:mut )?_(\d{1,9}): (.*?)(?: as UserTypeProjection \{.*)?; // [\w ]*?scope \d+ at (.*)")
_PLAIN_LOCAL = re.compile(r" let (?:mut )?_(\d{1,9}): ([^;{]*+); // in scope \d+ at (.*)")  # most, and far faster
_STATIC = re.compile(r"(alloc\d+) \((?:extern )?static: (.*?)(?:, size: \d+, align: \d+|, [a-z ]+)?\)(?: \{\}?)?")
_SPAN_COMMENT = re.compile(r" // (?:(?<=; // )[\w ]*?scope \d+ at|(?<=\n // )\+ span:) (.*)")
_CLOSURE_COMMENT = re.compile(r"\n // \+ def_id: .*::(\{closure#\d+\})\)(?=\n)")
_NAMES_SOMETHING = re.compile(r"^ // \+ |const (?!true\b|false\b)[^-\d'(]", re.MULTILINE)
_ALLOCATION = re.compile(r"alloc(?<=\{alloc)\d+")
_VARIABLE = re.compile(r" debug (\S+) => _(\d{1,9});")
_TARGET = re.compile(r"(?:([-\w]+): )?bb(\d{1,9})")
_BLOCK = re.compile(r" bb(\d{1,9}): \{")
_NOT_TAKEN = ("unwind", "imaginary", "drop")


class Span(NamedTuple):
    file: str
    line: int  # from 0, like the columns
    column: int
    end_line: int
    end_column: int


@dataclass(slots=True)
class Line:
    statement: Statement
    span: Span | None
    named: tuple[Span, ...] = ()  # of its functions and larger constants; for a call, the callee's first
    closure: str = ""  # the dump name of the closure that it makes


@dataclass(slots=True)
class Block:
    lines: list[Line] = field(default_factory=list)  # the terminator last
    successors: tuple[tuple[str, int], ...] = ()  # with their labels; not those of unwinding or cancellation


@dataclass(slots=True)
class Body:
    arguments: int = 0
    locals: dict[int, Ty] = field(default_factory=dict)
    local_spans: dict[int, Span | None] = field(default_factory=dict)
    names: dict[int, str] = field(default_factory=dict)  # of the locals that are variables
    blocks: dict[int, Block] = field(default_factory=dict)
    statics: dict[str, Ty] = field(default_factory=dict)  # an allocation's name, or a static's -> the static's path
    unparsed: list[str] = field(default_factory=list)

    @property
    def failed(self) -> bool:
        """rustc replaces a body that has type errors by one `unreachable`."""
        return [line.statement.kind for block in self.blocks.values() for line in block.lines] == ["unreachable"]

    def nests_too_deep(self) -> bool:
        statements = [line.statement for block in self.blocks.values() for line in block.lines]
        terms = [*self.locals.values(), *(statement.term for statement in statements)]
        terms += [operand.term for statement in statements for operand in statement.operands]
        return any(TOO_DEEP in term.kinds for term in terms)

    def reachable(self) -> list[int]:
        """In reverse postorder, so that a value is made before it is used."""
        order, seen = [], {0}
        stack = [(0, iter(self.blocks[0].successors[::-1]))] if 0 in self.blocks else []
        while stack:
            for _, after in stack[-1][1]:
                if after not in seen and after in self.blocks:
                    seen.add(after)
                    stack.append((after, iter(self.blocks[after].successors[::-1])))
                    break
            else:
                order.append(stack.pop()[0])
        return order[::-1]


def dump_name(file_name: str) -> str | None:
    """`store-{impl#0}-put` for a file that holds a body as built."""
    if not file_name.endswith(SUFFIX) or "{constructor#" in file_name or "{synthetic#" in file_name:
        return None
    return "-".join(map(plain, file_name.removesuffix(SUFFIX).partition(".")[2].split("-")))


def name_of_content(name: str, text: str) -> str:
    """The dump name of the body that a file holds. If the disk ignores case, a later body can have overwritten it."""
    title = _TITLE.match(text)
    segments, printed = name.split("-"), _IMPL_SPAN.sub("", title[1]).split("::") if title else []
    for index, held in enumerate(map(plain, printed) if len(printed) == len(segments) else ()):
        word, mark, number = segments[index].partition("#")
        if word.casefold() == held.casefold():
            segments[index] = held + mark + number
    return "-".join(segments)


def slim(text: str) -> str:
    """Without what we never read, which is most of it. The result is the same in a library and in its harness."""
    text = _NOISE.sub("", _CLEANUP.sub("", f"\n{text}"))[1:]
    return _IMPL_SPAN.sub("{impl}", _DEF_ID.sub("", _PADDING.sub(" ", text))) + "\n"


def spans_in(text: str) -> Iterator[Span]:
    """Each distinct span of a slimmed body. That of its return type comes first."""
    seen = set()
    for found in _SPAN_COMMENT.finditer(text, max(0, text.find("\n let mut _0"))):
        if found[1] not in seen and (span := parse_span(found[1])):
            seen.add(found[1])
            yield span


def without_position(text: str, file: str, first: int, last: int) -> list[str | int]:
    """A slimmed body as pieces that stay the same when lines `first` to `last` of a file move as a whole."""
    code, _, allocations = text.partition("\n}\n")
    numbers: dict[str, str] = {}  # allocations are numbered across the crate
    code = _ALLOCATION.sub(lambda found: numbers.setdefault(found[0], f"alloc{len(numbers)}"), code)
    text = code + "".join(sorted(f"{numbers.get(found[1])}{found[2]}" for found in _STATIC.finditer(allocations)))
    pieces: list[str | int] = list(re.split(rf"{re.escape(file)}:(\d+)(:\d+: )(\d+)", text))
    lines: dict[str | int, int] = dict(zip(map(str, range(first + 1, last + 2)), count()))
    pieces[1::2] = map(lines.get, pieces[1::2], pieces[1::2])
    return pieces


def closures_in(text: str) -> list[str]:
    """The last segment of the dump name of each closure that a slimmed body makes."""
    return _CLOSURE_COMMENT.findall(text)


def names_nothing(text: str) -> bool:
    """Whether a slimmed body is made of literals alone, like most array lengths."""
    return not _NAMES_SOMETHING.search(text)


def split_emitted(text: str) -> Iterator[tuple[list[str], str]]:
    """The bodies that `-Zunpretty=mir` prints one after another, each with its path. An impl is `{impl}` there."""
    for body in _EMITTED_START.split(text.replace("// MIR FOR CTFE\n", "\n "))[1:]:
        header = _IMPL_SPAN.sub("{impl}", body.partition("\n")[0])
        header = re.sub(r"promoted\[(\d+)\]", r"{promoted#\1}", header)
        path = re.match(r"(?:fn |const |static (?:mut )?)?(.*?)(?:\(|: )", header)
        if path and "{synthetic#" not in path[1]:
            yield [plain(segment) for segment in path[1].split("::")], f"{body}\n"


def parse_body(text: str) -> Body:
    """From the text that `slim` gives. A line that cannot be parsed is kept in `unparsed`."""
    body = Body()
    lines = iter(text.split("\n"))
    _header(next(lines), body)
    block: list[tuple[str, list[str]]] = []
    blocks: dict[int, list[tuple[str, list[str]]]] = {}
    for line in lines:
        if line.startswith(" //"):
            if block:
                block[-1][1].append(line)
        elif line.startswith(" bb") and (start := _BLOCK.fullmatch(line)):
            block = blocks[int(start[1])] = []
        elif line.startswith(" let ") and not blocks:
            _local(line, body)
        elif line.startswith(" debug ") and not blocks:
            if variable := _VARIABLE.match(line):
                body.names[int(variable[2])] = variable[1]
        elif line == "}":
            break
        elif blocks:
            while line.startswith(" asm!(") and "; // scope " not in line and (more := next(lines, None)) is not None:
                line += more
            block.append((line, []))
    body.blocks = {number: _block(texts, body) for number, texts in blocks.items()}
    for line in lines:
        if static := _STATIC.fullmatch(line):
            try:
                path = body.statics[static[1]] = parse_path(static[2])
                body.statics[path.args[-1].name] = path
            except Unparsable:
                body.unparsed.append(line)
    return body


@lru_cache(maxsize=1 << 12)
def parse_span(text: str) -> Span | None:
    found = _SPAN.match(text)
    if not found:
        return None
    file, line, column, end_line, end_column = found.groups()
    return Span(file, int(line) - 1, int(column) - 1, int(end_line) - 1, int(end_column) - 1)


def _header(line: str, body: Body) -> None:
    _, opened, rest = line.partition("(_1: ")
    if not (line.startswith("fn ") and opened):
        return
    cursor = Cursor(tokenize(rest))
    try:
        while True:
            body.arguments += 1
            body.locals[body.arguments] = cursor.type()
            if not cursor.accept(","):
                break
            cursor.take()
            cursor.expect(":")
    except Unparsable:
        body.unparsed.append(line)


def _local(line: str, body: Body) -> None:
    found = _PLAIN_LOCAL.fullmatch(line) or _LOCAL.fullmatch(line)
    if not found:
        body.unparsed.append(line)
        return
    number = int(found[1])
    body.local_spans[number] = parse_span(found[3])
    try:
        body.locals[number] = parse_type(found[2])
    except Unparsable:
        body.locals[number] = ANY_TY
        body.unparsed.append(line)


def _block(texts: list[tuple[str, list[str]]], body: Body) -> Block:
    block = Block()
    for index, (line, comments) in enumerate(texts, 1):
        text, _, where = line[1:].rpartition("; // scope ")
        is_terminator = index == len(texts)
        whole = text
        if is_terminator:
            text, block.successors = _successors(text)
        try:
            statement = parse_statement(text, is_terminator)
            if statement.kind == "call" and text == whole:
                raise Unparsable("a call says where it goes on, so this block has lost its end")
        except Unparsable:
            body.unparsed.append(line)
            statement = Statement("unparsed")
        parsed = Line(statement, parse_span(where.partition(" at ")[2]))
        if statement.kind == "closure" and not statement.term.name.startswith("@"):  # an async closure has no def_id
            parsed.closure = statement.term.name.replace("::", "-")
        for comment in comments:
            if comment.startswith(" // + def_id: "):
                parsed.closure = "-".join(map(plain, comment[16:-1].split("::")))
            elif span := parse_span(comment[12:]):
                parsed.named += (span,)
        block.lines.append(parsed)
    if not block.lines:
        block.lines.append(Line(Statement("unparsed"), None))
    return block


def _successors(text: str) -> tuple[str, tuple[tuple[str, int], ...]]:
    head, arrow, tail = text.rpartition(" -> ")
    if not arrow or not tail.startswith(("[", "bb", "unwind")):
        return text, ()
    # A lone successor has no label. After a call that never returns, it is the cleanup block.
    if tail.startswith("bb") and head != "goto" and not head.startswith(("switchInt", "false", "drop(")):
        return head, ()
    return head, _targets(tail)


@lru_cache(maxsize=1 << 12)
def _targets(text: str) -> tuple[tuple[str, int], ...]:
    return tuple([(label, int(block)) for label, block in _TARGET.findall(text) if label not in _NOT_TAKEN])
