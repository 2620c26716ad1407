"""The tables that functions say they touch.

An attribute on a function is read from the source, so that the compile needs no flag of ours. Only where a macro
stands between the two is the crate expanded once more, with the attribute switched on.
"""

import re
from collections import defaultdict
from typing import NamedTuple

from mimir_wrapper.compiler import table_attribute
from mimir_wrapper.compiler.items import Item, inner_attributes, parse_items
from mimir_wrapper.compiler.source import Range, SourceFile
from mimir_wrapper.compiler.table_attribute import NOT_ON_A_FUNCTION, Declared
from mimir_wrapper.compiler.tokens import Tokens
from mimir_wrapper.extract.collect.crate_graph import CrateGraph
from mimir_wrapper.extract.collect.definitions import Definitions
from mimir_wrapper.extract.incremental.cache import State
from mimir_wrapper.extract.incremental.declarations_pass import may_have_table_macros
from mimir_wrapper.extract.source_map.locate import Locator
from mimir_wrapper.facts import cfg_predicate

_MENTION = re.compile(r"mimir\s*::\s*table")


class Touch(NamedTuple):
    function: str | None  # None for a mistake that is not on one
    declared: Declared
    place: Range


class TableAttributes:
    def __init__(self, crates: CrateGraph, locator: Locator, state: State) -> None:
        self._locator = locator
        self.by_file: dict[str, list[Touch]] = defaultdict(list)
        self._in_macros = False  # some macro of this unit holds the attribute
        self._is_indirect = False
        for file in locator.sources.files.values():
            if table_attribute.OPTION in file.text:
                self._read(file)
                self._in_macros |= crates.job.kind == "proc-macro" and bool(_MENTION.search(file.text))
        state.table_macros = self._in_macros
        key = f"{state.declared_from} {self._is_indirect}"
        if state.tables_from != key:
            is_needed = self._is_indirect or _upstream_has_macros(crates)
            state.tables_from, state.expanded_tables = key, _expanded(crates) if is_needed else {}
        if state.expanded_tables:
            self._add_expanded(state.expanded_tables)

    def _read(self, file: SourceFile) -> None:
        locator, tokens = self._locator, file.tokens
        found = list(table_attribute.in_source(tokens, locator.options))
        functions = defaultdict(list)
        for number, definition in enumerate(locator.defs) if found else ():
            anchor = locator.anchors[number]
            is_own = anchor.file is file and anchor.item and anchor.item.name == definition.name and not anchor.floating
            if is_own and definition.keyword == "fn" and not definition.hidden:
                functions[anchor.item].append(definition.moniker)
        for opener, (condition, start, end) in found:
            if locator.is_off(file, opener):
                continue
            around = file.items_at(opener)
            item = around[-1] if around and opener in _attributes(tokens, around[-1]) else None
            in_definition = any(each.kind == "macro" for each in around)
            in_macro = in_definition or any(call.end > opener for call in file.calls_between(0, opener))
            is_whole = {"$", "#"}.isdisjoint(file.words[start:end]) and cfg_predicate.known(condition) == condition
            self._in_macros |= in_definition
            declared, place = table_attribute.declared(tokens, start, end), file.range(start, end - 1)
            if is_whole and item in functions:
                self.by_file[file.name] += [Touch(function, declared, place) for function in functions[item]]
            elif is_whole and declared.mistake:
                self.by_file[file.name].append(Touch(None, declared, place))
            elif not in_macro and not (item and item.kind == "fn"):
                self.by_file[file.name].append(Touch(None, Declared(mistake=NOT_ON_A_FUNCTION), place))
            else:
                self._is_indirect |= not (item and "test" in (file.words[at + 1] for at in item.attributes))
            self._is_indirect |= in_definition

    def _add_expanded(self, expanded: dict[str, list[Declared]]) -> None:
        touches = [touch for each in self.by_file.values() for touch in each]
        known = {(touch.function, touch.declared) for touch in touches}
        reported = {touch.declared for touch in touches if touch.declared.mistake}
        for number, definition in enumerate(self._locator.defs):
            for declared in expanded.get(definition.moniker, ()):
                if (definition.moniker, declared) not in known and declared not in reported:
                    anchor = self._locator.anchors[number]
                    place = anchor.file.range(anchor.name_at, anchor.name_at)
                    self.by_file[anchor.file.name].append(Touch(definition.moniker, declared, place))


def _attributes(tokens: Tokens, item: Item) -> list[int]:
    return item.attributes + (inner_attributes(tokens, item.body + 1) if item.body else [])


def _expanded(crates: CrateGraph) -> dict[str, list[Declared]]:
    text, error = crates.compile.expanded(*table_attribute.FLAGS, identified=True)
    if not text:
        crates.errors.append(f"its macros could not be expanded with `--cfg mimir`, to find its tables: {error}")
    tokens = Tokens.of_expansion(text)
    found = {}
    for entry in Definitions(tokens, parse_items(tokens), crates.new_crate()).entries:
        if declared := table_attribute.in_expansion(tokens, _attributes(tokens, entry.item)):
            is_function = entry.item.kind == "fn"
            found[entry.definition.moniker] = declared if is_function else [Declared(mistake=NOT_ON_A_FUNCTION)]
    return found


def _upstream_has_macros(crates: CrateGraph) -> bool:
    members = [*crates.upstream, *(member for member in crates.direct() if member.in_workspace)]
    return any(may_have_table_macros(crates.spool / member.unit) for member in members)
