"""The `macro_rules!` macros that only put a `cfg` on the items that they are given, as `cfg_rt! { .. }` does."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple
from weakref import WeakKeyDictionary

from mimir_wrapper.compiler.cfg import ARGUMENT, Wrappers, cfg_map
from mimir_wrapper.compiler.items import Item
from mimir_wrapper.compiler.source import SourceFile
from mimir_wrapper.facts.cfg_predicate import ALWAYS, NEVER, Predicate, all_of, any_of, known

_MATCHER = re.compile(r"(?:# ! \[ \$ (\w+) : meta \] )?\$ \( \$ (\w+) : (?:item|tt) \) [*+]|\$ (\w+) : item")
_MOST_LAYERS = 4  # of wrappers that invoke wrappers


class _Definition(NamedTuple):
    name: str
    own: Predicate  # on the definition itself
    passed: Predicate  # on what it is given, whatever other wrappers it hands that to
    through: tuple[str, ...]  # those others


_known: WeakKeyDictionary[SourceFile, list[_Definition]] = WeakKeyDictionary()


def wrappers_in(files: Iterable[SourceFile]) -> Wrappers:
    by_name = defaultdict(list)
    for file in files:
        if file not in _known:
            _known[file] = [_read(file, item) for item in file.macros]
        for definition in _known[file]:
            by_name[definition.name].append(definition)
    predicates: dict[str, Predicate] = {}
    for _ in range(_MOST_LAYERS):
        earlier = predicates
        predicates = {
            name: predicate for name, each in by_name.items() if (predicate := _combined(each, earlier)) != ALWAYS
        }
        if predicates == earlier:
            break
    return predicates


def _combined(definitions: list[_Definition], others: Wrappers) -> Predicate:
    """Namesakes tell us something only if they agree, or if each has a cfg predicate of its own to choose it by."""
    passed = [all_of(each.passed, *(known(others.get(name, ALWAYS)) for name in each.through)) for each in definitions]
    if len(set(passed)) == 1:
        return ALWAYS if passed[0] == NEVER else passed[0]
    if any(each.own == ALWAYS or ARGUMENT in (each.passed, *each.passed.parts) for each in definitions):
        return ALWAYS
    return any_of(*(all_of(each.own, predicate) for each, predicate in zip(definitions, passed, strict=True)))


def _read(file: SourceFile, item: Item) -> _Definition:
    words, partner = file.words, file.tokens.partner
    plain = _Definition(item.name, ALWAYS, ALWAYS, ())
    rule = (item.body or item.end) + 1
    body = partner.get(rule, item.end) + 2
    matcher = _MATCHER.fullmatch(" ".join(words[rule + 1 : body - 2]))
    if not matcher or body > item.end or partner.get(body, 0) < item.end - 2:  # or it has more rules
        return plain
    uses = [at for at in range(body, item.end) if words[at : at + 2] == ["$", matcher[2] or matcher[3]]]
    inner, predicates = cfg_map(file, {}), []
    for use in uses:
        around = [each for each in inner.stretches if body < each.first <= use <= each.last]
        # In `#[cfg(x)] $($item)*` the cfg predicate is on the first item alone.
        around = [each for each in around if words[each.first] != "#" or not _before_repetition(file, each.first)]
        predicates.append(known(all_of(*(each.predicate for each in around))))
    passed = any_of(*predicates)
    if matcher[1] and len(uses) == 1 and f"# [ cfg ( $ {matcher[1]} ) ]" in " ".join(words[body : uses[0]]):
        passed = all_of(ARGUMENT, passed)
    calls = file.calls_between(body, item.end) if uses else []
    through = tuple(call.name for call in calls if call.name_at < uses[0] and uses[-1] < call.end)
    return _Definition(item.name, known(inner.at(item.keyword)), passed, through)


def _before_repetition(file: SourceFile, at: int) -> bool:
    while file.words[at : at + 2] == ["#", "["]:
        at = file.tokens.partner[at + 1] + 1
    return file.words[at : at + 2] == ["$", "("]
