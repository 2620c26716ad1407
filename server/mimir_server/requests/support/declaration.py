"""How a question declares itself. The request, the subcommand and the checks on the docs follow from this."""

from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from mimir_server.requests.support.params import Subject
from mimir_server.requests.support.view import View
from mimir_server.text.documents import Json


class Argument:
    """A flag or a positional argument of a subcommand.

    It sets the field of the question's `Params` that has its name, or else the name `param`, and takes its type and
    default from that field. An argument that has no field only changes how the answer is printed, and is a switch.
    `settings` go to `argparse` as they are, and override what was derived.
    """

    def __init__(self, name: str, help: str, param: str | None = None, **settings: Any) -> None:
        self.name, self.help, self.settings = name, help, settings
        self.param = param or name.removeprefix("--").replace("-", "_")


@dataclass(frozen=True)
class Command:
    help: str
    arguments: Sequence[Argument]
    print_answer: Callable[[Namespace, Json], int]  # returns the exit status
    name: str | None = None  # where it is not the name of the question's module


@dataclass(frozen=True)
class Question:
    params: type[Subject]
    answer: Callable[[View, Any], Json]  # takes a `params`
    command: Command | None = None
    slow: bool = False  # the server answers it on a thread
    in_package: bool = False  # a graph package holds all that it reads
    needs_dispatch: bool = True  # without it, its command does not wait for the targets of dyn and generic calls
    needs_mir: bool = False  # `--at` has to restore the blocks of each body
    needs_deps: bool = False  # its command always indexes the dependencies
    needs_build: bool = False  # its command links the workspace first, and takes `--build` and `--release`


def limit(default: int | None = None) -> Argument:
    """`default` is for a command that lists fewer items than its request."""
    settings: dict[str, Any] = {} if default is None else {"default": default}
    return Argument("--limit", "the most items (default: %(default)s)", **settings)


SYMBOL = Argument("symbol", "a Rust path or a unique suffix of one, a moniker, or file:line[:col]")
POSSIBLE = Argument("--possible", "add the links that are only possible")
WHY = Argument("--why", "show each item's path in full, with its sites")
FORMAT = Argument(
    "--format", "how to print it (default: text)", action="store", choices=("text", "dot", "mermaid"), default="text"
)
