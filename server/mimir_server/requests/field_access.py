"""`mimir/fieldAccess` and `mimir writers`"""

import sys
from argparse import Namespace
from collections.abc import Iterable

from rich.text import Text

from mimir_graph.results import FieldUse
from mimir_server.requests.support.declaration import SYMBOL, Argument, Command, Question, limit
from mimir_server.requests.support.params import Subject
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.view import View
from mimir_server.terminal.output import heading, show, tree, with_sites
from mimir_server.text.documents import Json
from mimir_server.wording import counted
from mimir_wrapper.facts.kinds import Access, NodeKind

_ALL, _WRITES = list(Access), [Access.WRITE, Access.INTERIOR]


class Params(Subject, frozen=True):
    access: frozenset[Access] = frozenset(Access)


def answer(view: View, params: Params) -> Json:
    from mimir_graph.queries import completeness
    from mimir_graph.queries.fields import field_access

    symbols = subjects(view, params, frozenset({NodeKind.FIELD}))
    uses = [
        FieldUse(use.symbol, sites)
        for use in field_access(view.snapshot, symbols, limit=sys.maxsize).items
        if (sites := tuple(site for site in use.sites if site.access in params.access))
    ]
    items = (_item(view, use) for use in uses[: params.limit])
    return view.answer(symbols, items, len(uses), completeness.of_users(view.snapshot, symbols))


def _item(view: View, use: FieldUse) -> Json | None:
    sites = [
        {**place, "access": site.access, **({"accessor": site.accessor} if site.accessor else {})}
        for site in use.sites
        if (place := view.location(site.span))
    ]
    return view.item(use.symbol, sites=sites) if sites else None


def _how(site: Json) -> str:
    return f"{site['access']} through {site['accessor']}" if "accessor" in site else str(site["access"])


def print_answer(args: Namespace, answer: Json) -> int:
    def render(answer: Json) -> Iterable[Text]:
        uses = [with_sites(item, _how) for item in answer["items"]]
        return tree(heading(answer, counted(answer["total"], "user" if args.access == _ALL else "writer")), uses)

    return show(args, answer, render)


QUESTION = Question(
    Params,
    answer,
    Command(
        "list the functions that write a field",
        [
            SYMBOL,
            limit(),
            Argument("--all", "list those that read or initialise it too", "access", const=_ALL, default=_WRITES),
        ],
        print_answer,
        name="writers",
    ),
    in_package=True,
    needs_dispatch=False,
)
