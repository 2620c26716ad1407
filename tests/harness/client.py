"""A blocking client for `mimir serve`. It waits for messages, never for time to pass."""

import itertools
import json
import queue
import subprocess
import sys
import threading
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

MIMIR = [sys.executable, "-m", "mimir_server"]
PATIENCE = 120  # seconds without a message before a test gives up
SETTLED = ("ready", "degraded", "error")


class ResponseError(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.code, self.data = error["code"], error.get("data")


def file_of(uri):
    return Path(url2pathname(urlsplit(uri).path))


def source_lines(path):
    return path.read_text(encoding="utf-8-sig").split("\n")


def cursor(path, line, column, lines=None):
    """The parameters for a position, given its column in code points."""
    before = (lines or source_lines(path))[line][:column]
    position = {"line": line, "character": len(before.encode("utf-16-le")) // 2}
    return {"textDocument": {"uri": path.as_uri()}, "position": position}


def at(path, context, word=None, text=None):
    """The parameters for a cursor on `word` in the one place that reads `context`, in the file or in `text`."""
    text = path.read_text(encoding="utf-8-sig") if text is None else text
    assert text.count(context) == 1, context
    before = text[: text.index(context) + context.index(word or context)].split("\n")
    return cursor(path, len(before) - 1, len(before[-1]), text.split("\n"))


def text_at(place, text=None, codec="utf-16-le"):
    """What an item's name, or a site's range, covers: in the file or in `text`."""
    start, end = (place.get("selectionRange", place["range"])[key] for key in ("start", "end"))
    line = (text.split("\n") if text else source_lines(file_of(place["uri"])))[start["line"]]
    width = len(" ".encode(codec))
    stop = width * end["character"] if end["line"] == start["line"] else None
    return line.encode(codec)[width * start["character"] : stop].decode(codec)


class Client:
    """A started server. `heard` holds every notification and request that it has sent."""

    def __init__(self, *folders, settings=None, capabilities=None, env=None, log=None, greet=True):
        """`log` is an open file for the server's standard error. Without `greet`, the test sends `initialize`."""
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([*MIMIR, "serve"], stdin=pipe, stdout=pipe, stderr=log, env=env)
        self.heard = []
        self.status = {"state": "indexing", "generation": 0}
        self.configuration = None  # the answer to `workspace/configuration`
        self._ids = itertools.count(1)
        self._messages = queue.SimpleQueue()
        self._reader = threading.Thread(target=self._listen, daemon=True)
        self._reader.start()
        hello = {
            "processId": None,
            "capabilities": capabilities or {},
            "workspaceFolders": [{"uri": folder.as_uri(), "name": folder.name} for folder in folders],
            "initializationOptions": settings,
        }
        if greet:
            self.hello = self.request("initialize", hello)
            self.notify("initialized", {})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def request(self, method, params=None):
        number = next(self._ids)
        self.send({"jsonrpc": "2.0", "id": number, "method": method, "params": params})
        reply = self.reply(number)
        if "error" in reply:
            raise ResponseError(reply["error"])
        return reply["result"]

    def notify(self, method, params=None):
        self.send({"jsonrpc": "2.0", "method": method, "params": params})

    def send(self, message):
        body = message if isinstance(message, bytes) else json.dumps(message).encode()
        self.process.stdin.write(f"Content-Length: {len(body)}\r\n\r\n".encode() + body)
        self.process.stdin.flush()

    def reply(self, number):
        return self.wait_for(lambda message: "method" not in message and message["id"] == number)

    def wait_for(self, wanted):
        """The next message that `wanted` accepts."""
        while True:
            message = self._messages.get(timeout=PATIENCE)
            assert message is not None, f"the server exited with status {self.process.wait()}"
            if "method" in message:
                self._hear(message)
            if wanted(message):
                return message

    def catch_up(self):
        """Return once the server has handled all that was sent to it."""
        self.request("textDocument/codeLens", {"textDocument": {"uri": "untitled:nothing"}})

    def settle(self, after=-1):
        """The status once no work is pending and the generation is past `after`."""
        self.catch_up()
        while self.status["state"] not in SETTLED or (
            self.status["generation"] <= after and self.status["state"] != "error"
        ):
            self.wait_for(lambda message: message.get("method") == "mimir/status")
        return self.status

    def until(self, holds):
        """Ask `holds()` again after each change of status, until it is true."""
        while True:
            seen = len(self.heard)
            if holds():
                return
            if len(self.heard) == seen:
                self.wait_for(lambda message: message.get("method") == "mimir/status")

    def said(self, method):
        """The parameters of each message with this method so far."""
        return [message.get("params") for message in self.heard if message["method"] == method]

    def open(self, path, text=None):
        text = path.read_bytes().decode("utf-8-sig") if text is None else text
        document = {"uri": path.as_uri(), "languageId": "rust", "version": 1, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": document})

    def type(self, path, text):
        """Replace an open document's text, without saving it."""
        document = {"uri": path.as_uri(), "version": next(self._ids)}
        self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]})

    def save(self, path, text):
        """Write a file as an editor would, and wait for the answers that follow from it."""
        path.write_text(text, encoding="utf-8")
        self.notify("textDocument/didSave", {"textDocument": {"uri": path.as_uri()}})
        return self.settle()

    def lenses(self, path):
        """A file's lenses, resolved."""
        found = self.request("textDocument/codeLens", {"textDocument": {"uri": path.as_uri()}})
        return [lens if "command" in lens else self.request("codeLens/resolve", lens) for lens in found]

    def close(self):
        try:
            if self.process.poll() is None:
                self.request("shutdown")
                self.notify("exit")
                assert self.process.wait(PATIENCE) == 0
        finally:
            self.process.kill()
            self.process.wait()
            self._reader.join()
            self.process.stdin.close()
            self.process.stdout.close()

    def _hear(self, message):
        self.heard.append(message)
        if message["method"] == "mimir/status":
            self.status = message["params"]
        if "id" in message:
            result = [self.configuration] if message["method"] == "workspace/configuration" else None
            self.send({"jsonrpc": "2.0", "id": message["id"], "result": result})

    def _listen(self):
        stream = self.process.stdout
        while headers := dict(line.rstrip().split(b": ") for line in itertools.takewhile(bytes.strip, stream)):
            self._messages.put(json.loads(stream.read(int(headers[b"Content-Length"]))))
        self._messages.put(None)
