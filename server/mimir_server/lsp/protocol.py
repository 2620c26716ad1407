"""What pygls's protocol lacks.

- A reply to every request. pygls is silent on one that is malformed, has invalid parameters, or follows `shutdown`,
  and does not refuse one that comes before `initialize`.
- Handlers that take and give plain JSON. Converting a large result to pygls's types costs more than computing it.
- Handlers that take their snapshot in the order of the messages, and then return a Future from a pool of their choice.
- Refusals as one sentence, with no traceback.

pygls keeps the lifecycle, cancellation, the sending of errors, and our requests to the client. This uses some of its
private members, so `pyproject.toml` caps its version.
"""

import logging
from concurrent.futures import CancelledError, Future
from typing import Any

import msgspec
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.protocol import LanguageServerProtocol

from mimir_server.errors import BadQuestion, Refusal

log = logging.getLogger(__name__)

_LIFECYCLE = (types.INITIALIZE, types.INITIALIZED, types.SHUTDOWN, types.EXIT)


class Protocol(LanguageServerProtocol):
    """A handler returns its result, or a Future of it, which the client can cancel until it starts."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._phase: str | None = None  # the last of `initialize` and `shutdown` that was handled

    def structure_message(self, data: dict[str, Any]) -> Any:
        return data

    def handle_message(self, message: Any) -> None:
        if not isinstance(message, dict) or not isinstance(message.get("id"), int | str | None):
            self.refuse(None, types.ErrorCodes.InvalidRequest, "That is not a JSON-RPC message.")
            return
        number, method = message.get("id"), message.get("method")
        if method is None and ("result" in message or "error" in message):
            if self._phase != types.SHUTDOWN:
                self._hand_to_pygls(message)
        elif problem := self._problem(method, message):
            if number is not None:
                self.refuse(number, *problem)
        elif method in _LIFECYCLE:
            self._lifecycle(number, method, message)
        elif method == types.CANCEL_REQUEST:
            params = message.get("params")
            wanted = params.get("id") if isinstance(params, dict) else None
            if isinstance(wanted, int | str) and wanted in self._request_futures:
                self._handle_cancel_notification(wanted)
        else:
            self._call(number, message["method"], message.get("params"))

    def refuse(self, number: int | str | None, code: int, message: str, data: object = None) -> None:
        error = {"code": code, "message": message} | ({"data": data} if data else {})
        self._send_data({"jsonrpc": "2.0", "id": number, "error": error})

    def _problem(self, method: object, message: dict[str, Any]) -> tuple[int, str] | None:
        if not isinstance(method, str) or message.get("jsonrpc") != "2.0":
            return types.ErrorCodes.InvalidRequest, "That is not a JSON-RPC 2.0 request."
        if method == types.EXIT:
            return None
        if self._phase is None and method != types.INITIALIZE:
            return types.ErrorCodes.ServerNotInitialized, "Send `initialize` first."
        if self._phase == types.SHUTDOWN or self._phase == method:
            return types.ErrorCodes.InvalidRequest, f"`{method}` cannot follow `{self._phase}`."
        if method not in self.fm.features and method not in (*_LIFECYCLE, types.CANCEL_REQUEST):
            return types.ErrorCodes.MethodNotFound, f"Mímir has no method `{method}`."
        return None

    def _lifecycle(self, number: int | str | None, method: str, message: dict[str, Any]) -> None:
        if method != types.INITIALIZE:  # clients differ in how they write no parameters
            message["params"] = {} if method == types.INITIALIZED else None
        try:
            self._hand_to_pygls(message)
        except JsonRpcException:
            self.refuse(number, types.ErrorCodes.InvalidParams, f"The parameters of `{method}` are invalid.")
        else:
            self._phase = method if method in (types.INITIALIZE, types.SHUTDOWN) else self._phase

    def _hand_to_pygls(self, message: dict[str, Any]) -> None:
        super().handle_message(super().structure_message(message))

    def _call(self, number: int | str | None, method: str, params: object) -> None:
        try:
            result = self.fm.features[method](params)
        except Exception as error:
            self._fail(number, method, error)
            return
        if isinstance(result, Future) and number is not None:
            self._request_futures[number] = result
            result.add_done_callback(lambda done: self._finish(number, method, done))
        else:
            self._reply(number, method, result)

    def _finish(self, number: int | str, method: str, done: Future[object]) -> None:
        self._request_futures.pop(number, None)
        if error := CancelledError() if done.cancelled() else done.exception():
            self._fail(number, method, error)
        else:
            self._reply(number, method, done.result())

    def _reply(self, number: int | str | None, method: str, result: object) -> None:
        if number is not None:
            try:
                self._write(msgspec.json.encode({"jsonrpc": "2.0", "id": number, "result": result}))
            except (TypeError, UnicodeError) as error:
                self._fail(number, method, error)

    def _fail(self, number: int | str | None, method: str, error: BaseException) -> None:
        if number is None or not isinstance(error, Refusal | CancelledError):
            log.error("%s failed: %s", method, error, exc_info=None if isinstance(error, Refusal) else error)
        if number is None:
            return
        if isinstance(error, BadQuestion):
            data = {"candidates": error.candidates} if error.candidates else None
            self.refuse(number, types.ErrorCodes.InvalidParams, str(error), data)
        elif isinstance(error, Refusal):
            self.refuse(number, types.LSPErrorCodes.RequestFailed, str(error))
        elif isinstance(error, CancelledError):
            self.refuse(number, types.LSPErrorCodes.RequestCancelled, "The request was cancelled.")
        else:
            message = f"Mímir failed to answer ({type(error).__name__}: {error}); its log has the details."
            self.refuse(number, types.ErrorCodes.InternalError, message)

    def _write(self, body: bytes) -> None:
        # A buffered stream takes one write whole, so threads need no lock of their own.
        if self.writer:
            self.writer.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
