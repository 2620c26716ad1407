"""Names in code that was not compiled or not understood, and that could therefore be using an item."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import numpy as np

from mimir_graph.facts import Flag
from mimir_graph.queries.dependence.names import crates_in_sight, with_renamed
from mimir_graph.queries.dependence.texts import names_in, with_names
from mimir_graph.room.index import Mask
from mimir_graph.snapshot import Snapshot, per_snapshot, target_of
from mimir_wrapper.facts.files import read_source
from mimir_wrapper.facts.kinds import NodeKind
from mimir_wrapper.facts.stats import Stats

_DOC = re.compile(r"^[ \t]*//[/!](.*)|/\*[*!]((?s:.*?))\*/|\bdoc\s*=\s*((?s:.*?))\]", re.MULTILINE)
_FENCE = re.compile(r"```+|~~~+")
_INDENTED = re.compile(r"^(?: {4}|[ ]?\t).*", re.MULTILINE)
_WORD = re.compile(r"\w+")


@per_snapshot
def in_uncompiled_code(snapshot: Snapshot) -> Mask:
    """The items whose name stands in such code of their crate, or of one that can name them."""
    siblings: dict[tuple[str, ...], list[Stats]] = defaultdict(list)
    for stats in snapshot.units:
        if stats.in_workspace or stats.dependencies:  # a dependency can use a member too
            siblings[target_of(stats)].append(stats)
    found = _meant_by(snapshot, (name for each in snapshot.left_out for name in each.names))
    for target, units in siblings.items():
        names = set[str]().union(*(_disabled(units, file) for file in {file for s in units for file in s.disabled}))
        lost = (line for stats in units for line in (*stats.unresolved_callees, *stats.unparsed_lines))
        names.update(*map(_WORD.findall, lost))
        names.update(path.rpartition("::")[2] for stats in units for path in stats.unresolved_paths)
        if names:
            seen = _of_targets(snapshot, crates_in_sight(snapshot)[target]) & _visible_outside(snapshot)
            found |= _meant_by(snapshot, names) & (seen | _of_targets(snapshot, {target}))
    return found


@per_snapshot
def in_doc_examples(snapshot: Snapshot) -> Mask:
    """An example is a crate of its own, so it can name only what is exported."""
    found = np.zeros(snapshot.size, np.bool_)
    for stats in snapshot.members:
        if stats.kind in ("lib", "proc-macro") and (names := example_words(snapshot, stats)):
            found |= _meant_by(snapshot, names) & _of_targets(snapshot, crates_in_sight(snapshot)[target_of(stats)])
    return found & snapshot.has(Flag.EXPORTED)


def example_words(snapshot: Snapshot, unit: Stats) -> set[str]:
    """Those in a unit's doc examples, and in the Markdown files that it includes."""
    words = set(unit.examples.split())
    with snapshot.reading():
        words.update(*(_in_examples(snapshot.dump, revision) for revision in unit.sources.values()))
    return words


def documentation(source: str) -> str:
    """A file's doc comments and `doc` attributes."""
    return "\n".join("".join(parts) for parts in _DOC.findall(source))


def _meant_by(snapshot: Snapshot, names: Iterable[str]) -> Mask:
    """With what the macros among them name."""
    known = with_renamed(snapshot, (name.removeprefix("r#") for name in names))
    while True:
        found = with_names(snapshot, known)
        more = set(names_in(snapshot, np.flatnonzero(found & snapshot.of_kind(NodeKind.MACRO))))
        if more <= known:
            return found
        known |= with_renamed(snapshot, more)


def _visible_outside(snapshot: Snapshot) -> Mask:
    public = snapshot.has(Flag.PUBLIC | Flag.EXPORTED)
    inheriting = snapshot.of_kind(NodeKind.TRAIT, NodeKind.ENUM, NodeKind.VARIANT)
    for _ in range(2):  # an enum's variants, and their fields
        public = public | np.append(public & inheriting, False)[snapshot.nodes["parent"]]
    return public


def _of_targets(snapshot: Snapshot, targets: set[tuple[str, ...]]) -> Mask:
    chosen = np.array([*(target_of(stats) in targets for stats in snapshot.units), False])
    return np.asarray(chosen[snapshot.nodes["unit"]])


def _disabled(siblings: list[Stats], file: str) -> set[str]:
    """What only one sibling leaves out, the other has compiled."""
    return set.intersection(*(set(stats.disabled.get(file, "").split()) for stats in siblings if file in stats.sources))


@lru_cache(maxsize=8192)
def _in_examples(dump: Path, revision: str) -> frozenset[str]:
    """rustdoc closes a fence that a comment leaves open, so after an odd number of them all the text counts."""
    text = documentation(read_source(dump, revision))
    parts = _FENCE.split(text)
    code = [*parts[1::2], *_INDENTED.findall(text)] if len(parts) % 2 else parts
    return frozenset(_WORD.findall(" ".join(code)))
