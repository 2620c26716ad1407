"""`through` and `allow`: the gate is on the call stack when the sink is reached."""

from collections.abc import Mapping

import numpy as np

from mimir_graph.facts import HOW, KIND, Flag
from mimir_graph.links import with_closures
from mimir_graph.queries.gates.passes import Form, Pass, Passes
from mimir_graph.room.index import Ints, Mask, distinct, marked, pairs
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts.kinds import NodeKind, Via

_WRAPPERS = ("Box::new", "Box::pin", "Arc::new", "Rc::new")  # they hand a closure back without running it


def named(snapshot: Snapshot, form: Form, functions: Mask) -> dict[int, Pass]:
    symbols = {node: snapshot.symbol(node) for node in np.flatnonzero(functions).tolist()}
    return {node: Pass(form, symbol, symbol.name_span) for node, symbol in symbols.items()}


def pass_inside(snapshot: Snapshot, functions: Mapping[int, Pass], passes: Passes) -> None:
    """The functions, with the closures in them."""
    nodes = np.fromiter(functions, np.int64)
    which, bodies = with_closures(snapshot, nodes)
    for node, body in zip(nodes[which].tolist(), bodies.tolist(), strict=True):
        passes.bodies.setdefault(body, functions[node])


def pass_through(snapshot: Snapshot, gates: Mapping[int, Pass], passes: Passes) -> None:
    """The gates, their calls, and what is handed to them and to nothing else."""
    pass_inside(snapshot, gates, passes)
    nodes, sites = np.fromiter(gates, np.int64), snapshot.sites
    for site in snapshot.sites_by_target.gather(nodes)[1].tolist():
        passes.sites.setdefault(site, gates[sites["target"].item(site)])

    rows = snapshot.facts.handed
    rows = rows[(rows["handed"] >= 0) & (rows["target"] >= 0)]
    inline = snapshot.kinds[rows["handed"]] == KIND[NodeKind.CLOSURE]
    to_gate = marked(nodes, snapshot.size)[rows["target"]]
    gate_of = dict(zip(rows["handed"][to_gate].tolist(), rows["target"][to_gate].tolist(), strict=True))

    closures = marked(rows["handed"][to_gate & inline], snapshot.size)
    for _, callee, *_, closure in rows[~to_gate & closures[rows["handed"]]].tolist():
        closures[closure] &= snapshot.symbol(callee).path.endswith(_WRAPPERS)
    called = snapshot.sites_by_target.gather(np.flatnonzero(closures))[1]
    closures[sites["target"][called[sites["how"][called] == HOW[Via.STATIC]]]] = False
    for closure in np.flatnonzero(closures).tolist():
        passes.bodies.setdefault(closure, gates[gate_of[closure]])

    # A function is handed over by naming it, and an async function's future by calling it.
    handed = rows[to_gate & ~inline]
    naming = snapshot.sites_by_target.gather(distinct(handed["handed"]))[1]
    is_async = marked(snapshot.owners[snapshot.has(Flag.ASYNC_BODY)], snapshot.size)
    naming = naming[(sites["how"][naming] == HOW[Via.FN_REF]) | is_async[sites["target"][naming]]]
    keys = pairs(sites["source"][naming], sites["target"][naming])
    # Facts do not say which mention became the argument, so all of them must have.
    for site in naming[_times(keys, keys) <= _times(keys, pairs(handed["source"], handed["handed"]))].tolist():
        passes.sites.setdefault(site, gates[gate_of[sites["target"].item(site)]])


def _times(values: Ints, population: Ints) -> Ints:
    ordered = np.sort(population)
    return ordered.searchsorted(values, "right") - ordered.searchsorted(values, "left")
