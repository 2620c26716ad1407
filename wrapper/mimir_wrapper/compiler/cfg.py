"""Which stretches of a source file stand under which `cfg` predicate."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from weakref import WeakKeyDictionary

from mimir_wrapper.compiler.attributes import arguments, metas, parse_predicate
from mimir_wrapper.compiler.items import inner_attributes
from mimir_wrapper.compiler.source import MacroCall, SourceFile
from mimir_wrapper.compiler.tokens import CLOSERS, OPENERS, Tokens
from mimir_wrapper.facts.cfg_predicate import ALWAYS, Predicate, all_of, any_of, conjuncts, negation

SELECTING_MACROS = frozenset({"cfg_if", "cfg_select"})
ARGUMENT = Predicate("$argument")  # in a wrapper's cfg predicate: the predicate that its caller gives as `#![..]`
Wrappers = Mapping[str, Predicate]  # the macros that put a cfg predicate on the items that they are given


class Stretch(NamedTuple):
    first: int
    last: int
    predicate: Predicate


class CfgMap:
    def __init__(self, file: SourceFile, wrappers: Wrappers) -> None:
        self.wrappers = wrappers
        found = [*_by_attributes(file), *_by_macros(file, wrappers)] if wrappers or "cfg" in file.text else []
        self.stretches = sorted((each for each in found if each.predicate != ALWAYS), key=lambda s: (s.first, -s.last))
        starting = defaultdict(list)
        for stretch in self.stretches:
            starting[stretch.first].append(stretch)
        self._bounds = sorted({*starting, *(stretch.last + 1 for stretch in self.stretches)})
        self._predicates = [ALWAYS]
        active: list[Stretch] = []
        for bound in self._bounds:
            active = [stretch for stretch in active if stretch.last >= bound] + starting[bound]
            self._predicates.append(all_of(*(stretch.predicate for stretch in active)))

    def at(self, token: int) -> Predicate:
        """All that this file asks of a token."""
        return self._predicates[bisect_right(self._bounds, token)]


_known: WeakKeyDictionary[SourceFile, CfgMap] = WeakKeyDictionary()


def cfg_map(file: SourceFile, wrappers: Wrappers) -> CfgMap:
    found = _known.get(file)
    if found is None or found.wrappers != wrappers:
        found = _known[file] = CfgMap(file, wrappers)
    return found


def file_predicate(file: SourceFile) -> Predicate:
    """From the `#![cfg(..)]` at its top."""
    return all_of(*(_predicate_of(file.tokens, opener) for opener in inner_attributes(file.tokens, 0)))


def _predicate_of(tokens: Tokens, opener: int) -> Predicate:
    predicates = []
    for condition, start, _ in metas(tokens, opener):
        if tokens.words[start : start + 2] == ["cfg", "("]:
            asked = all_of(*(parse_predicate(tokens, *each) for each in arguments(tokens, start + 1)))
            predicates.append(any_of(negation(condition), asked))
    return all_of(*predicates)


def _by_attributes(file: SourceFile) -> Iterator[Stretch]:
    tokens, words = file.tokens, file.words
    openers = [at - 1 for at, word in enumerate(words) if word in ("cfg", "cfg_attr") and words[at - 1] == "["]
    items = list(file.walk()) if openers else []
    owners = {opener: item for item in items for opener in item.attributes}
    holders = {item.body: item for item in items if item.body and item.kind != "macro"}
    for opener in openers:
        predicate, after = _predicate_of(tokens, opener), tokens.partner[opener] + 1
        for condition, start, end in metas(tokens, opener):
            if words[start] == "derive":
                yield Stretch(start, end - 1, condition)
        if item := owners.get(opener):
            yield Stretch(item.start, item.end, predicate)
        elif words[opener - 2 : opener] == ["#", "!"]:
            last = _group_end(tokens, after)
            first = tokens.partner.get(last + 1, 0)
            yield Stretch(holders[first].start if first in holders else first, last + 1, predicate)
        elif words[opener - 2] == "if" and words[after] == "{":  # cfg_if!
            end = tokens.partner[after]
            yield Stretch(after, end, predicate)
            if words[end + 1] == "else":
                yield Stretch(end + 1, _else_end(tokens, end + 1), negation(predicate))
        elif words[opener - 1] == "#":
            while words[after : after + 2] == ["#", "["]:
                after = tokens.partner[after + 1] + 1
            yield Stretch(opener - 1, _element_end(tokens, after), predicate)


def _by_macros(file: SourceFile, wrappers: Wrappers) -> Iterator[Stretch]:
    tokens, words = file.tokens, file.words
    for call in file.macro_calls:
        is_foreign = words[call.name_at - 1] == "::" and words[call.name_at - 2] not in ("crate", "self", "super")
        if call.name == "cfg_select":
            yield from _arms(tokens, call)
        elif call.name in wrappers and not is_foreign:
            given = [
                parse_predicate(tokens, at + 1, tokens.partner[at]) for at in inner_attributes(tokens, call.name_at + 3)
            ]
            yield Stretch(call.name_at + 2, call.end, _given(wrappers[call.name], all_of(*given)))


def _given(predicate: Predicate, argument: Predicate) -> Predicate:
    return all_of(*(argument if part == ARGUMENT else part for part in conjuncts(predicate)))


def _arms(tokens: Tokens, call: MacroCall) -> Iterator[Stretch]:
    words, at, earlier = tokens.words, call.name_at + 3, ALWAYS
    while "=>" in words[at : call.end]:
        arrow = words.index("=>", at)
        predicate = ALWAYS if words[at] == "_" else parse_predicate(tokens, at, arrow)
        last = max(arrow, _element_end(tokens, arrow + 1))
        yield Stretch(arrow, last, all_of(earlier, predicate))
        at, earlier = last + 1 + (words[last + 1] == ","), all_of(earlier, negation(predicate))


def _group_end(tokens: Tokens, at: int) -> int:
    while (word := tokens.words[at]) and word not in CLOSERS:
        at = tokens.partner[at] + 1 if word in OPENERS else at + 1
    return at - 1


def _else_end(tokens: Tokens, at: int) -> int:
    while tokens.words[at] == "else":
        while (word := tokens.words[at]) and word != "{":
            at = tokens.partner[at] + 1 if word in OPENERS else at + 1
        at = tokens.partner.get(at, at) + 1
    return at - 1


def _element_end(tokens: Tokens, at: int) -> int:
    """The end of the statement, match arm, macro call or `extern` block that begins here."""
    words, commas_end_it = tokens.words, True
    if words[at] == "$" and words[at + 2] == "#":  # `$item #[cfg(..)] $other`
        return at + 1
    while (word := words[at]) and word not in CLOSERS:
        if word == ";" or (word == "," and commas_end_it):
            return at
        commas_end_it &= word not in ("fn", "impl", "struct", "enum", "trait", "type", "let", "const", "static")
        if word in OPENERS:
            at = tokens.partner[at]
            if word == "{" and words[at + 1] not in ("else", "=>", "=", ".", "?"):
                return at
        at += 1
    return at - 1
