"""The module tree of a unit as it is written, with the files that rustc did not read because cfg removed them.

A library or binary is also compiled as a test, unless it has `test = false`. For these `test` is left undecided: what
only one of the two units has is compiled.
"""

import posixpath
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

from mimir_wrapper.compiler.source import SourceFile
from mimir_wrapper.extract.cfg.outline import Link, Outline, Written
from mimir_wrapper.extract.collect.crate_graph import CrateGraph
from mimir_wrapper.extract.source_map.locate import Locator
from mimir_wrapper.facts import cfg_predicate, moniker
from mimir_wrapper.facts.cfg_predicate import ALWAYS, Predicate

_COMPILED_TWICE = ("lib", "proc-macro", "bin")


class Context(NamedTuple):
    """Where a file stands in the tree."""

    base: str  # what the monikers of its items start with
    path: str
    folder: str  # of the files of its modules
    predicate: Predicate = ALWAYS


class Removed(NamedTuple):
    moniker: str
    path: str
    written: Written
    predicate: Predicate
    unmet: Predicate


_outlines: WeakKeyDictionary[SourceFile, Outline] = WeakKeyDictionary()


class ModuleTree:
    def __init__(self, crates: CrateGraph, locator: Locator) -> None:
        self._sources, self._wrappers, self._options = locator.sources, locator.wrappers, locator.options
        self._undecided = frozenset(["test"] if crates.job.kind in _COMPILED_TWICE and crates.job.tested else [])
        self.files: dict[str, tuple[Context, Outline]] = {}
        for number, (file, folder) in locator.module_files.items():
            definition = locator.defs[number]
            self._follow(file.name, Context(definition.moniker if number else crates.prefix, definition.path, folder))

    def removed(self, name: str) -> Iterator[Removed]:
        """The items of a file that cfg removed."""
        context, outline = self.files[name]
        taken: dict[str, int] = {}
        for written in outline.items:
            whole = cfg_predicate.known(cfg_predicate.all_of(context.predicate, written.predicate))
            if self._holds(whole) is False:
                key = f"{context.base}{written.descriptors}{moniker.escape(f'cfg={cfg_predicate.text(whole)}')}:"
                number = taken[key] = taken.get(key, -1) + 1
                unmet = cfg_predicate.unmet(whole, self._options, self._undecided)
                yield Removed(
                    key + (f"`${number}`:" if number > 0 else ""), context.path + written.path, written, whole, unmet
                )

    def _holds(self, whole: Predicate) -> bool | None:
        return cfg_predicate.holds(whole, self._options, self._undecided)

    def _follow(self, start: str, first: Context) -> None:
        todo = [(start, first)]
        while todo:
            name, context = todo.pop()
            if name not in self.files:
                outline = self._outline(name)
                self.files[name] = context, outline
                todo += filter(None, (self._resolve(name, context, link) for link in reversed(outline.links)))

    def _resolve(self, name: str, outer: Context, link: Link) -> tuple[str, Context] | None:
        sources, whole = self._sources, cfg_predicate.all_of(outer.predicate, link.predicate)
        base = sources.root / (posixpath.dirname(name) if link.beside else outer.folder)
        names = [sources.name_of(base / each) for each in link.names]
        is_off = cfg_predicate.holds(whole, self._options) is False
        if any(each in sources.modified for each in names):
            found = None if is_off else next((each for each in names if each in sources.files), None)
        elif is_off and self._holds(whole) is None:  # the other unit has it
            found = None
        else:  # cfg removed it, or a macro swallowed its `mod`
            found = next(filter(sources.add_unread, names), None)
        if found is None:
            return None
        owns_folder = link.owns_folder or found != names[0]
        folder = posixpath.dirname(found) if owns_folder else found.removesuffix(".rs")
        return found, Context(outer.base + link.descriptors, outer.path + link.path, folder, whole)

    def _outline(self, name: str) -> Outline:
        file = self._sources.files.get(name)
        if file is None:
            return _unread_outline(self._sources.unread[name], tuple(self._wrappers.items()))
        if file not in _outlines or _outlines[file].wrappers != self._wrappers:
            _outlines[file] = Outline(file, self._wrappers, whole=False)
        return _outlines[file]


@lru_cache(maxsize=2048)
def _unread_outline(text: str, wrappers: tuple[tuple[str, Predicate], ...]) -> Outline:
    return Outline(SourceFile("", text), dict(wrappers), whole=True)
