"""Items that no entry needs, fields that are never read, and variants that are never made.

What it reports can be deleted. So it follows possible links, and whatever has to stay keeps alive all that it names.
"""

from collections import defaultdict
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from mimir_graph.facts import CALLERS, TYPES, Flag
from mimir_graph.queries.dependence.names import DECLARATIONS, crates_in_sight, self_types
from mimir_graph.queries.dependence.texts import lacks_texts, names_in, spelling, with_names, with_text
from mimir_graph.queries.liveness import parts
from mimir_graph.queries.liveness.needs import in_trait_impls, machine_made, same_source, to_compile, to_run
from mimir_graph.queries.liveness.roots import Roots, Settings, roots
from mimir_graph.queries.liveness.uncompiled import in_doc_examples, in_uncompiled_code
from mimir_graph.results import MAX_ITEMS, Answer, Symbol
from mimir_graph.room.index import Ints, Mask, marked
from mimir_graph.snapshot import Snapshot, features_of, target_of
from mimir_wrapper.facts.kinds import NodeKind
from mimir_wrapper.facts.source_text import Part

_ITEMS = (CALLERS | DECLARATIONS) - {NodeKind.CLOSURE, NodeKind.VARIANT}
_TEST_OR = r"\bany\(.*\btest\b"


class Reason(StrEnum):
    UNREACHED = "unreached"
    NEVER_READ = "never_read"
    NEVER_CONSTRUCTED = "never_constructed"
    TESTS_ONLY = "tests_only"


class Hold(StrEnum):
    """Why an item that looks unused is not reported. The first that applies is given."""

    ALLOWED = "allowed"
    PUBLISHED = "published"
    UNCOMPILED = "uncompiled"
    DOC_EXAMPLE = "doc_example"
    MACRO = "macro"
    LAYOUT = "layout"
    MARKER = "marker"
    DEBUG = "debug"
    DROP = "drop"
    TRAIT = "trait"
    NEEDED = "needed"


class Unused(NamedTuple):
    symbol: Symbol
    reason: Reason | Hold


class Dead(NamedTuple):
    found: Answer[Unused]
    totals: dict[Reason, int]
    held: Answer[Unused]
    public: tuple[str, ...]  # the libraries that are taken to have users outside
    features: dict[str, tuple[str, ...]]  # of each package, as compiled
    compilers: tuple[str, ...]
    incomplete: tuple[str, ...]  # the crates whose facts have gaps, which may hide a use


class _Liveness(NamedTuple):
    live: Mask  # an entry or, for test code, a test can use it
    kept: Mask  # it is needed without the tests
    tested: Mask  # ... or with them


def dead(snapshot: Snapshot, settings: Settings | None = None, *, limit: int = MAX_ITEMS) -> Dead:
    """Raises BadConfig if the settings do not fit the snapshot."""
    start = roots(snapshot, settings or Settings())
    holds = _holds(snapshot, start)
    items = _liveness(snapshot, start, holds)
    found, held = _of_items(snapshot, items, holds)
    more_found, more_held = _of_parts(snapshot, items, start, holds)
    nothing = np.zeros(snapshot.size, np.bool_)
    found = {reason: found.get(reason, nothing) | more_found.get(reason, nothing) for reason in Reason}
    held = {hold: held.get(hold, nothing) | more_held.get(hold, nothing) for hold in Hold}

    features: dict[str, set[str]] = defaultdict(set)
    for stats in snapshot.members:
        features[stats.package].update(features_of(stats))
    gaps = {
        s.crate
        for s in snapshot.members
        if s.failed or s.errors or s.missing_bodies or s.unparsed_lines or s.unresolved_callees
    }
    return Dead(
        _listed(snapshot, [*found.items()], limit),
        {reason: int(np.count_nonzero(mask)) for reason, mask in found.items()},
        _listed(snapshot, [*held.items()], limit),
        start.libraries,
        {package: tuple(sorted(own)) for package, own in sorted(features.items())},
        tuple(sorted({stats.compiler for stats in snapshot.units})),
        tuple(sorted(gaps | {stem.partition("@")[0] for stem in snapshot.bad})),
    )


