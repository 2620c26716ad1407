"""What one goal leads to.

A rule looks only at declarations, so its result stands until they change. Where it needs to know the type behind a
variable, it names the variable, and the analysis asks again for each type that flows there.

Not followed: a type that `transmute` passes off as another.
"""

from collections.abc import Callable

from mimir_graph.dispatch import callbacks, direct, drops, impls
from mimir_graph.dispatch.goals import CALLED, EVERY, OBJECT, Step
from mimir_wrapper.facts import demand
from mimir_wrapper.facts.solver import Solver
from mimir_wrapper.facts.types import Ty


def _parts(solver: Solver, goal: Ty, step: Step) -> None:
    step.take(list(goal.args))


_RULES: dict[str, Callable[[Solver, Ty, Step], None]] = {
    demand.ALL: _parts,
    CALLED: _parts,
    demand.METHOD: direct.method,
    demand.RESUME: direct.resume,
    demand.RUN: direct.run,
    demand.USE: callbacks.use,
    demand.EXPOSE: callbacks.expose,
    demand.DROP: drops.drop,
    EVERY: impls.every,
    OBJECT: impls.each_object,
}


class Rules:
    def __init__(self, solver: Solver) -> None:
        self.solver = solver
        self._steps: dict[Ty, Step] = {}

    def step(self, goal: Ty) -> Step:
        step = self._steps.get(goal)
        if step is None:
            step = self._steps[goal] = Step()
            _RULES[goal.kind](self.solver, goal, step)
        return step
