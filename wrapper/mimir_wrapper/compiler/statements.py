"""One statement or terminator of MIR, as a value."""

import re
from functools import lru_cache

import msgspec

from mimir_wrapper.compiler.tokens import Unparsable, padded, tokenize
from mimir_wrapper.compiler.type_syntax import BODY, Cursor, parse_path, parse_type
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.types import UNIT, Ty, ty

DEREF, FIELD, VARIANT, INDEX, SUBSLICE, RETYPE = "deref", "field", "variant", "index", "subslice", "retype"
COPY, MOVE, LITERAL, NAMED, FUNCTION, ALLOCATION = "copy", "move", "literal", "named", "function", "allocation"

# These tell the borrow checker something, and do nothing.
MARKERS = "StorageLive|StorageDead|FakeRead|AscribeUserType|Coverage|ConstEvalCounter|nop|Retag|Deinit"
MARKERS += "|BackwardIncompatibleDropHint|backward incompatible drop"
_ENDS = {"return", "unreachable", "resume", "coroutine_drop", "terminate", "abort"}
_JUMPS = {"goto": "goto", "falseEdge": "false_edge", "falseUnwind": "false_unwind"}
_OF_A_PLACE = frozenset({"discriminant", "Len", "CopyForDeref"})
_OF_A_TYPE = frozenset({"SizeOf", "AlignOf", "OffsetOf", "UbChecks", "ContractChecks", "ShallowInitBox"})
_OPERATORS = re.compile(
    r"(Add|Sub|Mul|Shl|Shr)(WithOverflow|Unchecked)?|Div|Rem|Bit(And|Or|Xor)|Eq|Ne|Lt|Le|Gt|Ge|Cmp|Offset|Not|Neg"
    r"|PtrMetadata"
)
_LOCAL, _NUMBER = re.compile(r"_[0-9]{1,9}"), re.compile(r"[0-9]{1,9}")
_PLAIN_CALL = re.compile(r"_(\d{1,9}) = ([^(]*|.*?[\w>])\(((?:(?:move|copy) _\d{1,9}(?:, |(?=\))))*)\)")
_ASSIGNED = re.compile(r"_(\d{1,9}) = ")
_OF_ONE_PLACE = re.compile(r"(&mut |&|copy |move )([(_].*)")
_PLAIN_PLACE = re.compile(
    r"_#|\(\*_#\)|\((?:\(_# as ([^\W\d]\w*)\)|\(\*_#\)|_#)\.#: (.*)\)".replace("#", "([0-9]{1,9})")
)
_NUMBER_TYPE = re.compile(r"[iuf](?:\d+|size)$")


class Value(msgspec.Struct, frozen=True, gc=False, cache_hash=True):
    """Made, read and hashed several times faster than a NamedTuple."""


class ProjectionElem(Value, frozen=True):
    kind: str
    name: str = ""  # a field's number, a variant's name, an index as printed
    ty: Ty | None = None  # of a field


class Place(Value, frozen=True):
    local: int
    projection: tuple[ProjectionElem, ...] = ()


class Operand(Value, frozen=True):
    kind: str
    place: Place | None = None
    term: Ty = UNIT  # the path of a function or named constant, or the type of a literal or allocation
    text: str = ""  # a literal, or an allocation's name


class Statement(Value, frozen=True):
    """`kind` is a terminator's, or `use`, `ref`, `cast`, `op`, `struct`, `tuple`, `array`, `closure` and so on."""

    kind: str
    dest: Place | None = None
    operands: tuple[Operand, ...] = ()  # for a call, the callee first
    place: Place | None = None  # borrowed, dropped or inspected
    name: str = ""  # the kind of borrow or cast, or the operator
    term: Ty = UNIT  # the type cast to, the path of a struct or variant, or a closure's BODY

    @property
    def is_fake(self) -> bool:
        """A borrow for the borrow checker, or a `raw fake` one to take the length of a slice."""
        return self.name in ("fake", "raw fake")


_DEREFERENCE = ProjectionElem(DEREF)


@lru_cache(maxsize=1 << 16)
def parse_statement(text: str) -> Statement:
    """Raises Unparsable."""
    if assigned := _ASSIGNED.match(text):
        return msgspec.structs.replace(_rvalue(text[assigned.end() :]), dest=_local(assigned[1]))
    parser = _Parser(tokenize(text))
    return parser.whole(parser.statement())


