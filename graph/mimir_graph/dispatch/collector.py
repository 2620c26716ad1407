"""Finds the instances of a workspace, as rustc's mono collector does.

An *instance* is a function with its generic arguments. Given

    fn run<T: Job>(job: T) { job.work() }
    fn main() { run(Disk) }

`main` names the instance `run::<Disk>`. That fills in the obligation of `job.work()`, which gives the goal "run `work`
on `Disk`", and a rule turns the goal into the instance `<Disk as Job>::work`. Only types that the code really brings
together ever meet. Each generic function is also followed with placeholders, for callers that we do not see.

The order is: what code that is not generic leads to, then the generic functions that this never calls, and last the
*guesses*, where a placeholder could be any impl's type. Within each, the smallest instance comes first.

It always ends, since each of the limits below *widens* what passes it: the instance forgets its arguments, and its
calls possibly run every impl of their trait.
"""

from array import array
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from heapq import heappop, heappush

from mimir_graph.dispatch import goals
from mimir_graph.dispatch.coercions import Coercions
from mimir_graph.dispatch.dependencies import Bodies
from mimir_graph.dispatch.goals import COERCED, FREE, HOLE, LOST, OPENED, Mode, edges_to, instance
from mimir_graph.dispatch.monomorphize import function_of
from mimir_graph.dispatch.result import Cancelled
from mimir_graph.dispatch.rules import Rules
from mimir_graph.dispatch.rules.arguments import handed
from mimir_graph.dispatch.templates import Templates
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Impl
from mimir_wrapper.facts.types import Ty, ty
from mimir_wrapper.traits import obligation
from mimir_wrapper.traits.solver import is_too_large

MAX_INSTANCES = 2_000  # of one function
MAX_OPEN_INSTANCES = 300  # of one function, with placeholders among their arguments
MAX_GUESSED_INSTANCES = 4  # of those, where every impl is tried: the rest share the one with only placeholders
_URGENT = (Mode.EVIDENCED, Mode.REACH, Mode.NAMED)
_SMALL = 4  # terms
_GROWING = (goals.CALLED, goals.HOLDS, obligation.DROP, obligation.USE)
HANDED = -1  # in place of an obligation: what a root is handed


def most_goals(obligations: int) -> int:
    """The budget. A goal costs about 60 µs and 2 kB: time bounds it for small code, and memory for large."""
    return min(20_000 + 40 * obligations, 250_000 + 5 * obligations)


