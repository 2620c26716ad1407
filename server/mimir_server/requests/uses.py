"""`mimir/uses`"""

from mimir_graph.queries.uses import uses
from mimir_server.requests.support.params import Limit, Subject
from mimir_server.requests.support.view import View
from mimir_server.requests.support.witness import witnessed
from mimir_server.text.documents import Json

SLOW = True
_WITHOUT_DEPENDENCIES = "Calls that dependencies make are left out; turn on `mimir.cargo.deps` to follow them."
_NOT_READ = "The crate's own code is not indexed, so calls inside it are left out."


class Params(Subject, frozen=True, kw_only=True):
    crate: str
    direct: bool = False
    possible: bool = True
    limit: Limit = 500


def answer(view: View, params: Params) -> Json:
    result = uses(view.snapshot, params.crate, direct=params.direct, possible=params.possible, limit=params.limit)
    items = (witnessed(view, use.found, onlyTests=use.only_tests) for use in result.found.items)
    packages = [package._asdict() for package in result.packages]
    found = view.answer((), items, result.found.total, possible=result.found.possible, packages=packages)
    if not found["incomplete"] and not params.direct:
        unread = None if result.read else _NOT_READ
        found["incomplete"] = unread if view.published.options.deps else _WITHOUT_DEPENDENCIES
    return found
