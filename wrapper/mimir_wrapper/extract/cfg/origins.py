"""The cfg predicate of each compiled definition, and the macro that made it."""

from collections import defaultdict
from typing import NamedTuple

from mimir_wrapper.compiler import cfg
from mimir_wrapper.compiler.attributes import arguments, metas
from mimir_wrapper.compiler.source import STD_MACROS, MacroCall, SourceFile
from mimir_wrapper.compiler.tokens import Tokens, is_identifier
from mimir_wrapper.extract.cfg.module_tree import ModuleTree
from mimir_wrapper.extract.source_map.anchors import Anchor
from mimir_wrapper.extract.source_map.locate import Locator
from mimir_wrapper.facts import cfg_predicate
from mimir_wrapper.facts.cfg_predicate import ALWAYS, Predicate

_DERIVED_WITH = {"StructuralPartialEq": "PartialEq", "TrivialClone": "Clone"}
_Place = tuple[SourceFile, int]


class Origin(NamedTuple):
    predicate: Predicate = ALWAYS
    made_by: str | None = None  # `getters!`, `#[derive(Debug)]`, `#[tokio::main]`


def origins(locator: Locator, module_tree: ModuleTree) -> list[Origin]:
    """One for each definition."""
    finder, modules = _Finder(locator), locator.module_files
    found: list[Origin] = []
    combined: dict[tuple[Predicate, ...], Predicate] = {}
    for number, definition in enumerate(locator.defs):
        outer = found[definition.parent] if number else Origin()
        places, made_by = finder.trace(number) if number else ([], None)
        predicates = [outer.predicate, *(locator.cfg_map(file).at(token) for file, token in places)]
        predicates += [
            module_tree.files[file.name][0].predicate for file, _ in places if file.name in module_tree.files
        ]
        if number in modules:
            predicates.append(cfg.file_predicate(modules[number][0]))
        key = tuple(predicates)
        if key not in combined:
            # What is false cannot be among the cfg predicates of something that was compiled.
            parts = (part for each in predicates for part in cfg_predicate.conjuncts(cfg_predicate.known(each)))
            combined[key] = cfg_predicate.all_of(
                *(part for part in parts if cfg_predicate.holds(part, locator.options))
            )
        is_own_file = definition.parent in modules
        found.append(Origin(combined[key], made_by or (None if is_own_file else outer.made_by)))
    return found


class _Finder:
    def __init__(self, locator: Locator) -> None:
        self.locator, self.defs, self.anchors = locator, locator.defs, locator.anchors
        self._passing = cfg.SELECTING_MACROS | STD_MACROS | locator.wrappers.keys()
        self._numbers = {definition.moniker: number for number, definition in enumerate(self.defs)}
        self._around: dict[SourceFile, dict[int, MacroCall]] = {}
        self._invocations: dict[tuple[int, str], list[tuple[SourceFile, MacroCall]]] = {}

    def trace(self, number: int) -> tuple[list[_Place], str | None]:
        """The tokens whose cfg predicates it stands under, and its macro."""
        definition, anchor = self.defs[number], self.anchors[number]
        file, words = anchor.file, anchor.file.words
        if definition.keyword == "impl" and anchor.item is None:
            members = (self.anchors[child] for child in self.locator.children[number])
            anchor = next((each for each in members if not each.floating), anchor)
            file, words = anchor.file, anchor.file.words
            if anchor.floating:
                return self._floating_impl(number)
        if anchor.floating:
            return [], None
        places = [(file, anchor.name_at)]
        if anchor.in_definition:
            macro = next((item.name for item in file.items_at(anchor.name_at) if item.kind == "macro"), "")
            invocations = self._invoking(number, macro)
            if len(invocations) == 1:
                places.append((invocations[0][0], invocations[0][1].name_at))
            return places, f"{macro}!" if macro else None
        if anchor.template and (home := self.locator.sources.files.get(anchor.template[0])):
            places.append((home, home.token_at(*anchor.template[1:3])))
        if words[anchor.first] == "#" and anchor.generated:
            return places, _attribute(anchor)
        if anchor.item is None and words[anchor.first + 1] == "!":
            name = anchor.macro if words[anchor.first] in self._passing else words[anchor.first]
            return places, name and f"{name}!"
        call = self._calls_around(file).get(anchor.item.keyword) if anchor.item else None
        return places, call and f"{call.name}!"

    def _floating_impl(self, number: int) -> tuple[list[_Place], str | None]:
        """An impl that no span leads to is derived if its type says so, or else made with its type."""
        definition, at_call = self.defs[number], self.anchors[number]
        type_number = self._numbers.get(definition.for_type or "", -1)
        owner = self.anchors.get(type_number)
        if owner and owner.item and len(definition.header) > 1:
            file, trait = owner.file, _DERIVED_WITH.get(definition.header[1], definition.header[1])
            for at in [last - 1 for opener in owner.item.attributes for _, last in _derived(file.tokens, opener)]:
                if file.words[at] == trait and not self.locator.is_off(file, at):
                    return [(file, at)], f"#[derive({trait})]"
        if owner and owner.file is at_call.file and at_call.first < owner.name_at < at_call.last:
            return self.trace(type_number)
        return [], None

    def _invoking(self, number: int, macro: str) -> list[tuple[SourceFile, MacroCall]]:
        """The compiled invocations beside a definition that lead to the macro in which it is written."""
        parent, locator = self.defs[number].parent, self.locator
        if (parent, macro) not in self._invocations:
            leading = locator.sources.macros_leading_to(macro, None)
            file, calls = locator.calls_in(parent)
            self._invocations[parent, macro] = [
                (file, call)
                for call in calls
                if call.name in leading
                and not locator.is_off(file, call.name_at)
                and not any(item.kind == "macro" for item in file.items_at(call.name_at))
            ]
        return self._invocations[parent, macro]

    def _calls_around(self, file: SourceFile) -> dict[int, MacroCall]:
        """By an item's keyword: the outermost invocation that has it as an argument, and does more than add a cfg."""
        if file not in self._around:
            calls = {call.name_at + 2: call for call in file.macro_calls if call.name not in self._passing}
            found: dict[int, list[MacroCall]] = defaultdict(list)
            for keyword, brackets in file.tokens.around.items() if calls else ():
                found[keyword] += [calls[at] for at in brackets if at in calls]
            self._around[file] = {keyword: each[0] for keyword, each in found.items() if each}
        return self._around[file]


def _attribute(anchor: Anchor) -> str | None:
    """The derive or attribute macro at an anchor's name."""
    if anchor.item:
        return None
    tokens, words = anchor.file.tokens, anchor.file.words
    for first, last in _derived(tokens, anchor.first + 1):
        if first <= anchor.name_at < last:
            return f"#[derive({words[last - 1]})]"
    for _, start, end in metas(tokens, anchor.first + 1):
        if start <= anchor.name_at < end and words[start] != "derive":
            path = next((at for at in range(start, end) if not is_identifier(words[at]) and words[at] != "::"), end)
            return f"#[{''.join(words[start:path])}]"
    return None


def _derived(tokens: Tokens, opener: int) -> list[tuple[int, int]]:
    """The paths that an attribute derives."""
    starts = [start for _, start, _ in metas(tokens, opener) if tokens.words[start : start + 2] == ["derive", "("]]
    return [path for start in starts for path in arguments(tokens, start + 1)]
