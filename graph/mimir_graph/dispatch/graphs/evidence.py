"""The collector's findings as arrays, and which of them the workspace is evidence for.

The collector also follows what is only possible, and each generic function with placeholders. A goal is *live* if
evidenced edges lead to it from code that is not generic, or else from a generic function that nothing calls.
"""

import numpy as np

from mimir_graph.dispatch.collector import Collector
from mimir_graph.dispatch.goals import CALLED, EVERY, Mode
from mimir_graph.dispatch.incremental.terms import Columns
from mimir_graph.dispatch.providers import HANDED
from mimir_graph.dispatch.result import EVIDENCED_ROOT, NO_ROOT, POSSIBLE_ROOT, VIAS
from mimir_graph.room.blas import pattern
from mimir_graph.room.index import Ints, Mask, marked
from mimir_graph.room.kernels import Guarded, closure
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.kinds import Via
from mimir_wrapper.traits import lang_items, obligation

DROP, LIBRARY = VIAS.index(Via.DROP), VIAS.index(Via.LIBRARY)
_IN_LIBRARY = (obligation.USE, obligation.EXPOSE, obligation.LIBRARY_CALL, CALLED)
_LIVE = (Mode.EVIDENCED, Mode.ASSUMED, Mode.BY_BOUNDS, Mode.LINK, Mode.REACH, Mode.NAMED)


class Evidence:
    def __init__(self, collector: Collector) -> None:
        self.size, terms = len(collector.numbers), collector.terms.columns()
        self._terms, self._goals = terms, np.fromiter(collector.numbers, np.int32, self.size)
        numbers = np.full(len(terms.starts), -1, np.int32)
        numbers[self._goals] = np.arange(self.size)
        source, target, self.mode, guard = np.array(collector.edges, np.int32).reshape(-1, 4).T
        self.source, self.target, self.guard = numbers[source], numbers[target], numbers[guard]
        self.asked, self.use_instance, self.use_goal, use_mode = np.array(collector.uses, np.int32).reshape(-1, 4).T
        self.use_is_possible, self.use_is_named = use_mode == Mode.POSSIBLE, use_mode == Mode.NAMED
        self.instances = np.fromiter(collector.instances, np.int32, len(collector.instances))
        self.instance_of = _column(collector.instance_of, self.size)
        self.via = _vias(terms, self._goals)  # of the edges into each goal
        self.targets: dict[int, int] = {}  # by moniker
        self.runs = self.named_by(obligation.INSTANCE)
        self.function = np.array([*map(self.number, terms.names(self.instances).tolist())], np.int32)
        self.is_coercion = np.append(terms.are(self._goals, obligation.FLOW), False)
        described = b"".join(map(collector.queries.arguments, collector.instances))
        self.arguments, is_bare = np.frombuffer(described, np.int32).reshape(-1, 2).T
        self.is_bare = is_bare > 0
        self.live, self.live_instance = self._live()

        decider = _column(collector.evidence, len(self.source))
        by_coercion = self.is_coercion[decider]
        self.has_dead_coercion = by_coercion & ~self.live[decider]
        is_placeholder = self.is_coercion & np.append(terms.are(terms.argument(self._goals, 1), t.VAR), False)
        narrowed = marked(self.source[by_coercion & self.live[decider] & ~is_placeholder[decider]], self.size)
        unnarrowed = self.mode == Mode.UNNARROWED
        self.mode = np.where(unnarrowed, np.where(narrowed[decider], Mode.POSSIBLE, Mode.ASSUMED), self.mode)

    def number(self, moniker: int) -> int:
        return self.targets.setdefault(moniker, len(self.targets))

    def named_by(self, kind: str) -> Ints:
        """For each goal of this kind, the number of its moniker."""
        numbers, chosen = np.full(self.size, -1, np.int32), self._terms.are(self._goals, kind)
        numbers[chosen] = [*map(self.number, self._terms.names(self._goals[chosen]).tolist())]
        return numbers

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


def _vias(terms: Columns, goals: Ints) -> Ints:
    goals = np.where(terms.are(goals, obligation.HANDED), terms.argument(goals, 0), goals)
    of_all_items = terms.are(goals, EVERY) & terms.are_named(goals, "")
    drops = of_all_items & terms.are_named(terms.argument(goals, 0), lang_items.DROP)
    drops |= terms.are(goals, obligation.DROP)
    return np.where(drops, DROP, np.where(of_all_items | terms.are(goals, *_IN_LIBRARY), LIBRARY, -1)).astype(np.int8)
