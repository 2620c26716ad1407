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
from collections.abc import Callable
from heapq import heappop, heappush

from mimir_graph.dispatch import goals
from mimir_graph.dispatch.coercions import Coercions
from mimir_graph.dispatch.dependencies import Bodies
from mimir_graph.dispatch.goals import COERCED, OPENED, Mode
from mimir_graph.dispatch.providers import HANDED, Queries, pair
from mimir_graph.dispatch.result import Cancelled
from mimir_graph.dispatch.templates import Templates
from mimir_wrapper.facts.types import UNIT
from mimir_wrapper.traits import obligation

MAX_INSTANCES = 2_000  # of one function
MAX_OPEN_INSTANCES = 300  # of one function, with placeholders among their arguments
MAX_GUESSED_INSTANCES = 4  # of those, where every impl is tried: the rest share the one with only placeholders
_URGENT = frozenset(map(int, (Mode.EVIDENCED, Mode.REACH, Mode.NAMED)))
_UNNARROWED = int(Mode.UNNARROWED)
_GROWING = (goals.CALLED, goals.HOLDS, obligation.DROP, obligation.USE)
_WITHOUT_RULE = (obligation.INSTANCE, obligation.FLOW, COERCED, OPENED, goals.HANDED_TRAIT)
_BODY = "body"  # [function; its inputs, its templates]


def most_goals(obligations: int) -> int:
    """The budget. A goal costs about 60 µs and 2 kB: time bounds it for small code, and memory for large."""
    return min(20_000 + 40 * obligations, 250_000 + 5 * obligations)


