"""A blocking LSP client that adds as little as it can to the times that it measures."""

import itertools
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

import psutil

Json = Any
PATIENCE = 3600  # seconds, for any one wait
_CONTENT_MODIFIED = -32801
_CAPABILITIES = {
    "general": {"positionEncodings": ["utf-32"]},
    "textDocument": {"callHierarchy": {}, "codeLens": {}},
    "experimental": {"serverStatusNotification": True},
}


class Name(NamedTuple):
    """Where a function's name is written. Lines and code points count from 0."""

    path: Path
    line: int
    column: int


class ServerError(Exception):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


def document(path: Path) -> Json:
    return {"textDocument": {"uri": path.as_uri()}}


class Client:
    def __init__(self, command: Sequence[str], root: Path, env: Mapping[str, str], options: Json = None) -> None:
        self.started = time.perf_counter()
        self.status: Json = {}  # the last `mimir/status`, or rust-analyzer's `serverStatus`
        self._changed = threading.Condition()
        self._writing = threading.Lock()
        self._pending: dict[int, Future[Json]] = {}
        self._ids = itertools.count(1)
        self._ended = False
        self._log = root / "target" / "server.log"
        self._log.parent.mkdir(exist_ok=True)
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                command, cwd=root, env={**os.environ, **env}, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log
            )
        threading.Thread(target=self._listen, daemon=True).start()
        folders = [{"uri": root.as_uri(), "name": root.name}]
        hello = {"processId": os.getpid(), "rootUri": root.as_uri(), "workspaceFolders": folders}
        self.ask("initialize", hello | {"capabilities": _CAPABILITIES, "initializationOptions": options})
        self.notify("initialized", {})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            if not self._ended:
                self.send("shutdown", None).result(30)
                self.notify("exit", None)
                self._process.wait(30)
        finally:
            self._process.kill()

    def send(self, method: str, params: Json) -> Future[Json]:
        number = next(self._ids)
        self._pending[number] = reply = Future[Json]()
        self._write({"id": number, "method": method, "params": params})
        return reply

    def ask(self, method: str, params: Json) -> Json:
        while True:
            try:
                return self.send(method, params).result(PATIENCE)
            except ServerError as error:
                if error.code != _CONTENT_MODIFIED:
                    raise

    def notify(self, method: str, params: Json) -> None:
        self._write({"method": method, "params": params})

    def open(self, path: Path) -> None:
        opened = {"uri": path.as_uri(), "languageId": "rust", "version": 0, "text": path.read_text(encoding="utf-8")}
        self.notify("textDocument/didOpen", {"textDocument": opened})

    def callers(self, name: Name) -> list[Json]:
        """The call hierarchy's items for the callers of a function."""
        place = document(name.path) | {"position": {"line": name.line, "character": name.column}}
        items = self.ask("textDocument/prepareCallHierarchy", place) or []
        return [
            call["from"] for item in items for call in self.ask("callHierarchy/incomingCalls", {"item": item}) or []
        ]

    def await_status(self, wanted: Callable[[Json], bool]) -> Json:
        def settled() -> bool:
            return self._ended or self.status.get("state") == "error" or wanted(self.status)

        with self._changed:
            self._changed.wait_for(settled, PATIENCE)
            if not wanted(self.status):
                raise RuntimeError(f"the server stopped at {self.status}; see {self._log}")
            return self.status

    def await_idle(self) -> None:
        self.await_status(is_idle)

    def resident_bytes(self) -> int:
        return int(self._total(lambda process: process.memory_info().rss))

    def cpu_seconds(self) -> float:
        """Of the server and all its descendants, ended ones included."""
        return self._total(lambda process: sum(process.cpu_times()[:4]))

    def _total(self, measure: Callable[[psutil.Process], float]) -> float:
        server, total = psutil.Process(self._process.pid), 0.0
        for process in (server, *server.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total += measure(process)
        return total

    def _write(self, message: Json) -> None:
        assert self._process.stdin
        body = json.dumps({"jsonrpc": "2.0"} | message).encode()
        with self._writing:
            self._process.stdin.write(f"Content-Length: {len(body)}\r\n\r\n".encode() + body)
            self._process.stdin.flush()

    def _listen(self) -> None:
        output = self._process.stdout
        assert output
        headers = {}
        for line in output:
            if line.strip():
                key, _, value = line.lower().partition(b":")
                headers[key] = value
            else:
                self._take(json.loads(output.read(int(headers[b"content-length"]))))
        with self._changed:
            self._ended = True
            self._changed.notify_all()
        for reply in self._pending.values():
            reply.set_exception(EOFError(f"the server ended; see {self._log}"))

    def _take(self, message: Json) -> None:
        if "error" in message:
            error = message["error"]
            self._pending.pop(message["id"]).set_exception(ServerError(error["code"], error["message"]))
        elif "method" not in message:
            self._pending.pop(message["id"]).set_result(message.get("result"))
        elif "id" in message:
            self._write({"id": message["id"], "result": None})
        elif message["method"] in ("mimir/status", "experimental/serverStatus"):
            with self._changed:
                self.status = message["params"]
                self._changed.notify_all()


def is_idle(status: Json) -> bool:
    return bool(status.get("quiescent")) or status.get("state") in ("ready", "degraded")


def mimir_command(*arguments: str) -> list[str]:
    return [str(Path(sys.executable).with_name("mimir")), *arguments]


def start_mimir(root: Path) -> Client:
    return Client(mimir_command("serve"), root, {"CARGO_TARGET_DIR": str(root / "target")})
