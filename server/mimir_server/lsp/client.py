"""What the server tells the client unasked, as far as the client has said that it can listen."""

import itertools
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import reduce
from typing import Any, cast

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from mimir_server.indexing.health import Health, State
from mimir_server.settings import SECTION

STATUS = "mimir/status"
_CALL_HIERARCHY = types.TEXT_DOCUMENT_PREPARE_CALL_HIERARCHY


class Client:
    def __init__(self, server: LanguageServer, capabilities: types.ClientCapabilities) -> None:
        def given(name: str) -> Any:
            return reduce(lambda part, key: getattr(part, key, None), name.split("."), cast(object, capabilities))

        def has(name: str) -> bool:
            return bool(given(name))

        # A client lists formats as it prefers them. One that lists none has always been sent Markdown.
        formats = given("text_document.hover.content_format") or [types.MarkupKind.Markdown]
        known = [each for each in formats if isinstance(each, types.MarkupKind)]
        self.hover_takes_markdown = known[:1] == [types.MarkupKind.Markdown]
        self.server = server
        self.registers_call_hierarchy = has("text_document.call_hierarchy.dynamic_registration")
        self._refreshes_lenses = has("workspace.code_lens.refresh_support")
        self._gives_settings = has("workspace.configuration")
        self._progress = _Progress(server) if has("window.work_done_progress") else None
        self._has_call_hierarchy = False
        self._last_error: str | None = None
        self._last_warning: tuple[str, int] | None = None

    def send_status(self, health: Health, generation: int) -> None:
        if health.state == State.READY:
            self._last_error = None
        if self._progress:
            self._progress.show(health)
        status = {"state": health.state, "generation": generation, "message": health.message, "failed": health.failed}
        self.server.protocol.notify(STATUS, status)

    def show_error(self, message: str) -> None:
        """Once, however many runs fail in the same way."""
        if message != self._last_error:
            self._last_error = message
            self.server.window_show_message(types.ShowMessageParams(type=types.MessageType.Error, message=message))

    def warn_if_incomplete(self, caveat: str | None, generation: int) -> None:
        """For a result that has no place for it. Once a snapshot, as a tree asks again for each row."""
        if caveat and (caveat, generation) != self._last_warning:
            self._last_warning = caveat, generation
            warning = types.ShowMessageParams(type=types.MessageType.Warning, message=f"Mímir: {caveat}")
            self.server.window_show_message(warning)

    def refresh_lenses(self) -> None:
        if self._refreshes_lenses:
            self.server.workspace_code_lens_refresh(None)

    def ask_for_settings(self, then: Callable[[object], None]) -> None:
        if self._gives_settings:
            params = types.ConfigurationParams(items=[types.ConfigurationItem(section=SECTION)])
            self.server.workspace_configuration(params, lambda sections: then(sections[0] if sections else None))

    def offer_call_hierarchy(self, offered: bool) -> None:
        if not self.registers_call_hierarchy or offered == self._has_call_hierarchy:
            return
        self._has_call_hierarchy = offered
        if offered:
            options = {"documentSelector": None}
            wanted = types.Registration(id=_CALL_HIERARCHY, method=_CALL_HIERARCHY, register_options=options)
            self.server.client_register_capability(types.RegistrationParams(registrations=[wanted]))
        else:
            unwanted = types.Unregistration(id=_CALL_HIERARCHY, method=_CALL_HIERARCHY)
            self.server.client_unregister_capability(types.UnregistrationParams(unregisterations=[unwanted]))


class _Progress:
    """One work-done progress for each stretch of indexing. Its token may be used only once the client has made it."""

    def __init__(self, server: LanguageServer) -> None:
        self._server = server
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
                    self._send(types.WorkDoneProgressEnd())
                self._token, self._begun = None, False
            elif self._begun:
                self._send(types.WorkDoneProgressReport(message=health.message, percentage=health.percentage))
            elif self._token is None:
                token = self._token = next(self._tokens)
                made = self._server.window_work_done_progress_create(types.WorkDoneProgressCreateParams(token=token))
                made.add_done_callback(lambda answer: self._begin(token, answer))

    def _begin(self, token: str, answer: Future[Any]) -> None:
        with self._lock:
            if answer.cancelled() or answer.exception():
                return
            begin = types.WorkDoneProgressBegin(title="Mímir", message=self._health.message, percentage=0)
            self._server.progress(types.ProgressParams(token=token, value=begin))
            if token == self._token:
                self._begun = True
            else:  # the work ended first, and the client keeps a token until it is ended
                self._server.progress(types.ProgressParams(token=token, value=types.WorkDoneProgressEnd()))

    def _send(self, value: object) -> None:
        if self._token:
            self._server.progress(types.ProgressParams(token=self._token, value=value))
