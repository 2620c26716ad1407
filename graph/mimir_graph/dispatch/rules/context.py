"""What every rule works with."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from mimir_graph.dispatch.goals import Edge, Mode
from mimir_graph.dispatch.incremental.dep_graph import Memo
from mimir_graph.dispatch.monomorphize import Monomorphizer
from mimir_graph.dispatch.result import Outside
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.types import Ty
from mimir_wrapper.traits import lang_items, obligation


class Context(ABC):
    def __init__(self, solver: Monomorphizer) -> None:
        self.solver, self.catalog = solver, solver.catalog
        self.outside: dict[str, Outside] = {}  # the targets that are not in the workspace
        self.runs_impls = Memo[Ty, bool](solver.deps)  # by USE
        self.specialized: dict[str, bool] = {}  # by trait item of std, which no edit changes
        self.erases = Memo(solver.deps, {lang_items.NON_NULL: True})  # by type

    def by_bounds(self, goal: Ty, entered: str) -> Iterator[Edge]:
        """Where a goal enters a dependency that was dumped, the site keeps the links that its bounds give."""
        if not self.catalog.is_own(entered) and any(map(self.catalog.is_own, t.monikers(goal))):
            yield Edge(obligation.handed(goal), Mode.LINK)

    @abstractmethod
    def derive(self, goal: Ty) -> tuple[Edge, ...]:
        """The edges from another goal."""
