"""What is inserted where, what that cannot record, and the way back from the edited copy to the source."""

import os
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from mimir_wrapper.compiler.signatures import parse_signature
from mimir_wrapper.driver import disk
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Function
from mimir_wrapper.facts.run import Argument, Capture, Sample
from mimir_wrapper.facts.types import Ty, ty
from mimir_wrapper.trace.capture import plain, rewriting
from mimir_wrapper.trace.capture.declarations import Declarations, Source, position
from mimir_wrapper.trace.capture.mirror import write_mirror
from mimir_wrapper.trace.capture.rewriting import Insertion
from mimir_wrapper.trace.debug_info import Location
from mimir_wrapper.traits.catalog import lang_prefix
from mimir_wrapper.traits.solver import Solver

_DEBUG = f"{lang_prefix('core')}fmt/Debug#"
_GENERIC = (t.PARAM, t.PROJ, t.OPAQUE, t.VAR)


class _Recorded(NamedTuple):
    functions: list[str]  # one for each crate that compiles the file
    names: list[str]
    calls: int


class Plan:
    def __init__(self, declarations: Declarations, captures: Mapping[str, Capture], root: Path, mirror: Path) -> None:
        self.mirror, self._root, self._declarations = mirror, root, declarations
        self.limits: list[str] = []  # a sentence for each thing that will not be recorded
        self._solver = Solver(declarations.catalog)
        self._texts: dict[Path, str] = {}
        self._insertions: dict[Path, dict[int, str]] = defaultdict(dict)  # by offset
        self._recorded: dict[str, _Recorded] = {}
        for function, capture in captures.items():
            self._add(function, capture)

    def digest(self, package: str) -> str:
        """Of the edits that the package's units see; empty if there are none."""
        files = {
            self._root / file for unit in self._declarations.units if unit.package == package for file in unit.sources
        }
        edits = [(str(file), sorted(self._insertions[file].items())) for file in sorted(files & set(self._texts))]
        return disk.digest(edits) if edits else ""

    def write_mirror(self) -> None:
        edited = dict(self._texts)
        for file, insertions in self._insertions.items():
            for offset, text in sorted(insertions.items(), reverse=True):
                edited[file] = edited[file][:offset] + text + edited[file][offset:]
        sources = (self._root / file for unit in self._declarations.units for file in unit.sources)
        write_mirror(self.mirror, edited, sources)

    def original(self, location: Location) -> tuple[int, int]:
        """The line and column in the source, from 0."""
        line, column = location.line - 1, location.column - 1
        file = Path(os.path.normpath(location.file.removeprefix(str(self.mirror))))
        if location.file.startswith(str(self.mirror)) and file in self._texts:
            for offset, text in sorted(self._insertions[file].items()):
                if (line, 0) <= position(self._texts[file], offset) <= (line, column):
                    column -= len(text)
        return line, column

    def read_samples(self, path: Path) -> dict[str, list[Sample]]:
        """Each process has recorded its own first calls."""
        calls: dict[tuple[str, str], list[str]] = defaultdict(list)
        for line in path.read_text(encoding="utf-8", errors="replace").split("\n")[:-1]:
            key, call, value = line.split(" ", 2)
            calls[key, call].append(value)
        samples: dict[str, list[Sample]] = defaultdict(list)
        for (key, _), values in calls.items():
            functions, names, most = self._recorded[key]
            for function in functions if len(values) == len(names) else ():  # or the process was killed meanwhile
                if len(samples[function]) < most:
                    samples[function].append(tuple(map(Argument, names, values)))
        return samples

    def _add(self, function: str, capture: Capture) -> None:
        label, written = self._declarations.label(function), self._declarations.written(function)
        record = self._declarations.catalog.get(function, Function)
        if record and not (record.has_body and record.inputs):
            return None
        if not written or not record or written[1].body is None:
            return self.limits.append(f"{label} is not captured, because a macro makes it.")
        source, item = written
        if "const" in item.qualifiers:
            return self.limits.append(f"{label} is not captured, because it is a `const fn`.")
        if self._declarations.is_for_bare_metal(function):
            return self.limits.append(f"{label} is not captured, because a `no_std` program may link it.")
        names, bindings = [], rewriting.bindings(source.tokens, item)
        inputs = parse_signature(source.tokens, item).inputs
        if not len(bindings) == len(inputs) == len(record.inputs):
            return self.limits.append(f"{label} is not captured, because cfg or a macro changes its parameters.")
        for number, (name, given, term) in enumerate(zip(bindings, inputs, record.inputs, strict=True), 1):
            if limit := self._limit(term, capture) if name else "is not captured, because it has no single name":
                self.limits.append(
                    f"{label}: {f'`{name}`' if name else f'argument {number}'} (`{given.text}`) {limit}."
                )
            names += [name] if name else []
        key = disk.digest(source.file, item.name_at)
        self._recorded.setdefault(key, _Recorded([], names, capture.calls)).functions.append(function)
        self._insert(source, rewriting.record_call(source.tokens, written[1].body, key, capture, names))
        return None

    def _limit(self, term: Ty, capture: Capture) -> str | None:
        """Makes the workspace's types in it plain, and says what will be missing."""
        while term.kind == t.REF:
            term = term.args[0]
        has_debug = capture.debug and self._solver.holds(ty(t.BOUND, _DEBUG, (t.substitute(term, {}),)))
        if has_debug:
            return None
        lacking = []
        for part, is_plain in plain.parts(self._declarations, term):
            if not is_plain:
                lacking.append(part)
            elif written := self._declarations.written(part.name):
                source, adt = written
                self._insert(source, rewriting.plain_impl(source.tokens, adt, disk.digest(source.file, adt.name_at)))
        if not lacking or has_debug is None:
            return None
        if all(part.kind in _GENERIC for part in lacking):
            return "is generic, and is captured only as far as it is made of std's plain types"
        first = next(part for part in lacking if part.kind not in _GENERIC)
        extent = "is not captured" if first is term else "is captured in part"
        return f"{extent}: {plain.name_of(first)} is not plain data" + ", and it has no `Debug`" * capture.debug

    def _insert(self, source: Source, insertion: Insertion) -> None:
        self._texts[self._root / source.file] = source.text
        self._insertions[self._root / source.file][insertion.offset] = insertion.text
