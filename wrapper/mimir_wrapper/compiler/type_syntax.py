"""Types, paths and bounds as they are written in source or printed in MIR, before any name is resolved.

The results are `Ty` terms. References, tuples and the like have their final kinds already. Lifetimes are dropped.
"""

import re
from contextlib import suppress
from functools import lru_cache

from mimir_wrapper.compiler.tokens import (
    CLOSERS,
    OPENERS,
    TokenCursor,
    Unparsable,
    is_identifier,
    padded,
    plain,
    spell,
    tokenize,
)
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.types import ANY_TY, UNIT, Ty, ty

MAX_NESTING = 128  # of one type; rustc's own recursion limit has the same default

PATH = "path"  # [`::` or nothing; segments]
SEGMENT = "segment"  # [name; generic arguments, BINDINGs, CONSTRAINTs]
QUALIFIED = "qualified"  # a segment [; self type, optionally the trait's PATH]: `<T as Trait>`, `<impl Trait for T>`
CONSTRAINT = "constraint"  # [associated type; PATHs]: `Item: Debug`
IMPL_TRAIT = "impl_trait"  # [text; PATHs]
DYN_TRAIT = "dyn_trait"  # [; PATHs]
FN_ITEM = "fn_item"  # [; PATH]: `fn(u8) {path}`
BODY = "body"  # a closure's type [its trailing `{closure#0}` segments], or an async block's [`@` and its span]

TOO_DEEP = "too_deep"  # in place of what lies below MAX_NESTING
LIMIT = f"a type nests more than {MAX_NESTING} deep, which is Mímir's limit"

_FN_STARTS = frozenset({"fn", "unsafe", "extern", "safe"})
_TYPE_KEYWORDS = _FN_STARTS | {"for", "impl", "dyn", "_", "true", "false"}
_BOUND_MODIFIERS = frozenset({"~", "const", "async", "!"})
_SUGARED = frozenset({"Fn", "FnMut", "FnOnce", "AsyncFn", "AsyncFnMut", "AsyncFnOnce"})
_INTEGER = re.compile(r"(0x[\da-fA-F]+|0o[0-7]+|0b[01]+|[0-9]+)(?:[iu](?:\d+|size))?")
_BORROWED = re.compile(r"&(mut )?+(?=\w)")
_DIGITS = 140  # enough for a `u128` in binary
_UNSIZED = ("PointeeSized", "MetaSized")
_AFTER_A_TYPE = frozenset({"", ",", ";", ">", "=", "as", *CLOSERS})
_NOT_PATHS = frozenset({"where", "as", "for"})


@lru_cache(maxsize=1 << 15)
def parse_type(text: str) -> Ty:
    if borrowed := _BORROWED.match(text):  # what it refers to is nearly always known
        referent = parse_type(text[borrowed.end() :])
        if referent.depth < MAX_NESTING // 2:
            return ty(t.REF, "mut" if borrowed[1] else "", (referent,))
    cursor = Cursor(tokenize(text))
    return cursor.finish(cursor.type())


@lru_cache(maxsize=1 << 15)
def parse_path(text: str) -> Ty:
    cursor = Cursor(tokenize(text))
    return cursor.finish(cursor.path())


