"""The declarations that the names in an item's tokens can mean.

Functions and fields are left to MIR. For the rest we have no resolved paths, so a name means every declaration that
has it, also through a renaming import, unless a rule of the language excludes that one: its crate is not in sight, the
module declares or imports another, or the path leads through another type or module. So the true meaning is always
among those found.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from mimir_graph.facts import EDGE, KIND, TYPES, Flag
from mimir_graph.queries.dependence.texts import imports, spelled, spelling
from mimir_graph.room.index import Ints, Mask, distinct, pairs
from mimir_graph.snapshot import Snapshot, per_snapshot, target_of
from mimir_wrapper.facts.kinds import EdgeKind, NodeKind
from mimir_wrapper.facts.source_text import IMPORTING
from mimir_wrapper.traversal import reachable

DECLARATIONS = TYPES | {NodeKind.TRAIT, NodeKind.TYPE_ALIAS, NodeKind.CONST, NodeKind.STATIC, NodeKind.VARIANT}
_OF_STD = frozenset({"std", "core", "alloc", "fmt", "io", "error", "result"})  # which all have an `Error` or a `Result`


class Named(NamedTuple):
    source: Ints
    target: Ints
    possible: Mask  # the name has other meanings too


@per_snapshot
def named(snapshot: Snapshot) -> Named:
    found, resolver = spelled(snapshot), _Resolver(snapshot)
    meaningful = np.array([bool(resolver.candidates(word)) for word in found.words], np.bool_)
    rows = distinct(pairs(found.node, found.word)[meaningful[found.word]])
    edges = []
    for node, word in zip((rows >> 32).tolist(), (rows & 0xFFFFFFFF).tolist(), strict=True):
        meanings = resolver.meanings(node, found.words[word])
        edges += [(node, target, len(meanings) > 1) for target in meanings if target != node]
    source, target, possible = np.array(edges, np.int64).reshape(-1, 3).T
    return Named(source, target, possible > 0)


@per_snapshot
def crates_in_sight(snapshot: Snapshot) -> dict[tuple[str, ...], set[tuple[str, ...]]]:
    """For each target, itself and all that any of its units is compiled against."""
    by_stem = {stats.stem: stats for stats in snapshot.units}
    found: dict[tuple[str, ...], set[tuple[str, ...]]] = defaultdict(set)
    for stats in snapshot.units:
        used = reachable([stats.stem], lambda stem: by_stem.keys() & by_stem[stem].dependencies)
        found[target_of(stats)].update(target_of(by_stem[stem]) for stem in used)
    return dict(found)


def with_renamed(snapshot: Snapshot, names: Iterable[str]) -> set[str]:
    """The names, and those that an import has renamed to one of them."""
    renamed = _renamed(snapshot)
    return set(reachable(names, lambda name: renamed.get(name, ())))


@per_snapshot
def self_types(snapshot: Snapshot) -> Ints:
    """By node: for an impl, the workspace's type that it is for. Else -1."""
    return _of_impls(snapshot, EdgeKind.FOR_TYPE)


@per_snapshot
def implemented_traits(snapshot: Snapshot) -> Ints:
    """By node: for an impl, its trait, wherever that is defined. Else -1."""
    return _of_impls(snapshot, EdgeKind.IMPLEMENTS, outside=True)


def _end(path: list[str]) -> str:
    return "::".join(path[-2:])


def _of_impls(snapshot: Snapshot, kind: EdgeKind, *, outside: bool = False) -> Ints:
    rows, found = snapshot.facts.relations, np.full(snapshot.size, -1)
    rows = rows.compress((rows["kind"] == EDGE[kind]) & (snapshot.has(Flag.DEFINED) | outside)[rows["target"]])
    found[rows["source"]] = rows["target"]
    return found


@per_snapshot
def _renamed(snapshot: Snapshot) -> dict[str, set[str]]:
    found = defaultdict(set)
    for each in imports(snapshot):
        if each.name not in ("*", "_", each.path[-1]):
            found[each.name].add(each.path[-1])
            found[f"{each.name}!"].add(f"{each.path[-1]}!")
    return dict(found)


