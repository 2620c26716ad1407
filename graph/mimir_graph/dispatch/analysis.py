"""The fixed point: goals make types flow, and each type that reaches a variable makes more goals.

It is context-insensitive. A type parameter has one set of types for all calls of its function, and a trait object one
for all values of its type. So a site's targets are the union over everything that the workspace does.
"""

from collections import defaultdict
from collections.abc import Sequence

from mimir_graph.dispatch.dependencies import Bodies
from mimir_graph.dispatch.flows import Flows
from mimir_graph.dispatch.goals import CHOSEN, SEEN, seen_in, widest
from mimir_graph.dispatch.rules import Rules
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.types import ANY_TY, Ty
from mimir_wrapper.traits import obligation
from mimir_wrapper.traits.matching import compatible

MAX_SPLITS = 4  # variables tried in one chain of goals; past it, the rest are widened
MAX_GROWTH = 60  # terms that one type may put into a goal or projection that still has variables of its own
_HOLDERS = t.VARIABLES | {CHOSEN}


class Analysis:
    def __init__(self, rules: Rules, obligations: Sequence[Ty], bodies: Bodies | None) -> None:
        self.rules, self.solver, self.flows = rules, rules.solver, Flows()
        self.numbers: dict[Ty, int] = {}  # of goals
        self.edges: list[tuple[int, int]] = []
        self.possible_edges: list[tuple[int, int]] = []
        self._splits: list[int] = []  # by goal
        self._active: set[Ty] = set()  # goals that are evidenced: only their flows count
        self._dormant: dict[Ty, list[Ty]] = defaultdict(list)  # the goals that a possible goal has led to
        self._todo: list[tuple[Ty, bool]] = []
        self._watchers: dict[Ty, list[Ty]] = defaultdict(list)  # variable -> the goals and projections that wait for it
        self._known: dict[Ty, int] = {}  # variables, with their depth as projections
        self._erased: dict[tuple[str, tuple[str, str, int]], dict[Ty | None, list[Ty]]] = defaultdict(dict)
        self._unwidened: list[Ty] = []
        self._obligations, self._bodies = obligations, bodies
        self._entered: list[str] = []  # the targets of the goals that became evidenced in this round
        self.roots = [self._goal(goal, 0, active=bodies is None) for goal in obligations]
        self._activate(bodies.first if bodies else ())
        self._run()
        while self._widen():
            self._run()

    def _run(self) -> None:
        while True:
            while self._todo:
                self._expand(*self._todo.pop())
            entered, self._entered = self._entered, []
            self._activate(self._bodies.enter(entered) if self._bodies else ())
            news = self.flows.settle()
            waiting = [(watcher, value) for variable, value in news for watcher in self._watchers.get(variable, ())]
            for watcher, value in waiting:
                self._try(watcher, value)
            if not news and not self._todo:
                return

    def _activate(self, numbers: Sequence[int]) -> None:
        for number in numbers:
            self._goal(self._obligations[number], 0, active=True)

    def _widen(self) -> bool:
        """A site that nothing is known to reach, or that a lost type reaches, has every impl as its target."""
        goals, self._unwidened = self._unwidened, []
        for goal in goals:
            derived = self.rules.derive(goal)
            values = self.flows.values.get(derived.variable or ANY_TY, ())
            if not values or ANY_TY in values:
                for wider in derived.fallback:
                    self._link(goal, wider, 0)
        return bool(self._todo)

    def _goal(self, goal: Ty, splits: int, *, active: bool) -> int:
        number = self.numbers.get(goal)
        is_new = number is None
        if number is None:
            number = self.numbers[goal] = len(self.numbers)
            self._splits.append(splits)
            self._todo.append((goal, False))
        if active and goal not in self._active:
            self._active.add(goal)
            self._todo.append((goal, True))
        elif not is_new and splits < self._splits[number]:
            self._splits[number] = splits
        return number

    def _link(self, goal: Ty, to: Ty, more_splits: int) -> None:
        number, is_active = self.numbers[goal], goal in self._active
        self.edges.append((number, self._goal(to, self._splits[number] + more_splits, active=is_active)))
        if not is_active:
            self._dormant[goal].append(to)

    def _expand(self, goal: Ty, is_activation: bool) -> None:
        derived, number = self.rules.derive(goal), self.numbers[goal]
        if is_activation:
            self._entered += derived.targets
            for flow in derived.flows:
                self._flow(*flow.args)
            for after in self._dormant.pop(goal, ()):
                self._goal(after, self._splits[number], active=True)
            if derived.fallback:
                self._unwidened.append(goal)
            return
        for after in derived.goals:
            self._link(goal, after, 0)
        for after in derived.possible:
            self.possible_edges.append((number, self._goal(after, 0, active=False)))
        if derived.variable:
            self._watch(derived.variable, goal)

    def _flow(self, variable: Ty, value: Ty) -> None:
        self._know(variable, 0)
        if value.kind in _HOLDERS:
            self._know(value, self._known[variable])
            self.flows.connect(variable, value)
        elif variable.kind == obligation.BEHIND and value.kind in (t.DYN, t.FN_PTR):  # an upcast, or a transmute
            self._know(seen_in(value), 0)
            self.flows.connect(variable, seen_in(value))
        else:
            self.flows.seed(variable, value)

    def _watch(self, variable: Ty, watcher: Ty) -> None:
        self._know(variable, self._known.get(watcher, 0))
        self._watchers[variable].append(watcher)
        for value in list(self.flows.values.get(variable, ())):
            self._try(watcher, value)

    def _know(self, variable: Ty, depth: int) -> None:
        if variable in self._known:
            return
        self._known[variable] = depth + 1 if variable.kind == t.PROJ else 0
        if variable.kind == t.EITHER:
            for option in variable.args:
                self._flow(variable, self.solver.normalize(option))
        elif variable.kind == t.PROJ:
            blocker = self.solver.blocker(variable) if depth < MAX_SPLITS else None
            if blocker and blocker is not ANY_TY:
                self._watch(blocker, variable)
            else:
                self.flows.seed(variable, ANY_TY)
        elif variable.kind in (obligation.BEHIND, SEEN):
            self._join_alike(variable)

    def _join_alike(self, variable: Ty) -> None:
        """`dyn Fn(T)` in generic code may be the `dyn Fn(u8)` of other code, and the other way round."""
        erased = _unqualified(variable.args[0])
        family, is_open = (erased.kind, erased.name, len(erased.plain_args)), not erased.kinds.isdisjoint(t.UNKNOWN)
        others = self._erased[SEEN if variable.kind == obligation.BEHIND else obligation.BEHIND, family]
        for key in list(others) if is_open else (erased, None):
            for other in others.get(key, ()):
                if compatible(erased, _unqualified(other.args[0])):
                    self.flows.connect(*((variable, other) if variable.kind == SEEN else (other, variable)))
        self._erased[variable.kind, family].setdefault(None if is_open else erased, []).append(variable)

    def _try(self, watcher: Ty, value: Ty) -> None:
        if watcher.kind == t.PROJ:
            blocker = self.solver.blocker(watcher) or ANY_TY
            self._flow(watcher, self.solver.normalize(t.replace(watcher, blocker, value)))
            return
        derived = self.rules.derive(watcher)
        goal = self.solver.normalize(t.replace(watcher, derived.stands_for or ANY_TY, value))
        if self._splits[self.numbers[watcher]] >= MAX_SPLITS and goal.size > MAX_GROWTH:
            goal = widest(goal)
        if goal is not watcher:
            self._link(watcher, goal, 1)


def _unqualified(erased: Ty) -> Ty:
    """A safe function can stand behind an `unsafe fn` pointer."""
    return t.ty(t.FN_PTR, "", erased.args) if erased.kind == t.FN_PTR else erased
