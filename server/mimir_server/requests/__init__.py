"""One module for each question. In come a view of a snapshot and parameters; out goes the JSON of the answer.

A module's `QUESTION` declares it, and the module's name is its name: `field_access` answers `mimir/fieldAccess`. Read
`reach.py` first, and then `support/declaration.py`.

A module imports the graph's queries inside its functions. The command line reads the declaration before it starts
cargo, and numpy and pyarrow should load while cargo runs.
"""

import importlib
import pkgutil
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mimir_server.requests.support.declaration import Question

METHODS = {
    "mimir/" + re.sub(r"_(.)", lambda letter: letter[1].upper(), module.name): module.name
    for module in pkgutil.iter_modules(__path__)
    if not module.ispkg
}


def question(method: str) -> "Question":
    declared: Question = importlib.import_module(f"{__name__}.{METHODS[method]}").QUESTION
    return declared


def subcommands() -> dict[str, str]:
    """The method that each subcommand asks."""
    return {name: method for method in METHODS if (name := _subcommand(method))}


def asked_by(subcommand: str) -> str | None:
    """Its method. Most have the name of their module, and then no other is imported."""
    likeliest = sorted(METHODS, key=lambda method: METHODS[method] != subcommand.replace("-", "_"))
    return next((method for method in likeliest if _subcommand(method) == subcommand), None)


def _subcommand(method: str) -> str | None:
    command = question(method).command
    return (command.name or METHODS[method].replace("_", "-")) if command else None
