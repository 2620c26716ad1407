"""Dispatch for a whole workspace: from the obligations of all sites to their evidenced and possible targets."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from mimir_graph.dispatch.analysis import Analysis
from mimir_graph.dispatch.consulted import Consulted
from mimir_graph.dispatch.dependencies import Bodies
from mimir_graph.dispatch.goals import CALLED, EVERY, OBJECT
from mimir_graph.dispatch.result import VIAS, Dispatched, Links, declarations_of
from mimir_graph.dispatch.rules import Rules
from mimir_graph.room.blas import gb, pattern
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts.kinds import Via
from mimir_wrapper.facts.stats import LIBRARY_DIR, Stats
from mimir_wrapper.facts.types import VARIABLES, Ty
from mimir_wrapper.traits import lang_items, obligation
from mimir_wrapper.traits.catalog import LANG_PREFIXES, Catalog, Symbols, SymbolTable, lang_table
from mimir_wrapper.traits.solver import Solver

_DIRECT, _LIBRARY, _DROP = range(3)


class Dispatcher:
    """Keeps what it has derived from the declarations for as long as those that it has read stay the same."""

    def __init__(self) -> None:
        self._setting: object = None  # all that it rests on, but the units' own declarations
        self._digests: dict[str, str] = {}  # of those, by stem
        self._consulted: dict[str, Consulted] = {}
        self._rules: Rules | None = None
        self._terms: dict[str, Ty] = {}
        self._last: tuple[object, Dispatched] | None = None

    def dispatch(
        self, dump: Path, units: Sequence[Stats], obligations: Sequence[str], bodies: Bodies | None
    ) -> Dispatched:
        """`bodies` is None unless dependencies are among the units."""
        setting = dump, declarations_of(dump, [msgspec.structs.replace(unit, declarations="") for unit in units])
        rules, self._rules = self._rules, None  # until it is known that they hold
        if rules is None or setting != self._setting or not self._renew(dump, units):
            self._consulted, self._last = {}, None
            rules = Rules(Solver(_catalog(dump, units, self._consulted)))
        self._rules, self._setting, self._digests = rules, setting, {unit.stem: unit.declarations for unit in units}
        known = self._terms
        self._terms = {text: known.get(text) or obligation.decode(text) for text in obligations}
        terms = [self._terms[text] for text in obligations]
        if bodies:
            terms = [_both_ways(term) if own else term for term, own in zip(terms, bodies.own.tolist(), strict=True)]
        asked = terms, bodies and bodies.first
        if self._last is None or self._last[0] != asked:
            dispatched = _Closure(Analysis(self._rules, terms, bodies), terms).dispatched()
            self._last = (
                asked,
                _doubt_shared(dispatched, terms, bodies, self._rules.solver.catalog) if bodies else dispatched,
            )
        return self._last[1]

    def _renew(self, dump: Path, units: Sequence[Stats]) -> bool:
        changed = (unit.stem for unit in units if unit.declarations != self._digests[unit.stem])
        read = (stem for stem in changed if stem in self._consulted)
        return all(self._consulted[stem].renew(SymbolTable.read(dump, stem)) for stem in read)


def _both_ways(term: Ty) -> Ty:
    return term.with_args((*term.args, obligation.handed(term)))


def _doubt_shared(dispatched: Dispatched, terms: list[Ty], bodies: Bodies, catalog: Catalog) -> Dispatched:
    """A link into the workspace from a dependency's generic code is only possible: it may be another caller's."""
    generic = (term.name not in (Via.DYN, Via.FN_PTR) and not term.kinds.isdisjoint(VARIABLES) for term in terms)
    shared = ~bodies.own & np.fromiter(generic, np.bool_)
    own = np.fromiter(map(catalog.is_own, dispatched.targets), np.bool_)
    doubted = shared[dispatched.evidenced.obligation] & own[dispatched.evidenced.to]
    asking, to, via = (column[doubted] for column in dispatched.evidenced)
    pools = np.arange(len(to), dtype=np.int32) + dispatched.pool.max(initial=-1) + 1  # one for each link
    old = dispatched.possible
    return replace(
        dispatched,
        evidenced=Links._make(column[~doubted] for column in dispatched.evidenced),
        possible=Links(np.append(old.obligation, asking), np.append(old.to, pools), np.append(old.via, via)),
        pool=np.append(dispatched.pool, pools),
        pool_target=np.append(dispatched.pool_target, to),
    )


def _catalog(dump: Path, units: Sequence[Stats], consulted: dict[str, Consulted]) -> Catalog:
    stems: dict[str, list[str]] = defaultdict(list)
    for unit in sorted(units, key=lambda unit: (not unit.harness, unit.stem)):
        stems[moniker.root(unit.package, unit.version, unit.kind, unit.crate)].append(unit.stem)
    libraries: dict[str, list[str]] = defaultdict(list)
    for stem in sorted({stem for unit in units for stem in unit.libraries}):
        libraries[stem.partition("@")[2].rpartition("-")[0]].append(stem)

    def load(prefix: str) -> list[Symbols]:
        if prefix in LANG_PREFIXES:
            return [lang_table(LANG_PREFIXES[prefix])]
        if prefix in stems:
            return [consulted.setdefault(stem, Consulted(SymbolTable.read(dump, stem))) for stem in stems[prefix]]
        tables = (SymbolTable.read(dump / LIBRARY_DIR, stem) for stem in libraries[moniker.split(prefix)[1]])
        return [table for table in tables if table.crate.prefix == prefix]

    own = {moniker.root(unit.package, unit.version, unit.kind, unit.crate) for unit in units if unit.in_workspace}
    return Catalog(own, load, stems)


class _Closure:
    """Links are R·T: R is the closure from the obligations over the graph of goals, and T holds each goal's targets."""

    def __init__(self, analysis: Analysis, obligations: list[Ty]) -> None:
        self.analysis, self.size = analysis, max(1, len(analysis.numbers))
        self.own_via = np.array([VIAS.index(Via(term.name)) for term in obligations], dtype=np.int8)
        self.targets: dict[str, int] = {}
        derivations = [analysis.rules.derive(goal) for goal in analysis.numbers]
        self.outside = {key: each for derived in derivations for key, each in derived.outside.items()}
        pairs = [
            (goal, self.targets.setdefault(key, len(self.targets)))
            for goal, derived in enumerate(derivations)
            for key in derived.targets
        ]
        self.to_targets = _matrix(pairs, self.size, max(1, len(self.targets)))
        self.sure, self.possible = (
            _matrix(edges, self.size, self.size) for edges in (analysis.edges, analysis.possible_edges)
        )
        self.manner = np.array([_manner(goal) for goal in analysis.numbers] or [_DIRECT], dtype=np.int8)

    def dispatched(self) -> Dispatched:
        roots = _matrix(list(enumerate(self.analysis.roots)), max(1, len(self.analysis.roots)), self.size)
        reached = self._by_manner(roots)
        evidenced = self._links([_product(goals, self.to_targets) for goals in reached])
        possible = self._links([_product(goals, self.possible) for goals in reached], self.manner)
        pools, to = np.unique(possible.to, return_inverse=True)
        starts = _matrix(list(enumerate(pools.tolist())), max(1, len(pools)), self.size)
        everything = self.sure.ewise_add(self.possible, gb.monoid.any[bool]).new()
        pool, target, _ = _product(_reach(starts, everything), self.to_targets).to_coo(values=False)
        has_targets = np.isin(to, pool)
        possible = Links(possible.obligation[has_targets], to[has_targets].astype(np.int32), possible.via[has_targets])
        return Dispatched(
            list(self.targets), self.outside, evidenced, possible, pool.astype(np.int32), target.astype(np.int32)
        )

    def _by_manner(self, roots: gb.Matrix) -> list[gb.Matrix]:
        """The goals reached directly, through library code, and through a drop. The first on a path decides."""
        only = [
            _matrix([(goal, goal) for goal in np.flatnonzero(self.manner == m).tolist()], self.size, self.size)
            for m in range(3)
        ]
        direct = _reach(roots, _product(self.sure, only[_DIRECT]))
        beyond = _product(direct, self.sure)
        return [direct, *(_reach(_product(beyond, only[manner]), self.sure) for manner in (_LIBRARY, _DROP))]

    def _links(self, by_manner: list[gb.Matrix], manner_of_end: NDArray[np.int8] | None = None) -> Links:
        vias = np.array([0, VIAS.index(Via.LIBRARY), VIAS.index(Via.DROP)], dtype=np.int8)
        parts, seen = [], gb.Matrix(bool, *by_manner[0].shape)
        for manner, matrix in enumerate(by_manner):
            rows, columns, _ = matrix.dup(mask=~seen.S).to_coo(values=False)
            seen(gb.monoid.any[bool]) << matrix
            manners = (
                manner_of_end[columns]
                if manner == _DIRECT and manner_of_end is not None
                else np.full(len(rows), manner)
            )
            via = np.where(manners == _DIRECT, self.own_via[rows], vias[manners])
            parts.append((rows.astype(np.int32), columns.astype(np.int32), via.astype(np.int8)))
        return Links(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def _manner(goal: Ty) -> int:
    if goal.kind == OBJECT:
        return _manner(goal.args[1])
    if goal.kind == obligation.HANDED:
        return _manner(goal.args[0])
    if goal.kind == obligation.DROP or (goal.kind == EVERY and goal.args[0].name == lang_items.DROP):
        return _DROP
    return (
        _LIBRARY
        if goal.kind in (obligation.USE, obligation.EXPOSE, CALLED) or (goal.kind == EVERY and not goal.name)
        else _DIRECT
    )


def _matrix(pairs: list[tuple[int, int]], height: int, width: int) -> gb.Matrix:
    array = np.array(pairs, dtype=np.int64).reshape(-1, 2)
    return pattern(array[:, 0], array[:, 1], height, width)


def _product(left: gb.Matrix, right: gb.Matrix) -> gb.Matrix:
    return left.mxm(right, gb.semiring.any_pair[bool]).new()


def _reach(starts: gb.Matrix, edges: gb.Matrix) -> gb.Matrix:
    seen, frontier = starts.dup(), starts
    while frontier.nvals:
        frontier = frontier.mxm(edges, gb.semiring.any_pair[bool]).new(mask=~seen.S)
        seen(gb.monoid.any[bool]) << frontier
    return seen
