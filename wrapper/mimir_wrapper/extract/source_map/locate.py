"""Where each definition stands in the source. An expansion has no positions, so there are three ways to tell.

A definition with a body is found by the spans in its MIR. Any other is found by name, from the crate root down, or
else by its neighbours.
"""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from mimir_wrapper.compiler import cfg
from mimir_wrapper.compiler.cfg_macros import wrappers_in
from mimir_wrapper.compiler.items import Item
from mimir_wrapper.compiler.mir import Span
from mimir_wrapper.compiler.signatures import parse_signature
from mimir_wrapper.compiler.source import STD_MACROS, MacroCall, SourceFile
from mimir_wrapper.compiler.tokens import Unparsable, plain
from mimir_wrapper.extract.collect.definitions import Def
from mimir_wrapper.extract.resolve.pretty import header_of
from mimir_wrapper.extract.source_map.anchors import Anchor, Template
from mimir_wrapper.extract.source_map.neighbours import Gap, Neighbours
from mimir_wrapper.extract.source_map.sources import Sources
from mimir_wrapper.facts import cfg_predicate


class _Contents(NamedTuple):
    """Where the children of a definition are written."""

    file: SourceFile
    first: int
    last: int
    items: list[Item]
    folder: str = ""  # of the files of its modules

    def holds(self, anchor: Anchor) -> bool:
        """Not in a macro that is defined here, as that says nothing of where it is invoked."""
        if anchor.floating or anchor.file is not self.file or not self.first <= anchor.name_at <= self.last:
            return False
        around = self.file.items_at(anchor.name_at)
        return not any(item.kind == "macro" and item.start >= self.first for item in around)


