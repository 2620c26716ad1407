"""What one goal leads to.

A rule looks only at declarations and hidden types, so its result stands until one that it has read changes.
Whatever remembers a result must be a `Memo`, which knows what that is. Start with `direct.py`.

Not followed: a type that `transmute` passes off as another.
"""

from collections.abc import Callable, Iterable, Iterator

from mimir_graph.dispatch import goals
from mimir_graph.dispatch.goals import Edge, Mode, edges_to
from mimir_graph.dispatch.incremental.dep_graph import Memo
from mimir_graph.dispatch.incremental.inputs import Hidden, TrackedCatalog
from mimir_graph.dispatch.monomorphize import Monomorphizer
from mimir_graph.dispatch.rules import arguments, callbacks, direct, drops, impls, returned, summaries
from mimir_graph.dispatch.rules.context import Context
from mimir_wrapper.facts.types import Ty
from mimir_wrapper.traits import obligation

_RULES: dict[str, Callable[[Context, Ty], Iterable[Edge]]] = {
    obligation.ALL: lambda _, goal: edges_to(goal.args),
    obligation.METHOD: direct.method,
    obligation.RUN: direct.run,
    obligation.USE: callbacks.use,
    obligation.EXPOSE: callbacks.expose,
    obligation.DROP: drops.drop,
    obligation.LIBRARY_CALL: summaries.library_call,
    obligation.RETURNED: returned.returned,
    goals.CALLED: summaries.called,
    goals.EVERY: impls.every,
    goals.IMPLEMENTORS: impls.implementors,
    goals.RESULT_OF: returned.result_of,
    goals.HOLDS: arguments.holds,
    goals.WHEN: lambda _, goal: [Edge(goal.args[1], Mode.EVIDENCED, goal.args[0])],
}
_AS_A_LINK = {Mode.EVIDENCED: Mode.LINK, Mode.BY_BOUNDS: Mode.LINK, Mode.POSSIBLE: Mode.POSSIBLE_LINK}


class Rules(Context):
    """With dependencies dumped, a second set of rules takes them for libraries, and answers for what is HANDED."""

    def __init__(self, catalog: TrackedCatalog, hidden: Hidden) -> None:
        super().__init__(Monomorphizer(catalog, hidden))
        self._by_bounds = Rules(catalog.without_dependencies(), hidden) if catalog.local != catalog.own else None
        self._edges = Memo[Ty, tuple[Edge, ...]](catalog.deps)

    def derive(self, goal: Ty) -> tuple[Edge, ...]:
        """Instances, coercions and guards have no rule, and nor has what depends on the coercions."""
        return self._edges.get(goal, self._apply)

    def _apply(self, goal: Ty) -> tuple[Edge, ...]:
        if goal.kind == obligation.HANDED:
            return tuple(dict.fromkeys(self._handed(goal.args[0])))
        return tuple(dict.fromkeys(rule(self, goal))) if (rule := _RULES.get(goal.kind)) else ()

    def _handed(self, goal: Ty) -> Iterator[Edge]:
        if goal.kind == goals.COERCED:
            yield Edge(goal.with_args((goal.args[0], obligation.handed(goal.args[1]))), Mode.LINK)
        for after, mode, _ in (self._by_bounds or self).derive(goal):
            if after.kind != obligation.INSTANCE:
                if mode not in (Mode.REACH, Mode.POSSIBLE_REACH):
                    yield Edge(obligation.handed(after), _AS_A_LINK.get(mode, mode))
            elif mode != Mode.NAMED and self.catalog.is_own(after.name):
                yield Edge(after, _AS_A_LINK.get(mode, Mode.LINK))