@lru_cache(maxsize=1 << 15)
def parse_terminator(text: str) -> Statement:
    """It comes without its list of successors. Raises Unparsable."""
    if (call := _PLAIN_CALL.fullmatch(text)) and not call[2].startswith(("move ", "copy ", "const ", "yield")):
        return Statement("call", _local(call[1]), (_callee(call[2]), *_arguments(call[3])))
    parser = _Parser(tokenize(text))
    return parser.whole(parser.terminator())


@lru_cache(maxsize=1 << 15)
def _rvalue(text: str) -> Statement:
    if (found := _OF_ONE_PLACE.fullmatch(text)) and (place := _plain_place(found[2])):
        if found[1].startswith("&"):
            return Statement("ref", place=place, name=found[1][1:-1])
        return Statement("use", None, (Operand(found[1][:-1], place),))
    parser = _Parser(tokenize(text))
    return parser.whole(parser.rvalue(None))


@lru_cache(maxsize=1 << 15)
def _plain_place(text: str) -> Place | None:
    """One of a few usual forms, whose type is then read only once."""
    found = _PLAIN_PLACE.fullmatch(text)
    if found is None:
        return None
    whole, dereferenced, variant_of, variant, referent, owner, field, printed = found.groups()
    if field is None:
        return _local(whole) if whole else Place(int(dereferenced), (_DEREFERENCE,))
    try:
        last = ProjectionElem(FIELD, field, parse_type(printed))
    except Unparsable:  # the parenthesis at the end is that of an outer step
        return None
    if owner:
        return Place(int(owner), (last,))
    return Place(int(referent or variant_of), (_DEREFERENCE if referent else ProjectionElem(VARIANT, variant), last))


@lru_cache(maxsize=1 << 12)
def _local(number: str) -> Place:
    return Place(int(number))


@lru_cache(maxsize=1 << 15)
def _callee(text: str) -> Operand:
    return Operand(FUNCTION, None, parse_path(text))


@lru_cache(maxsize=1 << 12)
def _arguments(text: str) -> tuple[Operand, ...]:
    return tuple([Operand(word[:4], _local(word[6:])) for word in text.split(", ") if word])


