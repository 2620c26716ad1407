"""What a change to a function, type, trait or field can affect.

A thing is affected when it calls, names, reads or writes something that is, has such a type in its signature or among
its locals, or belongs to an impl of such a trait or for such a type.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from mimir_graph.facts import CALLERS, TYPES, Flag
from mimir_graph.queries.dependence.graph import uses, with_members
from mimir_graph.queries.support.routes import Witnessed
from mimir_graph.results import MAX_ITEMS, Answer, Symbol
from mimir_graph.room.index import marked
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts.kinds import NodeKind

SUBJECTS = CALLERS | TYPES | {NodeKind.TRAIT, NodeKind.FIELD, NodeKind.VARIANT}
_LISTED = (SUBJECTS | {NodeKind.TYPE_ALIAS}) - {NodeKind.CLOSURE}


class CrateImpact(NamedTuple):
    crate: str
    evidenced: int
    possible: int


class Impact(NamedTuple):
    found: Answer[Witnessed]
    crate_of: dict[str, str]  # for the moniker of each item
    crates: tuple[CrateImpact, ...]  # of all that were found, whatever the limit


def impact(snapshot: Snapshot, symbols: Sequence[Symbol], *, limit: int = MAX_ITEMS) -> Impact:
    changed = with_members(snapshot, snapshot.subjects(symbols, SUBJECTS, "a function, type, trait or field"))
    listed = snapshot.of_kind(*_LISTED) & snapshot.has(Flag.DEFINED) & ~marked(changed, snapshot.size)
    routes = uses(snapshot).dependents(snapshot, changed, listed)

    wanted = routes.reached
    found = routes.answer(wanted, limit)
    names = [_crate(snapshot, unit) for unit in range(len(snapshot.units))]
    sure, every = (
        Counter(names[unit] for unit in snapshot.nodes["unit"][nodes].tolist())
        for nodes in (wanted & routes.evidenced, wanted)
    )
    crates = (CrateImpact(name, sure[name], count - sure[name]) for name, count in every.items())
    crate_of = {item.symbol.id: names[snapshot.nodes["unit"][snapshot.node(item.symbol.id)]] for item in found.items}
    return Impact(found, crate_of, tuple(sorted(crates, key=lambda crate: (-crate.evidenced, crate.crate))))


def _crate(snapshot: Snapshot, unit: int) -> str:
    stats = snapshot.units[unit]
    return stats.crate if stats.kind in ("lib", "proc-macro") else f"{stats.crate} ({stats.kind} of {stats.package})"
