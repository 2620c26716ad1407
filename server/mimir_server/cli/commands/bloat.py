from argparse import ArgumentParser, Namespace
from collections.abc import Iterable

from rich.text import Text

from mimir_server.cli import building, options
from mimir_server.cli.asking import ask
from mimir_server.cli.workspace import index, indexer_for
from mimir_server.terminal.output import Node, columns, heading, note, place, show, tree
from mimir_server.text.documents import Json
from mimir_server.wording import counted, in_bytes
from mimir_wrapper.facts.build import current_build

HELP = "rank generic functions by the machine code that they become"
_LISTS = ("generic", "all", "source-only", "binary-only", "imports")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("symbol", nargs="?", help="list the instances of this function")
    options.add_workspace(parser)
    options.add_limit(parser, 50)
    building.add_build(parser)
    parser.add_argument("--artifact", metavar="NAME", help="the binary or shared library (default: the largest)")
    parser.add_argument("--show", choices=_LISTS, default=_LISTS[0], help="what to list (default: generic)")


def run(args: Namespace) -> int:
    is_wanted = building.wants_build(args)
    with indexer_for(args) as indexer:
        report = index(indexer, args)
        last = current_build(indexer.dump, report.units)
        if is_wanted or not (args.cached or (last and not last.failures)):
            building.build(indexer, report, args)
    args.cached = True
    answer = ask(args, "mimir/bloat", symbol=args.symbol, artifact=args.artifact, show=args.show, limit=args.limit)
    status = show(args, answer, _instances if answer["subjects"] else _ranking)
    for failure in () if args.json else answer["failures"]:
        note(failure)
    return status


def _ranking(answer: Json) -> Iterable[Text]:
    artifact = next(each for each in answer["artifacts"] if each["name"] == answer["artifact"])
    yield Text(building.summary(artifact, answer["profile"]))
    for item in answer["items"]:
        is_drop = any(code["role"] == "drop" for code in item["code"])
        figures = f"{in_bytes(item['size']):>9}  {item['instances']:>4} ×" if item["size"] else ""
        yield columns(
            figures, (item["name"], "bold"), (place(item), "cyan"), ("drop glue" if is_drop else "", "yellow")
        )
    if others := [each["name"] for each in answer["artifacts"] if each is not artifact]:
        yield Text(f"--artifact also takes {', '.join(others)}", style="dim")


def _instances(answer: Json) -> Iterable[Text]:
    def line(code: Json) -> Node:
        role = code["role"] or "import"
        return Node(columns(f"{in_bytes(code['size']):>9}", code["name"], ("" if role == "body" else role, "yellow")))

    def node(item: Json) -> Node:
        figures = f"{counted(item['instances'], 'instance')} · {in_bytes(item['size'])}"
        name = item["name"] if len(answer["subjects"]) > 1 else ""
        said = figures if item["code"] else "no code of its own: inlined, or not linked"
        return Node(columns((item["artifact"], "bold"), name, said), [line(code) for code in item["code"]])

    return tree(heading(answer, answer["profile"]), [node(item) for item in answer["items"]])