class Locator:
    def __init__(self, defs: list[Def], sources: Sources, root_file: SourceFile, options: frozenset[str]) -> None:
        self.defs, self.sources, self.options = defs, sources, options
        self.anchors: dict[int, Anchor] = {0: Anchor(root_file, 0, len(root_file.tokens.starts) - 1, 0, generated=True)}
        self._contents = {0: _whole(root_file, posixpath.dirname(root_file.name))}
        self._named: dict[int, dict[tuple[str, str], list[Item]]] = {}
        self._neighbours: dict[int, Neighbours] = {}
        self.wrappers = wrappers_in(sources.files.values())
        self._included: list[SourceFile] = []  # by `include!`
        self.children: dict[int, list[int]] = defaultdict(list)
        for number, definition in enumerate(defs[1:], 1):
            self.children[definition.parent].append(number)
        modules = [number for number, definition in enumerate(defs) if number and definition.keyword == "mod"]
        for number in modules:
            if self.defs[self.defs[number].parent].keyword == "mod":
                self._locate(number)
        claimed = {contents.file.name for contents in self._contents.values()}
        self._included = [file for name, file in sources.files.items() if name not in claimed]

    def by_spans(self, number: int, spans: Iterable[Span]) -> Anchor | None:
        """None if no span lies in the workspace, or none says which invocation made it."""
        definition = self.defs[number]
        written: list[tuple[SourceFile, int]] = []  # outside any macro's definition
        after: list[tuple[SourceFile, int]] = []  # the same, but empty: an omitted return type lies past its macro
        templates: list[tuple[SourceFile, Item, str]] = []
        for span in spans:
            file = self.sources.named_by(span)
            if file is None or not (file.name in self.sources.files or not posixpath.isabs(file.name)):
                continue
            token = file.token_at(span.line, span.column)
            items = file.items_at(token)
            macro = next((item.name for item in items if item.kind == "macro"), None)
            for item in reversed(items):
                if item.kind == definition.keyword and item.name == definition.name and file.name in self.sources.files:
                    return _at_item(file, item, in_definition=macro is not None)
            if macro is None and file.name in self.sources.files:
                is_empty = (span.line, span.column) == (span.end_line, span.end_column)
                (after if is_empty else written).append((file, token))
            elif macro and items[-1].kind == definition.keyword:
                templates.append((file, items[-1], macro))
        written += after
        if not templates:
            return self._generated(definition, *written[0]) if written else None
        file, item, macro = templates[0]
        template = _template(file, item)
        for place in written:
            if anchor := self._in_invocation(number, place[0], _calls_around(*place), template, macro):
                return anchor
        anchor = self._in_invocation(number, *self._calls_beside(number), template, macro)
        return anchor or (_at_item(file, item, in_definition=True) if file.name in self.sources.files else None)

    def locate_rest(self) -> None:
        """Call once `anchors` holds all that `by_spans` found."""
        self._neighbours.clear()
        for number in [number for number in self._contents if self.anchors[number].floating]:
            del self.anchors[number], self._contents[number]  # a module, which now has more neighbours
        for number in range(1, len(self.defs)):
            self._locate(number)

    def cfg_map(self, file: SourceFile) -> cfg.CfgMap:
        return cfg.cfg_map(file, self.wrappers)

    def is_off(self, file: SourceFile, token: int) -> bool:
        return cfg_predicate.holds(self.cfg_map(file).at(token), self.options) is False

    def disabled(self, file: SourceFile) -> list[tuple[int, int]]:
        """The stretches that cfg removes."""
        stretches = self.cfg_map(file).stretches
        return [(first, last) for first, last, own in stretches if cfg_predicate.holds(own, self.options) is False]

    @cached_property
    def module_files(self) -> dict[int, tuple[SourceFile, str]]:
        """For the crate and each module that is a whole file: that file, and the folder of its modules.

        Read it only after `locate_rest`.
        """
        return {
            number: (contents.file, contents.folder)
            for number, contents in sorted(self._contents.items())
            if self.defs[number].keyword == "mod" and contents.last == len(contents.file.words)
        }

    def calls_in(self, number: int) -> tuple[SourceFile, list[MacroCall]]:
        """The invocations where the children of a definition are written."""
        contents = self._contents[number]
        return contents.file, contents.file.calls_between(contents.first, contents.last)

    def _locate(self, number: int) -> None:
        definition = self.defs[number]
        if number not in self.anchors:
            found = self._by_name(number) or self._by_macro(number) or self._by_neighbours(number)
            self.anchors[number] = found or self._at_parent(number)
        if number in self._contents:
            return
        anchor, outer = self.anchors[number], self._contents[definition.parent]
        items = anchor.item.children if anchor.item and not anchor.floating else []
        self._contents[number] = _Contents(anchor.file, anchor.first, anchor.last, items, outer.folder)
        if definition.keyword == "mod":
            self._contents[number] = self._module(definition, anchor, outer) or self._contents[number]

    def _module(self, definition: Def, anchor: Anchor, outer: _Contents) -> _Contents | None:
        if anchor.item and anchor.item.body and not anchor.floating:
            folder = posixpath.join(outer.folder, definition.file or definition.name)
            return _Contents(anchor.file, anchor.first, anchor.last, anchor.item.children, folder)
        is_inline = outer.first > 0
        base = outer.folder if is_inline or definition.file is None else posixpath.dirname(outer.file.name)
        for name in [definition.file] if definition.file else [f"{definition.name}.rs", f"{definition.name}/mod.rs"]:
            if file := self.sources.files.get(self.sources.name_of(self.sources.root / base / name)):
                owns_folder = definition.file or name.endswith("/mod.rs")
                return _whole(file, posixpath.dirname(file.name) if owns_folder else file.name.removesuffix(".rs"))
        return None

    def _by_name(self, number: int) -> Anchor | None:
        definition = self.defs[number]
        contents, key = self._contents[definition.parent], (definition.keyword, definition.name)
        if definition.keyword == "impl":
            return self._impl(number, contents)
        if definition.name == "_":  # had it been written out, a span would have led to it
            return None
        if definition.parent not in self._named:
            table = self._named[definition.parent] = defaultdict(list)
            enabled = [item for item in contents.items if not self.is_off(contents.file, item.keyword)]
            for index, item in enumerate(enabled):
                table[item.kind, str(index) if item.name.isdigit() else item.name].append(item)
        if items := self._named[definition.parent].get(key):
            siblings = self.children[definition.parent] if len(items) > 1 else [number]
            rank = [n for n in siblings if (self.defs[n].keyword, self.defs[n].name) == key].index(number)
            parent = self.anchors[definition.parent]
            in_definition = parent.in_definition and parent.file is contents.file
            return _at_item(contents.file, items[min(rank, len(items) - 1)], in_definition=in_definition)
        for file in self._included if self.defs[definition.parent].keyword == "mod" else ():
            for item in file.items:
                if (item.kind, item.name) == key and not self.is_off(file, item.keyword):
                    return _at_item(file, item)
        return None

    def _impl(self, number: int, contents: _Contents) -> Anchor | None:
        for child in self.children[number]:
            if anchor := self.anchors.get(child):
                around = anchor.file.items_at(anchor.first)
                if anchor.item and len(around) > 1 and around[-2].kind == "impl":
                    return _at_item(anchor.file, around[-2], in_definition=anchor.in_definition)
                return Anchor(anchor.file, anchor.first, anchor.last, anchor.first, generated=True)
        file, gap = contents.file, self._around(number).gap(number)
        for item in (item for item in contents.items if item.kind == "impl" and gap.touches(item.start, item.end)):
            if _header(file, item) == self.defs[number].header and not self.is_off(file, item.keyword):
                return _at_item(file, item)
        return None

    def _by_macro(self, number: int) -> Anchor | None:
        """A name in the arguments of an invocation beside it, or else in the definition of a macro invoked there."""
        definition = self.defs[number]
        if definition.keyword == "impl" or definition.name == "_" or self.anchors[definition.parent].floating:
            return None
        contents, gap = self._contents[definition.parent], self._around(number).gap(number)
        calls = [call for call in self._calls_beside(number)[1] if gap.touches(call.name_at, call.end)]
        if anchor := self._in_invocation(number, contents.file, calls, None, None):
            return anchor
        invoked = {call.name for call in contents.file.calls_between(contents.first, contents.last)}
        for file in self.sources.files.values() if invoked else ():
            for macro in file.macros:
                if invoked & self.sources.macros_leading_to(macro.name, None):
                    for item in Anchor(file, 0, 0, 0, macro).items():
                        is_alike = (item.kind, item.name) == (definition.keyword, definition.name)
                        if is_alike and not self.is_off(file, item.keyword):
                            return _at_item(file, item, in_definition=True)
        return None

    def _calls_beside(self, number: int) -> tuple[SourceFile, list[MacroCall]]:
        """Those that can have made it. While its parent has no place, they are those in the items of its module."""
        parent = self.defs[number].parent
        while parent not in self._contents:
            parent = self.defs[parent].parent
        file, first, last, _, _ = self._contents[parent]
        calls = [call for call in file.calls_between(first, last) if call.name not in STD_MACROS]
        if self.defs[parent].keyword == "mod":
            depth = (len(file.items_at(first)) if last < len(file.words) else 0) + (parent != self.defs[number].parent)
            calls = [call for call in calls if len(file.items_at(call.name_at)) <= depth]
        return file, calls

    def _in_invocation(
        self, number: int, file: SourceFile, calls: Sequence[MacroCall], template: Template | None, macro: str | None
    ) -> Anchor | None:
        definition = self.defs[number]
        owner = self.defs[definition.parent]
        leading = self.sources.macros_leading_to(macro, None) if macro else set()
        after = self.anchors[definition.parent].name_at if definition.keyword in ("field", "variant") else -1
        best: tuple[tuple[bool, bool], MacroCall, int] | None = None
        for call in calls:
            words = [plain(word) for word in file.words[call.name_at + 2 : call.end]]
            skipped = max(0, after - call.name_at - 1)
            is_named = definition.name in words[skipped:] and not definition.name.isdigit() and definition.name != "_"
            if is_named and not self.is_off(file, call.name_at):
                score = (call.name in leading, bool(owner.header) and owner.header[0] in words)
                if best is None or score > best[0]:
                    best = (score, call, call.name_at + 2 + words.index(definition.name, skipped))
        if best is None:
            return None
        _, call, name_at = best
        return Anchor(file, call.name_at, call.end, name_at, macro=macro, template=template)

    def _generated(self, definition: Def, file: SourceFile, token: int) -> Anchor | None:
        items = file.items_at(token)
        for opener in items[-1].attributes if items else ():
            if opener - 1 <= token <= file.tokens.partner[opener]:
                name_at = token if token > opener else opener + 1
                while token > opener and file.words[name_at + 1] == "::":  # `derive(serde::Serialize)`
                    name_at += 2
                return Anchor(file, opener - 1, file.tokens.partner[opener], name_at, generated=True)
        if calls := _calls_around(file, token):
            call = calls[0]
            names = [at for at in range(call.name_at + 2, call.end) if plain(file.words[at]) == definition.name]
            return Anchor(file, call.name_at, call.end, (names or [call.name_at])[0], generated=not names)
        item = next((item for item in reversed(items) if item.kind not in ("field", "variant")), None)
        if item is None:
            return None
        name_at = item.attributes[0] + 1 if item.attributes else item.keyword
        return Anchor(file, item.start, item.end, name_at, item, generated=True)

    def _by_neighbours(self, number: int) -> Anchor | None:
        definition = self.defs[number]
        if self.anchors[definition.parent].floating:
            return None
        subjects = {name for each in self._family(number) for name in self.defs[each].header[:1]}
        return self._around(number).call_site(number, (definition.header[1:] or [definition.name])[0], subjects)

    def _around(self, number: int) -> Neighbours:
        parent = self.defs[number].parent
        if parent not in self._neighbours:
            contents, placed = self._contents[parent], {}
            for child in (child for child in self.children[parent] if not self.defs[child].hidden):
                named = None if child in self.anchors or self.defs[child].keyword == "impl" else self._by_name(child)
                anchors = [named] if named else filter(None, map(self.anchors.get, self._family(child)))
                if anchor := next(filter(contents.holds, anchors), None):
                    placed[child] = anchor.name_at
            whole = Gap(contents.first, contents.last)
            self._neighbours[parent] = Neighbours(contents.file, whole, contents.items, placed)
        return self._neighbours[parent]

    def _family(self, number: int) -> Iterator[int]:
        """It and all that it holds."""
        todo = [number]
        while todo:
            yield (number := todo.pop())
            todo += self.children.get(number, [])[::-1]

    def _at_parent(self, number: int) -> Anchor:
        """Never at the parent's name, where a cursor must mean the parent alone."""
        parent = self.anchors[self.defs[number].parent]
        at = parent.name_at if parent.generated else parent.item.keyword if parent.item else parent.first
        return Anchor(parent.file, parent.first, parent.last, at, generated=True, floating=True)


def _whole(file: SourceFile, folder: str) -> _Contents:
    return _Contents(file, 0, len(file.words), file.items, folder)


def _at_item(file: SourceFile, item: Item, *, in_definition: bool = False) -> Anchor:
    return Anchor(file, item.start, item.end, item.name_at, item, in_definition=in_definition)


def _header(file: SourceFile, item: Item) -> list[str]:
    try:
        return header_of(parse_signature(file.tokens, item))
    except Unparsable:  # a macro's arguments need not be Rust
        return []


def _template(file: SourceFile, item: Item) -> Template:
    line, column, _, end_column = file.range(item.name_at - (file.words[item.name_at - 1] == "$"), item.name_at)
    return file.name, line, column, end_column


def _calls_around(file: SourceFile, token: int) -> list[MacroCall]:
    """Outermost first, and none outside the innermost item around the token."""
    items = file.items_at(token)
    return [call for call in file.calls_between(items[-1].start if items else 0, token) if call.end >= token]
