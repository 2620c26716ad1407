"""Which functions of one crate the rest of the workspace can reach, and why."""

import difflib
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from mimir_graph.call_graph import CallGraph
from mimir_graph.errors import BadQuestion
from mimir_graph.facts import Flag
from mimir_graph.queries.support.entries import product
from mimir_graph.queries.support.routes import Routes, Witnessed, links_of_edges
from mimir_graph.results import MAX_ITEMS, Answer
from mimir_graph.room.index import Mask, marked
from mimir_graph.snapshot import Snapshot, per_snapshot
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts.kinds import FUNCTIONS

_STD = ("std", "core", "alloc")


class Package(NamedTuple):
    name: str
    version: str


class Use(NamedTuple):
    found: Witnessed
    only_tests: bool


class Uses(NamedTuple):
    found: Answer[Use]
    packages: tuple[Package, ...]
    read: bool  # their own bodies are in the index


def uses(
    snapshot: Snapshot, crate: str, *, direct: bool = False, possible: bool = True, limit: int = MAX_ITEMS
) -> Uses:
    """`crate` names a package or its library, with `@version` or not. Paths start at the nearest workspace code."""
    packages = _named(snapshot, crate)
    inside = np.zeros(snapshot.size, np.bool_)
    for name, version in packages:
        ours = pc.starts_with(snapshot.strings("id"), moniker.root(name, version, "lib", ""))
        inside |= marked(snapshot.nodes_where(ours), snapshot.size)
    starts = snapshot.has(Flag.DEFINED) & ~inside
    shipped, every = (_routes(snapshot, graph, starts, direct) for graph in (product(snapshot), snapshot.call_graph))
    reached = inside & snapshot.of_kind(*FUNCTIONS) & every.reached
    nodes = np.flatnonzero(reached & (possible | every.evidenced))
    # A path outside tests is preferred, unless it is only possible and one from a test is evidenced.
    by_tests = ~shipped.reached | (every.evidenced & ~shipped.evidenced)
    depths = np.where(by_tests, every.depths, shipped.depths)
    order = snapshot.in_reading_order(nodes, ~every.evidenced[nodes], by_tests[nodes], depths[nodes])
    items = tuple(
        Use((every if by_tests[node] else shipped).witnessed(node), not shipped.reached[node])
        for node in nodes[order][: min(limit, MAX_ITEMS)].tolist()
    )
    read = set(packages) <= {(stats.package, stats.version) for stats in snapshot.units}
    return Uses(Answer(items, len(nodes), int(np.count_nonzero(reached & ~every.evidenced))), packages, read)


def _routes(snapshot: Snapshot, graph: CallGraph, starts: Mask, direct: bool) -> Routes:
    first = np.flatnonzero(
        np.append(starts, np.zeros(graph.size - graph.nodes, np.bool_))[graph.source] & (graph.site >= 0)
    )
    return Routes(
        snapshot,
        graph.only(graph.source >= graph.nodes) if direct else graph,
        links_of_edges(graph, first),
        backward=False,
    )


def _named(snapshot: Snapshot, text: str) -> tuple[Package, ...]:
    known = _packages(snapshot)
    name, _, version = text.strip().replace("-", "_", text.partition("@")[0].count("-")).partition("@")
    named = sorted({package for each in (_STD if name == "std" else (name,)) for package in known.get(each, ())})
    if not named:
        near = difflib.get_close_matches(name[:200], known, 3)
        raise BadQuestion(
            f"The index has no crate `{text[:200]}`. "
            + (f"Did you mean {' or '.join(near)}?" if near else "Proc macros run in the compiler, and are not in it.")
        )
    fitting = tuple(package for package in named if f"{package.version}.".startswith(f"{version}." if version else ""))
    if not fitting:
        raise BadQuestion(f"{name} is here in version {' and '.join(package.version for package in named)} only.")
    return fitting


@per_snapshot
def _packages(snapshot: Snapshot) -> dict[str, set[Package]]:
    """By each name that they go by."""
    roots = pc.extract_regex(snapshot.strings("id"), rf"^{moniker.SCHEME}(?P<root>[^@ ]+ \S+) ")
    found = [Package(*root.split(" ")) for root in pc.struct_field(roots, "root").drop_null().unique().to_pylist()]
    names = [(package.name, package) for package in (*found, *(Package(name, moniker.LANG_VERSION) for name in _STD))]
    names += [(stats.crate, Package(stats.package, stats.version)) for stats in snapshot.units if stats.kind == "lib"]
    known: dict[str, set[Package]] = {}
    for name, package in names:
        known.setdefault(name.replace("-", "_"), set()).add(package)
    return known