class Collector:
    """Terms and monikers are numbers here, those of `terms`."""

    def __init__(
        self, queries: Queries, templates: Templates, bodies: Bodies | None, cancelled: Callable[[], bool]
    ) -> None:
        self.queries, self.terms, self.templates = queries, queries.terms, templates
        self.numbers: dict[int, int] = {}  # by term: its place among the goals
        self.edges = array("i")  # the terms of source and target, mode, and the term of the guard or -1
        self.evidence: dict[int, int] = {}  # by edge: the coercion or the COERCED goal that decides its mode
        self.instances: dict[int, int] = {}  # by term: its place among the instances
        self.instance_of: dict[int, int] = {}  # by INSTANCE goal, but for functions that are not generic
        self.uses = array("i")  # obligation, instance or -1, goal, and mode
        self.handed: list[tuple[int, int]] = []  # a function that is not generic or a static, and its HOLDS
        self.widened: dict[int, int] = {}  # by goal: the function, or else the trait or type, that it is about
        self._bodies, self._cancelled = bodies, cancelled
        self._todo: list[int] = []
        self._later: dict[int, None] = {}  # goals that are only possible, or only links
        self._guesses: dict[int, None] = {}  # goals for an impl that merely fits
        self._is_guessing = False
        self._waiting: list[tuple[int, int, int, int]] = []  # instances, as a heap
        self._dyn_calls: list[tuple[int, int, int]] = []  # a goal, its trait, and the goal for every implementor
        self._entered: list[str] = []
        self._counts = Counter[tuple[int, int]]()
        self._coercions = Coercions(queries)
        self._filled: dict[int, tuple[list[int], int]] = {}  # by function: its obligations and HANDED, and its BODY
        self._budget = most_goals(len(templates.goals) + sum(map(len, templates.of_function.values())))
        self._anything = self.terms.number(goals.HANDED_ANYTHING)
        self._linked = self.terms.string(goals.LINKED)
        self._collect()

    def _number(self, goal: int, deferred: dict[int, None] | None = None) -> int:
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
        self._number(self.terms.number(goals.OPEN_ROOT))
        self._number(self._anything)
        self._start(self._bodies.first if self._bodies else list(self.templates.goals))
        self._run()
        own = {key: each for key, each in self.templates.signatures.items() if each.is_own}
        called = set(map(self.terms.name, self.instances))
        for function, signature in own.items():
            if signature.is_generic and function not in called:
                self._instance(*self.queries.generic(signature.term))
        self._run()
        self._is_guessing, self._later, self._guesses = True, self._guesses, {}
        for function, signature in own.items():
            if signature.is_generic:
                self._instance(*self.queries.generic(signature.term))
            else:
                self.handed += [(function, self._number(goal)) for goal in self.queries.given(signature.term)]
        self._run()
        self._add_uncoerced()

    def _add_uncoerced(self) -> None:
        """An impl of a workspace trait whose type is coerced nowhere stays possible: we may not see where it is."""
        cells, starts, flow = self.terms.cells, self.terms.starts, self.terms.string(obligation.FLOW)
        coerced = {tuple(self.queries.coerced(goal)) for goal in self.numbers if cells[starts[goal]] == flow}
        traits = {trait for trait, _ in coerced}
        for source, trait, implementors in self._dyn_calls:
            for after, guard, head in zip(*[iter(self.queries.implementors(implementors))] * 3, strict=True):
                if (trait, head) not in coerced if head >= 0 else trait not in traits:
                    self._follow(array("i", (source, after, Mode.POSSIBLE_REACH, guard)))

    def _run(self) -> None:
        strings, cells, starts, todo = self.terms.strings, self.terms.cells, self.terms.starts, self._todo
        special, numbers, most = {*map(self.terms.string, _WITHOUT_RULE)}, self.numbers, 1.25 * self._budget
        edges, follow, cancelled = self.queries.edges, self._follow, self._cancelled
        while todo or self._waiting or self._entered or self._later:
            while todo:
                if cancelled():
                    raise Cancelled
                kind = cells[starts[goal := todo.pop()]]
                if kind in special:
                    self._expand(goal, strings[kind])
                elif len(numbers) <= most or strings[kind] not in _GROWING or not self._widen(goal):
                    follow(edges(goal))
            if self._waiting:
                self._admit(heappop(self._waiting)[-1])
            elif self._bodies and self._entered:
                entered, self._entered = self._entered, []
                self._start(self._bodies.enter(entered))
            else:
                todo += self._later
                self._later = {}

    def _start(self, obligations: list[int]) -> None:
        for number in obligations:
            if (term := self.templates.goals.pop(number, None)) is not None:
                cells = iter(self.queries.uses(term))
                for goal, mode in zip(cells, cells, strict=True):
                    self.uses.extend((number, -1, self._number(goal, None if mode in _URGENT else self._later), mode))

    def _expand(self, goal: int, kind: str) -> None:
        """Those that have no rule."""
        _, name, *args = self.terms.cells[self.terms.starts[goal] : self.terms.starts[goal + 1]]
        if kind == obligation.INSTANCE:
            if self._bodies:
                self._entered.append(self.terms.strings[name])
            if args:
                is_open, size, _, _ = self.queries.entered(goal)
                heappush(self._waiting, (is_open, size, self.numbers[goal], goal))
        elif kind == obligation.FLOW:
            for waiting in self._coercions.add_coercion(goal, args[0]):
                self._join(waiting, goal)
        elif kind == goals.HANDED_TRAIT:
            self._follow(array("i", (self._anything, goal, Mode.REACH, -1)))
        else:
            for coercion in self._coercions.add_waiting(goal, args[0]):
                self._join(goal, coercion)
            if kind == COERCED:
                self._follow(array("i", (self._anything, self.queries.erased(args[0])[-1], Mode.REACH, -1)))

    def _widen(self, goal: int) -> bool:
        """Instances have long been widened, so these are ever larger types inside a library or a drop."""
        wider, about = self.queries.forgetting(goal)
        if wider != goal:
            self.widened[self.numbers[goal]] = about
            self._follow(array("i", (goal, wider, Mode.POSSIBLE, -1)))
        return wider != goal

    def _follow(self, edges: "array[int]") -> None:
        for at in range(0, len(edges), 4):
            target, mode, guard = edges[at + 1], edges[at + 2], edges[at + 3]
            deferred = None if mode in _URGENT else self._later
            if guard < 0:
                self._number(target, deferred)
            else:
                is_guess = not self._is_guessing and self.terms.cells[self.terms.starts[guard]] == self._linked
                self._number(target, self._guesses if is_guess else deferred)
                self._number(guard)
            if mode == _UNNARROWED:
                self.evidence[(len(self.edges) + at) // 4] = self.numbers[edges[at - 3] if at else edges[0]]
                if guard >= 0 and self.queries.catalog.is_own(self.terms.strings[trait := self.terms.name(guard)]):
                    self._dyn_calls.append((edges[0], trait, target))
        self.edges += edges

    def _join(self, waiting: int, coercion: int) -> None:
        self.evidence[len(self.edges) // 4] = self.numbers[coercion]
        self._follow(self.queries.joined(pair(waiting, coercion)))

    def _admit(self, goal: int) -> None:
        is_open, _, is_too_large, wanted = self.queries.entered(goal)
        if wanted not in self.instances:
            function, is_guess = self.terms.name(wanted), is_open and self._is_guessing
            most = MAX_GUESSED_INSTANCES if is_guess else MAX_OPEN_INSTANCES if is_open else MAX_INSTANCES
            self._counts[function, most] += 1
            if self._counts[function, most] > most or is_too_large or len(self.numbers) > self._budget:
                widest, free, *coercions = self.queries.lost(goal)
                wanted = free if is_guess else widest
                if not is_guess and function in self.templates.of_function:
                    self.widened[self.numbers[goal]] = function
                for coercion in coercions:
                    self._number(coercion)
        self.instance_of[self.numbers[goal]] = self._instance(wanted)

    def _instance(self, wanted: int) -> int:
        number = self.instances.get(wanted)
        if number is None:
            number = self.instances[wanted] = len(self.instances)
            asked, body = self._filled.get(function := self.terms.name(wanted)) or self._body(function)
            cells = iter(self.queries.fill(pair(wanted, body)))
            for place, goal, mode in zip(cells, cells, cells, strict=True):
                deferred = None if mode in _URGENT and place != HANDED else self._later
                self.uses.extend((asked[place], number, self._number(goal, deferred), mode))
        return number

    def _body(self, function: int) -> tuple[list[int], int]:
        templates, signature = self.templates.of_function.get(function, {}), self.templates.signatures.get(function)
        inputs = signature.term if signature and signature.is_own else self.terms.number(UNIT)
        body = self.terms.compose(_BODY, self.terms.strings[function], [inputs, *templates.values()])
        self._filled[function] = [*templates, HANDED], body
        return self._filled[function]
