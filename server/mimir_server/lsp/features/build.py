"""`mimir/build`"""

from concurrent.futures import Future, ThreadPoolExecutor

import msgspec

from mimir_server.errors import Refusal
from mimir_server.indexing.builds import describe
from mimir_server.lsp.session import Session
from mimir_server.requests.support.params import Document, parse
from mimir_server.text.documents import Json
from mimir_wrapper.indexer import SetupError

_lane = ThreadPoolExecutor(1, "build")  # a build takes minutes, for which no question should wait


class _Params(msgspec.Struct, rename="camel"):
    release: bool = False
    text_document: Document | None = None


def build(session: Session, params: object) -> Future[Json]:
    asked = parse(params, _Params)
    project = session.project(asked.text_document.uri if asked.text_document else None)

    def run() -> Json:
        try:
            return describe(project.build(release=asked.release))
        except SetupError as error:
            raise Refusal(str(error)) from error

    return _lane.submit(run)
