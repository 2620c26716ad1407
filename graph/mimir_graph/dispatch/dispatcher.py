"""Dispatch for a whole workspace: from the obligations of all sites to their links, and to the graph of instances."""

import gc
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from mimir_graph.dispatch import templates
from mimir_graph.dispatch.collector import Collector
from mimir_graph.dispatch.consulted import Consulted
from mimir_graph.dispatch.evidence import Evidence
from mimir_graph.dispatch.goal_graph import goal_graph
from mimir_graph.dispatch.request import Request
from mimir_graph.dispatch.result import VIAS, Cancelled, Dispatched, declarations_of
from mimir_graph.dispatch.rules import Rules
from mimir_graph.dispatch.site_links import site_links
from mimir_graph.dispatch.templates import Signature, Stored, Templates
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts.kinds import Via
from mimir_wrapper.facts.stats import LIBRARY_DIR, Stats
from mimir_wrapper.facts.types import VARIABLES
from mimir_wrapper.traits.catalog import (
    LANG_PREFIXES,
    SUMMARIES,
    SUMMARIZED_CRATES,
    Catalog,
    Symbols,
    SymbolTable,
    lang_table,
)


class Dispatcher:
    """Keeps what it has derived for as long as the declarations and hidden types that it has read stay the same."""

    def __init__(self) -> None:
        self._setting: object = None  # all that it rests on, but the units' own declarations
        self._digests: dict[str, str] = {}  # of those, by stem
        self._consulted: dict[str, Consulted] = {}
        self._rules: Rules | None = None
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
            self._rules = None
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
        rules, self._rules = self._rules, None  # until it is known that they hold
        if (
            rules is None
            or setting != self._setting
            or not (self._renew(dump, units) and rules.renew(sorted_out.hidden))
        ):
            self._consulted = {}
            rules = Rules(catalog_of(dump, units, self._consulted), sorted_out.hidden)
        self._rules, self._setting, self._digests = rules, setting, {unit.stem: unit.declarations for unit in units}
        return rules

    def _renew(self, dump: Path, units: Sequence[Stats]) -> bool:
        changed = (unit.stem for unit in units if unit.declarations != self._digests[unit.stem])
        read = (stem for stem in changed if stem in self._consulted)
        return all(self._consulted[stem].renew(SymbolTable.read(dump, stem)) for stem in read)


def _widened(collector: Collector) -> list[str]:
    lines = []
    for function, count in Counter(collector.widened.values()).most_common():
        record = collector.rules.catalog.record(function)
        lines.append(f"{record.path if record else function}: {count} of its instances")
    return lines


def catalog_of(dump: Path, units: Sequence[Stats], consulted: dict[str, Consulted]) -> Catalog:
    stems: dict[str, list[str]] = defaultdict(list)
    for unit in sorted(units, key=lambda unit: (not unit.harness, unit.stem)):
        stems[moniker.root(unit.package, unit.version, unit.kind, unit.crate)].append(unit.stem)
    libraries: dict[str, list[str]] = defaultdict(list)
    for stem in sorted({stem for unit in units for stem in unit.libraries}):
        libraries[stem.partition("@")[2].rpartition("-")[0]].append(stem)

    def load(prefix: str) -> list[Symbols]:
        if crate := LANG_PREFIXES.get(prefix):
            return [lang_table(crate), *([lang_table(crate + SUMMARIES)] if crate in SUMMARIZED_CRATES else [])]
        if prefix in stems:
            return [consulted.setdefault(stem, Consulted(SymbolTable.read(dump, stem))) for stem in stems[prefix]]
        tables = (SymbolTable.read(dump / LIBRARY_DIR, stem) for stem in libraries[moniker.split(prefix)[1]])
        return [table for table in tables if table.crate.prefix == prefix]

    own = {moniker.root(unit.package, unit.version, unit.kind, unit.crate) for unit in units if unit.in_workspace}
    return Catalog(own, load, stems)
