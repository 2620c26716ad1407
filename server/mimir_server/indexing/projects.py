"""The Cargo workspaces of all the client's folders, and their one status."""

import itertools
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from mimir_server.indexing.health import Health, State
from mimir_server.indexing.project import Project
from mimir_server.indexing.published import Published
from mimir_wrapper.indexer import Options, SetupError, find_workspaces

_WARM_START_WAIT = 5.0  # seconds that a request waits for the last run's facts, rather than answer nothing
_NO_FOLDER = "No folder is open; open the folder of a Cargo project."


class Audience(Protocol):
    def status_changed(self, health: Health, generation: int) -> None: ...
    def snapshot_published(self) -> None: ...
    def setup_failed(self, message: str) -> None: ...


class Projects:
    def __init__(self, audience: Audience) -> None:
        self.all: tuple[Project, ...] = ()
        self.health = Health(State.INDEXING, "Starting.")
        self.snapshot_published = audience.snapshot_published
        self.setup_failed = audience.setup_failed
        self._audience = audience
        self._generations = itertools.count(1)
        self._generation = 0
        self._none_found = _NO_FOLDER
        self._told: tuple[Health, int] | None = None
        self._lock = threading.Lock()  # taken inside a project's lock, never around it

    def update(self, folders: Sequence[Path], options: Options) -> None:
        """Index the workspaces of these folders, and no others. Cheap when nothing has changed."""
        roots: dict[Path, None] = {}
        self._none_found = _NO_FOLDER
        for folder in folders:
            try:
                roots |= dict.fromkeys(find_workspaces(folder))
            except SetupError as error:
                self._none_found = str(error)
        before = {project.root: project for project in self.all}
        self.all = tuple(before.get(root) or Project(root, options, self) for root in roots)
        for project in self.all:
            if before.pop(project.root, None):
                project.configure(options)
            else:
                project.start()
        for project in before.values():
            project.close()
        self.health_changed()
        if before:
            self.snapshot_published()
        if folders and not roots:
            self.setup_failed(self._none_found)

    def published(self) -> list[Published]:
        """The innermost workspace first."""
        for project in self.all:
            project.warm.wait(_WARM_START_WAIT)
        found = filter(None, (project.current() for project in self.all))
        return sorted(found, key=lambda published: -len(published.root.parts))

    def close(self) -> None:
        for project in self.all:
            project.close()

    def next_generation(self) -> int:
        return next(self._generations)

    def health_changed(self) -> None:
        with self._lock:
            # Health is read first: a project publishes before it says that it is ready.
            self.health = self._combined()
            published = filter(None, (project.published for project in self.all))
            self._generation = max([self._generation, *(each.generation for each in published)])
            if self._told != (self.health, self._generation):
                self._told = (self.health, self._generation)
                self._audience.status_changed(*self._told)

    def _combined(self) -> Health:
        each = [(project.root.name, project.health) for project in self.all]
        if len(each) < 2:
            return each[0][1] if each else Health(State.ERROR, self._none_found)
        states = {health.state for _, health in each}
        if states == {State.READY}:
            return Health(State.READY, f"Indexed {len(each)} workspaces.")
        worst = next(state for state in (State.INDEXING, State.ERROR, State.DEGRADED) if state in states)
        name, health = next(pair for pair in each if pair[1].state == worst)
        state = State.DEGRADED if worst == State.ERROR and len(states) > 1 else worst
        failed = tuple(unit for _, other in each for unit in other.failed)
        return Health(state, f"{name}: {health.message}", failed, health.percentage)
