"""All that the collector needs to know of terms, as queries whose results are stored.

The collector itself sees only numbers. So where nothing has changed, it builds no term and reads no declaration.
"""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from mimir_graph.dispatch import goals
from mimir_graph.dispatch.goals import COERCED, FREE, HOLE, LOST, OPENED, Mode, edges_to, instance
from mimir_graph.dispatch.incremental.query_cache import Cell, QueryCache
from mimir_graph.dispatch.monomorphize import function_of
from mimir_graph.dispatch.rules import Rules
from mimir_graph.dispatch.rules.arguments import handed
from mimir_graph.dispatch.templates import is_argument
from mimir_graph.dispatch.type_names import shown
from mimir_wrapper.facts import types as t
from mimir_wrapper.facts.decls import Function, Impl
from mimir_wrapper.facts.types import ANY_TY, Ty, ty
from mimir_wrapper.traits import obligation
from mimir_wrapper.traits.matching import compatible
from mimir_wrapper.traits.solver import is_too_large

Query = Callable[[int], "array[int]"]
HANDED = -1  # in place of an obligation: what a root is handed
_SMALL = 4  # terms
_LARGEST = (1 << 31) - 1
_NOT_ONE_TYPE = t.UNKNOWN | {t.OUTSIDE}


class Queries:
    """Each takes the number of a term, or a `pair` of two. The function of the same name says what it gives."""

    def __init__(self, cache: QueryCache, rules: Rules) -> None:
        self.terms, self.catalog = cache.terms, rules.catalog

        def query(provider: Callable[..., Iterable[Cell]]) -> Query:
            def provide(key: int) -> Iterable[Cell]:
                first, second = cache.terms.term(key & _LARGEST), (key >> 32) - 1
                return provider(rules, first) if second < 0 else provider(rules, first, cache.terms.term(second))

            return partial(cache.results(provider.__name__).get, provider=provide)

        self.edges, self.uses, self.fill, self.given = query(edges), query(uses), query(fill), query(given)
        self.entered, self.generic, self.lost = query(entered), query(generic), query(lost)
        self.forgetting, self.erased, self.alike = query(forgetting), query(erased), query(alike)
        self.joined, self.coerced, self.implementors = query(joined), query(coerced), query(implementors)
        self.arguments = query(arguments)


def pair(first: int, second: int) -> int:
    return (second + 1) << 32 | first


def edges(rules: Rules, goal: Ty) -> Iterator[Cell]:
    """Source, target, mode and guard of each."""
    for edge in rules.derive(goal):
        yield goal
        yield from edge


def uses(rules: Rules, asked: Ty) -> Iterator[Cell]:
    """Each goal of an obligation that is no template, and its mode."""
    for goal, mode, _ in edges_to(map(rules.solver.normalize, _parts(rules, asked))):
        yield from (goal, mode)


def fill(rules: Rules, wanted: Ty, body: Ty) -> Iterator[Cell]:
    """The place of a template or HANDED, a goal, and its mode. `body` holds the inputs, and then the templates."""
    inputs, *templates = body.args
    parts = [(place, part) for place, template in enumerate(templates) for part in _parts(rules, template)]
    terms = rules.solver.monomorphize([*(part for _, part in parts), *inputs.args], wanted.name, wanted.args)
    filled = [(place, term) for (place, _), term in zip(parts, terms, strict=False)]
    if holding := handed(rules, terms[len(parts) :]):
        filled.append((HANDED, holding))
    for (place, _), (goal, mode, _) in zip(filled, edges_to(term for _, term in filled), strict=True):
        yield from (place, goal, mode)


def given(rules: Rules, signature: Ty) -> Iterator[Cell]:
    """The goal for what a function that is not generic can be handed, if it has one."""
    if goal := handed(rules, map(rules.solver.normalize, signature.args)):
        yield goal


def entered(_: Rules, goal: Ty) -> Iterator[Cell]:
    """Of an INSTANCE goal: whether it has placeholders, its size, whether that is too much, and its instance.

    A closure's instance is that of the function around it.
    """
    yield from (t.VAR in goal.kinds, min(goal.size, _LARGEST), is_too_large(goal))
    yield instance(function_of(goal.name), goal.args)