class _Parser(Cursor):
    def whole(self, statement: Statement) -> Statement:
        self.finish(UNIT)
        return statement

    def statement(self) -> Statement:
        word = self.peek()
        if word == "PlaceMention":
            self.at += 1
            return Statement("mention", place=self._parenthesized_place())
        if word == "discriminant":  # only past the transform of coroutines
            self.at += 1
            dest = self._parenthesized_place()
            self._skip_rest()
            return Statement("op", dest, name="set_discriminant")
        if word == "assume":
            self.at += 1
            return Statement("op", None, self._operands("(", ")"), name=word)
        dest = self.place()
        self.expect("=")
        return self.rvalue(dest)

    def terminator(self) -> Statement:
        word = self.peek()
        if word in _ENDS or word in _JUMPS:
            self._skip_rest()
            return Statement(_JUMPS.get(word, word))
        if word in ("drop", "switchInt", "tailcall"):
            self.at += 1
            if word == "drop":
                return Statement("drop", place=self._parenthesized_place())
            callee = (self.operand(),) if word == "tailcall" else ()
            return Statement(word.removesuffix("Int"), None, callee + self._operands("(", ")"))
        if word == "assert":
            self.at += 2
            self.accept("!")
            condition = self.operand()
            self._skip_rest()
            return Statement("assert", None, (condition,))
        if word == "asm":
            return self._assembly()
        dest = self.place()
        self.expect("=")
        if self.accept("yield"):
            return Statement("yield", dest, self._operands("(", ")"))
        # Elsewhere, `const Name(..)` is a literal. Here it is a call through a constant that holds a pointer.
        is_constant = self.peek() == "const" and self.peek(1) not in ("{", "(", "ZeroSized")
        called = Operand(NAMED, None, self.path()) if is_constant and self.accept("const") else self.operand()
        return Statement("call", dest, (called, *self._operands("(", ")")))

    def place(self) -> Place:
        wrappers = []  # for each open parenthesis, whether it dereferences
        while self.peek() == "(" or self.peek(1) == "!":
            if self.accept("unwrap_binder"):
                self.expect("!")
            self.expect("(")
            wrappers.append(self.accept("*"))
        if not _LOCAL.fullmatch(word := self.take()):
            raise Unparsable(f"expected a local, found `{word}`")
        projection: list[ProjectionElem] = []
        while True:
            while self.peek() == "[":
                index = " ".join(self.skip_group())
                projection.append(ProjectionElem(SUBSLICE if ":" in index or "." in index else INDEX, index))
            if not wrappers:
                return Place(int(word[1:]), tuple(projection))
            projection.append(ProjectionElem(DEREF) if wrappers.pop() else self._step())
            self.expect(")")

    def _step(self) -> ProjectionElem:
        if self.accept("."):
            if not _NUMBER.fullmatch(number := self.take()):
                raise Unparsable(f"expected the number of a field, found `{number}`")
            self.expect(":")
            return ProjectionElem(FIELD, number, self.type())
        if self.accept(";"):  # `unwrap_binder!(_1; T)`
            return ProjectionElem(RETYPE, "", self.type())
        self.expect("as")
        if self.peek(1) == ")" or self.peek(1) == "#":
            name = self.take().removeprefix("r#")
            while self.peek() != ")":
                name += self.take()
            return ProjectionElem(VARIANT, name)
        self.accept("subtype")
        return ProjectionElem(RETYPE, "", self.type())

    def operand(self) -> Operand:
        word = self.peek()
        if word == "no_retag" and self.peek(1) in (COPY, MOVE):
            self.at += 1
            return self.operand()
        if word in (COPY, MOVE) and self._is_place(1):
            self.at += 1
            return Operand(word, self.place())
        if self.accept("const"):
            return self._constant()
        return Operand(FUNCTION, None, self.path())

    def _is_place(self, ahead: int) -> bool:
        """And not the arguments of an item that is named like a word of MIR, as in `copy(const 1_u8)`."""
        if self.peek(ahead) != "(":
            return bool(_LOCAL.fullmatch(self.peek(ahead))) or self.peek(ahead + 1) == "!"
        first, second = self.peek(ahead + 1), self.peek(ahead + 2)
        return first in ("(", "*") or second == "!" or (bool(_LOCAL.fullmatch(first)) and second in (".", "as", "["))

    def _has_operands(self) -> bool:
        """Whether each argument in the parentheses after this word starts as an operand does, and not as a type."""
        cursor = Cursor(self.words, self.at + 2)
        while cursor.peek() in (COPY, MOVE, "const"):
            while cursor.peek() not in (",", ")"):
                cursor.skip_group()
            if cursor.take() == ")":
                return True
        return False

    def _constant(self) -> Operand:
        start, word = self.at, self.peek()
        if word == "{" and self.peek(1).startswith("alloc"):
            self.at += 1
            name = self.take()
            while self.take() != ":":
                pass
            kind = self.type()
            self.expect("}")
            return Operand(ALLOCATION, None, kind, name)
        if word == "<" and self.peek(1) == "static":  # `<static(path)>`: a reference to an array of bytes
            while self.take() != ")":
                pass
            name = self.words[self.at - 2]
            self.expect(")")
            self.expect(">")
            return Operand(ALLOCATION, None, ty(t.REF, "", (ty(t.ARRAY, "", (ty(t.PRIM, "u8"), t.ANY_TY)),)), name)
        if word == "ZeroSized" and self.peek(1) == ":":
            self.at += 2
            return Operand(LITERAL, None, self.type(), word)
        if word == "<" or (
            word[-1:] not in "\"'" and (word[0].isalpha() or word[0] == "_") and word not in ("true", "false")
        ):
            path = self.path()
            if self.peek() == "[":  # `f::promoted[0]`, in MIR that is past promotion
                return Operand(LITERAL, None, t.ANY_TY, "".join(self.skip_group()))
            if self.peek() not in ("(", "{"):
                return Operand(NAMED, None, path)
        while self.peek() not in (",", ")", "]", "}", ";", "as", ""):
            self.skip_group()
        words = self.words[start : self.at]
        return Operand(LITERAL, None, _literal_type(words), "".join(words))

    def _operands(self, opener: str, closer: str) -> tuple[Operand, ...]:
        self.expect(opener)
        found = []
        while not self.accept(closer):
            if opener == "{":
                while self.take() != ":":
                    pass
            found.append(self.operand())
            if self.peek() == ";":  # `[x; 3]`
                while self.peek() != closer:
                    self.skip_group()
            self.accept(",")
        return tuple(found)

    def rvalue(self, dest: Place | None) -> Statement:
        word = self.peek()
        if word == "&":
            return self._borrow(dest)
        if word in ("(", "["):
            return Statement(
                "tuple" if word == "(" else "array", dest, self._operands(word, ")" if word == "(" else "]")
            )
        if word == "{":
            body = self.type()
            if body.kind != BODY:
                raise Unparsable("expected a closure")
            return Statement("closure", dest, self._operands("{", "}") if self.peek() else (), term=body)
        if word == "wrap_binder" and self.peek(1) == "!":
            self.at += 2
            return Statement("op", dest, self._operands("(", ")"), name=word)
        if word == "deref_copy" and self._is_place(1):
            self.at += 1
            return Statement("use", dest, (Operand(COPY, self.place()),))
        if self.peek(1) == "(" and word not in (COPY, MOVE, "const"):
            if word in _OF_A_PLACE and self._is_place(2):
                self.at += 1
                return Statement("inspect", dest, place=self._parenthesized_place(), name=word)
            if word in _OF_A_TYPE and not self._has_operands():
                self._skip_rest()
                return Statement("op", dest, name=word)
            if _OPERATORS.fullmatch(word):
                self.at += 1
                # A tuple struct at the crate's root prints like an operator of the same name.
                return Statement("op", dest, self._operands("(", ")"), None, word, parse_path(word))
        operand = self.operand()
        if self.accept("as"):
            return self._cast(dest, operand)
        if operand.kind != FUNCTION:
            return Statement("use", dest, (operand,))
        # A bare path is a unit struct or variant, or a function: only its declaration can tell.
        closer = {"(": ")", "{": "}"}.get(self.peek())
        fields = self._operands(self.peek(), closer) if closer else ()
        return Statement("struct", dest, fields, None, closer or "", operand.term)

    def _borrow(self, dest: Place | None) -> Statement:
        self.at += 1
        if not any(map(_LOCAL.fullmatch, self.words[self.at :])):  # `&/*tls*/ mut PATH`: a thread-local static
            self.accept("mut")
            return Statement("use", dest, (Operand(NAMED, None, self.path()),))
        kind = []
        while self.peek() in ("mut", "raw", "const", "fake", "shallow", "deep") or self.peek().startswith("'"):
            kind.append(self.take())
        if self.peek() == "(" and self.peek(1) == "fake":
            kind += self.skip_group()
        name = " ".join(word for word in kind if word[0] != "'")
        if "fake" in kind:
            name = "raw fake" if "raw" in kind else "fake"
        return Statement("ref", dest, place=self.place(), name=name)

    def _cast(self, dest: Place | None, operand: Operand) -> Statement:
        end = len(self.words) - 1
        while not self.words[end]:
            end -= 1
        start, depth = end, 1
        while depth and start > self.at:
            start -= 1
            depth += (self.words[start] == ")") - (self.words[start] == "(")
        how = self.words[start + 1 : end]
        if not how:
            raise Unparsable("a cast has no kind")
        cursor = Cursor(padded(self.words[self.at : start]))
        self.at = end + 1
        name = how[2] if how[0] == "PointerCoercion" and len(how) > 2 else how[0]
        return Statement("cast", dest, (operand,), None, name, cursor.finish(cursor.type()))

    def _assembly(self) -> Statement:
        operands = []
        while word := self.peek():
            if word in (COPY, MOVE):
                operands.append(self.operand())
            else:
                self.at += 1
                if word == "sym_fn":
                    operands.append(self.operand())
        return Statement("asm", None, tuple(operands))

    def _parenthesized_place(self) -> Place:
        self.expect("(")
        place = self.place()
        self.expect(")")
        return place

    def _skip_rest(self) -> None:
        self.at = len(self.words) - 1


def _literal_type(words: list[str]) -> Ty:
    last = words[-1] if words else ""
    if words == ["(", ")"]:
        return UNIT
    if last.endswith('"'):
        inner = ty(t.PRIM, "str") if last[0] == '"' else ty(t.ARRAY, "", (ty(t.PRIM, "u8"), t.ANY_TY))
        return ty(t.REF, "", (inner,))
    if last.endswith("'") or last in ("true", "false"):
        return ty(t.PRIM, "char" if last[0] == "'" else "bool")
    number = _NUMBER_TYPE.search(last)
    return ty(t.PRIM, number[0]) if number else t.ANY_TY