def _holds(snapshot: Snapshot, start: Roots) -> dict[Hold, Mask]:
    """What stays whether or not anything that we see uses it."""
    # A leading underscore tells rustc, too, that an item and what it holds are unused on purpose.
    underscored = marked(snapshot.nodes_where(pc.match_substring(snapshot.strings("path"), "::_")), snapshot.size)
    written = snapshot.has(Flag.DEFINED) & ~machine_made(snapshot)
    by_name = written & ~in_trait_impls(snapshot) & ~snapshot.of_kind(NodeKind.IMPL)
    in_assembly = with_names(snapshot, names_in(snapshot, _with_assembly(snapshot))) & snapshot.functions
    # `cfg(any(test, feature = "x"))`
    either = marked(snapshot.nodes_where(pc.match_substring_regex(snapshot.strings("gate"), _TEST_OR)), snapshot.size)
    elsewhere = in_uncompiled_code(snapshot) | in_assembly | (either & snapshot.has(Flag.TEST))
    return {
        Hold.ALLOWED: (snapshot.has(Flag.ALLOW_DEAD) | underscored) & written,
        Hold.PUBLISHED: start.published,
        Hold.UNCOMPILED: (elsewhere & by_name) | _used_by_dependencies(snapshot),
        Hold.DOC_EXAMPLE: in_doc_examples(snapshot) & by_name,
    }


def _liveness(snapshot: Snapshot, start: Roots, holds: dict[Hold, Mask]) -> _Liveness:
    defined, parents = snapshot.has(Flag.DEFINED), snapshot.nodes["parent"]
    tests, nothing = snapshot.has(Flag.TEST) & defined, np.zeros(snapshot.size, np.bool_)
    used = start.used
    if lacks_texts(snapshot):  # then only the uses of functions are known
        used = used | (defined & snapshot.of_kind(*DECLARATIONS) & ~snapshot.of_kind(NodeKind.CONST, NodeKind.STATIC))
    held = np.logical_or.reduce(list(holds.values()))
    held &= ~snapshot.of_kind(NodeKind.FIELD) & ~(snapshot.of_kind(NodeKind.VARIANT) & holds[Hold.ALLOWED])
    held |= defined & snapshot.of_kind(NodeKind.MODULE, NodeKind.CRATE)  # for the invocations in them
    held |= defined & snapshot.of_kind(NodeKind.CONST, NodeKind.STATIC) & lacks_texts(snapshot)
    # A name such as `new` means nothing without the type or trait that it belongs to.
    owners = np.where(snapshot.of_kind(NodeKind.IMPL)[parents], self_types(snapshot)[parents], parents)
    is_member = snapshot.of_kind(*TYPES, NodeKind.TRAIT)[owners] & (owners >= 0) & ~snapshot.of_kind(NodeKind.VARIANT)
    members = np.flatnonzero(held & is_member & ~holds[Hold.ALLOWED] & ~_used_by_dependencies(snapshot))
    held[members] = False
    needs = to_compile(snapshot, start.used | start.published)
    needs = needs.plus_guarded((owners[members], owners[members], members))
    live = to_run(snapshot).reached(used, tests) | (to_run(snapshot).reached(used, nothing) & tests)
    return _Liveness(live, needs.reached(used | held, tests), needs.reached(used | held, nothing))


def _of_items(
    snapshot: Snapshot, items: _Liveness, holds: dict[Hold, Mask]
) -> tuple[dict[Reason, Mask], dict[Hold, Mask]]:
    product = ~snapshot.has(Flag.TEST)
    candidates = snapshot.of_kind(*_ITEMS) & snapshot.has(Flag.DEFINED) & ~snapshot.has(Flag.GENERATED) & ~items.live
    candidates &= ~with_names(snapshot, ["_"])
    deletable = candidates & ~machine_made(snapshot)
    unreached, tests_only = deletable & ~items.tested, deletable & items.tested & ~items.kept & product
    # An impl goes with a type or a trait that it names.
    needs, gone = to_run(snapshot), np.flatnonzero(unreached)
    naming = marked(needs.source[marked(gone, needs.size)[needs.target]], needs.size)[: snapshot.size]
    unreached |= snapshot.of_kind(NodeKind.IMPL) & naming & ~items.tested & with_text(snapshot, Part.ITEM)
    held = candidates & np.where(product, items.kept, items.tested)
    why = {**holds, Hold.MACRO: machine_made(snapshot), Hold.TRAIT: in_trait_impls(snapshot), Hold.NEEDED: held}
    return {Reason.UNREACHED: unreached, Reason.TESTS_ONLY: tests_only}, {hold: held & why[hold] for hold in why}


