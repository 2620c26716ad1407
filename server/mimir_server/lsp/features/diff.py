"""`mimir/diff`"""

import shutil
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from weakref import WeakKeyDictionary

import msgspec

from mimir_graph.history.lake import Record
from mimir_server.errors import Refusal
from mimir_server.history.changed_files import changed_files
from mimir_server.history.recording import History, in_our_terms
from mimir_server.history.views import record_view
from mimir_server.indexing.project import Project
from mimir_server.lsp.session import Session
from mimir_server.requests.support.changes import changes
from mimir_server.requests.support.params import Document, Limit, parse
from mimir_server.requests.support.selection import Comparison
from mimir_server.requests.support.view import View
from mimir_server.text.documents import Json
from mimir_wrapper.indexer import Indexer, SetupError

_lane = ThreadPoolExecutor(1, "diff")  # recording a commit takes as long as an index, for which no question should wait
_last_base: WeakKeyDictionary[Session, tuple[str, View]] = WeakKeyDictionary()  # with the id of its record


class _Params(msgspec.Struct, rename="camel"):
    revision: str = "HEAD"
    limit: Limit = 500
    text_document: Document | None = None


def diff(session: Session, params: object) -> Future[Json]:
    asked = parse(params, _Params)
    project = session.project(asked.text_document.uri if asked.text_document else None)
    return _lane.submit(_compare, session, project, asked)


def _compare(session: Session, project: Project, asked: _Params) -> Json:
    # Against part of an index, whatever is not there yet would seem to have been removed.
    published = project.settled()
    try:
        with Indexer(published.root, published.options) as indexer, in_our_terms():
            history = History(indexer)
            commit = history.repository.base(asked.revision)
            base = history.comparable(commit) or history.record(commit)[0]
            before = _base_view(session, history, base)
            after = View(project.settled(), session.documents.frozen())
            files = changed_files(history.repository, commit, None, (before, after), indexer.target)
    except SetupError as error:
        raise Refusal(str(error)) from error
    failed = tuple(failure.unit for failure in base.failures), after.published.failed
    found = changes(Comparison(before, after, failed, files), asked.limit)
    return {"base": commit, "commit": None, "generation": after.published.generation, **found}


def _base_view(session: Session, history: History, base: Record) -> View:
    """A client asks again after each edit, and mostly about the same commit."""
    record, view = _last_base.pop(session, (None, None))
    if view is None or record != base.id:
        if view:
            shutil.rmtree(view.snapshot.dump, ignore_errors=True)
        dump = Path(tempfile.mkdtemp(prefix="mimir-"))
        session.cleanup.callback(shutil.rmtree, dump, ignore_errors=True)
        view = record_view(history.lake, base, history.repository.root, dump, session.folders, bodies=False)
    _last_base[session] = base.id, view
    return view
