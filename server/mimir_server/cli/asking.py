"""Asking one question of the working tree, a commit or a graph package, whichever the arguments name."""

import importlib
import threading
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from mimir_server.cli.workspace import indexer_for, tree_view
from mimir_server.requests import question
from mimir_server.text.documents import Json

if TYPE_CHECKING:
    from mimir_server.requests.support.view import View


def ask(args: Namespace, method: str, params: Json) -> Json:
    """The result of a custom request, exactly as the language server gives it."""
    view = indexed_view(args, method=method)
    from mimir_server.requests.support.asking import ask

    return ask(method, params, [view])


def indexed_view(args: Namespace, near: Path | None = None, method: str = "") -> "View":
    """`near` is a folder that picks the workspace when `--workspace` does not. `method` is what will be asked."""
    if args.from_package:
        from mimir_server.cli.stored import package_view

        return package_view(args, method)
    if args.at is not None:
        from mimir_server.cli.stored import commit_view

        return commit_view(args, near, method)
    threading.Thread(target=importlib.import_module, args=("mimir_graph.load.loader",), daemon=True).start()
    with indexer_for(args, near) as indexer:
        return tree_view(indexer, args, dispatch=not method or question(method).needs_dispatch)[1]
