"""`mimir/dead`"""

from mimir_graph.queries.dead import Dead, dead
from mimir_server.requests.support.params import Subject
from mimir_server.requests.support.view import View
from mimir_server.text.documents import Json
from mimir_server.wording import listed
from mimir_wrapper.indexer import Options

SLOW = True
Params = Subject


def answer(view: View, params: Params) -> Json:
    result = dead(view.snapshot, limit=params.limit)
    found = view.answer(
        (),
        (view.item(unused.symbol, reason=unused.reason) for unused in result.found.items),
        result.found.total,
        totals={reason.value: total for reason, total in result.totals.items()},
        heldBack=result.held_back,
        configuration=_configuration(result, view.published.options),
        features=result.features,
    )
    if result.incomplete and not found["incomplete"]:
        crates = listed(result.incomplete)
        found["incomplete"] = f"Some code of {crates} was not understood, and may hide a use; see `mimir doctor`."
    return found


def _configuration(result: Dead, options: Options) -> str:
    base = "all" if options.all_features else "no default" if options.no_default_features else "default"
    more = f" and {', '.join(options.features)}" if options.features and not options.all_features else ""
    return f"rustc {', '.join(result.compilers)} for {options.target or 'this machine'}, {base} features{more}"
