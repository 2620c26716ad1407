"""The features that a unit's dependencies had in the index, and would lack if its package were built alone.

The index is one `cargo check --workspace`, in which a package gets every feature that any member or option asks for.
`cargo test --package` gives it only what that package and those below it ask for.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mimir_wrapper.driver import disk
from mimir_wrapper.driver.units import Catalog
from mimir_wrapper.driver.workspace.options import Options
from mimir_wrapper.driver.workspace.project import Package
from mimir_wrapper.shim import is_linked, values
from mimir_wrapper.spool import Invocation
from mimir_wrapper.traversal import reachable

Request = tuple[str, str]  # a package's name, and a feature of it


class _Compiled(NamedTuple):
    name: str
    member: Package | None
    features: set[str]
    is_downloaded: bool
    uses: set[str]  # the names of the packages that it was compiled against


def lacking_features(catalog: Catalog, options: Options, unit: str) -> list[str] | None:
    """As `dependency/feature`. None if one is of an indirect dependency, which `--features` cannot name."""
    own = _read(catalog, unit)
    if own is None or own.member is None:
        return []
    below = [each for name in sorted(catalog.needs(unit)) if (each := _read(catalog, name, checked_only=True))]
    alone = {request for each in (own, *below) for request in _requests_of(each, with_dev=each is own)}
    by_options = set(_requests_in(options, catalog.project.packages))
    by_anyone = by_options.union(*(_declared(package) for package in catalog.project.packages))
    keys = {each.name: each.rename or each.name for each in own.member.dependencies if each.kind != "build"}
    lacking = []
    for each in below:
        if each.name == own.name:
            continue
        wanted = each.features if each.member else {f for f in each.features if (each.name, f) in by_anyone}
        table = each.member.features if each.member else {}
        missing = sorted(wanted - _implied((feature for name, feature in alone if name == each.name), table))
        if each.name in keys and each.name in own.uses:
            lacking += [f"{keys[each.name]}/{feature}" for feature in missing]
        # What only other members ask of a downloaded crate further down is not worth building them all for.
        elif any(not each.is_downloaded or (each.name, feature) in by_options for feature in missing):
            return None
    return list(dict.fromkeys(lacking))


def _read(catalog: Catalog, unit: str, *, checked_only: bool = False) -> _Compiled | None:
    """A unit that is linked runs during the build, and cargo keeps its features apart."""
    invocation = disk.load(catalog.invocation_path(unit), Invocation)
    if invocation is None or (checked_only and is_linked(invocation.argv)):
        return None
    folder = invocation.env.get("CARGO_MANIFEST_DIR")
    direct = (disk.load(catalog.invocation_path(name), Invocation) for name in catalog.direct_needs(unit))
    return _Compiled(
        invocation.env.get("CARGO_PKG_NAME", ""),
        next((package for package in catalog.project.packages if package.folder == folder), None),
        {cfg.split('"')[1] for cfg in values(invocation.argv, "--cfg") if cfg.startswith('feature="')},
        "--cap-lints" in invocation.argv,
        {each.env.get("CARGO_PKG_NAME", "") for each in direct if each},
    )


def _requests_of(compiled: _Compiled, *, with_dev: bool) -> Iterator[Request]:
    """Those that surely apply: not of a dependency that is off, or that only some platforms have."""
    if package := compiled.member:
        for each in package.dependencies:
            if (
                each.name in compiled.uses
                and not each.target
                and (each.kind is None or (with_dev and each.kind == "dev"))
            ):
                yield from ((each.name, feature) for feature in each.all_features)
        yield from _qualified(
            package, (entry for name in compiled.features for entry in package.features.get(name, ()))
        )


def _declared(package: Package) -> Iterator[Request]:
    yield from ((each.name, feature) for each in package.dependencies for feature in each.all_features)
    yield from _qualified(package, (entry for entries in package.features.values() for entry in entries))


def _requests_in(options: Options, packages: list[Package]) -> Iterator[Request]:
    entries = [entry for value in options.values_of("--features", "-F") for entry in value.replace(",", " ").split()]
    return (request for package in packages for request in _qualified(package, entries))


def _qualified(package: Package, entries: Iterable[str]) -> Iterator[Request]:
    """Of `key/feature` and `key?/feature`, where the key is what `package` calls a dependency."""
    names = {each.rename or each.name: each.name for each in package.dependencies}
    for key, _, feature in (entry.partition("/") for entry in entries):
        if feature and (name := names.get(key.removesuffix("?"))):
            yield name, feature


def _implied(features: Iterable[str], table: dict[str, list[str]]) -> set[str]:
    return set(reachable(features, lambda name: (entry.partition("/")[0] for entry in table.get(name, ()))))
