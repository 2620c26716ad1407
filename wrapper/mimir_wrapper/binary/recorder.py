"""The RUSTC_WRAPPER of a build. It keeps each unit's command line beside its outputs, and makes symbols readable.

Flags in RUSTFLAGS would displace those of the user's configuration, so they are added here.
"""

import json
import os
import signal
import sys
from pathlib import Path

from mimir_wrapper.shim import INHERITED, USER_WRAPPER, checksum, values

RECORD = ".mimir.json"  # an Invocation, in `<out-dir>/<crate><extra-filename>.mimir.json`
MANGLING = "-Csymbol-mangling-version=v0"  # the older scheme drops generic arguments and the numbers of impls


def main() -> None:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and rustc would inherit that
        signal.signal(number, signal.SIG_DFL)
    command = sys.argv[1:]
    argv = [word for argument in command for word in _words(argument)]
    crate, out = values(argv, "--crate-name")[:1], values(argv, "--out-dir")[:1]
    if out and crate == [os.environ.get("CARGO_CRATE_NAME")]:
        extra = [value.partition("=")[2] for value in values(argv, "-C") if value.startswith("extra-filename=")]
        inherited = set(os.environ[INHERITED].split())
        added = {name: value for name, value in os.environ.items() if checksum(name, value) not in inherited}
        added.pop(INHERITED)
        record = {"argv": argv, "env": added, "cwd": str(Path.cwd()), "dumped": False, "in_workspace": False}
        Path(out[0], "".join([*crate, *extra, RECORD])).write_text(json.dumps(record))
        command += [MANGLING, "-Cstrip=none"]
    if wrapper := os.environ[USER_WRAPPER]:
        command.insert(0, wrapper)
    os.execvp(command[0], command)


def _words(argument: str) -> list[str]:
    if argument.startswith("@") and Path(argument[1:]).is_file():
        return Path(argument[1:]).read_text().removesuffix("\n").split("\n")
    return [argument]
