"""Dispatch for a whole workspace: from the obligations of all sites to their links, and to the graph of instances."""

import gc
from collections import Counter

import msgspec
import numpy as np

from mimir_graph.dispatch import templates
from mimir_graph.dispatch.collector import Collector
from mimir_graph.dispatch.declarations import Declarations
from mimir_graph.dispatch.evidence import Evidence
from mimir_graph.dispatch.goal_graph import goal_graph
from mimir_graph.dispatch.request import Request
from mimir_graph.dispatch.result import VIAS, Cancelled, Dispatched, declarations_of
from mimir_graph.dispatch.rules import Rules
from mimir_graph.dispatch.site_links import site_links
from mimir_graph.dispatch.templates import Signature, Stored, Templates
from mimir_wrapper.facts.kinds import Via
from mimir_wrapper.facts.types import VARIABLES
from mimir_wrapper.traits.catalog import SymbolTable


class Dispatcher:
    """Keeps each result of a rule for as long as the declarations and hidden types that it has read stay the same."""

    def __init__(self) -> None:
        self._setting: object = None  # all that it rests on, but the units' own declarations
        self._kept: tuple[Declarations, Rules] | None = None
        self._stored: dict[int, Stored] = {}  # by the hash of its text
        self._signatures: dict[tuple[str, str], dict[str, Signature]] = {}  # by stem and digest

    def known(self, request: Request) -> Dispatched | None:
        return None

    def dispatch(self, request: Request) -> Dispatched:
        """Terms have no cycles, and Python's collector would spend a third of the time looking for some."""
        gc.disable()
        try:
            return self._dispatch(request)
        finally:
            gc.enable()

    def _dispatch(self, request: Request) -> Dispatched:
        stored, bodies = self._decoded(request), request.bodies()
        sorted_out = Templates(stored, self._all_signatures(request))
        rules = self._current_rules(request, sorted_out)
        collector = Collector(rules, sorted_out, bodies, request.cancelled)
        if rules.size > 2 * len(collector.numbers):  # most of it is about code that is gone
            self._kept = None
        found = Evidence(collector)
        own_via = np.array([VIAS.index(Via(each.term.name)) for each in stored], np.int8)
        doubted = None
        if bodies:  # a link into the workspace from a dependency's generic code may be another caller's
            generic = [
                each.term.name not in (Via.DYN, Via.FN_PTR) and bool(each.term.kinds & VARIABLES) for each in stored
            ]
            doubted = (
                ~bodies.own & np.array(generic, np.bool_),
                np.array([*map(rules.catalog.is_own, found.targets)], np.bool_),
            )
        links, graph = site_links(found, own_via, doubted), goal_graph(collector, found, own_via)
        outside = {key: rules.outside[key] for key in found.targets if key in rules.outside}
        return Dispatched(
            request.keys,
            list(found.targets),
            outside,
            **links._asdict(),
            **graph._asdict(),
            widened=_widened(collector),
        )

    def _decoded(self, request: Request) -> list[Stored]:
        keys, known = request.keys.tolist(), self._stored
        for number, key in enumerate(keys):
            if key not in known:
                if request.cancelled():
                    raise Cancelled
                known[key] = templates.decode(request.obligations[number].as_py())
        self._stored = {key: known[key] for key in keys}
        return [known[key] for key in keys]

    def _all_signatures(self, request: Request) -> dict[str, Signature]:
        """They are read anew, and not through the catalog, so that an edit to one of them keeps the rules."""
        units = sorted(request.units, key=lambda unit: (unit.harness, unit.stem))
        known, wanted = self._signatures, [(unit.stem, unit.declarations) for unit in units]
        self._signatures = {
            key: known[key] if key in known else templates.signatures_in(SymbolTable.read(request.dump, key[0]))
            for key in wanted
        }
        return {key: signature for each in self._signatures.values() for key, signature in each.items()}

    def _current_rules(self, request: Request, sorted_out: Templates) -> Rules:
        dump, units = request.dump, request.units
        setting = dump, declarations_of(dump, [msgspec.structs.replace(unit, declarations="") for unit in units])
        kept, self._kept = self._kept, None  # until it is known that they hold
        if kept and setting == self._setting:
            declarations, rules = kept
            rules.renew(declarations.renew(units), sorted_out.hidden)
        else:
            declarations = Declarations(dump, units)
            rules = Rules(declarations.catalog(), sorted_out.hidden)
        self._kept, self._setting = (declarations, rules), setting
        return rules


def _widened(collector: Collector) -> list[str]:
    lines = []
    for function, count in Counter(collector.widened.values()).most_common():
        record = collector.rules.catalog.record(function)
        lines.append(f"{record.path if record else function}: {count} of its instances")
    return lines
