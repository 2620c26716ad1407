"""The private helpers among a rule's entries.

`from = ["app::handlers"]` also names the functions that the handlers share. Nothing outside can enter those, so one
passes if each of its calls has passed a gate.
"""

import numpy as np

from mimir_graph.facts import EDGE, Flag
from mimir_graph.queries.gates.passes import Pass, Passes, naming_sites
from mimir_graph.queries.support.entries import only_in_tests
from mimir_graph.room.index import Mask
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts.kinds import EdgeKind, NodeKind


def pass_helpers(snapshot: Snapshot, entries: Mask, passes: Passes) -> None:
    is_private = snapshot.of_kind(NodeKind.FN, NodeKind.METHOD) & ~snapshot.has(
        Flag.PUBLIC | Flag.EXPORTED | Flag.ENTRY
    )
    calls: dict[int, list[int]] = {}
    for node in np.flatnonzero(entries & is_private & (snapshot.nodes["implements"] < 0)).tolist():
        sites = naming_sites(snapshot, np.array([node]))
        sites = sites[~only_in_tests(snapshot, sites) & (snapshot.owners[snapshot.sites["source"][sites]] != node)]
        if len(sites) and (snapshot.sites["kind"][sites] == EDGE[EdgeKind.CALLS]).all():
            calls[node] = sites.tolist()
    helpers: dict[int, Pass] = {}

    def passed(site: int) -> Pass | None:
        body = snapshot.sites["source"].item(site)
        return passes.sites.get(site) or passes.bodies.get(body) or helpers.get(snapshot.owners.item(body))

    while found := {node: first for node, own in calls.items() if (first := passed(own[0])) and all(map(passed, own))}:
        helpers |= found
        calls = {node: own for node, own in calls.items() if node not in found}
    passes.entries = helpers | passes.entries
