"""Fact files written by hand, for graphs of a shape or size that no small Rust fixture has."""

import random
from dataclasses import dataclass, field

import networkx as nx
import numpy as np
import pyarrow as pa

from mimir_graph.dispatch.result import VIAS, Dispatched, GoalEdges, Goals, Links, Uses
from mimir_graph.load.loader import Loader
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts.files import write_batches, write_stats
from mimir_wrapper.facts.schema import TABLES
from mimir_wrapper.facts.stats import Stats


def id_of(name):
    return f"{moniker.SCHEME}made 1.0.0 {name}()."


@dataclass
class MadeUnit:
    stem: str = "made@1.0.0-lib"
    crate: str = "made"
    harness: bool = False
    revision: str = "r1"
    compiled_ns: int = 1
    content: str = ""
    disabled: dict = field(default_factory=dict)
    nodes: list = field(default_factory=list)
    spans: list = field(default_factory=list)
    edges: list = field(default_factory=list)

    def define(self, name, kind="fn", parent=None, **columns):
        line = len(self.nodes)
        row = {"id": id_of(name), "kind": kind, "name": name, "path": f"made::{name}", "label": name, "defined": True}
        row |= {"parent": parent and id_of(parent), "test": self.harness, **self._range(line)}
        self.nodes.append(row | {"name_line": line, "name_col": 0, "name_end_col": 1} | columns)

    def site(self, source, target=None, kind="CALLS", how="static", **columns):
        row = {"source": id_of(source), "target": target and id_of(target), "kind": kind, "how": how}
        self.spans.append(row | self._range(1_000_000 + len(self.spans)) | columns)

    def write(self, dump):
        for table, rows in {"nodes": self.nodes, "spans": self.spans, "edges": self.edges, "symbols": []}.items():
            write_batches(dump, self.stem, table, [pa.RecordBatch.from_pylist(rows, TABLES[table])])
        names = {"stem": self.stem, "unit": self.stem, "crate": self.crate, "package": self.crate, "target": self.crate}
        stats = Stats(
            **names,
            version="1.0.0",
            kind="lib",
            harness=self.harness,
            compiler="1.85.0",
            cfg=[],
            dependencies=[],
            libraries=[],
            sources={f"{self.crate}.rs": self.revision},
            compiled_ns=self.compiled_ns,
            declarations="",
            content=self.content,
            disabled=self.disabled,
        )
        write_stats(dump, stats)
        return self.stem

    def _range(self, line):
        return {"file": f"{self.crate}.rs", "start_line": line, "start_col": 0, "end_line": line, "end_col": 1}


@dataclass
class MadeDispatch:
    """Resolves each obligation to the names that it was told."""

    evidenced: dict = field(default_factory=dict)
    possible: dict = field(default_factory=dict)  # obligation -> the number of a pool
    pools: list = field(default_factory=list)
    via: str = "dyn"

    def known(self, request):
        return None

    def dispatch(self, request):
        """The goals are the two fixed ones, the targets, the pools and the obligations."""
        obligations = [*map(request.texts(request.keys).get, request.keys.tolist())]
        names = sorted({name for group in (*self.evidenced.values(), *self.pools) for name in group})
        number = {name: place for place, name in enumerate(names)}
        sure = self._links(
            [(at, number[name]) for at, d in enumerate(obligations) for name in self.evidenced.get(d, ())]
        )
        doubtful = self._links([(at, self.possible[d]) for at, d in enumerate(obligations) if d in self.possible])
        members = self._links([(pool, number[name]) for pool, group in enumerate(self.pools) for name in group])
        pools, asked, each = 2 + len(names), 2 + len(names) + len(self.pools), np.arange(len(obligations))
        none = np.full(asked + len(obligations), -1)
        runs = np.concatenate([none[:2], np.arange(len(names)), none[pools:]])
        source = np.concatenate([asked + sure.obligation, asked + doubtful.obligation, pools + members.obligation])
        target = np.concatenate([2 + sure.to, pools + doubtful.to, 2 + members.to])
        edges = GoalEdges(source, target, source * 0 - 1, np.arange(len(source)) >= len(sure.to), source * 0 - 1)
        uses = Uses(each, each * 0 - 1, asked + each, each * 0 + VIAS.index(self.via), each < 0)
        links = sure, doubtful, members
        return Dispatched(request.keys, [*map(id_of, names)], {}, *links, Goals(runs, none, none, none), edges, uses)

    def _links(self, pairs):
        left, right = np.array(pairs, np.int32).reshape(-1, 2).T
        return Links(left, right, np.full(len(pairs), VIAS.index(self.via), np.int8))


def load(dump, *units, dispatch=None):
    return Loader(dispatch or MadeDispatch()).load(dump, [unit.write(dump) for unit in units])


def random_program(dump, seed):
    """A snapshot, and the same program for NetworkX with every link multiplied out: evidenced only, and all.

    An edge weighs 1 for a call and 0 into a closure from the body around it.
    """
    chance, unit = random.Random(seed), MadeUnit()
    functions = [f"f{number}" for number in range(chance.randint(1, 90))]
    sure = nx.DiGraph()
    for name in functions:
        test = chance.random() < 0.2
        unit.define(name, test=test, test_name=name if test else None)
        sure.add_node(name, test=test)
    for number in range(len(functions) // 3):
        parent = chance.choice(list(sure))
        unit.define(f"c{number}", "closure", parent, test=sure.nodes[parent]["test"])
        unit.site(parent, f"c{number}", "REFERS_FN", "fn_ref")
        sure.add_node(f"c{number}", test=sure.nodes[parent]["test"])
        sure.add_edge(parent, f"c{number}", weight=0)
    bodies = list(sure)

    def some():
        return set(chance.choices(bodies, k=chance.randint(0, 3)))

    dispatch = MadeDispatch({f"d{number}": some() for number in range(8)}, pools=[some() for _ in range(3)])
    dispatch.possible = {obligation: chance.randrange(3) for obligation in dispatch.evidenced if chance.random() < 0.5}
    calls, doubtful = [], []
    for source in chance.choices(bodies, k=int(len(bodies) * chance.uniform(0.3, 1.8))):
        if chance.random() < 0.8:
            calls.append((source, chance.choice(functions)))
            unit.site(*calls[-1])
        else:
            obligation = chance.choice(list(dispatch.evidenced))
            unit.site(source, None, "DISPATCH", "dyn", demand=obligation)
            calls += [(source, name) for name in dispatch.evidenced[obligation]]
            if obligation in dispatch.possible:
                doubtful += [(source, name) for name in dispatch.pools[dispatch.possible[obligation]]]
    sure.add_edges_from([pair for pair in calls if not sure.has_edge(*pair)], weight=1)
    every = sure.copy()
    every.add_edges_from([pair for pair in doubtful if not sure.has_edge(*pair)], weight=1)
    return load(dump, unit, MadeUnit("made@1.0.0-test", harness=True), dispatch=dispatch), sure, every
