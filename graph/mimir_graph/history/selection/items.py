"""The items that differ between two snapshots: in their MIR, in their own tokens, or in what their names can mean."""

import posixpath
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from mimir_graph.facts import Flag
from mimir_graph.history.portable import unit_label
from mimir_graph.history.sides import Hashes, Side, differs
from mimir_graph.queries.dependence.graph import subjects_of_impls, with_members
from mimir_graph.queries.dependence.names import crates_in_sight, implemented_traits
from mimir_graph.queries.dependence.runtime import sites_of
from mimir_graph.queries.dependence.texts import imports, made_by_macros, spelling, texts, with_text
from mimir_graph.room.index import Ints, Mask, marked
from mimir_graph.snapshot import Snapshot, target_of
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts.files import read_source
from mimir_wrapper.facts.kinds import NodeKind
from mimir_wrapper.facts.source_text import Part


class Items(NamedTuple):
    """Masks over the later snapshot, but for `removed`."""

    added: Mask
    edited: Mask  # its own tokens differ
    removed: Mask
    touched: Mask  # all that may now behave differently, the first two included
    imports: Mask  # the modules whose imports differ


def changed_items(old: Side, new: Side) -> Items:
    before, after, snapshot = _by_key(old), _by_key(new), new.snapshot

    def nodes(keys: set[str]) -> Mask:
        return marked(np.array([after[key] for key in keys if key in after], np.int64), snapshot.size)

    added = nodes(after.keys() - before.keys())
    removed = marked(np.array([before[key] for key in before.keys() - after.keys()], np.int64), old.snapshot.size)
    then, now = _digests(old.snapshot), _digests(snapshot)
    unlike = [each for each in {*then, *now} if differs(then.get(each, {}), now.get(each, {})) and each[0] in before]
    parts = {part: nodes({key for key, own in unlike if own == part}) for part in Part}
    edited = parts[Part.ITEM] | parts[Part.ORIGIN]
    bodies = nodes({key for key in new.hashes.keys() & old.hashes.keys() if differs(old.hashes[key], new.hashes[key])})

    touched = added | edited | bodies | _moved_with_their_places(old.snapshot, snapshot, before, after)
    touched |= _inside(snapshot, edited & snapshot.of_kind(NodeKind.MODULE, NodeKind.CRATE))
    touched |= _made_in(snapshot, parts[Part.INVOCATIONS]) | _by_imports(old.snapshot, snapshot, parts[Part.IMPORTS])
    touched[snapshot.implementers.gather(np.flatnonzero(edited & ~bodies))[1]] = True  # as for `#[track_caller]`
    touched[_subjects(snapshot, touched)] = True
    subjects = _subjects(old.snapshot, removed)
    touched |= nodes({moniker.stable(key) for key in old.snapshot.column("id", subjects)})
    return Items(added, edited, removed, touched, parts[Part.IMPORTS])


def including(snapshot: Snapshot, unit: int, file: str) -> Ints:
    """The items of a unit that may hold a file through an `include` macro. With none, a proc macro has read it."""
    name, texts_naming = posixpath.basename(file), []
    with snapshot.reading():
        sources = snapshot.units[unit].sources.items()
        texts_naming = [snapshot.text(*each) for each in sources if name in read_source(snapshot.dump, each[1])]
    nodes = spelling(snapshot, "include!", "include_str!", "include_bytes!")
    is_named = np.isin(snapshot.nodes["text"][nodes], [text for text in texts_naming if text is not None])
    # Any other may put the name together, or be given it.
    return nodes if is_named.any() else nodes[:0]


def _by_key(side: Side) -> dict[str, int]:
    snapshot = side.snapshot
    nodes = np.flatnonzero(side.compared & ~snapshot.of_kind(NodeKind.CLOSURE))
    return dict(zip(map(moniker.stable, snapshot.column("id", nodes)), nodes.tolist(), strict=True))


