"""Dispatch for a whole workspace: from the obligations of all sites to their links, and to the graph of instances."""

import gc
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import msgspec
import numpy as np

from mimir_graph.dispatch.collector import Collector
from mimir_graph.dispatch.declarations import Declarations
from mimir_graph.dispatch.encoding import decoded, encoded
from mimir_graph.dispatch.graphs.evidence import Evidence
from mimir_graph.dispatch.graphs.goal_graph import goal_graph
from mimir_graph.dispatch.graphs.site_links import site_links
from mimir_graph.dispatch.incremental.inputs import Hidden, TrackedCatalog, inputs_of
from mimir_graph.dispatch.incremental.query_cache import Outcome, QueryCache
from mimir_graph.dispatch.monomorphize import function_of
from mimir_graph.dispatch.providers import Queries
from mimir_graph.dispatch.request import Request
from mimir_graph.dispatch.result import VIAS, Cancelled, Dispatched, declarations_of
from mimir_graph.dispatch.rules import Rules
from mimir_graph.dispatch.templates import Templates
from mimir_wrapper.facts import moniker, types
from mimir_wrapper.facts.kinds import Via

_HIDDEN = ""  # among the groups of inputs, which otherwise go by stem


class Dispatcher:
    """Keeps the results of its queries in memory, and writes nothing."""

    def __init__(self) -> None:
        self._kept: dict[bytes, bytes] = {}  # by setting; there is at most one

    def known(self, request: Request) -> Dispatched | None:
        return None

    def dispatch(self, request: Request) -> Dispatched:
        setting = setting_of(request)
        previous, self._kept = self._kept.get(setting), {}
        found, _ = dispatch(request, previous, lambda content: self._kept.update({setting: content}))
        return decoded(found)


def setting_of(request: Request) -> bytes:
    """All that the results of queries rest on, but the units' own declarations and obligations."""
    units = [msgspec.structs.replace(unit, declarations="") for unit in request.units]
    return repr(declarations_of(request.dump, units)).encode()


def dispatch(
    request: Request, previous: bytes | memoryview | None, keep: Callable[[bytes], None]
) -> tuple[bytes, bool]:
    """The encoded result, and whether the declarations that it read were still those of the request's units.

    `previous` is what an earlier dispatch with the same setting gave to `keep`, as even a cancelled one does.
    """
    with _without_gc():
        cache, declarations = QueryCache(previous), Declarations(request.dump, request.units)
        try:
            found = _dispatch(request, declarations, cache)
        except Cancelled:
            if declarations.are_current():
                keep(cache.encoded(is_complete=False))
            raise
        if is_current := declarations.are_current():
            keep(cache.encoded(is_complete=True))
        return found, is_current


@contextmanager
def forgetting_terms() -> Iterator[None]:
    """Afterwards, gives back the memory of the terms and monikers that nothing uses any more."""
    with _without_gc():
        types.postpone_sweep()
        yield
        function_of.cache_clear()
        moniker.prefix.cache_clear()
        types.sweep()
        gc.collect()  # which also empties Python's lists of free objects


@contextmanager
def _without_gc() -> Iterator[None]:
    """Terms have no cycles, and Python's collector would spend a third of the time looking for some."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _dispatch(request: Request, declarations: Declarations, cache: QueryCache) -> bytes:
    templates = Templates(request, declarations, cache)
    hidden = Hidden(templates.hidden, cache.terms, cache.graph)
    edited = {
        unit.stem: inputs_of(declarations.table(unit.stem), unit.declarations)
        for unit in request.units
        if unit.in_workspace and (unit.stem not in cache.inputs or cache.inputs[unit.stem].version != unit.declarations)
    }
    cache.renew(edited | {_HIDDEN: hidden.inputs()})
    if cache.outcome is None or cache.outcome.asked != templates.digest:
        rules = Rules(TrackedCatalog(cache.graph, declarations.own, declarations.load, declarations.stems), hidden)
        rules.outside = cache.outside
        cache.outcome = Outcome(templates.digest, encoded(_collected(request, templates, cache, rules)))
    return cache.outcome.result


def _collected(request: Request, templates: Templates, cache: QueryCache, rules: Rules) -> Dispatched:
    bodies = request.bodies()
    collector = Collector(Queries(cache, rules), templates, bodies, request.cancelled)
    found, strings, doubted = Evidence(collector), cache.terms.strings, None
    if bodies:  # a link into the workspace from a dependency's generic code may be another caller's
        on_object = np.isin(templates.via, (VIAS.index(Via.DYN), VIAS.index(Via.FN_PTR)))
        is_own = np.array([rules.catalog.is_own(strings[name]) for name in found.targets], np.bool_)
        doubted = ~bodies.own & templates.has_variables & ~on_object, is_own
    links, graph = site_links(found, templates.via, doubted), goal_graph(collector, found, templates.via)
    targets = [strings[name] for name in found.targets]
    outside = {key: rules.outside[key] for key in targets if key in rules.outside}
    return Dispatched(request.keys, targets, outside, **links._asdict(), **graph._asdict(), widened=_widened(collector))


def _widened(collector: Collector) -> list[str]:
    lines = []
    for name, count in Counter(collector.widened.values()).most_common():
        record = collector.queries.catalog.record(function := collector.terms.strings[name])
        lines.append(f"{record.path if record else function}: {count} of its instances")
    return lines