class Cursor(TokenCursor):
    def __init__(self, words: list[str], at: int = 0, *, printed: bool = True) -> None:
        super().__init__(words, at)
        self.printed = printed  # MIR, where braces after a signature name a function and do not open its body
        self.relaxed = False  # set by a bound such as `?Sized`
        self._depth = 0

    def finish(self, result: Ty) -> Ty:
        if self.peek():
            raise Unparsable(f"unexpected `{self.peek()}`")
        return result

    def type(self, *, sums: bool = True) -> Ty:
        if self._depth >= MAX_NESTING:
            self._skip_argument()
            return ty(TOO_DEEP)
        self._depth += 1
        result = self._type(sums)
        self._depth -= 1
        return result

    def path(self) -> Ty:
        rooted = "::" if self.accept("::") else ""
        words, segments = self.words, []
        while True:
            at = self.at
            while words[at + 1] == "::" and words[at + 2] not in ("<", "*") and (module := _bare_segment(words[at])):
                segments.append(module)
                at += 2
            self.at = at
            segments.append(self._segment())
            if words[self.at] != "::" or words[self.at + 1] == "*":
                return ty(PATH, rooted, tuple(segments))
            self.at += 1

    def bounds(self, *, sums: bool = True) -> list[Ty]:
        """`A + B<C> + 'a + ?Sized`, as the paths of the traits that are demanded."""
        found: list[Ty] = []
        while True:
            word = self.peek()
            if word == "(":
                self.at += 1
                found += self._bounds_in_parentheses()
            elif word == "use" and self.peek(1) == "<":
                self.at += 1
                self._arguments()
            elif word.startswith("'"):
                self.at += 1
            else:
                self._skip_binder()
                while self.peek() in _BOUND_MODIFIERS or (self.peek() == "[" and self.peek(1) == "const"):
                    self.at += 3 if self.peek() == "[" else 1
                relaxed = self.accept("?")
                # A trait that is declared inside an impl's method prints as `<T as Trait>::method::Name`.
                is_path = self.peek() == "::" or (self.printed and self.peek() == "<")
                if not is_path and (not is_identifier(self.peek()) or self.peek() in _NOT_PATHS):
                    return found
                path = self._sugared(self.path())
                self.relaxed |= relaxed or path.args[-1].name in _UNSIZED
                found += [] if relaxed else [path]
            if not (sums and self.accept("+")):
                return found

    def _bounds_in_parentheses(self) -> list[Ty]:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise Unparsable(f"a bound nests more than {MAX_NESTING} deep")
        found = self.bounds()
        self.expect(")")
        self._depth -= 1
        return found

    def _type(self, sums: bool) -> Ty:
        word = self.words[self.at]
        if _starts_path(word):
            return self._named()
        if word == "&":
            self.at += 1 + self.peek(1).startswith("'")
            return ty(t.REF, "mut" if self.accept("mut") else "", (self.type(sums=sums),))
        if word == "*":
            self.at += 1
            return ty(t.PTR, self.take(), (self.type(sums=sums),))
        if word == "(":
            return self._without_pattern(self._tuple())
        if word == "[":
            return self._array()
        if word == "{":
            return self._braced()
        if word == "for":
            self._skip_binder()
            return self.type(sums=sums)
        if word == "unsafe" and self.peek(1) == "<":  # a binder, which only hides lifetimes
            self._skip_binder()
            return self.type(sums=sums)
        if word in _FN_STARTS and (word != "safe" or self.peek(1) in _FN_STARTS):
            return self._function()
        if word == "impl" or (word == "dyn" and self._is_trait_object()):
            start = self.at
            self.at += 1
            bounds = tuple(self.bounds(sums=sums))
            return (
                ty(DYN_TRAIT, "", bounds)
                if word == "dyn"
                else ty(IMPL_TRAIT, spell(self.words[start : self.at]), bounds)
            )
        if word == "!" or (word == "_" and self.peek(1) != "::"):
            self.at += 1
            return ty(t.PRIM, "!") if word == "!" else ANY_TY
        if word == "#":  # `#[target_features] fn()`
            self.at += 1
            self.skip_group()
            return self.type(sums=sums)
        if word == "-" or word[:1].isdigit() or word[-1:] == "'" or word in ("true", "false"):
            return self._literal()
        return self._named()

    def _named(self) -> Ty:
        path = self.path()
        if self.words[self.at] not in ("!", "("):
            return path
        if self.peek() == "!" and self.peek(1) in OPENERS:  # `pattern_type!(..)`
            self.at += 1
            self.skip_group()
            return ANY_TY
        return self._sugared(path)

    def _is_trait_object(self) -> bool:
        """Before edition 2018, a type can be called `dyn`."""
        word = self.peek(1)
        if word in ("<", "for"):
            return self.printed if word == "<" else self.peek(2) == "<"
        return word in ("(", "::", "?") or word[:1] == "'" or (is_identifier(word) and word not in _NOT_PATHS)

    def _without_pattern(self, base: Ty) -> Ty:
        """`(u8) is 1..`, the inside of a `NonZero`, shows where a constant is matched."""
        if self.printed and self.accept("is"):
            while self.peek() not in ("", ",", ";", ">", *CLOSERS):
                self.skip_group()
        return base

    def _literal(self) -> Ty:
        if self.accept("-"):
            value = self.type()
            return ty(t.CONST, f"-{value.name}") if value.kind == t.CONST else ANY_TY
        return ty(t.CONST, literal_value(self.take()))

    def _tuple(self) -> Ty:
        start, depth = self.at, self._depth
        try:
            self.at += 1
            parts, comma = [], False
            while not self.accept(")"):
                parts.append(self.type())
                comma = self.accept(",")
                if not comma and self.peek() != ")":
                    raise Unparsable(f"unexpected `{self.peek()}` in parentheses")
            return parts[0] if len(parts) == 1 and not comma else ty(t.TUPLE, "", tuple(parts))
        except Unparsable:
            # A const expression, which an identified expansion puts in parentheses, or a pattern type.
            self.at, self._depth = start, depth
            self.skip_group()
            return ANY_TY

    def _array(self) -> Ty:
        self.at += 1
        element = self.type()
        if self.accept("]"):
            return ty(t.SLICE, "", (element,))
        is_value = self.peek() != ";"  # `[1, 2]`, as a const argument
        start = self.at = self.at + (not is_value)
        while self.peek() != "]":
            self.skip_group()
        words = [word for word in self.words[start : self.at] if word not in "(){}"]
        self.at += 1
        return ANY_TY if is_value else ty(t.ARRAY, "", (element, _simple_constant(words)))

    def _braced(self) -> Ty:
        words = self.skip_group()
        if words[:3] == ["async", "fn", "body"]:
            return ty(BODY, "{closure#0}")
        if "@" not in words:
            return _simple_constant([word for word in words if word not in "(){}"])
        if words[-1] == "}":
            return ty(BODY, _anonymous_tail(words))
        span = words[words.index("@") :]
        return ty(BODY, "".join(span[:-4] if span[-1] == ")" else span))

    def _function(self) -> Ty:
        qualifiers = []
        while (word := self.take()) != "fn":
            qualifiers.append(word)
        if qualifiers[-1:] == ["extern"]:
            qualifiers.append('"C"')
        self.expect("(")
        inputs = []
        while not self.accept(")"):
            if self.peek(1) == ":":
                self.at += 2
            if not self.accept("."):
                inputs.append(self.type())
            self.accept(",")
        output = self.type(sums=self.printed) if self.accept("->") else UNIT
        if self.printed and self.accept("{"):
            path = self.path()
            self.expect("}")
            return ty(FN_ITEM, "", (path,))
        return ty(t.FN_PTR, " ".join(qualifiers), (*inputs, output))

    def _segment(self) -> Ty:
        word = self.words[self.at]
        if word == "<":
            return self._qualified()
        if word == "{":
            return ty(SEGMENT, "{" + "".join(self.skip_group()) + "}")
        bare = _bare_segment(word)
        if bare is None:
            raise Unparsable(f"expected a name, found `{word}`")
        self.at += 1
        if self.words[self.at] == "::" and self.peek(1) == "<" and not self._is_impl_header(self.at + 1):
            self.at += 1
        return ty(SEGMENT, bare.name, self._arguments()) if self.words[self.at] == "<" else bare

    def _is_impl_header(self, start: int) -> bool:
        """`m::<impl Tr for T>` and `m::<impl [T]>` name impls. `m::<impl Name>` is left for the resolver to tell."""
        if self.words[start + 1] != "impl":
            return False
        first = self.words[start + 2]
        return (
            first in ("[", "*", "&", "!", "dyn") or self.words[start + 3] == "dyn" or self._impl_joint(start) == "for"
        )

    def _impl_joint(self, start: int) -> str:
        """The first of `for`, `as`, `,` and `>` that belongs to the angle bracket at `start`."""
        depth = 0
        for index in range(start + 1, len(self.words) - 2):
            word = self.words[index]
            if depth == 0 and word in ("for", "as", ",", ">") and (word != "for" or self.words[index + 2][:1] != "'"):
                return word
            depth += (word == "<" or word in OPENERS) - (word == ">" or word in CLOSERS)
        return ">"

    def _qualified(self) -> Ty:
        joint = self._impl_joint(self.at) if self.peek(1) == "impl" else "as"
        self.at += 1 if joint == "as" else 2
        parts: tuple[Ty, ...] = (self.type(),)
        if joint == "for":
            self.expect("for")
            parts = (self.type(), *parts)
        elif self.accept("as"):
            parts += tuple(self.bounds(sums=False))
        self.expect(">")
        return ty(QUALIFIED, "", parts)

    def _arguments(self) -> tuple[Ty, ...]:
        self.at += 1
        found = []
        while (word := self.words[self.at]) != ">":
            if word[:1] == "'" and word[-1] != "'":
                self.at += 1
            else:
                argument = self._argument()
                if self.words[self.at] in (",", ">"):
                    pass
                elif self.accept("="):
                    argument = ty(t.BINDING, _last_name(argument), (self.type(),))
                elif self.accept(":"):
                    argument = ty(CONSTRAINT, _last_name(argument), tuple(self.bounds()))
                elif self.accept("+"):  # a trait object of before 2021, with no `dyn`
                    argument = ty(DYN_TRAIT, "", (argument, *self.bounds()))
                found.append(argument)
            if self.words[self.at] != ">" and not self.accept(","):
                raise Unparsable(f"unexpected `{self.peek()}` among generic arguments")
        self.at += 1
        return tuple(found)

    def _argument(self) -> Ty:
        """On nightly a const argument can be a string, a struct or another compound value, which we do not read."""
        words = self.words
        start = self.at + (words[self.at] in ("&", "*"))
        is_value = words[start][-1:] == '"' or (words[start] == "<" and words[start + 1] == "ZST")
        argument = ANY_TY if is_value else self.type()
        if is_value or words[self.at] in ("{", "("):
            self._skip_argument()
            return ANY_TY
        return argument

    def _skip_argument(self) -> None:
        angles = 0
        while angles or self.peek() not in _AFTER_A_TYPE:
            angles += (self.peek() == "<") - (self.peek() == ">")
            self.skip_group()

    def _sugared(self, path: Ty) -> Ty:
        """`Fn(A) -> B` is `Fn<(A,), Output = B>`."""
        if self.words[self.at] != "(" or path.args[-1].name not in _SUGARED or path.args[-1].args:
            return path
        self.at += 1
        inputs = []
        while not self.accept(")"):
            inputs.append(self.type())
            self.accept(",")
        output = self.type(sums=False) if self.accept("->") else UNIT
        arguments = (ty(t.TUPLE, "", tuple(inputs)), ty(t.BINDING, "Output", (output,)))
        return path.with_args((*path.args[:-1], path.args[-1].with_args(arguments)))

    def _skip_binder(self) -> None:
        if self.peek() in ("for", "unsafe") and self.peek(1) == "<":
            while self.take() != ">":
                pass