def generic(rules: Rules, signature: Ty) -> Iterator[Cell]:
    """The function's instance that has only placeholders."""
    yield instance(signature.name, rules.solver.placeholders(signature.name))


def lost(rules: Rules, goal: Ty) -> Iterator[Cell]:
    """For an INSTANCE goal past a limit: its instance, that for a guess, and a coercion for each callable in it."""
    function, placeholders = function_of(goal.name), rules.solver.placeholders
    yield from (instance(function, placeholders(function, name)) for name in (LOST, FREE))
    for part in t.walk(goal):
        if part.kind in (t.CLOSURE, t.FN) and part.name:
            yield obligation.flow(goals.LOST_CALLABLES, part.with_args(placeholders(function_of(part.name))))


def forgetting(_: Rules, goal: Ty) -> Iterator[Cell]:
    """The goal with a placeholder for each type in it that is not small, and the moniker that it is about."""
    kinds = frozenset({t.ADT, t.REF, t.TUPLE, t.SLICE, t.ARRAY, t.PTR})
    yield t.rewrite(goal, kinds, lambda part: goals.LOST_TY if part.size > _SMALL else part)
    yield next(iter(t.monikers(goal)), goal.name)


def erased(_: Rules, behind: Ty) -> Iterator[Cell]:
    """Of a BEHIND: its object or pointer type, what all that could be the same type share, whether it is partly
    unknown, and its OPENED goal. A safe function may be an `unsafe fn`."""
    key = behind.args[0]
    key = ty(t.FN_PTR, "", key.args) if key.kind == t.FN_PTR else key
    yield from (key, f"{key.kind} {key.name} {len(key.plain_args)}", not key.kinds.isdisjoint(_NOT_ONE_TYPE))
    yield ty(OPENED, "", (behind,))


def alike(_: Rules, one: Ty, other: Ty) -> Iterator[Cell]:
    """Whether they could be the same type."""
    yield compatible(one, other)


def joined(rules: Rules, waiting: Ty, coercion: Ty) -> Iterator[Cell]:
    """The edge from a COERCED or OPENED goal for one coercion, as in `edges`."""
    value = coercion.args[1]
    if waiting.kind == COERCED:
        yield from (waiting, t.replace(waiting.args[1], HOLE, value), Mode.EVIDENCED, coercion)
        return
    goal = ty(obligation.ALL, "", (coercion, goals.holds(value)))
    for key in t.monikers(value):
        if rules.catalog.is_own(key):
            goal = ty(goals.WHEN, "", (goals.linked(key), goal))
    yield from (waiting, goal, Mode.POSSIBLE_REACH if value.kind == t.VAR else Mode.REACH, None)


def coerced(_: Rules, coercion: Ty) -> Iterator[Cell]:
    """The object's trait, and the head of the type."""
    yield from (coercion.args[0].args[0].name, t.head(coercion.args[1]))


def implementors(rules: Rules, goal: Ty) -> Iterator[Cell]:
    """For each impl that an IMPLEMENTORS goal leads to: the goal, its guard, and the head of its self type or -1."""
    for after, _, guard in rules.derive(goal):
        if guard and (impl := rules.catalog.get(guard.name, Impl)):
            yield from (after, guard, t.head(impl.self_ty) or None)


def arguments(rules: Rules, wanted: Ty) -> Iterator[Cell]:
    """Of an instance: its arguments as they are shown, and whether it is the workspace's with only placeholders."""
    yield ", ".join(map(shown, wanted.args))
    yield rules.catalog.is_own(wanted.name) and all(arg.kind == t.VAR and arg.name == FREE for arg in wanted.args)


def _parts(rules: Rules, asked: Ty) -> list[Ty]:
    given: dict[str, dict[str, Ty]] = defaultdict(dict)
    for part in filter(is_argument, asked.args):
        function, param = t.parameter_of(part.args[0])
        given[function][param] = part.args[1]
    parts = [part for part in asked.args if not is_argument(part)]
    for function, values in given.items():
        if (record := rules.catalog.get(function, Function)) and record.has_body and rules.catalog.is_local(function):
            parts.append(instance(function, (values.get(param, ANY_TY) for param in record.params)))
    return parts
