"""Indexing the working tree for one command."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from mimir_graph.trace.folder import traces_in
from mimir_server.cli.options import cargo_options
from mimir_server.errors import Refusal
from mimir_server.indexing.builds import with_build
from mimir_server.indexing.health import State, health_of, is_partial
from mimir_server.indexing.published import Published
from mimir_server.indexing.repair import with_sound_files
from mimir_server.text.documents import Documents
from mimir_server.wording import listed
from mimir_wrapper.indexer import Event, Indexer, Progress, Report, SetupError, find_workspaces

if TYPE_CHECKING:
    from mimir_graph.snapshot import Snapshot
    from mimir_server.requests.support.view import View


def tree_view(indexer: Indexer, args: Namespace, *, dispatch: bool = True) -> tuple[Report, "View"]:
    """Of the working tree."""
    report, snapshot = with_sound_files(lambda: loaded(indexer, index(indexer, args), dispatch=dispatch))
    from mimir_server.requests.support.view import View

    health = health_of(report, sorted(snapshot.bad))
    if health.state == State.ERROR:
        raise Refusal(health.message)
    partial = is_partial(report) or bool(snapshot.bad)
    options, traces = cargo_options(args), traces_in(indexer.traces)
    published = Published(snapshot, indexer.root, snapshot.generation, health.caveat, partial, options, traces=traces)
    return report, View(published, Documents([args.workspace.absolute()] if args.workspace else []))


@contextmanager
def indexer_for(args: Namespace, near: Path | None = None) -> Iterator[Indexer]:
    folder = args.workspace or near or Path()
    if not folder.exists():
        raise Refusal(f"{folder} does not exist.")
    try:
        roots = find_workspaces(folder)
        if len(roots) > 1:
            raise Refusal(f"There are several workspaces here ({listed([*map(str, roots)])}); pick one with -C DIR.")
        with Indexer(roots[0], cargo_options(args)) as indexer:
            yield indexer
    except SetupError as error:
        raise Refusal(str(error)) from error


def index(indexer: Indexer, args: Namespace) -> Report:
    refuse_stored(args)
    if not args.cached:
        with progress_bar() as show:
            return indexer.run(show)
    if report := indexer.last_run():
        return report
    raise Refusal("There is no index for these options yet; run `mimir index`, or leave out --cached.")


def refuse_stored(args: Namespace) -> None:
    if args.at is not None or args.from_package:
        raise Refusal(f"This command does not take {'--from-package' if args.from_package else '--at'}.")


def loaded(indexer: Indexer, report: Report, *, dispatch: bool = True) -> tuple[Report, "Snapshot"]:
    from mimir_graph.load.loader import Loader

    loader = Loader.with_caches()
    return report, with_build((loader.load if dispatch else loader.load_without_dispatch)(indexer.dump, report.stems))


@contextmanager
def progress_bar() -> Iterator[Callable[[Event], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    columns = (progress.SpinnerColumn(), progress.BarColumn(20), progress.TimeElapsedColumn())
    words = progress.TextColumn("{task.description}", markup=False)
    with progress.Progress(*columns, words, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Running cargo check", total=None)

        def show(event: Event) -> None:
            if isinstance(event, Progress):
                bar.update(task, description=event.message, completed=event.done, total=event.total + 1)

        yield show
