"""Where code that we do not see can use the workspace: by the manifests, or as `[dead]` in `mimir.toml` says."""

from typing import NamedTuple

import numpy as np

from mimir_graph.config import BadConfig, Config, Mistake, Pattern
from mimir_graph.facts import Flag
from mimir_graph.queries.support.declared import members_of
from mimir_graph.queries.support.entries import exported_by, mains, needed_packages
from mimir_graph.queries.support.patterns import matching
from mimir_graph.room.index import Mask, marked
from mimir_graph.snapshot import Snapshot


class Settings(NamedTuple):
    entries: tuple[Pattern, ...] = ()
    public: tuple[Pattern, ...] | None = None  # None leaves it to the manifests


class Roots(NamedTuple):
    used: Mask
    published: Mask  # the API of the libraries that the workspace itself uses, and others may too
    libraries: tuple[str, ...]  # the packages whose API is in either


def read_settings(config: Config) -> Settings:
    """Raises BadConfig."""
    for section in config.sections("dead"):
        section.allow_only("entries", "public")
        public = section.patterns("public", "my-sdk") if "public" in section.values else None
        return Settings(section.patterns("entries", "app::plugins::*"), public)
    return Settings()


def roots(snapshot: Snapshot, settings: Settings) -> Roots:
    """Raises BadConfig for a setting that names nothing."""
    defined = snapshot.has(Flag.DEFINED)
    public, published = _libraries(snapshot) if settings.public is None else (_named(snapshot, settings.public), set())
    used = snapshot.has(Flag.ENTRY | Flag.TEST_CASE) | marked(mains(snapshot)[1], snapshot.size)
    for pattern in settings.entries:
        found = matching(snapshot, pattern, defined, "item of the workspace", outside=False)
        if isinstance(found, Mistake):
            raise BadConfig(found)
        used[np.append(found, snapshot.implementers.gather(found)[1])] = True
    offered, also = (exported_by(snapshot, each) & ~snapshot.has(Flag.TEST) for each in (public, published))
    return Roots((used | offered) & defined, also & defined, tuple(sorted(public | published)))


def _libraries(snapshot: Snapshot) -> tuple[set[str], set[str]]:
    """Those that can only be for others, and those that are published although the workspace uses them."""
    stems = {stats.stem: stats.package for stats in snapshot.members if stats.kind == "lib"}
    programs = [stats for stats in snapshot.members if stats.kind == "bin"]
    used = needed_packages(snapshot) | {
        stems[stem] for stats in programs for stem in stats.dependencies if stem in stems
    }
    said = {member.name: member.published for member in members_of(snapshot)}
    libraries = {name for name in stems.values() if said.get(name) is not False}
    return libraries - used, {name for name in libraries & used if said.get(name)}


def _named(snapshot: Snapshot, names: tuple[Pattern, ...]) -> set[str]:
    libraries = [stats for stats in snapshot.members if stats.kind == "lib"]
    packages = {name: stats.package for stats in libraries for name in (stats.crate, stats.package)}
    known = {member.name for member in members_of(snapshot)}  # one may not have compiled
    for name in names:
        if name.text not in packages and name.text not in known:
            have = ", ".join(sorted(set(packages.values()))) or "none"
            raise BadConfig(Mistake(name.line, f"`{name.text}` is no library of this workspace. It has {have}."))
    return {packages[name.text] for name in names if name.text in packages}
