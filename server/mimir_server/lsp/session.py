"""The state of one connection: folders, settings, open documents and projects."""

import importlib
import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from mimir_server.errors import Refusal
from mimir_server.indexing.health import Health
from mimir_server.indexing.project import Project
from mimir_server.indexing.projects import Projects
from mimir_server.lsp.client import Client
from mimir_server.settings import Settings, parse_settings
from mimir_server.text.documents import Documents

if TYPE_CHECKING:
    from mimir_server.requests.support.view import View

log = logging.getLogger(__name__)

# Modules of `mimir_server.lsp.features` whose `after_publish(session)` runs, off the main thread, after each snapshot.
# A change to mimir.toml publishes one too.
AFTER_PUBLISH = ("code_lens", "diagnostics")


class Session:
    def __init__(self, client: Client, folders: Sequence[Path], encoding: str) -> None:
        self.client = client
        self.folders = list(folders)
        self.settings = Settings()
        self.documents = Documents(folders, encoding)
        self.projects = Projects(self)
        self.slow_lane = ThreadPoolExecutor(2, "slow question")
        self.cleanup = ExitStack()  # closed when the server ends
        self._hooks = ThreadPoolExecutor(1, "after publish")

    def read_settings(self, section: object) -> None:
        try:
            self.settings = parse_settings(section)
        except Refusal as error:
            self.client.show_error(str(error))

    def configure(self, section: object) -> None:
        before = self.settings
        self.read_settings(section)
        if self.settings != before:
            self.update()
            self.client.refresh_lenses()

    def set_folders(self, folders: Sequence[Path]) -> None:
        self.folders = list(dict.fromkeys(folders))
        self.documents.spell_as(self.folders)
        self.update()

    def update(self) -> None:
        """Bring the projects and the client's registrations in line with the folders and the settings."""
        self.projects.update(self.folders, self.settings.cargo.options())
        self.client.offer_call_hierarchy(self.settings.call_hierarchy.enable)

    def views(self) -> list["View"]:
        """One for each workspace that has a snapshot, fixed as they and the documents are now."""
        published = self.projects.published()
        if not published:
            return []
        from mimir_server.requests.support.view import View  # by now the graph is loaded, and this costs nothing

        documents = self.documents.frozen()
        return [View(each, documents) for each in published]

    def view(self, uri: str) -> "View | None":
        return next((view for view in self.views() if view.file(uri)), None)

    def project(self, uri: str | None) -> Project:
        """That of a document, or else the first."""
        projects = self.projects.all
        if not projects:
            raise Refusal(self.projects.health.message)
        view = self.view(uri) if uri else None
        return next((each for each in projects if view and each.root == view.published.root), projects[0])

    def status_changed(self, health: Health, generation: int) -> None:
        self.client.send_status(health, generation)

    def setup_failed(self, message: str) -> None:
        self.client.show_error(message)

    def snapshot_published(self) -> None:
        for name in AFTER_PUBLISH:
            self._hooks.submit(self._run_hook, name)

    def _run_hook(self, name: str) -> None:
        try:
            importlib.import_module(f"mimir_server.lsp.features.{name}").after_publish(self)
        except Exception as error:
            log.exception("%s failed after a snapshot was published", name)
            what = f"{name.replace('_', ' ')} ({type(error).__name__}: {error})"
            self.client.show_error(f"Mímir failed to update its {what}; its log has the details.")