class _Resolver:
    def __init__(self, snapshot: Snapshot) -> None:
        self.kinds, self.parents = snapshot.kinds.tolist(), snapshot.nodes["parent"].tolist()
        self.units, self.targets = snapshot.nodes["unit"].tolist(), [*map(target_of, snapshot.units)]
        self.in_sight, self.tests = crates_in_sight(snapshot), snapshot.has(Flag.TEST).tolist()
        self.is_module = snapshot.of_kind(NodeKind.MODULE, NodeKind.CRATE).tolist()
        associated = np.append(snapshot.of_kind(NodeKind.IMPL, NodeKind.TRAIT), False)[snapshot.nodes["parent"]]
        self.associated, self.self_types = associated.tolist(), self_types(snapshot).tolist()
        self.importing = set(spelling(snapshot, IMPORTING).tolist())

        def by_name(nodes: Mask, suffix: str = "") -> dict[str, list[int]]:
            found, numbers = defaultdict(list), np.flatnonzero(nodes & snapshot.has(Flag.DEFINED))
            for node, name in zip(numbers.tolist(), snapshot.column("name", numbers), strict=True):
                found[name + suffix].append(node)
            return found

        # An associated type is taken for a part of its impl's type, which whoever uses it depends on.
        declared = snapshot.of_kind(*DECLARATIONS) & ~(associated & snapshot.of_kind(NodeKind.TYPE_ALIAS))
        self.declared = by_name(declared) | by_name(snapshot.of_kind(NodeKind.MACRO), "!")
        self.renamed = _renamed(snapshot)
        self.imported: dict[tuple[int, str], list[list[str]]] = defaultdict(list)
        for each in imports(snapshot):
            self.imported[each.module, each.name].append(each.path)
        modules, types = by_name(snapshot.of_kind(NodeKind.MODULE, NodeKind.CRATE)), by_name(snapshot.of_kind(*TYPES))
        others = self.renamed.keys() | by_name(snapshot.of_kind(NodeKind.TYPE_ALIAS, NodeKind.TRAIT)).keys()
        self.of_std = _OF_STD - modules.keys() - others
        self.types = {name: own for name, own in types.items() if name not in others and name not in modules}
        self.modules = {name: own for name, own in modules.items() if name not in others and name not in types}
        self.candidates, self._seen_from = cache(self._candidates), cache(self._visible)

    def meanings(self, node: int, word: str) -> list[int]:
        if self.kinds[node] == KIND[NodeKind.MACRO]:  # its names are looked up wherever it is invoked
            return self.candidates(word)
        scope, around = node, []
        while scope >= 0 and not self.is_module[scope]:
            around.append(scope)
            scope = self.parents[scope]
        if not self.importing.isdisjoint(around):
            return self.candidates(word)
        outer, local = self._seen_from(scope, self.units[node], word)
        return outer + [each for each in local if self.parents[each] in around] if local else outer

    def _candidates(self, word: str) -> list[int]:
        qualifier, separator, name = word.rpartition("::")
        if qualifier in self.of_std:
            return []
        originals = reachable([name], lambda name: self.renamed.get(name, ()))
        found = [node for name in originals for node in self.declared.get(name, ())]
        if types := self.types.get(qualifier):
            return [node for node in found if self._is_member(node, types)]
        if qualifier == "Self":
            return [node for node in found if self.associated[node] or self._is_variant(node)]
        if modules := self.modules.get(qualifier):
            own = [node for node in self.declared.get(name, ()) if self.parents[node] in modules]
            declaring = {self.parents[node] for node in own}
            if all(module in declaring and (module, name) not in self.imported for module in modules):
                return own
        return found if separator and not modules else [node for node in found if not self.associated[node]]

    def _visible(self, module: int, unit: int, word: str) -> tuple[list[int], list[int]]:
        """Those that all of a module can mean, and apart from them those that are declared in a body."""
        outer, local = list[int](), list[int]()
        for node in self.candidates(word):
            target = self.targets[self.units[node]]
            if target == self.targets[unit] or (target in self.in_sight[self.targets[unit]] and not self.tests[node]):
                is_outer = self.is_module[self.parents[node]] or self.associated[node] or self._is_variant(node)
                (outer if is_outer or word.endswith("!") or "::" in word else local).append(node)
        own = {node for node in self.declared.get(word, ()) if self.parents[node] == module}
        paths = self.imported.get((module, word), [])
        if (own or paths) and not word.endswith("!"):
            own.update(node for path in paths if path[0] not in self.of_std for node in self.candidates(_end(path)))
            outer = [node for node in outer if node in own]
        return outer, local

    def _is_member(self, node: int, types: list[int]) -> bool:
        """A trait's const, or one of a blanket impl, can be any type's."""
        parent = self.parents[node]
        return self.self_types[parent] in (-1, *types) if self.associated[node] else parent in types

    def _is_variant(self, node: int) -> bool:
        return bool(self.kinds[node] == KIND[NodeKind.VARIANT])
