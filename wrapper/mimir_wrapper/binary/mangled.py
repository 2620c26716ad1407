"""The definition that a v0 symbol was compiled from.

A demangler prints names for people. It leaves out what tells definitions apart: the id of the crate, the module in
which an impl is written, and the numbers of impls and namesakes. This reads those, and steps over the rest.
"""

import re
from typing import NamedTuple

IMPL, CLOSURE, SHIM, CONSTRUCTOR, VALUE, TYPE = "M", "C", "S", "c", "v", "t"  # namespaces
_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
_LENGTH = re.compile(r"(u?)(0|[1-9]\d*)_?")
_PATH_TAGS = frozenset("CNMXYI")


class Segment(NamedTuple):
    namespace: str
    name: str
    number: int


class DefPath(NamedTuple):
    crate: str
    crate_id: int
    segments: tuple[Segment, ...] = ()
    subject: "DefPath | None" = None  # the `Self` of a trait's own method, or else the first type argument, if nominal


def definition_of(symbol: str) -> DefPath | None:
    """None for a symbol of any other scheme."""
    if not symbol.startswith("_R"):
        return None
    try:
        return _Reader(symbol[2:]).path()
    except (ValueError, IndexError, RecursionError):
        return None


class _Reader:
    def __init__(self, text: str) -> None:
        self._text, self._at = text, 0
        self._paths: dict[int, DefPath] = {}  # by where they begin, for back references

    def path(self) -> DefPath:
        start, tag = self._at, self._next()
        if tag == "B":
            return self._earlier()
        if tag == "C":
            number = self._optional("s")
            found = DefPath(self._name(), number)
        elif tag == "N":
            namespace, outer, number = self._next(), self.path(), self._optional("s")
            found = outer._replace(segments=(*outer.segments, Segment(namespace, self._name(), number)))
        elif tag in "MX":
            number, outer = self._optional("s"), self.path()
            self._type()
            if tag == "X":
                self.path()
            found = outer._replace(segments=(*outer.segments, Segment(IMPL, "", number)))
        elif tag == "Y":
            subject = self._type()
            found = self.path()._replace(subject=subject)
        elif tag == "I":
            found, arguments = self.path(), self._arguments()
            found = found if found.subject or not arguments else found._replace(subject=arguments[0])
        else:
            raise ValueError(tag)
        self._paths[start] = found
        return found

    def _earlier(self) -> DefPath:
        if (found := self._paths.get(self._number())) is None:
            raise ValueError("a back reference to no path")
        return found

    def _arguments(self) -> list[DefPath | None]:
        types = []
        while not self._eat("E"):
            if self._eat("K"):
                self._constant()
            elif not self._optional("L"):
                types.append(self._type())
        return types

    def _type(self) -> DefPath | None:
        if self._text[self._at] in _PATH_TAGS:
            return self.path()
        tag = self._next()
        if tag == "B":
            return self._paths.get(self._number())
        if tag in "RQPOSA":
            self._optional("L")
            self._type()
            if tag == "A":
                self._constant()
        elif tag == "T":
            self._arguments()
        elif tag == "F":
            self._optional("G")
            self._eat("U")
            if self._eat("K") and not self._eat("C"):
                self._name()
            self._arguments()
            self._type()
        elif tag == "D":
            self._optional("G")
            while not self._eat("E"):
                self.path()
                while self._eat("p"):
                    self._name()
                    self._constant() if self._eat("K") else self._type()
            self._optional("L")
        elif not tag.islower():
            raise ValueError(tag)
        return None

    def _constant(self) -> None:
        tag = self._next()
        if tag in "RQ":
            self._constant()
        elif tag in "ATV":
            shape = "T"
            if tag == "V":
                self.path()
                shape = self._next()
            while shape != "U" and not self._eat("E"):
                if shape == "S":
                    self._optional("s")
                    self._name()
                self._constant()
        elif tag != "p":  # a back reference, or a type's letter and a value
            self._at = self._text.index("_", self._at) + 1

    def _name(self) -> str:
        if not (found := _LENGTH.match(self._text, self._at)):
            raise ValueError("no name")
        self._at = found.end() + int(found[2])
        if self._at > len(self._text):
            raise ValueError("a name that is cut short")
        name = self._text[found.end() : self._at]
        return "-".join(name.rsplit("_", 1)).encode().decode("punycode") if found[1] else name

    def _optional(self, tag: str) -> int:
        return self._number() + 1 if self._eat(tag) else 0

    def _number(self) -> int:
        end, value = self._text.index("_", self._at), 0
        digits, self._at = self._text[self._at : end], end + 1
        for digit in digits:
            value = value * len(_DIGITS) + _DIGITS.index(digit)
        return value + bool(digits)

    def _eat(self, tag: str) -> bool:
        found = self._text.startswith(tag, self._at)
        self._at += found
        return found

    def _next(self) -> str:
        self._at += 1
        return self._text[self._at - 1]
