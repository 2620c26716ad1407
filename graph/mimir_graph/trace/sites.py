"""Between the sites of a snapshot, the keys that a trace keeps for them, and the places that debug information gives.

Debug information puts a call at the start of its expression, or from Rust 1.89 a method call at its name. The facts
have both: a site's range begins at the name, and its MIR block ends in a terminator that begins with the expression.
"""

from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mimir_graph.facts import VIAS
from mimir_graph.links import with_closures
from mimir_graph.results import Span
from mimir_graph.room.index import Ints
from mimir_graph.snapshot import Snapshot, per_snapshot
from mimir_graph.trace.stored import Site
from mimir_wrapper.facts import moniker, payload
from mimir_wrapper.facts.files import read_table

Point = tuple[int, int]  # line and column
_RANGE = ("start_line", "start_col", "end_line", "end_col")


def span_of(snapshot: Snapshot, site: int) -> Span:
    return snapshot.span(int(snapshot.sites["text"][site]), snapshot.sites["range"][site].tolist())


@per_snapshot
def site_keys(snapshot: Snapshot, function: int) -> dict[int, Site]:
    """For each site in a function and its closures that can run something."""
    sites = snapshot.sites_by_source.gather(with_closures(snapshot, np.array([function]))[1])[1]
    rows = snapshot.sites.take(sites)
    wanted = (rows["how"] >= 0) & (rows["how"] < len(VIAS)) & (rows["text"] >= 0)
    alike: dict[tuple[int, int], list[int]] = defaultdict(list)
    for site, kind in zip(sites[wanted].tolist(), rows[["how", "target"]][wanted].tolist(), strict=True):
        alike[kind].append(site)
    keys: dict[int, Site] = {}
    for (how, target), members in alike.items():
        names = moniker.stable(snapshot.symbol(target).id) if target >= 0 and snapshot.kinds[target] >= 0 else ""
        ordinals = {span: at for at, span in enumerate(sorted({span_of(snapshot, site) for site in members}))}
        keys |= {site: Site(VIAS[how], names, ordinals[span_of(snapshot, site)]) for site in members}
    return keys


@per_snapshot
def site_spans(snapshot: Snapshot, function: int) -> dict[Site, Span]:
    return {key: span_of(snapshot, site) for site, key in site_keys(snapshot, function).items()}


def expression_starts(snapshot: Snapshot, bodies: Ints) -> dict[tuple[int, ...], set[Point]]:
    """For each site in `bodies`, by its body and then its range."""
    starts = defaultdict(set)
    for unit in np.unique(snapshot.nodes["unit"][bodies]).tolist():
        own = bodies[snapshot.nodes["unit"][bodies] == unit]
        nodes = dict(zip(snapshot.column("id", own), own.tolist(), strict=True))
        stem = snapshot.units[unit].stem
        sites = read_table(snapshot.dump, stem, "spans").select(["source", "block", *_RANGE])
        sites = sites.filter(pc.is_in(sites["source"], pa.array(list(nodes)))).drop_null().to_pylist()
        owners = [snapshot.symbol(snapshot.owners.item(nodes[site["source"]])) for site in sites]
        ids = [moniker.mir_block(owner.id, site["block"]) for owner, site in zip(owners, sites, strict=True)]
        blocks = read_table(snapshot.dump, stem, "nodes")
        texts = blocks["ty"].take(pc.index_in(pa.array(ids, pa.string()), value_set=blocks["id"])).to_pylist()
        for site, owner, text in zip(sites, owners, texts, strict=True):
            end = payload.decode_block(text).terminator if text else None
            if end and end.line is not None and end.column and owner.span:
                key = (nodes[site["source"]], *(site[name] for name in _RANGE))
                starts[key].add((owner.span.start_line + end.line, end.column - 1))
    return starts
