"""Settings, folders, `mimir/reindex` and `mimir/doctor`."""

from concurrent.futures import Future

import msgspec

from mimir_server.doctor import Examined, diagnose
from mimir_server.lsp.session import Session
from mimir_server.requests.support.params import Document, parse
from mimir_server.settings import SECTION
from mimir_server.text.documents import Json
from mimir_server.text.spelling import path_of


class _Configuration(msgspec.Struct):
    settings: object = None


class _FolderEvent(msgspec.Struct):
    added: tuple[Document, ...] = ()
    removed: tuple[Document, ...] = ()


class _Folders(msgspec.Struct):
    event: _FolderEvent


class _Reindex(msgspec.Struct):
    clean: bool = False


def did_change_configuration(session: Session, params: object) -> None:
    def take(section: object) -> None:
        if section is not None:  # a client with no such section keeps its initializationOptions
            session.configure(section)

    settings = parse(params, _Configuration).settings
    if isinstance(settings, dict) and SECTION in settings:
        take(settings[SECTION])
    else:
        session.client.ask_for_settings(take)


def did_change_folders(session: Session, params: object) -> None:
    event = parse(params, _Folders).event
    removed = {path_of(folder.uri) for folder in event.removed}
    added = filter(None, (path_of(folder.uri) for folder in event.added))
    session.set_folders([*(folder for folder in session.folders if folder not in removed), *added])


def reindex(session: Session, params: object) -> None:
    clean = parse(params, _Reindex).clean
    known = session.projects.all
    session.update()
    for project in known:
        project.request(clean=clean)


def doctor(session: Session, _: object) -> Future[Json]:
    examined = [
        Examined(
            each.indexer, each.report, each.health, each.published.snapshot.dispatched.widened if each.published else ()
        )
        for each in session.projects.all
    ]
    return session.slow_lane.submit(lambda: diagnose(examined, session.projects.health)._asdict())
