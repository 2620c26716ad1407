"""When dispatch is worth starting before its run has ended.

Most edits change no fact of the crates that rustc has yet to check, so the result is likely to hold. If it does not,
its time was taken from rustc. So a run tries only once.
"""

from collections.abc import Iterable

from mimir_wrapper.facts.stats import Stats


class EarlyDispatch:
    """For one run."""

    def __init__(self) -> None:
        self.is_outdated = False
        self._is_ruled_out = self._redeclared = False
        self._edited: set[tuple[str, ...]] = set()  # targets

    def unit_changed(self, old: Stats | None, new: Stats) -> None:
        if old is None:  # as after a change of features: more will follow, and no stored result of dispatch holds
            self.is_outdated = self._is_ruled_out = True
            return
        from mimir_graph.snapshot import target_of  # it imports numpy, which must not hold up cargo's start

        target, redeclared = target_of(new), old.declarations != new.declarations
        # After an edit in a body, a test harness brings only the obligations that its library has brought.
        self.is_outdated |= redeclared or target not in self._edited
        self._redeclared |= redeclared
        self._edited.add(target)

    def start(self, units: Iterable[Stats]) -> bool:
        """False if it is not worth a try, as while a unit that shares an edited declaration is still to come."""
        revisions = {each for unit in units for each in unit.sources.items()}
        if self._is_ruled_out or (self._redeclared and len(revisions) > len(dict(revisions))):
            return False
        self._is_ruled_out, self.is_outdated = True, False
        return True
