"""Bringing the dependencies' fact files up to date with what the workspace reaches now.

The result follows from today's facts alone, so a body that is no longer reached loses its rows.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import msgspec

from mimir_wrapper.atomic import replacing
from mimir_wrapper.extract.collect.crate_graph import CrateGraph
from mimir_wrapper.extract.emit.tables import as_written
from mimir_wrapper.extract.incremental.declarations_pass import hashed
from mimir_wrapper.extract.incremental.forking import in_shares
from mimir_wrapper.extract.on_demand import declared
from mimir_wrapper.extract.on_demand.bodies import LINKING, Bodies, Read
from mimir_wrapper.extract.on_demand.reachability import Reachability, handed_by, named_by
from mimir_wrapper.extract.on_demand.tables import content_of, write_tables
from mimir_wrapper.facts import decls, files, moniker
from mimir_wrapper.facts.kinds import EdgeKind
from mimir_wrapper.facts.stats import SOURCES_DIR, Stats
from mimir_wrapper.spool import Job
from mimir_wrapper.traits.catalog import LANG_PREFIXES, Catalog, Symbols

_Wanted = tuple[int, str]  # a dependency's place in the list, and a moniker


class _Last(msgspec.Struct):
    """What was last written of one dependency."""

    basis: str  # a hash of all that reachability starts from
    stats: Stats
    written: list[tuple[int, int]]


def update(job: Job, units: Sequence[str]) -> list[Stats]:
    """`units` are all that have been extracted. Returns the stats of those that are read on demand."""
    crates = [CrateGraph(job, unit) for unit in units if (Path(job.spool) / unit / "invocation.json").exists()]
    lazy = [each for each in crates if each.compile.invocation.on_demand and _declared_at(each).exists()]
    named, handed = _roots([each for each in crates if not each.compile.invocation.on_demand], lazy)
    basis = hashed(named, handed, [(each.member.unit, _declared_at(each).stat().st_mtime_ns) for each in lazy])
    lasts = [_last(each) for each in lazy]
    if all(last and last.basis == basis for last in lasts):
        return [last.stats for last in lasts if last]
    dependencies = [Bodies(each, found) for each in lazy if (found := declared.load(each.spool / each.member.unit))]
    reach, units_stats = _solved(dependencies, named, handed), []
    for bodies, last in zip(dependencies, lasts, strict=True):
        bodies.keep()
        is_current = last and last.stats.content == content_of(bodies, reach.named, reach.impls)
        stats = last.stats if last and is_current else write_tables(bodies, reach.named, reach.impls)
        with replacing(_last_at(bodies.crates)) as path:
            path.write_bytes(msgspec.msgpack.encode(_Last(basis, stats, as_written(bodies.crates.out, stats.stem))))
        units_stats.append(stats)
    return units_stats


def _solved(dependencies: list[Bodies], named: list[str], handed: list[str]) -> Reachability:
    tables: dict[str, list[Symbols]] = defaultdict(list)
    holders: dict[str, list[int]] = defaultdict(list)
    for number, each in enumerate(dependencies):
        tables[each.crates.prefix].append(each.symbols)
        holders[each.crates.prefix].append(number)
    reach = Reachability(Catalog((), tables.__getitem__), (pair for d in dependencies for pair in d.impls.items()))
    reach.name([*named, *(key for each in dependencies for key in each.declared.entries)])
    reach.hand(handed)

    def lacking() -> list[_Wanted]:
        wanted = []
        for key in reach.newly_named():
            for number in holders[moniker.prefix(key)]:
                bodies = dependencies[number]
                if key in bodies.read:
                    reach.name(bodies.read[key].names)
                elif key in bodies.declared.bodies and bodies.extractor:  # which is made here, for all forks
                    wanted.append((number, key))
        return sorted(wanted)

    def extract(share: list[_Wanted]) -> list[tuple[_Wanted, Read, list[str]]]:
        return [((n, key), dependencies[n].extract(key), dependencies[n].crates.errors) for n, key in share]

    while wave := lacking():
        for share in in_shares(extract, wave, lambda each: dependencies[each[0]].declared.bodies[each[1]].size):
            for (number, key), read, errors in share:
                dependencies[number].add(key, read, errors)
                reach.name(read.names)
    return reach


def _roots(whole: list[CrateGraph], lazy: list[CrateGraph]) -> tuple[list[str], list[str]]:
    """What the units that are read whole name and are handed. Most saves change neither."""
    prefixes = {each.prefix for each in lazy}
    named, handed = set[str](), set[str]()
    for each in whole:
        if written := tuple(as_written(each.out, each.member.stem)):
            own = _mentions(each.out, each.member.stem, written)
            named |= own[0]
            handed |= own[1]
    return (
        sorted(key for key in named if moniker.prefix(key) in prefixes),
        sorted(key for key in handed if moniker.prefix(key) in prefixes or moniker.prefix(key) in LANG_PREFIXES),
    )


@lru_cache(maxsize=256)
def _mentions(dump: Path, stem: str, written: object) -> tuple[set[str], set[str]]:
    spans, edges, symbols = (files.read_table(dump, stem, name) for name in ("spans", "edges", "symbols"))
    named, kinds = named_by(spans["demand"].unique().to_pylist()), (*LINKING, EdgeKind.USES_TYPE.value)
    pairs = zip(edges["kind"].to_pylist(), edges["target"].to_pylist(), strict=True)
    named.update(target for kind, target in pairs if kind in kinds)
    return named, {key for text in symbols["record"].to_pylist() for key in handed_by(decls.decode(text))}


def _last(crates: CrateGraph) -> _Last | None:
    """If its files are as we left them."""
    with suppress(FileNotFoundError, msgspec.DecodeError, files.BadFactFile):
        last, out = msgspec.msgpack.decode(_last_at(crates).read_bytes(), type=_Last), crates.out
        has_sources = all((out / SOURCES_DIR / revision).exists() for revision in last.stats.sources.values())
        if has_sources and (last.written, last.stats) == (
            as_written(out, last.stats.stem),
            files.read_stats(out, last.stats.stem),
        ):
            return last
    return None


def _declared_at(crates: CrateGraph) -> Path:
    return declared.path_of(crates.spool / crates.member.unit)


def _last_at(crates: CrateGraph) -> Path:
    return _declared_at(crates).with_name("written")
