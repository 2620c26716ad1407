"""The collector's findings as arrays, and which of them the workspace is evidence for.

The collector also follows what is only possible, and each generic function with placeholders. A goal is *live* if
evidenced edges lead to it from code that is not generic, or else from a generic function that nothing calls.
"""

import numpy as np

from mimir_graph.dispatch.collector import HANDED, Collector
from mimir_graph.dispatch.goals import CALLED, EVERY, FREE, Mode
from mimir_graph.dispatch.result import EVIDENCED_ROOT, NO_ROOT, POSSIBLE_ROOT, VIAS
from mimir_graph.room.blas import pattern
from mimir_graph.room.index import Ints, Mask, marked
from mimir_graph.room.kernels import Guarded, closure
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.kinds import Via
from mimir_wrapper.facts.types import Ty
from mimir_wrapper.traits import lang_items, obligation

DROP, LIBRARY = VIAS.index(Via.DROP), VIAS.index(Via.LIBRARY)
_VIA_OF_KIND = {obligation.DROP: DROP} | dict.fromkeys(
    (obligation.USE, obligation.EXPOSE, obligation.LIBRARY_CALL, CALLED), LIBRARY
)
_LIVE = (Mode.EVIDENCED, Mode.ASSUMED, Mode.BY_BOUNDS, Mode.LINK, Mode.REACH, Mode.NAMED)


class Evidence:
    def __init__(self, collector: Collector) -> None:
        self.goals, self.size = list(collector.numbers), len(collector.numbers)
        self.source, self.target, self.mode, self.guard = np.array(collector.edges, np.int32).reshape(-1, 4).T
        self.asked, self.use_instance, self.use_goal, use_mode = np.array(collector.uses, np.int32).reshape(-1, 4).T
        self.use_is_possible, self.use_is_named = use_mode == Mode.POSSIBLE, use_mode == Mode.NAMED
        self.instances = list(collector.instances)
        self.instance_of = _column(collector.instance_of, self.size)
        self.via = np.fromiter(map(_via, self.goals), np.int8, self.size)  # of the edges into each goal
        self.targets: dict[str, int] = {}
        self.runs = self.named_by(obligation.INSTANCE)
        self.function = np.array([self.number(each.name) for each in self.instances], np.int32)
        self.is_coercion = np.array([*(goal.kind == obligation.FLOW for goal in self.goals), False])
        is_own = np.array([collector.rules.catalog.is_own(each.name) for each in self.instances], np.bool_)
        self.is_bare = is_own & np.fromiter(map(_has_only_placeholders, self.instances), np.bool_, len(self.instances))
        self.live, self.live_instance = self._live()

        decider = _column(collector.evidence, len(self.source))
        by_coercion = self.is_coercion[decider]
        self.has_dead_coercion = by_coercion & ~self.live[decider]
        is_placeholder = np.array([*(_coerces_placeholder(goal) for goal in self.goals), False])
        narrowed = marked(self.source[by_coercion & self.live[decider] & ~is_placeholder[decider]], self.size)
        unnarrowed = self.mode == Mode.UNNARROWED
        self.mode = np.where(unnarrowed, np.where(narrowed[decider], Mode.POSSIBLE, Mode.ASSUMED), self.mode)

    def number(self, moniker: str) -> int:
        return self.targets.setdefault(moniker, len(self.targets))

    def named_by(self, kind: str) -> Ints:
        """For each goal of this kind, the number of its moniker."""
        return np.array([self.number(goal.name) if goal.kind == kind else -1 for goal in self.goals], np.int32)

    def has_mode(self, *modes: Mode) -> Mask:
        return marked(np.array(modes), len(Mode))[self.mode]

    def as_root(self) -> Ints:
        """A generic root ranges over its live instances. Placeholders alone are evidenced only if it has no other."""
        known = self.live_instance & ~self.is_bare
        has_known = marked(self.function[known], len(self.targets))[self.function]
        bare = np.where(has_known, POSSIBLE_ROOT, EVIDENCED_ROOT)
        return np.where(known, EVIDENCED_ROOT, np.where(self.is_bare, bare, NO_ROOT)).astype(np.int8)

    def _live(self) -> tuple[Mask, Mask]:
        """Vertices are the goals, and then the instances."""
        size, entering = self.size + len(self.instances), np.flatnonzero(self.instance_of >= 0)
        guarded = self.is_coercion[self.guard]
        plain, conditional = (np.flatnonzero(self.has_mode(*_LIVE) & kind) for kind in (~guarded, guarded))
        uses = np.flatnonzero((self.use_instance >= 0) & (self.asked != HANDED) & ~self.use_is_possible)
        sources = self.source[plain], entering, self.size + self.use_instance[uses]
        targets = self.target[plain], self.size + self.instance_of[entering], self.use_goal[uses]
        matrix = pattern(np.concatenate(sources), np.concatenate(targets), size, size)
        edges = Guarded(self.source[conditional], self.guard[conditional], self.target[conditional])
        live = closure(matrix, edges, self.use_goal[(self.use_instance < 0) & ~self.use_is_possible])
        # First the functions that nothing names, since those may call the others.
        named = marked(self.runs[self.use_goal[self.use_is_named]], len(self.targets))
        for wanted in (~named, named):
            wanted = wanted & ~marked(self.function[live[self.size :]], len(self.targets))
            live = closure(matrix, edges, self.size + np.flatnonzero(self.is_bare & wanted[self.function]), live)
        return np.append(live[: self.size], False), live[self.size :]


def _column(values: dict[int, int], size: int) -> Ints:
    column = np.full(size, -1, np.int32)
    column[list(values)] = list(values.values())
    return column


def _via(goal: Ty) -> int:
    if goal.kind == obligation.HANDED:
        return _via(goal.args[0])
    if goal.kind == EVERY and not goal.name:
        return DROP if goal.args[0].name == lang_items.DROP else LIBRARY
    return _VIA_OF_KIND.get(goal.kind, -1)


def _has_only_placeholders(instance: Ty) -> bool:
    return all(arg.kind == t.VAR and arg.name == FREE for arg in instance.args)


def _coerces_placeholder(goal: Ty) -> bool:
    return goal.kind == obligation.FLOW and goal.args[1].kind == t.VAR
