"""`mimir/dead` and `mimir dead`"""

from argparse import Namespace
from collections.abc import Iterable
from typing import TYPE_CHECKING

from rich.text import Text

from mimir_graph.config import read_config
from mimir_server.requests.support.caveats import with_age
from mimir_server.requests.support.declaration import Argument, Command, Question, limit
from mimir_server.requests.support.params import Subject
from mimir_server.requests.support.view import View
from mimir_server.terminal.output import Node, show, tree
from mimir_server.terminal.witness import named
from mimir_server.text.documents import Json
from mimir_server.wording import counted, listed
from mimir_wrapper.indexer import Options

if TYPE_CHECKING:
    from mimir_graph.queries.dead import Dead

_GROUPS = {
    "unreached": ("item", "that nothing reaches"),
    "never_read": ("field", "never read"),
    "never_constructed": ("variant", "never constructed"),
    "tests_only": ("item", "that only tests reach"),
}
_HOLDS = {
    "allowed": "under #[allow(dead_code)], or named with a leading underscore",
    "published": "exported by a library that is published; `public` under [dead] in mimir.toml overrules this",
    "uncompiled": "named in code that is not compiled here, or not understood",
    "doc_example": "named in a doc example",
    "macro": "made by a macro",
    "layout": "part of a layout, or of a numbering, that the program depends on",
    "marker": "there only for the type",
    "debug": "printed by a derived Debug",
    "drop": "of a type whose Drop may do more than free memory",
    "trait": "in an impl that has to stay",
    "needed": "needed by other code that has to stay",
}


class Params(Subject, frozen=True):
    held_back: bool = False


def answer(view: View, params: Params) -> Json:
    from mimir_graph.queries.dead import dead
    from mimir_graph.queries.liveness.roots import read_settings

    result = dead(view.snapshot, read_settings(read_config(view.rules)), limit=params.limit)
    listing = result.held if params.held_back else result.found
    items = (
        view.item(each.symbol, None, reason=each.reason, **({"why": _HOLDS[each.reason]} if params.held_back else {}))
        for each in listing.items
    )
    found = view.answer(
        (),
        items,
        listing.total,
        totals={reason.value: total for reason, total in result.totals.items()},
        heldBack=result.held.total,
        public=result.public,
        configuration=_configuration(result, view.published.options),
        features=result.features,
    )
    if result.incomplete and not found["incomplete"]:
        crates = listed(result.incomplete)
        found["incomplete"] = f"Some code of {crates} was not understood, and may hide a use; see `mimir doctor`."
    return with_age(view.snapshot, found)


def _configuration(result: "Dead", options: Options) -> str:
    base = "all" if options.all_features else "no default" if options.no_default_features else "default"
    more = f" and {', '.join(options.features)}" if options.features and not options.all_features else ""
    return f"rustc {', '.join(result.compilers)} for {options.target or 'this machine'}, {base} features{more}"


def print_answer(args: Namespace, answer: Json) -> int:
    return show(args, answer, _render_held if args.held_back else _render)


def _render(answer: Json) -> Iterable[Text]:
    groups = [
        Node(Text(f"{counted(answer['totals'][reason], noun)} {what}"), _lines(answer, reason))
        for reason, (noun, what) in _GROUPS.items()
        if answer["totals"][reason]
    ]
    head = f"{'Dead code' if groups else 'No dead code'} with {answer['configuration']}"
    head += f" · public: {listed(answer['public'])}" if answer["public"] else ""
    return tree(Text(head + (f" · {answer['heldBack']} held back" if answer["heldBack"] else "")), groups)


def _render_held(answer: Json) -> Iterable[Text]:
    groups = [Node(Text(why), lines) for hold, why in _HOLDS.items() if (lines := _lines(answer, hold))]
    return tree(Text(f"{counted(answer['total'], 'item')} held back with {answer['configuration']}"), groups)


def _lines(answer: Json, reason: str) -> list[Node]:
    return [Node(named(item)) for item in answer["items"] if item["reason"] == reason]


QUESTION = Question(
    Params,
    answer,
    Command(
        "list the items that no entry needs, the fields that are never read and the variants that are never made",
        [limit(), Argument("--held-back", "list what looks unused but is withheld, and why")],
        print_answer,
    ),
    slow=True,
)
