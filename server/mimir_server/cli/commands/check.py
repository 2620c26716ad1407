from argparse import ArgumentParser, Namespace
from collections.abc import Iterable

from rich.text import Text

from mimir_server.cli import options
from mimir_server.cli.asking import ask
from mimir_server.errors import Refusal
from mimir_server.terminal.output import columns, print_json, show, tree
from mimir_server.terminal.sarif import sarif
from mimir_server.terminal.witness import witnessed_node
from mimir_server.text.documents import Json

HELP = "check the gate rules of mimir.toml; the exit status is 1 if an entry bypasses a gate"
FINDING = 1


def configure(parser: ArgumentParser) -> None:
    options.add_workspace(parser)
    options.add_limit(parser, 500)
    parser.add_argument("--sarif", action="store_true", help="print the findings as SARIF")


def run(args: Namespace) -> int:
    answer = ask(args, "mimir/check", limit=args.limit)
    if args.sarif:
        print_json(sarif(answer))
    else:
        show(args, answer, _render)
    if answer["incomplete"] and not answer["total"]:
        raise Refusal(f"No bypass was found, but the index cannot rule one out. {answer['incomplete']}")
    return FINDING if answer["total"] else 0


def _render(answer: Json) -> Iterable[Text]:
    if not answer["rules"]:
        yield Text("mimir.toml has no [[gate]].")
    for rule in answer["rules"]:
        entries = "1 entry" if rule["entries"] == 1 else f"{rule['entries']} entries"
        verdict = (
            (f"bypassed by {rule['findings']} of {entries}", "red")
            if rule["findings"]
            else (f"holds for {entries}", "green")
        )
        found = [
            witnessed_node(item | {"name": item["path"]}, True, "is itself a sink" if item["depth"] == 0 else "")
            for item in answer["items"]
            if item["rule"] == rule["name"]
        ]
        yield from tree(columns((rule["name"], "bold"), verdict), found)
