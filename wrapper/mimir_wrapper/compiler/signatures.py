"""The generics, bounds and types in the header of an item of an expanded crate."""

from dataclasses import dataclass, field
from itertools import chain

from mimir_wrapper.compiler.items import Item
from mimir_wrapper.compiler.tokens import Tokens, plain
from mimir_wrapper.compiler.type_syntax import PATH, SEGMENT, TOO_DEEP, Cursor
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.types import ANY_TY, UNIT, Ty, ty


def simple_path(name: str) -> Ty:
    return ty(PATH, "", (ty(SEGMENT, name),))


SELF = simple_path("Self")


@dataclass(slots=True)
class Input:
    name: str
    ty: Ty
    text: str


@dataclass(slots=True)
class Signature:
    params: list[str] = field(default_factory=list)
    defaults: dict[str, Ty] = field(default_factory=dict)
    clauses: list[tuple[Ty, Ty]] = field(default_factory=list)  # a type, and the path of a trait that it must have
    unsized: list[str] = field(default_factory=list)
    borrows: bool = False
    inputs: list[Input] = field(default_factory=list)
    ty: Ty = UNIT  # a function's output, an impl's self type, an alias's value, the type of a const or field
    text: str = ""  # of `ty`
    trait: Ty | None = None
    trait_text: str = ""
    negative: bool = False  # `impl !Trait`
    own_bounds: list[Ty] = field(default_factory=list)  # after the colon of a trait or an associated type

    def nests_too_deep(self) -> bool:
        terms = [self.ty, self.trait or UNIT, *(each.ty for each in self.inputs), *self.defaults.values()]
        return any(TOO_DEEP in term.kinds for term in chain(terms, self.own_bounds, *self.clauses))


def parse_signature(tokens: Tokens, item: Item) -> Signature:
    """Raises Unparsable."""
    cursor, signature = Cursor(tokens.words, item.name_at + 1, printed=False), Signature()
    if item.kind == "field":
        cursor.at = (item.body or 0) + 1
        _read_type(tokens, cursor, signature)
        return signature
    if cursor.peek() == "<" and not (item.kind == "impl" and cursor.peek(2) in ("as", "::", "<")):
        _generics(cursor, signature)
    if item.kind == "fn":
        _inputs(tokens, cursor, signature)
        if cursor.accept("->"):
            _read_type(tokens, cursor, signature)
    elif item.kind == "impl":
        _impl_header(tokens, cursor, signature)
    elif item.kind in ("const", "static"):
        cursor.expect(":")
        _read_type(tokens, cursor, signature)
    elif cursor.accept(":"):
        signature.own_bounds = cursor.bounds()
    elif item.kind == "struct" and cursor.peek() == "(":
        cursor.skip_group()
    _where(cursor, signature)
    if item.kind == "type" and cursor.accept("="):
        _read_type(tokens, cursor, signature)
    return signature


def use_paths(tokens: Tokens, start: int, end: int, prefix: tuple[str, ...] = ()) -> list[tuple[list[str], str]]:
    """Each path of a use tree, with the name that it binds, or `*`."""
    words, path, name = tokens.words, list(prefix), ""
    if words[start] == "::" and not prefix:
        path.append("")
    for at in range(start, end):
        word = words[at]
        if word == "{":
            ranges = tokens.split(at + 1, tokens.partner[at])
            return [found for first, last in ranges for found in use_paths(tokens, first, last, tuple(path))]
        if word in ("*", "as"):
            name = plain(words[at + 1]) if word == "as" else word
            break
        if word != "::" and (word != "self" or not path):
            path.append(plain(word))
    return [(path, name or path[-1])] if path or name else []


def _read_type(tokens: Tokens, cursor: Cursor, signature: Signature) -> None:
    start = cursor.at
    signature.ty = cursor.type()
    signature.text = tokens.text(start, cursor.at)


def _skip_attributes(cursor: Cursor) -> None:
    while cursor.accept("#"):
        cursor.skip_group()


def _generics(cursor: Cursor, signature: Signature) -> None:
    cursor.expect("<")
    while not cursor.accept(">"):
        _skip_attributes(cursor)
        is_const = cursor.accept("const")
        name = plain(cursor.take())
        if name.startswith("'"):
            signature.borrows = True
        else:
            signature.params.append(name)
        if cursor.accept(":"):
            if is_const:
                cursor.type()
            else:
                _bounds(cursor, signature, simple_path(name))
        if cursor.accept("="):
            signature.defaults[name] = cursor.type()
        if cursor.peek() != ">":
            cursor.expect(",")


def _bounds(cursor: Cursor, signature: Signature, subject: Ty) -> None:
    cursor.relaxed = False
    signature.clauses += [(subject, bound) for bound in cursor.bounds()]
    if cursor.relaxed and subject.kind == PATH:
        signature.unsized.append(subject.args[0].name)


def _where(cursor: Cursor, signature: Signature) -> None:
    if not cursor.accept("where"):
        return
    while cursor.peek() not in ("{", ";", "=", ""):
        _skip_attributes(cursor)
        if cursor.peek().startswith("'"):
            subject, cursor.at = ANY_TY, cursor.at + 1
        else:
            subject = cursor.type()
        cursor.expect(":")
        _bounds(cursor, signature, subject)
        if not cursor.accept(","):
            return


def _impl_header(tokens: Tokens, cursor: Cursor, signature: Signature) -> None:
    cursor.accept("const")
    signature.negative = cursor.peek(1) not in ("{", "where") and cursor.accept("!")
    _read_type(tokens, cursor, signature)
    if cursor.accept("for"):
        signature.trait, signature.trait_text = signature.ty, signature.text
        _read_type(tokens, cursor, signature)


def _inputs(tokens: Tokens, cursor: Cursor, signature: Signature) -> None:
    cursor.expect("(")
    words, end = tokens.words, tokens.partner[cursor.at - 1]
    for first, last in tokens.split(cursor.at, end):
        cursor.at = first
        _skip_attributes(cursor)
        first = cursor.at
        while cursor.at < last and cursor.peek() != ":":
            cursor.skip_group()
        pattern = [word for word in words[first : cursor.at] if word not in ("mut", "ref") and word[0] != "'"]
        name = plain(pattern[0]) if len(pattern) == 1 else "_"
        if cursor.at == last and pattern[-1:] == ["self"]:
            mutable = "mut" if "mut" in words[first:last] else ""
            receiver = ty(t.REF, mutable, (SELF,)) if pattern[0] == "&" else SELF
            signature.inputs.append(Input("self", receiver, tokens.text(first, last).replace("self", "Self")))
            continue
        start = cursor.at = first if cursor.at == last else cursor.at + 1
        if cursor.peek() != ".":
            signature.inputs.append(Input(name, cursor.type(), tokens.text(start, last)))
    cursor.at = end + 1
