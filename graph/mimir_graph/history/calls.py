"""The calls of many functions at once."""

import numpy as np

from mimir_graph.links import Links, joined, links_from_bodies, links_out_of, open_links
from mimir_graph.room.index import Mask, among, distinct
from mimir_graph.snapshot import Snapshot


def all_calls(snapshot: Snapshot, functions: Mask) -> Links:
    """What `callees` lists for each: its evidenced links, and the trait's method at a site that has none."""
    bodies = np.flatnonzero(functions[snapshot.owners])
    answered = distinct(links_from_bodies(snapshot, bodies, possible=False).site)
    late = open_links(snapshot, *snapshot.sites_by_source.gather(bodies))
    evidenced = links_out_of(snapshot, np.flatnonzero(functions), possible=False)
    return joined(evidenced, late.only(~among(late.site, answered)))
