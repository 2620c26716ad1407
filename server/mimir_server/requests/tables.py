"""`mimir/tables` and `mimir tables`"""

from argparse import Namespace
from collections.abc import Iterable
from itertools import groupby

from rich.text import Text

from mimir_server.requests.support.declaration import POSSIBLE, WHY, Argument, Command, Question, limit
from mimir_server.requests.support.params import Limit, Subject
from mimir_server.requests.support.subject import subjects
from mimir_server.requests.support.view import View
from mimir_server.requests.support.witness import witnessed
from mimir_server.terminal.output import Node, columns, place, show, tree
from mimir_server.terminal.witness import witnessed_node
from mimir_server.text.documents import Json
from mimir_server.wording import counted

_NONE = 'No function names a table. Mark one with #[cfg_attr(mimir, mimir::table(name = "orders", read, write))].'


class Params(Subject, frozen=True):
    tests: bool = False
    limit: Limit = 200


def answer(view: View, params: Params) -> Json:
    from mimir_graph.queries.origins import bad_attributes
    from mimir_graph.queries.tables import users

    chosen = subjects(view, params) if params.symbol is not None else ()
    lists = users(view.snapshot, chosen, possible=params.possible, tests=params.tests, limit=params.limit)
    items = (
        witnessed(view, user, table=table.name, access=access)
        for table, access, _, found in lists
        for user in found.items
    )
    tables = [
        {"name": table.name, "access": access, "direct": direct, "total": found.total, "possible": found.possible}
        for table, access, direct, found in lists
    ]
    places = ((bad.span and view.location(bad.span), bad.label) for bad in bad_attributes(view.snapshot))
    mistakes = [place | {"message": message} for place, message in places if place]
    result = view.answer(chosen, items, sum(each.found.total for each in lists), tables=tables, mistakes=mistakes)
    if mistakes and not result["incomplete"]:
        result["incomplete"] = "Some `mimir::table` attributes are not understood, so their functions are missing."
    return result


def print_answer(args: Namespace, answer: Json) -> int:
    def users(answer: Json, row: Json) -> Node:
        summary = counted(row["total"], "writer" if row["access"] == "write" else "reader")
        if row["total"]:
            summary += f" ({row['direct']} direct)"
        if row["possible"] and not args.possible:
            summary += f" · {row['possible']} possible"
        own = [item for item in answer["items"] if (item["table"], item["access"]) == (row["name"], row["access"])]
        return Node(
            Text(summary), [witnessed_node(item, args.why, "direct" if item["depth"] == 1 else "") for item in own]
        )

    def render(answer: Json) -> Iterable[Text]:
        for name, rows in groupby(answer["tables"], key=lambda row: row["name"]):
            yield from tree(columns((name, "bold")), [users(answer, row) for row in rows])
        for mistake in answer["mistakes"]:
            yield columns((place(mistake), "cyan"), (mistake["message"], "red"))
        if not answer["tables"] and not answer["mistakes"]:
            yield Text(_NONE)

    return show(args, answer, render)


QUESTION = Question(
    Params,
    answer,
    Command(
        "list the functions that read and write each table, directly and through calls",
        [
            Argument("table", "the name of one table (default: all)", "symbol", nargs="?", type="table:{}".format),
            POSSIBLE,
            limit(40),
            Argument("--tests", "add test code"),
            WHY,
        ],
        print_answer,
    ),
    slow=True,
    in_package=True,
)