@lru_cache(maxsize=1 << 14)
def _bare_segment(word: str) -> Ty | None:
    return ty(SEGMENT, plain(word)) if is_identifier(word) else None


@lru_cache(maxsize=1 << 14)
def _starts_path(word: str) -> bool:
    return word.isidentifier() and word not in _TYPE_KEYWORDS


def literal_value(word: str) -> str:
    """One spelling for `0x10`, `16_usize` and `16`."""
    number = _INTEGER.fullmatch(word.replace("_", ""))
    return str(int(number[1], 0 if number[1][1:2].isalpha() else 10)) if number and len(number[1]) < _DIGITS else word


def _simple_constant(words: list[str]) -> Ty:
    """A literal or a path. Other const expressions are not evaluated."""
    if all(word in ("::", "-") or word[:1].isalnum() or word[:1] in "_'" for word in words):
        cursor = Cursor(padded(words))
        with suppress(Unparsable):
            return cursor.finish(cursor.type())
    return ANY_TY


def _anonymous_tail(words: list[str]) -> str:
    start = len(words)
    while start > 5 and words[start - 1] == "}" and words[start - 3] == "#" and words[start - 6] in ("::", "@"):
        start -= 6
    return "".join(words[start + 1 :])


def _last_name(path: Ty) -> str:
    return path.args[-1].name if path.kind == PATH else ""
