"""What changed between two snapshots that the same compiler made, with the same options."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from mimir_graph.config import BadConfig
from mimir_graph.facts import TYPES, Flag
from mimir_graph.history.selection.items import Items
from mimir_graph.history.sides import Side, Use, differs
from mimir_graph.queries.check import check
from mimir_graph.queries.effects import effect_summary
from mimir_graph.queries.support.effect_table import Effect
from mimir_graph.queries.support.routes import Witnessed
from mimir_graph.queries.support.rules import Rule
from mimir_graph.results import Symbol
from mimir_graph.room.index import Mask
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts.kinds import NodeKind

_Links = Mapping[tuple[str, str], tuple[int, ...]]
_DECLARATIONS = TYPES | {NodeKind.TRAIT, NodeKind.IMPL, NodeKind.TYPE_ALIAS, NodeKind.MACRO, NodeKind.MODULE}


class Change(StrEnum):
    CHANGED = "changed"
    ADDED = "added"
    REMOVED = "removed"  # its symbols and places are those of the earlier snapshot
    MOVED = "moved"  # the same name and MIR, under another path


class Gained(NamedTuple):
    symbol: Symbol
    effect: Effect
    evidenced: bool


class Diff(NamedTuple):
    functions: list[tuple[Change, Symbol]]  # consts and statics too
    calls: list[tuple[Change, Use]]
    writers: list[tuple[Change, Use]]
    effects: list[Gained]
    bypasses: list[tuple[Rule, Witnessed]]


def diff(old: Side, new: Side, rules: Sequence[Rule]) -> Diff:
    """Raises BadConfig if the rules do not fit the later snapshot. Both sides must be unused."""
    moves = _moves(old, new)
    functions = sorted(_functions(old, new, moves), key=lambda each: (tuple(Change).index(each[0]), *_order(each[1])))
    old.rename(moves)
    calls, writers = _uses(old, new, old.calls, new.calls), _uses(old, new, old.writes, new.writes)
    keys = {moniker.stable(symbol.id) for _, symbol in functions} | {moniker.stable(u.source.id) for _, u in calls}
    order = tuple(Effect).index
    effects = sorted(
        _effects(old, new),
        key=lambda each: (not each.evidenced, order(each.effect), moniker.stable(each.symbol.id) not in keys),
    )
    return Diff(functions, calls, writers, effects, list(_bypasses(old, new, rules)))


def _moves(old: Side, new: Side) -> dict[str, str]:
    """The new key of each function that has the same name and MIR under another path."""

    def likeness(side: Side, key: str) -> tuple[str, frozenset[str]]:
        return side.symbol(key).name, frozenset().union(*side.hashes[key].values())

    gone = defaultdict(list)
    for key in sorted(old.hashes.keys() - new.hashes.keys()):
        gone[likeness(old, key)].append(key)
    come = sorted(new.hashes.keys() - old.hashes.keys())
    return {alike.pop(0): key for key in come if (alike := gone[likeness(new, key)])}


def _functions(old: Side, new: Side, moves: Mapping[str, str]) -> Iterator[tuple[Change, Symbol]]:
    moved = set(moves.values())
    for key, hashes in new.hashes.items():
        if key not in old.hashes:
            yield Change.MOVED if key in moved else Change.ADDED, new.symbol(key)
        elif differs(old.hashes[key], hashes):
            yield Change.CHANGED, new.symbol(key)
    yield from ((Change.REMOVED, old.symbol(key)) for key in old.hashes.keys() - new.hashes.keys() - moves.keys())


def _uses(old: Side, new: Side, before: _Links, after: _Links) -> list[tuple[Change, Use]]:
    found = [(Change.ADDED, new.use(after[ends])) for ends in after.keys() - before.keys()]
    found += [(Change.REMOVED, old.use(before[ends])) for ends in before.keys() - after.keys()]

    def order(each: tuple[Change, Use]) -> tuple[object, ...]:
        change, (source, target, _, _) = each
        return source.test, source.generated, target.outside, source.path, change, target.path, source.id, target.id

    return sorted(found, key=order)


def _effects(old: Side, new: Side) -> Iterator[Gained]:
    """Outside tests. All that a new function can do is new."""
    functions = (new.snapshot.symbol(node) for node in np.flatnonzero(new.bodies & new.snapshot.functions).tolist())
    for symbol in sorted((symbol for symbol in functions if not symbol.test), key=_order):
        key, now = moniker.stable(symbol.id), effect_summary(new.snapshot, [symbol])
        then = effect_summary(old.snapshot, [old.symbol(key)] if key in old.nodes else [])
        yield from (Gained(symbol, effect, True) for effect in now.evidenced if effect not in then.evidenced)
        known = (*then.evidenced, *then.possible)
        yield from (Gained(symbol, effect, False) for effect in now.possible if effect not in known)


def _bypasses(old: Side, new: Side, rules: Sequence[Rule]) -> Iterator[tuple[Rule, Witnessed]]:
    for rule, _, findings, *_ in check(new.snapshot, rules):
        try:
            (verdict,) = check(old.snapshot, [rule])
            known = {old.key(found.symbol): found.evidenced for found in verdict.findings.items}
        except BadConfig:  # it names something that was not there yet
            known = {}
        for found in findings.items:
            key = moniker.stable(found.symbol.id)
            if key in new.nodes and (key not in known or found.evidenced > known[key]):
                yield rule, found


def declarations(old: Snapshot, new: Snapshot, items: Items) -> list[tuple[Change, Symbol]]:
    """The written items that have no MIR to compare. A type stands for its fields and variants."""

    def written(snapshot: Snapshot, nodes: Mask) -> list[Symbol]:
        nodes = nodes & snapshot.of_kind(*_DECLARATIONS) & ~snapshot.has(Flag.GENERATED)
        return sorted(snapshot.symbols(np.flatnonzero(nodes)), key=_order)

    groups = (
        (Change.CHANGED, written(new, (items.edited | items.imports) & ~items.added)),
        (Change.ADDED, written(new, items.added)),
        (Change.REMOVED, written(old, items.removed)),
    )
    return [(change, symbol) for change, symbols in groups for symbol in symbols]


def _order(symbol: Symbol) -> tuple[object, ...]:
    return symbol.test, symbol.generated, symbol.path, symbol.id
