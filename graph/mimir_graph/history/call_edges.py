"""The tables of a graph package that other programs read: calls between functions, and packages with their versions."""

import tomllib

import numpy as np
import pyarrow as pa

from mimir_graph.facts import CALLERS, HOWS, Flag
from mimir_graph.history.calls import all_calls
from mimir_graph.queries.support.entries import only_in_tests
from mimir_graph.snapshot import Snapshot
from mimir_wrapper.facts import moniker
from mimir_wrapper.facts.kinds import NodeKind

_TEXT = pa.string()
_PACKAGES = pa.schema([(name, _TEXT) for name in ("name", "version", "source", "checksum")] + [("indexed", pa.bool_())])
_DEPENDENCIES = pa.schema([(name, _TEXT) for name in ("name", "version", "dependency", "dependency_version")])


def call_edges(snapshot: Snapshot) -> pa.Table:
    """A row for each caller, callee, site class and test flag."""
    links = all_calls(snapshot, snapshot.of_kind(*CALLERS - {NodeKind.CLOSURE}) & snapshot.has(Flag.READ))
    keys = {
        "caller": snapshot.owners[links.body],
        "callee": snapshot.owners[links.target],
        "site": links.via,
        "test": only_in_tests(snapshot, links.site),
    }
    sites = pa.table(keys | {"place": links.site}).group_by(list(keys)).aggregate([("place", "count_distinct")])
    nodes = np.flatnonzero(snapshot.of_kind(*CALLERS))
    ids = snapshot.column("id", nodes)
    names = [moniker.split(each) for each in ids]
    about = {
        "": ids,
        "_path": snapshot.column("path", nodes),
        "_package": [package for package, _, _ in names],
        "_version": [version for _, version, _ in names],
    }

    def of(column: str, ends: np.ndarray) -> pa.Array:
        return pa.array(about[column], _TEXT).take(pa.array(nodes.searchsorted(ends), mask=~np.isin(ends, nodes)))

    callees = sites["callee"].to_numpy()
    declared = snapshot.of_kind(NodeKind.TRAIT_METHOD)[callees]
    columns = {f"{end}{column}": of(column, sites[end].to_numpy()) for end in ("caller", "callee") for column in about}
    columns |= {
        "site": pa.array([str(how) for how in HOWS], _TEXT).take(sites["site"]),
        "trait_method": of("", np.where(declared, callees, snapshot.nodes["implements"][callees])),
        "test": sites["test"],
        "count": sites["place_count_distinct"].cast("int32"),
    }
    return pa.table(columns).sort_by([(name, "ascending") for name in keys])


def package_tables(snapshot: Snapshot, lock: str) -> dict[str, pa.Table]:
    packages = tomllib.loads(lock).get("package", [])
    indexed = {(stats.package, stats.version) for stats in snapshot.units}
    only_version = {package["name"]: package["version"] for package in packages}
    dependencies = [
        # The lock file adds a version only to a name that has several.
        {"name": package["name"], "version": package["version"], "dependency": name}
        | {"dependency_version": rest[0] if rest else only_version.get(name)}
        for package in packages
        for name, *rest in map(str.split, package.get("dependencies", ()))
    ]
    rows = [package | {"indexed": (package["name"], package["version"]) in indexed} for package in packages]
    return {
        "packages": pa.Table.from_pylist(rows, _PACKAGES),
        "dependencies": pa.Table.from_pylist(dependencies, _DEPENDENCIES),
    }
