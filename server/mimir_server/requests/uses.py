"""`mimir/uses` and `mimir uses`"""

from argparse import Namespace
from collections.abc import Iterable

from rich.text import Text

from mimir_server.requests.support.declaration import WHY, Argument, Command, Question, limit
from mimir_server.requests.support.params import Limit, Subject
from mimir_server.requests.support.view import View
from mimir_server.requests.support.witness import witnessed
from mimir_server.terminal.output import Node, columns, full_name, item_line, note, show, tree
from mimir_server.terminal.witness import hop_nodes, with_possible
from mimir_server.text.documents import Json
from mimir_server.wording import counted, listed

_WITHOUT_DEPENDENCIES = "Calls that dependencies make are left out; turn on `mimir.cargo.deps` to follow them."
_NOT_READ = "The crate's own code is not indexed, so calls inside it are left out."


class Params(Subject, frozen=True, kw_only=True):
    crate: str
    direct: bool = False
    possible: bool = True
    limit: Limit = 500


def answer(view: View, params: Params) -> Json:
    from mimir_graph.queries.uses import uses

    result = uses(view.snapshot, params.crate, direct=params.direct, possible=params.possible, limit=params.limit)
    items = (witnessed(view, use.found, onlyTests=use.only_tests) for use in result.found.items)
    packages = [package._asdict() for package in result.packages]
    found = view.answer((), items, result.found.total, possible=result.found.possible, packages=packages)
    if not found["incomplete"] and not params.direct:
        unread = None if result.read else _NOT_READ
        found["incomplete"] = unread if view.published.options.deps else _WITHOUT_DEPENDENCIES
    return found


def print_answer(args: Namespace, answer: Json) -> int:
    def render(answer: Json) -> Iterable[Text]:
        names = listed([f"{package['name']} {package['version']}" for package in answer["packages"]])
        summary = f"{counted(answer['total'], 'function')} reached"
        head = columns((names, "bold"), with_possible(summary, answer) if args.possible else summary)
        return tree(head, [_use(item, args.why) for item in answer["items"]])

    status = show(args, answer, render)
    if not answer["total"] and not args.json:
        note("The workspace may still need the crate's types, traits, constants or macros.")
    return status


def _use(item: Json, why: bool) -> Node:
    """It stands at the site in the workspace where its path begins."""
    witness = item["witness"]
    shown = item | {"name": item["name"] if item["name"].startswith("<") else full_name(item), "outside": False}
    line = item_line(
        shown, "only from tests" if item["onlyTests"] else "", at=witness[1]["site"] if witness[1:] else None
    )
    names = [hop["name"] for hop in witness[: 1 if why else -1]]
    origin = Text(f"from {' → '.join(names)}" if names else "", "dim")
    return Node(Text("  ").join([line, origin]), hop_nodes(witness) if why else ())


QUESTION = Question(
    Params,
    answer,
    Command(
        "list the functions of a dependency that the workspace can reach, and why",
        [
            Argument("crate", "a package or its library, with @version where there are several"),
            limit(),
            WHY,
            Argument("--direct", "list only those that the workspace itself calls"),
            Argument("--evidenced", "leave out those that it only possibly reaches", "possible"),
        ],
        print_answer,
    ),
    slow=True,
    in_package=True,
    needs_deps=True,
)
