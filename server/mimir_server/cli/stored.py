"""`--at` and `--from-package`: answering from stored facts, in place of the working tree's."""

import os
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from mimir_graph.history.lake import Record
from mimir_server.cli.workspace import indexer_for, progress_bar, tree_view
from mimir_server.errors import Refusal
from mimir_server.history import views
from mimir_server.history.git import OF_A_HOOK
from mimir_server.history.recording import History, in_our_terms
from mimir_server.requests import question, subcommands
from mimir_server.requests.support.view import View
from mimir_server.terminal.output import note
from mimir_wrapper.indexer import Indexer, extractor_version

if TYPE_CHECKING:
    from mimir_server.requests.support.selection import Comparison


def package_view(args: Namespace, method: str) -> View:
    if not (method and question(method).in_package):
        commands = ", ".join(sorted(name for name, asked in subcommands().items() if question(asked).in_package))
        raise Refusal(f"A package holds no source and no MIR. It answers {commands}; ask the rest in the workspace.")
    with in_our_terms():
        return views.package_view(args.from_package, (args.workspace or Path()).resolve(), _scratch(args))


def commit_view(args: Namespace, near: Path | None, method: str) -> View:
    with history_for(args, near) as (_, history):
        record = record_to_read(args, history)
        return folded(args, history, record, bodies=bool(method) and question(method).needs_mir)


def compare(args: Namespace, revision: str) -> tuple[Path, str, str | None, "Comparison"]:
    """The repository's top, the commit of `revision`, that of `--at` if there is one, and their two sides."""
    from mimir_server.history.changed_files import changed_files
    from mimir_server.requests.support.selection import Comparison

    with history_for(args) as (indexer, history):
        history.repository.base(revision)  # a wrong name is refused before cargo runs
        if args.at is None:
            # First, so that a commit without a lock file gets the one that this run makes.
            report, after = tree_view(indexer, args)
            commit, failed = None, tuple(failure.unit for failure in report.failures)
        else:
            record = record_to_compare(args, history, args.at)
            after = folded(args, history, record)
            commit, failed = record.commit, tuple(failure.unit for failure in record.failures)
        base = record_to_compare(args, history, revision)
        before = folded(args, history, base)
        files = changed_files(history.repository, base.commit, commit, (before, after), indexer.target)
    earlier = tuple(failure.unit for failure in base.failures)
    return history.repository.top, base.commit, commit, Comparison(before, after, (earlier, failed), files)


@contextmanager
def history_for(args: Namespace, near: Path | None = None) -> Iterator[tuple[Indexer, History]]:
    for name in OF_A_HOOK:  # a commit's build scripts must not get them either
        os.environ.pop(name, None)
    with indexer_for(args, near) as indexer, in_our_terms():
        yield indexer, History(indexer)


def record_to_read(args: Namespace, history: History) -> Record:
    """That of `--at`."""
    commit = history.repository.base(args.at)
    record = history.readable(commit) or _recorded(args, history, commit)
    note(f"This is commit {commit[:7]}, with its own line numbers.")
    if record.extractor != extractor_version():
        note(f"Another version of Mímir recorded it, and may have seen less; `mimir record {commit[:7]}` renews it.")
    return record


def record_to_compare(args: Namespace, history: History, revision: str) -> Record:
    commit = history.repository.base(revision)
    return history.comparable(commit) or _recorded(args, history, commit)


def folded(args: Namespace, history: History, record: Record, *, bodies: bool = False) -> View:
    folders = [args.workspace.absolute()] if args.workspace else []
    return views.record_view(history.lake, record, history.repository.root, _scratch(args), folders, bodies=bodies)


def _recorded(args: Namespace, history: History, commit: str) -> Record:
    lack = f"has a damaged record ({history.damage})" if history.damage else "has no record for this configuration"
    if args.cached:
        raise Refusal(f"Commit {commit[:7]} {lack}; run `mimir record {commit[:7]}`, or leave out --cached.")
    note(f"Commit {commit[:7]} {lack}, so it is being recorded.")
    with progress_bar() as show:
        return history.record(commit, show)[0]


def _scratch(args: Namespace) -> Path:
    """A folder that lasts until the command ends."""
    return Path(args.cleanup.enter_context(tempfile.TemporaryDirectory(prefix="mimir-")))