def _digests(snapshot: Snapshot) -> dict[tuple[str, str], Hashes]:
    found: dict[tuple[str, str], Hashes] = defaultdict(lambda: defaultdict(set))
    labels = [unit_label(stats) for stats in snapshot.units]
    rows = texts(snapshot).select(["owner", "part", "digest", "unit"]).to_pydict().values()
    for owner, part, digest, unit in zip(*rows, strict=True):
        found[moniker.stable(owner), part][labels[unit]].add(digest)
    return dict(found)


def _inside(snapshot: Snapshot, nodes: Mask) -> Mask:
    return marked(with_members(snapshot, np.flatnonzero(nodes), snapshot.has(Flag.DEFINED)), snapshot.size)


def _made_in(snapshot: Snapshot, holders: Mask) -> Mask:
    """What their invocations made. Only a function is sure to stand at the right one, so that its tokens tell."""
    placed = snapshot.functions & (with_text(snapshot, Part.ITEM) | with_text(snapshot, Part.ORIGIN))
    made = made_by_macros(snapshot) & np.append(holders, False)[snapshot.nodes["parent"]]
    return _inside(snapshot, made & ~placed)


def _by_imports(old: Snapshot, new: Snapshot, modules: Mask) -> Mask:
    """The items in which a name may now mean something else."""
    found = np.zeros(new.size, np.bool_)
    if not modules.any():
        return found
    before, after = _imports_by_module(old), _imports_by_module(new)
    for module in np.flatnonzero(modules).tolist():
        key = moniker.stable(new.symbol(module).id)
        inside = _inside(new, marked(np.array([module]), new.size))
        for name, _, public in before[key] ^ after[key]:
            sight = _seeing(new, module) if public else inside
            if name == "*":
                found |= sight
            else:
                spelled = marked(spelling(new, name, f"{name}!"), new.size)
                found |= spelled & sight
    return found


def _seeing(snapshot: Snapshot, node: int) -> Mask:
    """All of its crate, and of those that depend on that."""
    target, sight = target_of(snapshot.units[snapshot.nodes["unit"][node]]), crates_in_sight(snapshot)
    units = np.array([*(target in sight[target_of(stats)] for stats in snapshot.units), False])
    return np.asarray(units[snapshot.nodes["unit"]] & snapshot.has(Flag.DEFINED))


def _imports_by_module(snapshot: Snapshot) -> dict[str, set[tuple[str, str, bool]]]:
    found = defaultdict(set)
    for each in imports(snapshot):
        found[moniker.stable(snapshot.symbol(each.module).id)].add((each.name, "::".join(each.path), each.public))
    return found


def _subjects(snapshot: Snapshot, nodes: Mask) -> Ints:
    """Of the trait impls among the nodes. Even an empty one, such as `Copy`, can change what generic code does."""
    return subjects_of_impls(snapshot, np.flatnonzero(nodes & (implemented_traits(snapshot) >= 0)))[1]


def _moved_with_their_places(old: Snapshot, new: Snapshot, before: dict[str, int], after: dict[str, int]) -> Mask:
    """The hash of a body leaves out where it stands, which `line!` and `Location::caller` let it see."""
    passing = marked(spelling(new, "track_caller"), new.size)
    asking = marked(spelling(new, "line!", "column!", "file!"), new.size)
    callers = new.owners[new.sites["source"][sites_of(new, r"^(std|core)::panic::(location::)?Location::caller$")]]
    while len(callers := callers[~asking[callers]]):
        asking[callers] = True
        methods = new.nodes["implements"][callers[passing[callers]]]
        callees = np.append(callers[passing[callers]], methods[methods >= 0])
        callers = new.owners[new.sites["source"][new.sites_by_target.gather(callees)[1]]]

    def place(snapshot: Snapshot, node: int) -> object:
        return (span := snapshot.symbol(node).span) and (posixpath.basename(span.file), *span[2:])

    asking &= ~new.of_kind(NodeKind.MACRO, NodeKind.MODULE, NodeKind.CRATE)
    kept = ((node, before[key]) for key, node in after.items() if asking[node] and key in before)
    return marked(np.array([node for node, was in kept if place(new, node) != place(old, was)], np.int64), new.size)
