"""What the server tells the client unasked, as far as the client has said that it can listen."""

import itertools
import threading
from collections.abc import Callable
from typing import Any

from mimir_server.indexing.health import Health, State
from mimir_server.lsp.connection import Connection
from mimir_server.settings import SECTION
from mimir_server.text.documents import Json

STATUS = "mimir/status"
_CALL_HIERARCHY = "textDocument/prepareCallHierarchy"
_ERROR = 1


class Client:
    def __init__(self, connection: Connection, capabilities: Json) -> None:
        def given(name: str) -> Any:
            part: Any = capabilities
            for key in name.split("."):
                part = part.get(key) if isinstance(part, dict) else None
            return part

        def preferred(name: str, known: tuple[str, ...]) -> str | None:
            """A client lists what it takes as it prefers it, and a later LSP may have more values."""
            return next((each for each in given(name) or known if each in known), None)

        self.encoding = preferred("general.positionEncodings", ("utf-16", "utf-8", "utf-32")) or "utf-16"
        hover_format = preferred("textDocument.hover.contentFormat", ("markdown", "plaintext"))
        self.hover_takes_markdown = hover_format == "markdown"
        self.registers_call_hierarchy = bool(given("textDocument.callHierarchy.dynamicRegistration"))
        self._connection = connection
        self._refreshes_lenses = bool(given("workspace.codeLens.refreshSupport"))
        self._gives_settings = bool(given("workspace.configuration"))
        self._progress = _Progress(connection) if given("window.workDoneProgress") else None
        self._has_call_hierarchy = False
        self._last_error: str | None = None

    def send_status(self, health: Health, generation: int) -> None:
        if health.state == State.READY:
            self._last_error = None
        if self._progress:
            self._progress.show(health)
        status = {"state": health.state, "generation": generation, "message": health.message, "failed": health.failed}
        self._connection.notify(STATUS, status)

    def show_error(self, message: str) -> None:
        """Once, however many runs fail in the same way."""
        if message != self._last_error:
            self._last_error = message
            self._connection.notify("window/showMessage", {"type": _ERROR, "message": message})

    def publish_diagnostics(self, uri: str, diagnostics: list[Json]) -> None:
        self._connection.notify("textDocument/publishDiagnostics", {"uri": uri, "diagnostics": diagnostics})

    def refresh_lenses(self) -> None:
        if self._refreshes_lenses:
            self._connection.request("workspace/codeLens/refresh")

    def ask_for_settings(self, then: Callable[[object], None]) -> None:
        if self._gives_settings:
            params = {"items": [{"section": SECTION}]}
            self._connection.request("workspace/configuration", params, lambda found: then(found[0] if found else None))

    def offer_call_hierarchy(self, offered: bool) -> None:
        if not self.registers_call_hierarchy or offered == self._has_call_hierarchy:
            return
        self._has_call_hierarchy = offered
        which = {"id": _CALL_HIERARCHY, "method": _CALL_HIERARCHY}
        if offered:
            wanted = which | {"registerOptions": {"documentSelector": None}}
            self._connection.request("client/registerCapability", {"registrations": [wanted]})
        else:
            self._connection.request("client/unregisterCapability", {"unregisterations": [which]})  # LSP's spelling


class _Progress:
    """One work-done progress for each stretch of indexing. Its token may be used only once the client has made it."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._tokens = (f"mimir/indexing/{number}" for number in itertools.count())
        self._token: str | None = None
        self._begun = False
        self._health = Health(State.READY, "")
        self._lock = threading.RLock()

    def show(self, health: Health) -> None:
        with self._lock:
            self._health = health
            if health.state != State.INDEXING:
                if self._begun:
                    self._send(self._token, kind="end")
                self._token, self._begun = None, False
            elif self._begun:
                self._send(self._token, kind="report", message=health.message, percentage=health.percentage)
            elif self._token is None:
                token = self._token = next(self._tokens)
                made = "window/workDoneProgress/create"
                self._connection.request(made, {"token": token}, lambda _: self._begin(token))

    def _begin(self, token: str) -> None:
        with self._lock:
            self._send(token, kind="begin", title="Mímir", message=self._health.message, percentage=0)
            if token == self._token:
                self._begun = True
            else:  # the work ended first, and the client keeps a token until it is ended
                self._send(token, kind="end")

    def _send(self, token: str | None, **fields: object) -> None:
        value = {name: each for name, each in fields.items() if each is not None}
        self._connection.notify("$/progress", {"token": token, "value": value})
