"""`mimir serve`: which function handles which method, and the main loop.

The main thread reads messages and answers them in order. Indexing and slow questions have threads of their own.
"""

import gc
import importlib
import logging
import os
import signal
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import msgspec

from mimir_server.lsp.client import Client
from mimir_server.lsp.connection import Code, Connection, ProtocolError
from mimir_server.lsp.session import Session
from mimir_server.requests import METHODS
from mimir_server.requests.support.params import Document, parse
from mimir_server.text.documents import Json
from mimir_server.text.spelling import path_of

_INCREMENTAL = 2
_OBJECTS_BETWEEN_COLLECTIONS = 10_000  # fewer than in a command, as a server lives long

# Each handler is `function(session, params)` in a module of `features`, which is imported on first use.
HANDLERS = {
    "textDocument/didOpen": "sync.did_open",
    "textDocument/didChange": "sync.did_change",
    "textDocument/didSave": "sync.did_save",
    "textDocument/didClose": "sync.did_close",
    "workspace/didChangeConfiguration": "workspace.did_change_configuration",
    "workspace/didChangeWorkspaceFolders": "workspace.did_change_folders",
    "textDocument/codeLens": "code_lens.code_lens",
    "codeLens/resolve": "code_lens.resolve",
    "textDocument/hover": "hover.hover",
    "textDocument/implementation": "implementation.implementation",
    "textDocument/prepareCallHierarchy": "call_hierarchy.prepare",
    "callHierarchy/incomingCalls": "call_hierarchy.incoming",
    "callHierarchy/outgoingCalls": "call_hierarchy.outgoing",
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
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    connection = Connection(source, sink)
    server = _Server(connection)
    try:
        connection.listen(server.handle)
    except SystemExit as stop:
        return 0 if stop.code == 0 else 1
    finally:
        if server.session:
            server.session.projects.close()
            server.session.cleanup.close()
    return 1


class _Hello(msgspec.Struct, rename="camel"):
    capabilities: Json | tuple[()]  # a Lua client encodes an empty table as a list
    workspace_folders: list[Document] | None = None
    root_uri: str | None = None
    root_path: str | None = None
    initialization_options: object = None


class _Server:
    def __init__(self, connection: Connection) -> None:
        self.session: Session | None = None
        self._connection = connection
        self._is_shut_down = False

    def handle(self, method: str, params: object) -> object:
        if method == "exit":
            sys.exit(0 if self._is_shut_down else 1)
        if self._is_shut_down or (self.session and method == "initialize"):
            before = "shutdown" if self._is_shut_down else method
            raise ProtocolError(Code.INVALID_REQUEST, f"`{method}` cannot follow `{before}`.")
        if method == "initialize":
            return self._initialize(parse(params, _Hello))
        if self.session is None:
            raise ProtocolError(Code.SERVER_NOT_INITIALIZED, "Send `initialize` first.")
        if method == "initialized":
            self.session.update()
        elif method == "shutdown":
            self._is_shut_down = True
            self._connection.cancel_all()
        elif method in HANDLERS:
            return _feature(HANDLERS[method])(self.session, params)
        elif method in METHODS:
            return _feature("custom.question_asked")(self.session, params, method)
        else:
            raise ProtocolError(Code.METHOD_NOT_FOUND, f"Mímir has no method `{method}`.")
        return None

    def _initialize(self, hello: _Hello) -> Json:
        uris = [folder.uri for folder in hello.workspace_folders or ()] or [hello.root_uri or ""]
        folders = [*filter(None, map(path_of, uris))]
        if not any(uris) and hello.root_path:
            folders = [Path(hello.root_path)]
        client = Client(self._connection, hello.capabilities or {})
        self.session = Session(client, folders, client.encoding)
        self.session.read_settings(hello.initialization_options)
        capabilities = {
            "positionEncoding": client.encoding,
            "textDocumentSync": {"openClose": True, "change": _INCREMENTAL, "save": True},
            "hoverProvider": True,
            "implementationProvider": True,
            "codeLensProvider": {"resolveProvider": True},
            "workspace": {"workspaceFolders": {"supported": True, "changeNotifications": True}},
        }
        if self.session.settings.call_hierarchy.enable and not client.registers_call_hierarchy:
            capabilities["callHierarchyProvider"] = True
        return {"capabilities": capabilities, "serverInfo": {"name": "mimir", "version": version("mimir-ls")}}


def _feature(name: str) -> Callable[..., object]:
    module, _, function = f"mimir_server.lsp.features.{name}".rpartition(".")
    handler: Callable[..., object] = getattr(importlib.import_module(module), function)
    return handler
