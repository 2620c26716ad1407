"""The order of extraction: a unit once all that it depends on is declared, and one unit of a target at a time."""

from collections.abc import Callable, Iterator

from mimir_wrapper.driver.units import Unit


class Schedule:
    def __init__(self, needs: Callable[[str], frozenset[str]]) -> None:
        self._needs = needs
        self.compiling: set[str] = set()  # cargo may start a dependent before such a unit has ended
        self.waiting: dict[str, Unit] = {}
        self.running: dict[str, Unit] = {}
        self.declared: set[str] = set()  # those of `running` whose declarations are on disk

    def __len__(self) -> int:
        return len(self.waiting) + len(self.running)

    def ready(self) -> Iterator[Unit]:
        """In order of arrival, which puts an edited crate before its dependents. Sees what `start` does meanwhile."""
        for unit in list(self.waiting.values()):
            if any(other.target == unit.target for other in self.running.values()):
                continue
            needs = self._needs(unit.name)
            if all(
                needs.isdisjoint(names) for names in (self.compiling, self.waiting, self.running.keys() - self.declared)
            ):
                yield unit

    def start(self, unit: Unit) -> None:
        self.declared.discard(unit.name)
        self.running[unit.name] = self.waiting.pop(unit.name)
