"""What one goal leads to.

A rule looks only at declarations, so its result stands until they change. Where it needs to know the type behind a
variable, it names the variable, and the analysis asks again for each type that flows there.

Not followed: a type that `transmute` passes off as another.
"""

from collections.abc import Callable

from mimir_graph.dispatch import callbacks, direct, drops, impls
from mimir_graph.dispatch.goals import CALLED, EVERY, OBJECT, Derivation
from mimir_wrapper.facts.types import Ty
from mimir_wrapper.traits import obligation
from mimir_wrapper.traits.solver import Solver


def _parts(solver: Solver, goal: Ty, derived: Derivation) -> None:
    derived.take(list(goal.args))


_RULES: dict[str, Callable[[Solver, Ty, Derivation], None]] = {
    obligation.ALL: _parts,
    CALLED: _parts,
    obligation.METHOD: direct.method,
    obligation.RESUME: direct.resume,
    obligation.RUN: direct.run,
    obligation.USE: callbacks.use,
    obligation.EXPOSE: callbacks.expose,
    obligation.DROP: drops.drop,
    EVERY: impls.every,
    OBJECT: impls.each_object,
}


class Rules:
    """With dependencies dumped, each obligation of the workspace is followed twice: into their bodies, and as HANDED.

    A dependency's generic function serves all its callers at once, so only HANDED tells which workspace impl each gets.
    """

    def __init__(self, solver: Solver) -> None:
        self.solver, catalog = solver, solver.catalog
        self._by_bounds = Rules(Solver(catalog.without_dependencies())) if catalog.local != catalog.own else None
        self._derivations: dict[Ty, Derivation] = {}

    def derive(self, goal: Ty) -> Derivation:
        derived = self._derivations.get(goal)
        if derived is None:
            derived = self._derivations[goal] = Derivation()
            if goal.kind == obligation.HANDED:
                self._hand((self._by_bounds or self).derive(goal.args[0]), derived)
            else:
                _RULES[goal.kind](self.solver, goal, derived)
                if self._by_bounds:
                    _never_guess(derived)
            derived.seal()
        return derived

    def _hand(self, inner: Derivation, derived: Derivation) -> None:
        derived.targets = [target for target in inner.targets if self.solver.catalog.is_own(target)]
        derived.flows, derived.variable, derived.stands_for = inner.flows, inner.variable, inner.stands_for
        derived.goals, derived.possible, derived.fallback = (
            [*map(obligation.handed, goals)] for goals in (inner.goals, inner.possible, inner.fallback)
        )


def _never_guess(derived: Derivation) -> None:
    """For want of evidence, every impl of the workspace counts as evidenced, but not every impl of a dependency."""
    derived.possible = [*derived.possible, *(goal for goal in derived.goals if goal.kind == EVERY)]
    derived.goals, derived.fallback = [goal for goal in derived.goals if goal.kind != EVERY], []
