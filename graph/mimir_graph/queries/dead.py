"""Functions that no entry reaches, and fields that are written but never read.

What it reports can be deleted. So it follows possible links, and whatever has to stay keeps alive all that it names.
"""

import re
from collections import defaultdict
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from mimir_graph.facts import CALLERS, EDGE, HOW, UNKNOWN, Flag
from mimir_graph.queries.support.entries import entries, public_api
from mimir_graph.queries.support.mentions import mentioned
from mimir_graph.results import MAX_ITEMS, Answer, Symbol
from mimir_graph.room.edges import EdgeClass, room
from mimir_graph.room.index import Ints, Mask, distinct, marked
from mimir_graph.room.kernels import reachable
from mimir_graph.snapshot import Snapshot, features_of
from mimir_wrapper.facts.files import read_source
from mimir_wrapper.facts.kinds import Access, EdgeKind, NodeKind

_ASSIGNMENT = re.compile(r"\s*(?:[-+*/%^&|]|<<|>>)?=[^=>]")


class Reason(StrEnum):
    UNREACHED = "unreached"
    NEVER_READ = "never_read"
    TESTS_ONLY = "tests_only"


class Unused(NamedTuple):
    symbol: Symbol
    reason: Reason


class Dead(NamedTuple):
    found: Answer[Unused]
    totals: dict[Reason, int]
    held_back: int  # unreached or unread, but not safe to delete
    features: dict[str, tuple[str, ...]]  # of each package, as compiled
    compilers: tuple[str, ...]
    incomplete: tuple[str, ...]  # the crates whose facts have gaps, which may hide a use


def dead(snapshot: Snapshot, *, limit: int = MAX_ITEMS) -> Dead:
    unreached, tests_only, held_functions = _functions(snapshot)
    unread, held_fields = _fields(snapshot)
    masks = {Reason.UNREACHED: unreached, Reason.NEVER_READ: unread, Reason.TESTS_ONLY: tests_only}
    reasons = np.select(list(masks.values()), range(len(masks)), -1)
    nodes = np.flatnonzero(reasons >= 0)
    listed = nodes[snapshot.in_reading_order(nodes, reasons[nodes])][: min(limit, MAX_ITEMS)]
    items = tuple(Unused(snapshot.symbol(node), list(masks)[reasons[node]]) for node in listed.tolist())

    features: dict[str, set[str]] = defaultdict(set)
    for stats in snapshot.members:
        features[stats.package].update(features_of(stats))
    gaps = {
        s.crate
        for s in snapshot.members
        if s.failed or s.errors or s.missing_bodies or s.unparsed_lines or s.unresolved_callees
    }
    return Dead(
        Answer(items, len(nodes)),
        {reason: int(np.count_nonzero(mask)) for reason, mask in masks.items()},
        held_functions + held_fields,
        {package: tuple(sorted(own)) for package, own in sorted(features.items())},
        tuple(sorted({stats.compiler for stats in snapshot.units})),
        tuple(sorted(gaps | {stem.partition("@")[0] for stem in snapshot.bad})),
    )


def _functions(snapshot: Snapshot) -> tuple[Mask, Mask, int]:
    needs = room(snapshot).matrix(*EdgeClass, EdgeKind.CALLS, EdgeKind.REFERS_FN)
    defined = snapshot.has(Flag.DEFINED)
    tests = snapshot.has(Flag.TEST) & defined

    def reached(roots: Mask, avoid: Mask) -> Mask:
        found = reachable(needs, np.flatnonzero(roots), np.flatnonzero(avoid))[: snapshot.size]
        return _shared(snapshot, found)

    live = reached(entries(snapshot), tests)
    candidates = snapshot.functions & ~tests & ~live & ~snapshot.has(Flag.GENERATED)
    # An impl of a trait that outside code knows can be called by outside code.
    open_trait = np.append(~defined | public_api(snapshot), False)[snapshot.nodes["implements"]]
    held = snapshot.has(Flag.REQUIRED | Flag.ALLOW_DEAD | Flag.GENERATED) | open_trait | ~snapshot.of_kind(*CALLERS)
    held |= snapshot.of_kind(NodeKind.CONST, NodeKind.STATIC)
    held &= defined & ~snapshot.of_kind(NodeKind.CLOSURE)
    held |= _named_by_dependencies(snapshot)
    unheld = np.flatnonzero(candidates & ~held)
    held[unheld] = mentioned(snapshot, unheld) | _underscored(snapshot, unheld)
    kept = reached(live | held, tests)
    tested = reached(kept | tests, tests & False)
    return candidates & ~tested, candidates & tested & ~kept, int(np.count_nonzero(candidates & kept))


