"""The `mimir` command. In come arguments; out go text or JSON, and an exit status.

A question's subcommand is made by `questions.py` from its declaration. Each module of `commands` is another subcommand,
with `HELP`, `configure(parser)` and `run(args)`. None imports anything heavy at its top, so that the graph's libraries
load while cargo runs.
"""

import argparse
import gc
import importlib
import os
import pkgutil
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from types import ModuleType
from typing import TYPE_CHECKING, NoReturn

from mimir_server.cli import commands
from mimir_server.errors import Refusal
from mimir_server.requests import asked_by, subcommands
from mimir_wrapper.indexer import use_utf8

if TYPE_CHECKING:
    from mimir_server.cli.questions import QuestionCommand

ERROR = 2
_OBJECTS_BETWEEN_COLLECTIONS = 500_000  # imports and loading make many objects and little garbage
_MODULES = tuple(module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__))


def main() -> NoReturn:
    use_utf8()
    # `putenv` reaches this process's C libraries, and not `os.environ`, from which cargo's environment is made.
    os.putenv("OPENBLAS_NUM_THREADS", "1")  # numpy would start a thread for each core, for routines that we never call
    os.putenv("ARROW_DEFAULT_MEMORY_POOL", "system")  # Arrow's own allocator keeps what it frees
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # A thread that imports or loads keeps the GIL for this long each time that the main one wants it back.
    sys.setswitchinterval(0.0002)
    status = run(sys.argv[1:])
    try:
        with suppress(BrokenPipeError):
            sys.stdout.flush()
    except OSError as error:
        print(f"mimir: The answer could not be written: {error.strerror}.", file=sys.stderr)
        status = ERROR
    # Tearing down the interpreter takes longer than most answers, and would wait for threads that nobody needs.
    os._exit(status)


def run(arguments: Sequence[str]) -> int:
    if list(arguments) == ["--version"]:
        from importlib.metadata import version

        print(f"mimir-ls {version('mimir-ls')}")
        return 0
    args = parser(_needed_for(arguments)).parse_args(arguments)
    try:
        with ExitStack() as args.cleanup:
            return int(args.run(args))
    except Refusal as error:
        print(f"mimir: {error}", file=sys.stderr)
        return ERROR
    except BrokenPipeError:
        return 0
    except KeyboardInterrupt:
        return 130
    except Exception:
        sys.excepthook(*sys.exc_info())  # Python's own status for this is 1, which means a finding
        return ERROR


def command_names() -> list[str]:
    return sorted([*_MODULES, *subcommands()])


def parser(names: Sequence[str]) -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="mimir", description="Callers, field writers, reach and MIR of a Cargo workspace."
    )
    top.add_argument("--version", action="store_true", help="print the version")
    choices = top.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in names:
        module = _command(name)
        command = choices.add_parser(name, help=module.HELP, description=f"{module.HELP[0].upper()}{module.HELP[1:]}.")
        module.configure(command)
        command.set_defaults(run=module.run)
    return top


def _needed_for(arguments: Sequence[str]) -> Sequence[str]:
    """Only help and a mistake need every subcommand loaded."""
    if arguments and (arguments[0] in _MODULES or asked_by(arguments[0])):
        return arguments[:1]
    return command_names()


def _command(name: str) -> "ModuleType | QuestionCommand":
    if name in _MODULES:
        return importlib.import_module(f"{commands.__name__}.{name.replace('-', '_')}")
    from mimir_server.cli.questions import QuestionCommand

    return QuestionCommand(asked_by(name) or name)
