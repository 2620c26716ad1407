"""`mimir serve`: which function handles which method, and the main loop.

The main thread reads messages and answers them in order. Indexing and slow questions have threads of their own.
"""

import gc
import importlib
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from importlib.metadata import version

from lsprotocol import types
from pygls.io_ import StdoutWriter, run
from pygls.lsp.server import LanguageServer

from mimir_server.lsp.client import Client
from mimir_server.lsp.converter import lenient_converter
from mimir_server.lsp.protocol import Protocol
from mimir_server.lsp.session import Session
from mimir_server.requests import METHODS
from mimir_server.text.spelling import path_of
from mimir_wrapper.memory import use_one_heap

log = logging.getLogger(__name__)

_OBJECTS_BETWEEN_COLLECTIONS = 10_000  # fewer than in a command, as a server lives long

# Each handler is `function(session, params)` in a module of `features`, which is imported on first use.
HANDLERS = {
    types.TEXT_DOCUMENT_DID_OPEN: "sync.did_open",
    types.TEXT_DOCUMENT_DID_CHANGE: "sync.did_change",
    types.TEXT_DOCUMENT_DID_SAVE: "sync.did_save",
    types.TEXT_DOCUMENT_DID_CLOSE: "sync.did_close",
    types.WORKSPACE_DID_CHANGE_CONFIGURATION: "workspace.did_change_configuration",
    types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: "workspace.did_change_folders",
    types.TEXT_DOCUMENT_CODE_LENS: "code_lens.code_lens",
    types.CODE_LENS_RESOLVE: "code_lens.resolve",
    types.TEXT_DOCUMENT_HOVER: "hover.hover",
    types.TEXT_DOCUMENT_IMPLEMENTATION: "implementation.implementation",
    types.TEXT_DOCUMENT_PREPARE_CALL_HIERARCHY: "call_hierarchy.prepare",
    types.CALL_HIERARCHY_INCOMING_CALLS: "call_hierarchy.incoming",
    types.CALL_HIERARCHY_OUTGOING_CALLS: "call_hierarchy.outgoing",
    "mimir/peek": "code_lens.peek",
    "mimir/reindex": "workspace.reindex",
    "mimir/build": "build.build",
    "mimir/diff": "diff.diff",
    "mimir/doctor": "workspace.doctor",
}


def serve() -> int:
    """Returns the exit status that LSP asks for."""
    # The protocol gets descriptors of its own, so that no child or stray print can read or write the stream.
    source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%X", level=logging.WARNING)
    logging.getLogger("mimir_server").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    use_one_heap()
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    server = _Server()
    server.protocol.set_writer(StdoutWriter(sink))
    try:
        run(threading.Event(), source, server.protocol, log, server.unreadable)
    except SystemExit as stop:
        return 0 if stop.code == 0 else 1
    finally:
        if server.session:
            server.session.projects.close()
            server.session.cleanup.close()
    return 1


class _Server(LanguageServer):
    protocol: Protocol

    def __init__(self) -> None:
        super().__init__("mimir", version("mimir-ls"), protocol_cls=Protocol, converter_factory=lenient_converter)
        self.session: Session | None = None
        self.feature(types.INITIALIZE)(lambda params: self._initialize(params))
        self.feature(types.INITIALIZED)(lambda _: self.session.update() if self.session else None)
        for method, name in HANDLERS.items():
            self.feature(method)(self._handler(name))
        for method in METHODS:
            self.feature(method)(self._handler("custom.question_asked", method))

    def report_server_error(self, error: Exception, source: object) -> None:
        """pygls has logged it. Telling the client as well would recur without end once the client has gone."""

    def unreadable(self, error: Exception, _: object) -> None:
        if isinstance(error, ValueError | RecursionError):
            self.protocol.refuse(None, types.ErrorCodes.ParseError, f"The message is not JSON: {error}.")

    def _handler(self, name: str, *more: object) -> Callable[[object], object]:
        module, _, function = f"mimir_server.lsp.features.{name}".rpartition(".")
        return lambda params: getattr(importlib.import_module(module), function)(self.session, params, *more)

    def _initialize(self, params: types.InitializeParams) -> None:
        uris = [folder.uri for folder in params.workspace_folders or ()] or [self.workspace.root_uri or ""]
        encoding = types.PositionEncodingKind(self.workspace.position_encoding).value
        client = Client(self, params.capabilities)
        self.session = Session(client, list(filter(None, map(path_of, uris))), encoding)
        self.session.read_settings(params.initialization_options)
        if client.registers_call_hierarchy or not self.session.settings.call_hierarchy.enable:
            self.protocol.fm.feature_options[types.TEXT_DOCUMENT_PREPARE_CALL_HIERARCHY] = None  # not advertised