def _named_by_dependencies(snapshot: Snapshot) -> Mask:
    """A dependency that uses a member stops compiling without what it names, whether or not that code runs."""
    targets = snapshot.sites["target"][snapshot.has(Flag.LIBRARY)[snapshot.sites["source"]]]
    return marked(targets, snapshot.size + 1)[:-1] & snapshot.has(Flag.DEFINED)


def _fields(snapshot: Snapshot) -> tuple[Mask, int]:
    sites, size = snapshot.sites, snapshot.size
    counted = ~_idle_derives(snapshot)[snapshot.owners][sites["source"]]
    reading = (sites["kind"] == EDGE[EdgeKind.READS_FIELD]) | (sites["how"] == HOW[Access.INTERIOR])
    read = _shared(snapshot, marked(sites["target"][reading & counted], size + 1)[:size])
    written = marked(sites["target"][(sites["kind"] == EDGE[EdgeKind.WRITES_FIELD]) & counted], size + 1)[:size]

    own = snapshot.of_kind(NodeKind.FIELD) & snapshot.has(Flag.DEFINED) & ~snapshot.has(Flag.TEST | Flag.GENERATED)
    fields = np.flatnonzero(own & written & ~read & ~public_api(snapshot))
    fields = fields[np.array([_only_assigned(snapshot, field) for field in fields.tolist()], np.bool_)]
    held = snapshot.has(Flag.ALLOW_DEAD | Flag.MARKER)[fields] | mentioned(snapshot, fields)
    held |= _underscored(snapshot, fields) | snapshot.of_kind(NodeKind.UNION)[snapshot.nodes["parent"][fields]]
    return marked(fields[~held], size), int(np.count_nonzero(held))


def _idle_derives(snapshot: Snapshot) -> Mask:
    """A derived `clone` only moves values on, and so does not read a field. Nor does a `Debug` that nothing prints."""
    implements = snapshot.nodes["implements"]
    derived = snapshot.functions & snapshot.has(Flag.GENERATED) & (implements >= 0)
    methods = distinct(implements[derived])
    methods = methods[snapshot.kinds[methods] != UNKNOWN]
    paths = snapshot.column("path", methods)
    clone, debug = (
        derived & np.isin(implements, methods[[path.endswith(name) for path in paths]])
        for name in ("::Clone::clone", "::Debug::fmt")
    )
    evidenced = room(snapshot).matrix(EdgeClass.CALL, EdgeClass.FREE)
    return clone | (debug & ~reachable(evidenced, np.flatnonzero(snapshot.functions & ~debug))[: snapshot.size])


def _only_assigned(snapshot: Snapshot, field: int) -> bool:
    """A mutable borrow is a `write` too, but whoever gets it can read. Only the source tells the two apart."""
    sites = snapshot.sites.take(snapshot.sites_by_target.rows(field))
    with snapshot.reading():
        for text, bounds in sites[sites["how"] == HOW[Access.WRITE]][["text", "range"]].tolist():
            revision = snapshot.facts.texts[text][1]  # none for a site in another crate's macro
            lines = read_source(snapshot.dump, revision).split("\n") if revision else []
            if not _ASSIGNMENT.match("\n".join(lines[bounds[2] : bounds[2] + 2]), bounds[3]):
                return False
        return True
    return False


def _underscored(snapshot: Snapshot, nodes: Ints) -> Mask:
    """A leading underscore tells rustc, too, that an item and what it holds are unused on purpose."""
    return np.array(["::_" in path for path in snapshot.column("path", nodes)], np.bool_)


def _shared(snapshot: Snapshot, used: Mask) -> Mask:
    """Where one piece of source is compiled into several crates, a use in one is a use of all."""
    written = np.flatnonzero(snapshot.has(Flag.DEFINED) & ~snapshot.has(Flag.GENERATED))
    rows = snapshot.nodes.take(written)
    places = rows["text"].astype(np.int64) << 40 | rows["name"][:, 0].astype(np.int64) << 16 | rows["name"][:, 1]
    shared = used.copy()
    shared[written] |= np.isin(places, places[used[written]]) & np.isin(rows["kind"], snapshot.kinds[used])
    return shared