class Collector:
    def __init__(
        self, rules: Rules, templates: Templates, bodies: Bodies | None, cancelled: Callable[[], bool]
    ) -> None:
        self.rules, self.solver, self.templates = rules, rules.solver, templates
        self.numbers: dict[Ty, int] = {}  # of goals
        self.edges = array("i")  # source, target, mode, and guard or -1
        self.evidence: dict[int, int] = {}  # by edge: the coercion or the COERCED goal that decides its mode
        self.instances: dict[Ty, int] = {}
        self.instance_of: dict[int, int] = {}  # by INSTANCE goal, but for functions that are not generic
        self.uses = array("i")  # obligation, instance or -1, goal, and mode
        self.handed: list[tuple[str, int]] = []  # a function that is not generic or a static, and its HOLDS
        self.widened: dict[int, str] = {}  # by goal: the function, or else the trait or type, that it is about
        self._bodies, self._cancelled = bodies, cancelled
        self._todo: list[Ty] = []
        self._later: dict[Ty, None] = {}  # goals that are only possible, or only links
        self._guesses: dict[Ty, None] = {}  # goals for an impl that merely fits
        self._is_guessing = False
        self._waiting: list[tuple[bool, int, int, Ty]] = []  # instances, as a heap
        self._dyn_calls: list[tuple[int, str, Ty]] = []  # a goal, its trait, and the goal for every implementor
        self._entered: list[str] = []
        self._counts = Counter[tuple[str, int]]()
        self._coercions = Coercions()
        asked = len(templates.goals) + sum(map(len, templates.of_function.values()))
        self._budget = most_goals(asked)
        self._parts = cache(self._parts_of)
        self._collect()
        del self._parts  # which refers back to the collector

    def number(self, goal: Ty, deferred: dict[Ty, None] | None = None) -> int:
        """A goal that is `deferred` waits there until what surely runs has had its share of the budget."""
        number = self.numbers.get(goal)
        if number is None:
            number = self.numbers[goal] = len(self.numbers)
        elif deferred is self._guesses or (self._later.pop(goal, True) and self._guesses.pop(goal, True)):
            return number
        if deferred is None:
            self._todo.append(goal)
        else:
            deferred[goal] = None
        return number

    def _collect(self) -> None:
        self.number(goals.OPEN_ROOT)
        self.number(goals.HANDED_ANYTHING)
        self._start(self._bodies.first if self._bodies else list(self.templates.goals))
        self._run()
        own = {key: each for key, each in self.templates.signatures.items() if self.rules.catalog.is_own(key)}
        called = {each.name for each in self.instances}
        for function in (key for key, signature in own.items() if signature.params and key not in called):
            self._instance(instance(function, self.solver.placeholders(function)))
        self._run()
        self._is_guessing, self._later, self._guesses = True, self._guesses, {}
        for function, signature in own.items():
            if signature.params:
                self._instance(instance(function, self.solver.placeholders(function)))
            elif goal := handed(self.rules, map(self.solver.normalize, signature.inputs)):
                self.handed.append((function, self.number(goal)))
        self._run()
        self._add_uncoerced()

    def _add_uncoerced(self) -> None:
        """An impl of a workspace trait whose type is coerced nowhere stays possible: we may not see where it is."""
        catalog, objects = self.rules.catalog, (goal for goal in self.numbers if goal.kind == obligation.FLOW)
        coerced = {(goal.args[0].args[0].name, t.head(goal.args[1])) for goal in objects}
        traits = {trait for trait, _ in coerced}
        for source, trait, implementors in self._dyn_calls:
            for after, _, guard in self.rules.derive(implementors):
                impl = catalog.get(guard.name, Impl) if guard else None
                head = t.head(impl.self_ty) if impl else ""
                if impl and ((trait, head) not in coerced if head else trait not in traits):
                    self._edge(source, after, Mode.POSSIBLE_REACH, guard)

    def _run(self) -> None:
        while self._todo or self._waiting or self._entered or self._later:
            while self._todo:
                if self._cancelled():
                    raise Cancelled
                self._expand(self._todo.pop())
            if self._waiting:
                self._admit(heappop(self._waiting)[-1])
            elif self._bodies and self._entered:
                entered, self._entered = self._entered, []
                self._start(self._bodies.enter(entered))
            else:
                self._todo, self._later = list(self._later), {}

    def _start(self, obligations: list[int]) -> None:
        for number in obligations:
            if term := self.templates.goals.pop(number, None):
                self._use(number, -1, map(self.solver.normalize, term.args))

    def _use(self, asked: int, within: int, parts: Iterable[Ty]) -> None:
        for goal, mode, _ in edges_to(parts):
            is_urgent = mode in _URGENT and asked != HANDED
            self.uses.extend((asked, within, self.number(goal, None if is_urgent else self._later), mode))

    def _expand(self, goal: Ty) -> None:
        kind, source = goal.kind, self.numbers[goal]
        if kind == obligation.INSTANCE:
            if self._bodies:
                self._entered.append(goal.name)
            if goal.args:
                heappush(self._waiting, (t.VAR in goal.kinds, goal.size, source, goal))
        elif kind == obligation.FLOW:
            for waiting in list(self._coercions.add_coercion(goal)):
                self._join(waiting, goal)
        elif kind in (COERCED, OPENED):
            for coercion in list(self._coercions.add_waiting(goal)):
                self._join(goal, coercion)
            if kind == COERCED:
                self._edge(self.number(goals.HANDED_ANYTHING), ty(OPENED, "", goal.args[:1]), Mode.REACH)
        elif kind == goals.HANDED_TRAIT:
            self._edge(self.number(goals.HANDED_ANYTHING), goal, Mode.REACH)
        elif len(self.numbers) > 1.25 * self._budget and kind in _GROWING and (wider := _forgetting(goal)) is not goal:
            # Instances have long been widened, so these are ever larger types inside a library or a drop.
            self.widened[source] = next(iter(t.monikers(goal)), goal.name)
            self._edge(source, wider, Mode.POSSIBLE)
        else:
            before = source
            for after, mode, guard in self.rules.derive(goal):
                if mode == Mode.UNNARROWED:
                    self.evidence[len(self.edges) // 4] = before
                    if guard and self.rules.catalog.is_own(guard.name):
                        self._dyn_calls.append((source, guard.name, after))
                before = self._edge(source, after, mode, guard)

    def _edge(self, source: int, goal: Ty, mode: Mode = Mode.EVIDENCED, guard: Ty | None = None) -> int:
        is_guess = guard is not None and guard.kind == goals.LINKED and not self._is_guessing
        target = self.number(goal, self._guesses if is_guess else None if mode in _URGENT else self._later)
        self.edges.extend((source, target, mode, -1 if guard is None else self.number(guard)))
        return target

    def _join(self, waiting: Ty, coercion: Ty) -> None:
        source, value = self.numbers[waiting], coercion.args[1]
        self.evidence[len(self.edges) // 4] = self.numbers[coercion]
        if waiting.kind == COERCED:
            self._edge(source, t.replace(waiting.args[1], HOLE, value), Mode.EVIDENCED, coercion)
            return
        goal = ty(obligation.ALL, "", (coercion, goals.holds(value)))
        for key in t.monikers(value):
            if self.rules.catalog.is_own(key):
                goal = ty(goals.WHEN, "", (goals.linked(key), goal))
        self._edge(source, goal, Mode.POSSIBLE_REACH if value.kind == t.VAR else Mode.REACH)

    def _admit(self, goal: Ty) -> None:
        """A closure's instance is that of the function around it."""
        function, is_open = function_of(goal.name), t.VAR in goal.kinds
        wanted = instance(function, goal.args)
        if wanted not in self.instances:
            is_guess = is_open and self._is_guessing
            most = MAX_GUESSED_INSTANCES if is_guess else MAX_OPEN_INSTANCES if is_open else MAX_INSTANCES
            self._counts[function, most] += 1
            if self._counts[function, most] > most or is_too_large(goal) or len(self.numbers) > self._budget:
                wanted = instance(function, self.solver.placeholders(function, FREE if is_guess else LOST))
                if not is_guess and function in self.templates.of_function:
                    self.widened[self.numbers[goal]] = function
                for part in (part for part in t.walk(goal) if part.kind in (t.CLOSURE, t.FN) and part.name):
                    forgotten = part.with_args(self.solver.placeholders(function_of(part.name)))
                    self.number(obligation.flow(goals.LOST_CALLABLES, forgotten))
        self.instance_of[self.numbers[goal]] = self._instance(wanted)

    def _instance(self, wanted: Ty) -> int:
        number = self.instances.get(wanted)
        if number is None:
            number = self.instances[wanted] = len(self.instances)
            asked, parts, inputs = self._parts(wanted.name)
            filled = self.rules.filled.results.get(wanted)
            if filled is None or filled[0] != (parts, inputs):
                filled = self.rules.filled.compute(wanted, self._fill)
            for each, part in zip(asked, filled[1], strict=False):
                self._use(each, number, (part,))
        return number

    def _fill(self, wanted: Ty) -> tuple[object, tuple[Ty, ...]]:
        _, parts, inputs = self._parts(wanted.name)
        terms = self.solver.monomorphize(parts + inputs, wanted.name, wanted.args)
        given = handed(self.rules, terms[len(parts) :])
        terms[len(parts) :] = [given] if given else []
        return (parts, inputs), tuple(terms)

    def _parts_of(self, function: str) -> tuple[list[int], tuple[Ty, ...], tuple[Ty, ...]]:
        """The obligation of each part of its templates and then HANDED, those parts, and its inputs."""
        templates, signature = self.templates.of_function.get(function, {}), self.templates.signatures.get(function)
        asked = [number for number, term in templates.items() for _ in term.args]
        inputs = signature.inputs if signature and self.rules.catalog.is_own(function) else ()
        return [*asked, HANDED], tuple(part for term in templates.values() for part in term.args), inputs


def _forgetting(goal: Ty) -> Ty:
    """The goal with a placeholder for each type in it that is not small."""
    kinds = frozenset({t.ADT, t.REF, t.TUPLE, t.SLICE, t.ARRAY, t.PTR})
    return t.rewrite(goal, kinds, lambda part: goals.LOST_TY if part.size > _SMALL else part)
