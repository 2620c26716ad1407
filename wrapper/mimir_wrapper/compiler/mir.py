"""The files of `-Zdump-mir=built`: their names, and their bodies as locals and blocks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count

import msgspec

from mimir_wrapper.compiler.statements import MARKERS, Statement, Value, parse_statement, parse_terminator
from mimir_wrapper.compiler.tokens import Unparsable, plain, tokenize
from mimir_wrapper.compiler.type_syntax import TOO_DEEP, Cursor, parse_path, parse_type
from mimir_wrapper.facts.types import ANY_TY, Ty

SUFFIX = ".built.after.mir"
MAX_BODY_BYTES = 256 << 20  # a body of 12,000 blocks prints about 10 MB
NEWEST_KNOWN = (1, 97)

# Each starts with a literal, which `re` finds much faster than the start of a line.
_KEPT_LINE = re.compile(
    r"\n(?:    bb\d+ \(cleanup\): \{(?:\n     .*)*+"
    rf"|(?! {{8}}(?:{MARKERS})\b|\||//)(?> *(?= ))?+(?! (?:// (?!\+ span|\+ def_id)|scope \d|\}}(?!.)))(.+))"
)
_STATIC_LINE = re.compile(r"\n(alloc\d+ \((?:extern )?static: .*)")
_IMPL_SPAN = re.compile(r"<impl at .{1,4096}?:\d+:\d+: \d+:\d+>")
_EMITTED_START = re.compile(r"\n(?=(?:fn|const|static) |[^\s/][^\n]*\{constant#\d+\}: )")
_TITLE = re.compile(r"// MIR for `(.*)` ")
_PADDING = re.compile(r";  ++(?=// [\w ]*scope \d)")  # spaces inside a constant are part of it
_DEF_ID = re.compile(r"DefId\(\d+:\d+ ~ \w+\[\w+\]")
_SPAN = re.compile(r"(.*):(\d{1,9}):(\d{1,9}): (\d{1,9}):(\d{1,9})")
_LOCAL = re.compile(  # the first form of the type is that of most, and far faster to match
    r"\n( let (?:(?:mut )?_(\d{1,9}): ([^;{\n]*+(?=; // in scope \d)|.*?)(?: as UserTypeProjection \{.*)?"
    r"; // [\w ]*?scope \d+ at (.*)|.*))"
)
_STATIC = re.compile(r"(alloc\d+) \((?:extern )?static: (.*?)(?:, size: \d+, align: \d+|, [a-z ]+)?\)(?: \{\}?)?")
_SPAN_COMMENT = re.compile(r" // (?:(?<=; // )[\w ]*?scope \d+ at|(?<=\n // )\+ span:) (.*)")
_CLOSURE_COMMENT = re.compile(r"\n // \+ def_id: .*::(\{closure#\d+\})\)(?=\n)")
_NAMES_SOMETHING = re.compile(r"^ // \+ |const (?!true\b|false\b)[^-\d'(]", re.MULTILINE)
_ALLOCATION = re.compile(r"alloc(?<=\{alloc)\d+")
_VARIABLE = re.compile(r"\n debug (\S+) => _(\d{1,9});")
_TARGET = re.compile(r"(?:([-\w]+): )?bb(\d{1,9})")
_BLOCK = re.compile(r"\n bb(\d{1,9}): \{(?![^\n])")
_ASSEMBLY = re.compile(r"\n asm!\((?:(?!; // scope ).)*", re.DOTALL)  # its template can have several lines
_COMMENT = "\0"  # in place of the line end before a statement's comment
_COROUTINES = frozenset({"async", "gen", "yield", "coroutine"})
_NOT_TAKEN = ("unwind", "imaginary", "drop")
_UNPARSED = Statement("unparsed")


class Span(Value, frozen=True):
    file: str
    line: int  # from 0, like the columns
    column: int
    end_line: int
    end_column: int


class Line(msgspec.Struct, gc=False):
    statement: Statement
    span: Span | None
    named: tuple[Span, ...] = ()  # of its functions and larger constants; for a call, the callee's first
    closure: str = ""  # the dump name of the closure that it makes


class Block(msgspec.Struct, gc=False):
    lines: list[Line]  # the terminator last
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
    _reachable: list[int] | None = None

    @property
    def failed(self) -> bool:
        """rustc replaces a body that has type errors by one `unreachable`."""
        return [line.statement.kind for block in self.blocks.values() for line in block.lines] == ["unreachable"]

    def nests_too_deep(self) -> bool:
        statements = [line.statement for block in self.blocks.values() for line in block.lines]
        terms = {*self.locals.values(), *[statement.term for statement in statements]}
        terms.update([operand.term for statement in statements for operand in statement.operands])
        return any(TOO_DEEP in term.kinds for term in terms)

    def reachable(self) -> list[int]:
        """In reverse postorder, so that a value is made before it is used."""
        if self._reachable is None:
            self._reachable = self._postorder()[::-1]
        return self._reachable

    def _postorder(self) -> list[int]:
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
        return order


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
    code, mark, allocations = f"\n{text}".partition("\n}\n\nalloc")
    lines = [*filter(None, _KEPT_LINE.findall(code))]
    lines += ["}", *_STATIC_LINE.findall(f"\nalloc{allocations}"), ""] if mark else [""]
    text = _PADDING.sub("; ", "\n".join(lines))
    text = _DEF_ID.sub("", text) if "DefId(" in text else text
    return _IMPL_SPAN.sub("{impl}", text) if "<impl at " in text else text


def flags_without_spans(words: list[str]) -> list[str]:
    """Those that make the dumps of a crate with these tokens a third as long, for a reader that needs no positions.

    The comments that they remove are also all that tells the body of a coroutine, so a crate with one gets none.
    """
    return ["-Zmir-include-spans=off"] if _COROUTINES.isdisjoint(words) else []


def with_empty_spans(text: str) -> str:
    """A slimmed body as `parse_body` takes it, if it was dumped without spans."""
    head, mark, blocks = text.partition(" bb0: {\n")
    return head.replace(";\n", "; // in scope 0 at \n") + mark + blocks.replace(";\n", "; // scope 0 at \n")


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
    if "\n asm!(" in text:
        text = _ASSEMBLY.sub(lambda found: "\n" + found[0].replace("\n", ""), text)
    code, _, allocations = text.partition("\n}\n")
    head, *blocks = _BLOCK.split(code)
    _header(head.partition("\n")[0], body)
    _locals(head, body)
    body.names = {int(number): name for name, number in _VARIABLE.findall(head)}
    for number, lines in zip(blocks[::2], blocks[1::2], strict=True):
        body.blocks[int(number)] = _block(lines, body.unparsed)
    for line in allocations.split("\n"):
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
    if line.startswith("fn ") and opened:
        types, is_whole = _inputs(rest)
        body.arguments = len(types)
        body.locals.update((number, each) for number, each in enumerate(types, 1) if each)
        body.unparsed += [] if is_whole else [line]


@lru_cache(maxsize=1 << 12)
def _inputs(text: str) -> tuple[list[Ty | None], bool]:
    cursor, types = Cursor(tokenize(text)), list[Ty | None]()
    try:
        while True:
            types.append(None)
            types[-1] = cursor.type()
            if not cursor.accept(","):
                return types, True
            cursor.take()
            cursor.expect(":")
    except Unparsable:
        return types, False


def _locals(head: str, body: Body) -> None:
    types, spans = body.locals, body.local_spans
    for line, digits, printed, span in _LOCAL.findall(head):
        if not digits:
            body.unparsed.append(line)
            continue
        number = int(digits)
        spans[number] = parse_span(span)
        try:
            types[number] = parse_type(printed)
        except Unparsable:
            types[number] = ANY_TY
            body.unparsed.append(line)


def _block(text: str, unparsed: list[str]) -> Block:
    texts = text.replace("\n //", _COMMENT).split("\n")
    lines: list[Line] = []
    successors: tuple[tuple[str, int], ...] = ()
    left = len(texts) - 1
    for line in texts[1:]:
        code, _, where = line.rpartition("; // scope ")
        left -= 1
        try:
            if left:
                statement = parse_statement(code[1:])
            else:
                head, successors = _successors(code[1:])
                statement = parse_terminator(head)
                if statement.kind == "call" and head == code[1:]:
                    raise Unparsable("a call says where it goes on, so this block has lost its end")
        except Unparsable:
            unparsed.append(line.partition(_COMMENT)[0])
            statement = _UNPARSED
        where = where.partition(" at ")[2]
        is_plain = _COMMENT not in where and statement.kind != "closure"
        lines.append(Line(statement, parse_span(where)) if is_plain else _commented(statement, where))
    return Block(lines or [Line(_UNPARSED, None)], successors)


def _commented(statement: Statement, where: str) -> Line:
    own, *comments = where.split(_COMMENT)
    line = Line(statement, parse_span(own))
    if statement.kind == "closure" and not statement.term.name.startswith("@"):  # an async closure has no def_id
        line.closure = statement.term.name.replace("::", "-")
    for comment in comments:
        if comment.startswith(" + def_id: "):
            line.closure = "-".join(map(plain, comment[13:-1].split("::")))
        elif span := parse_span(comment[9:]):
            line.named += (span,)
    return line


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