def _of_parts(
    snapshot: Snapshot, items: _Liveness, start: Roots, holds: dict[Hold, Mask]
) -> tuple[dict[Reason, Mask], dict[Hold, Mask]]:
    """Of the types that stay."""
    fields = snapshot.of_kind(NodeKind.FIELD)
    variants = snapshot.of_kind(NodeKind.VARIANT) & (not lacks_texts(snapshot))
    outside = snapshot.has(Flag.LIBRARY)
    kept, tested = (same_source(snapshot, parts.used_by(snapshot, each | outside)) for each in items[1:])
    candidates = (fields | variants) & snapshot.has(Flag.DEFINED) & ~snapshot.has(Flag.GENERATED) & items.tested
    candidates &= ~same_source(snapshot, start.used) & np.where(items.kept, ~kept, ~tested)
    why = {
        **holds,
        Hold.MACRO: machine_made(snapshot),
        Hold.LAYOUT: parts.in_fixed_layout(snapshot),
        Hold.MARKER: snapshot.has(Flag.MARKER) & fields,
        Hold.DEBUG: parts.printed(snapshot) & ~tested,
    }
    why[Hold.ALLOWED] = why[Hold.ALLOWED] & ~why[Hold.LAYOUT]  # the facts have one flag for both
    free = candidates & ~same_source(snapshot, np.logical_or.reduce(list(why.values())))
    unread = np.flatnonzero(free & fields)
    why[Hold.DROP] = marked(unread[parts.may_run_drop(snapshot, unread)], snapshot.size)
    unmade = free & variants & ~tested
    candidates &= ~(fields & unmade[snapshot.nodes["parent"]])  # these go with their variant
    free &= candidates & ~why[Hold.DROP]
    why[Hold.NEEDED] = candidates
    found = {Reason.NEVER_READ: free & fields & ~tested, Reason.NEVER_CONSTRUCTED: unmade}
    return found | {Reason.TESTS_ONLY: free & tested}, {hold: candidates & ~free & why[hold] for hold in why}


def _with_assembly(snapshot: Snapshot) -> Ints:
    return np.append(spelling(snapshot, "global_asm!"), np.flatnonzero(snapshot.has(Flag.ASM)))


def _used_by_dependencies(snapshot: Snapshot) -> Mask:
    """A dependency that uses a member stops compiling without what it names. Its sites do not show every type."""
    targets = snapshot.sites["target"][snapshot.has(Flag.LIBRARY)[snapshot.sites["source"]]]
    users = {target_of(stats) for stats in snapshot.units if not stats.in_workspace and stats.dependencies}
    seen = set[tuple[str, ...]]().union(*(crates_in_sight(snapshot)[each] for each in users))
    in_sight = np.array([*(target_of(stats) in seen for stats in snapshot.units), False])[snapshot.nodes["unit"]]
    declarations = in_sight & snapshot.has(Flag.EXPORTED) & snapshot.of_kind(*DECLARATIONS)
    return np.asarray(np.asarray(marked(targets, snapshot.size + 1)[:-1] | declarations) & snapshot.has(Flag.DEFINED))


def _listed(snapshot: Snapshot, groups: list[tuple[Reason | Hold, Mask]], limit: int) -> Answer[Unused]:
    """Each node once, in the first group that has it."""
    numbers = np.select([mask for _, mask in groups], range(len(groups)), -1)
    nodes = np.flatnonzero(numbers >= 0)
    listed = nodes[snapshot.in_reading_order(nodes, numbers[nodes])][: min(limit, MAX_ITEMS)]
    return Answer(
        tuple(Unused(snapshot.symbol(node), groups[numbers[node]][0]) for node in listed.tolist()), len(nodes)
    )
