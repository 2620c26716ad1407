"""The RUSTC_WRAPPER of a build. It keeps each unit's command line beside its outputs, and makes symbols readable.

Flags in RUSTFLAGS would displace those of the user's configuration, so they are added here.
"""

import json
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from mimir_wrapper.shim import INHERITED, USER_WRAPPER, checksum, values

RECORD = ".mimir.json"  # an Invocation, in `<out-dir>/<crate><extra-filename>.mimir.json`
MANGLING = "-Csymbol-mangling-version=v0"  # the older scheme drops generic arguments and the numbers of impls
READABLE = [MANGLING, "-Cstrip=none"]


def main() -> None:
    argv = arguments()
    if stem := output_stem(argv):
        record(argv, stem)
    pass_on(READABLE if stem else [])


def arguments() -> list[str]:
    """rustc and its arguments, with each `@file` expanded."""
    return [word for argument in sys.argv[1:] for word in _words(argument)]


def output_stem(argv: list[str]) -> str | None:
    """`<out-dir>/<crate><extra-filename>`. None for a probe, which is no unit of cargo's."""
    crate, out = values(argv, "--crate-name")[:1], values(argv, "--out-dir")[:1]
    if not out or crate != [os.environ.get("CARGO_CRATE_NAME")]:
        return None
    extra = [value.partition("=")[2] for value in values(argv, "-C") if value.startswith("extra-filename=")]
    return str(Path(out[0], "".join([*crate, *extra])))


def record(argv: list[str], stem: str) -> None:
    inherited = set(os.environ[INHERITED].split())
    added = {name: value for name, value in os.environ.items() if checksum(name, value) not in inherited}
    added.pop(INHERITED)
    invocation = {"argv": argv, "env": added, "cwd": str(Path.cwd()), "dumped": False, "in_workspace": False}
    Path(stem + RECORD).write_text(json.dumps(invocation))


def pass_on(flags: list[str]) -> NoReturn:
    """Become rustc, behind the user's own wrapper."""
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and rustc would inherit that
        signal.signal(number, signal.SIG_DFL)
    command = [*filter(None, [os.environ[USER_WRAPPER]]), *sys.argv[1:], *flags]
    os.execvp(command[0], command)


def _words(argument: str) -> list[str]:
    if argument.startswith("@") and Path(argument[1:]).is_file():
        return Path(argument[1:]).read_text().removesuffix("\n").split("\n")
    return [argument]
