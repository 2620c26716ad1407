"""A build in a process of its own, so that a server is neither held up by it nor left with its memory."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

import msgspec

from mimir_wrapper.driver.processes import capture, describe_exit
from mimir_wrapper.facts.build import Build
from mimir_wrapper.indexer import Indexer, Options, SetupError

_REQUEST = "MIMIR_BUILD"  # not an argument, as options can hold secrets


class _Request(msgspec.Struct):
    options: Options
    release: bool


def build_apart(root: Path, options: Options, cancelled: Callable[[], bool], *, release: bool) -> Build:
    """Index, and then build. Raises SetupError or Cancelled."""
    env = {**os.environ, _REQUEST: msgspec.json.encode(_Request(options, release)).decode()}
    done = capture([sys.executable, "-P", "-Xutf8", "-m", __name__], root, env, cancelled)
    if done.returncode:
        reason = done.stderr.strip().rpartition("\n")[2] or f"The build {describe_exit(done.returncode)}."
        raise SetupError(reason, done.stderr)
    return msgspec.json.decode(done.stdout, type=Build)


def _main() -> None:
    from mimir_wrapper.binary.building import build

    request = msgspec.json.decode(os.environ.pop(_REQUEST), type=_Request)
    try:
        with Indexer(Path.cwd(), request.options) as indexer:
            made = build(indexer, indexer.run(), None, release=request.release)
    except SetupError as error:
        sys.exit(str(error))
    sys.stdout.buffer.write(msgspec.json.encode(made))


if __name__ == "__main__":
    _main()
