"""Which files' lenses a failed compile can have put out of date."""

from collections.abc import Sequence

from mimir_server.indexing.health import unit_name
from mimir_wrapper.facts.stats import Stats


def may_be_stale(units: Sequence[Stats], failed: Sequence[str], file: str) -> bool:
    """A unit that failed or was skipped may now call or write anything in itself or in what it is compiled against."""
    if not set(failed) <= set(map(unit_name, units)):  # cargo itself failed, or a dependency
        return True
    by_stem = {stats.stem: stats for stats in units}
    affected = [stats.stem for stats in units if unit_name(stats) in failed]
    for stem in affected:
        affected += [other for other in by_stem[stem].dependencies if other in by_stem and other not in affected]
    return any(file in by_stem[stem].sources for stem in affected)
