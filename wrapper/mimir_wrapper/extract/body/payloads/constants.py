"""Constants as the exact hash takes them: without what only says where the code stands.

`line!()`, `column!()` and `file!()` become literals, as do the paths that cargo gives to `env!`. MIR does not say where
a literal came from, so one counts as a place if it has the value of a macro's place and the source does not spell it.
"""

import ast
import re
from functools import cached_property

from mimir_wrapper.compiler.mir import Line
from mimir_wrapper.extract.source_map.spans import Placer

_HERE = "here"
_NUMBER = re.compile(r'(\d+)_u32|"(\d+)"')
_WRITTEN_NUMBER = re.compile(r"(0[xob][\da-fA-F_]+|\d[\d_]*)(?:u32)?")
_DIGITS = re.compile(r"\d+")
_C_TEXT = "alloc_id"  # a C string prints as the number of an allocation
_WRITTEN_C_TEXT = re.compile(r'cr?#*"')
_TEMPLATE_LENGTH = re.compile(r"(?<=\[u8; )\d+|(?<=Arguments::new<)\d+")
_ASSERTION = '"assertion failed: '
_SPACING = re.compile(r"\s|\\n|,(?=(?:\s|\\n)*[)\]}])")


def may_be_place(constants: str) -> bool:
    return '"' in constants or "_u32" in constants or _C_TEXT in constants


class Constants:
    """Those of one body."""

    def __init__(self, placer: Placer) -> None:
        self._placer, self._file = placer, placer.file
        self._has_placed_template = False
        self._words = self._file.words[placer.anchor.first : placer.anchor.last + 1]

    def placeless(self, line: Line, constants: str) -> str:
        """`constants` holds those of the statement, one on each line."""
        if not may_be_place(constants):
            return constants
        return "\n".join([self._placeless(line, constant) for constant in constants.split("\n")])

    def completed(self, code: str) -> str:
        """A body's code with its `const { .. }` blocks: one of literals alone has no MIR of its own here."""
        if self._has_placed_template:  # the template's length is in types, and line 10 is longer than line 9
            code = _TEMPLATE_LENGTH.sub("", code)
        anchor, words, partner = self._placer.anchor, self._file.words, self._file.tokens.partner
        if "const" not in self._words:
            return code
        blocks = (at + 1 for at in range(anchor.first, anchor.last) if words[at : at + 2] == ["const", "{"])
        return code + "".join(word for at in blocks for word in words[at : partner[at]] if word != ",")

    def _placeless(self, line: Line, constant: str) -> str:
        if number := _NUMBER.fullmatch(constant):
            value = int((number[1] or number[2])[:20])
            return _HERE if value in self._places and not self._is_written(line, constant, value) else constant
        if not constant.endswith('"'):
            is_c_text = _C_TEXT in constant
            return "".join(filter(_WRITTEN_C_TEXT.match, self._spelled(line))) if is_c_text else constant
        if constant.startswith(_ASSERTION):  # the condition, spaced as it was written
            return _SPACING.sub("", constant)
        if self._placeless_text(line, constant) == constant:
            return constant
        if constant in self._spelled(line):  # a build script may have written it
            return self._placer.sources.folders.without(constant)
        if constant.startswith("b"):
            self._has_placed_template = True
            constant = _without_lengths(constant)
        return self._placeless_text(line, constant)

    def _placeless_text(self, line: Line, text: str) -> str:
        folders = self._placer.sources.folders
        text, file = folders.without(text), folders.without(self._file.name)
        if file in text:
            text = re.sub(rf"{re.escape(file)}(:\d+){{0,2}}", _HERE, text)
        if self._asks_for_place:  # `format_args!` folds literal arguments into its text
            unwritten = {str(place) for place in self._places} - set(_DIGITS.findall(" ".join(self._spelled(line))))
            text = _DIGITS.sub(lambda digits: _HERE if digits[0] in unwritten else digits[0], text)
        return text

    def _is_written(self, line: Line, constant: str, value: int) -> bool:
        own = self._placer.tokens(line.span)
        if own and not self._file.calls_between(*own):
            return True
        words = self._spelled(line)
        numbers = (found[1].replace("_", "") for word in words if (found := _WRITTEN_NUMBER.fullmatch(word)))
        spellings = {str(value), hex(value), oct(value), bin(value)}
        return constant in words or any(re.sub(r"^(0[xob])?0*(?=.)", r"\1", n.lower()) in spellings for n in numbers)

    def _spelled(self, line: Line) -> list[str]:
        """The tokens that a statement's literals can come from: its own, or its macro's and the function's."""
        if own := self._placer.tokens(line.span):
            return self._file.words[own[0] : own[1] + 1]
        span, words = line.span, list(self._words)
        if span and (home := self._placer.sources.named_by(span)):
            words += home.words[home.token_at(span.line, span.column) : home.token_at(span.end_line, span.end_column)]
        return words

    @cached_property
    def _asks_for_place(self) -> bool:
        anchor = self._placer.anchor
        return any(call.name in ("line", "column") for call in self._file.calls_between(anchor.first, anchor.last))

    @cached_property
    def _places(self) -> set[int]:
        """The lines and columns, from 1, at which the function's macros stood when it was dumped."""
        placer, words = self._placer, self._file.words
        starts = [call.name_at for call in self._file.calls_between(placer.anchor.first, placer.anchor.last)]
        starts += [at for at in range(placer.anchor.first, placer.anchor.name_at + 1) if words[at] == "#"]
        places = set()
        for at in starts:
            while words[at - 1] == "::" and at > 1:  # `log::info!` starts at `log`
                at -= 2 if words[at - 2].isidentifier() else 1
            row, column, _, _ = self._file.range(at, at)
            places |= {row - placer.origin + placer.span_origin + 1, column + 1}
        return places


def _without_lengths(template: str) -> str:
    """The bytes that `format_args!` makes: pieces of text, each after its length, and placeholders."""
    rest, parts = ast.literal_eval(template), []
    while rest:
        head = rest[0]
        if head > 0x80:
            size = 1 + 4 * (head & 1) + 2 * (head & 0b1110).bit_count()
            parts.append("".join(f"<{byte:c}>" for byte in rest[:size]))
        else:
            start, length = (3, int.from_bytes(rest[1:3], "little")) if head == 0x80 else (1, head)
            size = start + length
            parts.append(rest[start:size].decode(errors="replace"))
        rest = rest[size:]
    return "".join(parts)
