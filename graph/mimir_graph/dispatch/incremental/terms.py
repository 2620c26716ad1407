"""Terms and strings by number. A number means the same for as long as the cache lives."""

from array import array
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from xxhash import xxh3_64_intdigest

from mimir_graph.room.index import Ints
from mimir_wrapper.facts.types import Ty, ty


class StoredTerms(msgspec.Struct):
    strings: list[str] = []
    cells: memoryview = memoryview(b"")  # for each term in turn: its kind, its name and its arguments
    starts: memoryview = memoryview(bytes(4))  # in `cells`
    hashes: memoryview = memoryview(b"")  # of each term's cells, in ascending order
    hashed: memoryview = memoryview(b"")  # the term with each of those


class Terms:
    """A `Ty` is made only for a number that is asked about, and the other way round."""

    def __init__(self, stored: StoredTerms) -> None:
        self.strings = stored.strings
        self.cells, self.starts = ints_of(stored.cells), ints_of(stored.starts)
        self._strings = dict(zip(self.strings, range(len(self.strings)), strict=True))
        self._hashes, self._hashed = stored.hashes.cast("Q"), stored.hashed.cast("i")
        self._new_hashes = array("Q")
        self._numbers: dict[Ty, int] = {}
        self._terms: dict[int, Ty] = {}

    def string(self, text: str) -> int:
        number = self._strings.get(text)
        if number is None:
            number = self._strings[text] = len(self.strings)
            self.strings.append(text)
        return number

    def name(self, number: int) -> int:
        return self.cells[self.starts[number] + 1]

    def number(self, term: Ty) -> int:
        number = self._numbers.get(term)
        if number is None:
            number = self.compose(term.kind, term.name, [*map(self.number, term.args)])
            self._numbers[term], self._terms[number] = number, term
        return number

    def compose(self, kind: str, name: str, args: Sequence[int]) -> int:
        """The number of a term with these parts. Within one dispatch, ask only once about each."""
        cells, known = array("i", (self.string(kind), self.string(name), *args)), len(self._hashes)
        digest = xxh3_64_intdigest(cells)
        if known and (place := bisect_left(self._hashes, digest)) < known and self._hashes[place] == digest:
            return self._hashed[place]
        self.cells += cells
        self.starts.append(len(self.cells))
        self._new_hashes.append(digest)
        return len(self.starts) - 2

    def term(self, number: int) -> Ty:
        term = self._terms.get(number)
        if term is None:
            kind, name, *args = self.cells[self.starts[number] : self.starts[number + 1]]
            term = ty(self.strings[kind], self.strings[name], tuple(map(self.term, args)))
            self._numbers[term], self._terms[number] = number, term
        return term

    def columns(self) -> "Columns":
        return Columns(self, np.array(self.cells), np.array(self.starts))

    def stored(self) -> StoredTerms:
        hashes = np.append(np.asarray(self._hashes), self._new_hashes)
        hashed = np.append(np.asarray(self._hashed), np.arange(len(self._hashed), len(hashes), dtype=np.int32))
        order = np.argsort(hashes, kind="stable")  # which is quick, as most are in order
        return StoredTerms(
            self.strings, memoryview(self.cells), memoryview(self.starts), hashes[order].data, hashed[order].data
        )


class Columns(NamedTuple):
    """The parts of many terms at once."""

    terms: Terms
    cells: Ints
    starts: Ints

    def are(self, numbers: Ints, *kinds: str) -> np.ndarray:
        return np.isin(self.cells[self.starts[numbers]], [*map(self.terms.string, kinds)])

    def are_named(self, numbers: Ints, name: str) -> np.ndarray:
        return np.asarray(self.names(numbers) == self.terms.string(name))

    def names(self, numbers: Ints) -> Ints:
        return self.cells[self.starts[numbers] + 1]

    def argument(self, numbers: Ints, place: int) -> Ints:
        """For a term with too few arguments, the term itself."""
        cell = self.starts[numbers] + 2 + place
        return np.where(cell < self.starts[numbers + 1], self.cells.take(cell, mode="clip"), numbers)


def ints_of(stored: memoryview, code: str = "i") -> "array[int]":
    numbers = array(code)
    numbers.frombytes(stored)
    return numbers
