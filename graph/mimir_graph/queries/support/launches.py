"""An integration test that starts a program may be starting one of its own package's, and so that `main`."""

from collections import defaultdict

import numpy as np
import pyarrow.compute as pc

from mimir_graph.call_graph import CallGraph
from mimir_graph.facts import Flag
from mimir_graph.instances.graph import instance_graph
from mimir_graph.instances.roots import starts_program
from mimir_graph.queries.support.routes import WAY, Relation
from mimir_graph.snapshot import Snapshot, per_snapshot

_LAUNCHERS = (
    r"^(std::process::Command::new|tokio::process::Command::new|(assert_cmd|trycmd|snapbox|escargot|duct)::.*)$"
)


@per_snapshot
def with_launches(snapshot: Snapshot) -> CallGraph:
    """The graph of instances, with an edge from each such start to each `main`, and to the program around that."""
    found = instance_graph(snapshot)
    launchers = snapshot.nodes_where(pc.match_substring_regex(snapshot.strings("path"), _LAUNCHERS))
    sites = snapshot.sites_by_target.gather(launchers)[1]
    mains = defaultdict(list)
    for node in np.flatnonzero(starts_program(snapshot) & ~snapshot.has(Flag.TEST)).tolist():
        if (stats := snapshot.units[snapshot.nodes["unit"][node]]).kind == "bin":
            mains[stats.package].append(node)
    edges = [
        (source, main, site)
        for site, (source, unit) in zip(sites.tolist(), snapshot.sites[["source", "unit"]][sites].tolist(), strict=True)
        if snapshot.units[unit].kind in ("test", "bench")
        for main in mains[snapshot.units[unit].package]
    ]
    if not edges:
        return found.graph
    source, main, site = np.array(edges).T
    graph = found.graph.plus(source, main, site, WAY[Relation.PROCESS], possible=True)
    return graph.plus(source, found.own_program[main], -1, -1, possible=True)
