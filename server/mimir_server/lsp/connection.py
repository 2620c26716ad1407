"""JSON-RPC over a pair of streams, as LSP frames it. Messages are plain JSON, and every request gets one reply.

pygls could do this, but importing its types takes as long as all the rest of a warm start.
"""

import itertools
import json
import logging
import re
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from enum import IntEnum
from typing import Any, BinaryIO

import msgspec

from mimir_server.errors import BadQuestion, Refusal

log = logging.getLogger(__name__)

Id = int | str | None
_LENGTH = re.compile(rb"Content-Length: (\d+)\r\n")


class Code(IntEnum):
    PARSE_ERROR = -32700
    INVALID_REQUEST = -32600
    METHOD_NOT_FOUND = -32601
    INVALID_PARAMS = -32602
    INTERNAL_ERROR = -32603
    SERVER_NOT_INITIALIZED = -32002
    REQUEST_CANCELLED = -32800
    REQUEST_FAILED = -32803


class ProtocolError(Refusal):
    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.code = code


class Connection:
    """One thread listens, and any may send."""

    def __init__(self, source: BinaryIO, sink: BinaryIO) -> None:
        self._source, self._sink = source, sink
        self._numbers = itertools.count(1)
        self._asked: dict[Id, Callable[[Any], None]] = {}
        self._answering: dict[Id, Future[object]] = {}

    def listen(self, handle: Callable[[str, object], object]) -> None:
        """Until the stream ends. `handle` returns a result, or a Future, which can be cancelled until it starts."""
        for body in self._bodies():
            try:
                message = json.loads(body)  # msgspec would refuse a lone surrogate, and with it the message's id
            except (ValueError, RecursionError) as error:
                self._refuse(None, Code.PARSE_ERROR, f"The message is not JSON: {error}.")
                continue
            try:
                self._take(message, handle)
            except Exception:
                log.exception("A message could not be handled")

    def notify(self, method: str, params: object) -> None:
        self._send({"method": method, "params": params})

    def request(self, method: str, params: object = None, then: Callable[[Any], None] = lambda result: None) -> None:
        """`then` gets the result on the listening thread, and is not called after an error."""
        number = next(self._numbers)
        self._asked[number] = then
        self._send({"id": number, "method": method} | ({} if params is None else {"params": params}))

    def cancel_all(self) -> None:
        self._asked.clear()
        for future in list(self._answering.values()):
            future.cancel()

    def _bodies(self) -> Iterator[bytes]:
        length = 0
        for header in self._source:
            if found := _LENGTH.fullmatch(header):
                length = int(found[1])
            elif length and not header.strip():
                yield self._source.read(length)
                length = 0

    def _take(self, message: Any, handle: Callable[[str, object], object]) -> None:
        if not isinstance(message, dict) or not isinstance(message.get("id"), Id):
            self._refuse(None, Code.INVALID_REQUEST, "That is not a JSON-RPC message.")
            return
        number, method, params = message.get("id"), message.get("method"), message.get("params")
        if method is None and ("result" in message or "error" in message):
            if (then := self._asked.pop(number, None)) and not message.get("error"):
                then(message.get("result"))
        elif not isinstance(method, str) or message.get("jsonrpc") != "2.0":
            if number is not None:
                self._refuse(number, Code.INVALID_REQUEST, "That is not a JSON-RPC 2.0 request.")
        elif method == "$/cancelRequest":
            wanted = params.get("id") if isinstance(params, dict) else None
            if isinstance(wanted, Id) and (future := self._answering.get(wanted)):
                future.cancel()
        else:
            self._answer(number, method, lambda: handle(method, params))

    def _answer(self, number: Id, method: str, compute: Callable[[], object]) -> None:
        self._answering.pop(number, None)
        try:
            result = compute()
            if number is not None and isinstance(result, Future):
                self._answering[number] = result
                result.add_done_callback(lambda done: self._answer(number, method, done.result))
            elif number is not None:
                self._send({"id": number, "result": result})
        except Exception as error:
            self._fail(number, method, error)

    def _fail(self, number: Id, method: str, error: Exception) -> None:
        if not isinstance(error, Refusal | CancelledError) or (number is None and not isinstance(error, ProtocolError)):
            log.error("%s failed: %s", method, error, exc_info=None if isinstance(error, Refusal) else error)
        if number is None:
            return
        if isinstance(error, BadQuestion):
            data = {"candidates": error.candidates} if error.candidates else None
            self._refuse(number, Code.INVALID_PARAMS, str(error), data)
        elif isinstance(error, Refusal):
            self._refuse(number, error.code if isinstance(error, ProtocolError) else Code.REQUEST_FAILED, str(error))
        elif isinstance(error, CancelledError):
            self._refuse(number, Code.REQUEST_CANCELLED, "The request was cancelled.")
        else:
            message = f"Mímir failed to answer ({type(error).__name__}: {error}); its log has the details."
            self._refuse(number, Code.INTERNAL_ERROR, message)

    def _refuse(self, number: Id, code: Code, message: str, data: object = None) -> None:
        error = {"code": code, "message": message} | ({"data": data} if data else {})
        self._send({"id": number, "error": error})

    def _send(self, message: dict[str, object]) -> None:
        """Only an answer can be large. The rest can quote text that is not Unicode, which `json` escapes."""
        whole = {"jsonrpc": "2.0", **message}
        body = msgspec.json.encode(whole) if "result" in message else json.dumps(whole).encode()
        try:
            # A buffered stream takes one write whole, so threads need no lock of their own.
            self._sink.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
            self._sink.flush()
        except OSError as error:
            log.warning("The client has stopped listening: %s", error)
